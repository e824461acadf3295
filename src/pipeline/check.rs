//! The check that a plugin's author runs from a test.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::strategy::{GcStrategy, Managed, Optimization, StrategyError};

use super::Pipeline;
use crate::Error;

const CODE: &str = "invalid-strategy";

impl Pipeline {
    /// Checks that a strategy is consistent. Call it from a plugin's tests.
    ///
    /// The keys must fit together, overridden queries must agree with them, the hook library must be
    /// valid, and a few functions that need barriers, polls and roots must lower to code that passes
    /// the verifier. So a back end that loses a root fails it.
    ///
    /// ```
    /// tenure::Pipeline::new()?.check_strategy("card-marking")?;
    /// # Ok::<(), tenure::Error>(())
    /// ```
    pub fn check_strategy(&mut self, name: &str) -> Result<(), Error> {
        let strategy = lookup(self, name)?;
        let probe = probe(strategy.plain_space());
        let module = self.parse("<probe>", probe)?;
        self.assign_strategy(module, self.context.gc_name(name));

        let (context, strategy) = (self.context(), lookup(self, name)?);
        let mut problems = misjudged_spaces(strategy);
        let skips_relocation = context
            .bodies(module)
            .any(|(function, _)| strategy.allows(Optimization::SkipRelocation, context, function));
        if strategy.moves() && skips_relocation {
            problems.push("it moves objects, but allows passes to skip relocation".to_owned());
        }
        let problems = problems
            .into_iter()
            .map(|problem| format!("`{name}`: {problem}"));
        let found = problems.map(|message| Diagnostic::error(CODE, message));
        let verdict = self.report(found.collect());
        let verdict = verdict.and_then(|()| self.lower(module));
        let verdict = verdict.and_then(|()| self.check_lowered(module));
        self.context_mut().remove_module(module);
        verdict
    }
}

fn lookup<'a>(pipeline: &'a Pipeline, name: &str) -> Result<&'a dyn GcStrategy, StrategyError> {
    let context = pipeline.context();
    context
        .strategy(context.gc_name(name))
        .map_err(Clone::clone)
}

fn misjudged_spaces(strategy: &dyn GcStrategy) -> Vec<String> {
    let listed = strategy.spec().address_spaces.iter();
    let denied = listed.filter(|&&space| strategy.is_managed_pointer(space) != Managed::Yes);
    let problem =
        |space| format!("it lists address space {space}, but does not call its pointers managed");
    denied.map(problem).collect()
}

/// Functions that need barriers, polls and roots.
fn probe(space: u32) -> String {
    include_str!("probe.ll").replace("addrspace(1)", &format!("addrspace({space})"))
}

//! Checks LLVM IR for well-formedness and lost references.
//!
//! # Rules
//!
//! [`verify_structure`] checks that:
//!
//! - globals have a fitting type and linkage;
//! - each block is phis, perhaps a pad, other instructions and one terminator;
//! - operands and results have the right number and types;
//! - each phi has one value for each edge, and each definition dominates its uses;
//! - pads are reached by unwinding, and by nothing else;
//! - statepoints, relocates, results and `llvm.gcroot` obey LLVM's rules.
//!
//! [`verify`] goes on with each function that is well formed. It checks that:
//!
//! - the strategy exists, and fits the target and the GC intrinsics that the function uses;
//! - hooks have the right types, and neither a barrier nor a leaf may collect;
//! - the strategy's own rules hold, and coroutines are of the switched-resume ABI;
//! - a module that handles references names a strategy.
//!
//! Lowering judges the functions that it changes, against its own plan. In any other, this crate checks
//! that:
//!
//! - no address crosses a safepoint as a number or a raw pointer to be used again;
//! - no reference is live across `setjmp`, is a variadic argument of a safepoint, or is held across
//!   a safepoint by a function without `gc`.
//!
//! A function that tenure has lowered, or that has a statepoint, is also checked for these:
//!
//! - each reference that is used after a safepoint was relocated or reloaded there;
//! - each relocate names the latest statepoint and the true base;
//! - each call that may collect while references are live is a safepoint;
//! - stack memory that keeps a reference across a safepoint is reported, and is initialised;
//! - a shadow frame, or a plugin's, is unlinked before its function returns;
//! - a coroutine withdraws the roots in its frame before it frees that.
//!
//! Code that cannot run is exempt from the rules about safepoints. [`CODES`] names every finding.
//! Nothing here uses the passes or their analyses of liveness and bases, so it can catch their mistakes.

mod analysis;
mod codes;
mod function;
mod rules;
mod statepoint;
mod structure;

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::CallGraph;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, ModuleId};
use tenure_core::parallel::{self, FUNCTIONS_AT_ONCE};

use analysis::Survey;
pub use codes::{CODES, Code};
use function::Function;
use structure::Structure;

/// Checks a module as it stands. Findings are in the order of the input.
pub fn verify(context: &Context, module: ModuleId) -> Vec<Diagnostic> {
    verify_rest(
        context,
        module,
        &[],
        &CallGraph::new(context, module, |_, _| false),
    )
}

/// Checks what lowering relies on in the functions that it is about to change.
pub fn verify_inputs(context: &Context, module: ModuleId, inputs: &[GlobalId]) -> Vec<Diagnostic> {
    let structure = Structure::new(context, module);
    in_order(check_globals(context, inputs, |id, found| {
        if let Some(function) = structure.check(id, found) {
            rules::check_contracts(&function, found);
        }
    }))
}

/// Checks all that [`verify_inputs`] left out, once the `inputs` have their polls.
pub fn verify_rest(
    context: &Context,
    module: ModuleId,
    inputs: &[GlobalId],
    graph: &CallGraph,
) -> Vec<Diagnostic> {
    let survey = Survey::new(context, module, graph);

    let inputs: FxHashSet<_> = inputs.iter().collect();
    let structure = Structure::new(context, module);
    let mut findings = rules::check_hooks(&survey);
    findings.extend(structure.check_module());
    findings.extend(check_globals(
        context,
        context.module(module).globals(),
        |id, found| {
            let function = match context.global(id).body().filter(|_| inputs.contains(&id)) {
                Some(body) => {
                    let is_leaf = survey.judges(id).iter().any(|judge| judge.is_promised_leaf);
                    is_leaf.then(|| Function::new(context, id, body))
                }
                None => structure
                    .check(id, found)
                    .filter(|it| rules::check_contracts(it, found)),
            };
            if let Some(function) = function {
                rules::check_safepoints(&survey, &function, found);
            }
        },
    ));
    // This rule reads every body, so all must be well formed.
    let is_fatal = |it: &Diagnostic| Code::find(&it.code).is_some_and(|code| !code.allowable);
    if !findings.iter().any(is_fatal) {
        findings.extend(rules::check_strategy_fits(&survey));
    }
    // One such finding says all that there is to say of the target.
    let mut blamed_target = false;
    findings.retain(|finding| {
        finding.code != codes::UNSUPPORTED_TARGET.name
            || !std::mem::replace(&mut blamed_target, true)
    });
    in_order(findings)
}

/// Checks only that a module is well formed, which needs no strategy.
pub fn verify_structure(context: &Context, module: ModuleId) -> Vec<Diagnostic> {
    let (structure, globals) = (
        Structure::new(context, module),
        context.module(module).globals(),
    );
    let mut findings = check_globals(context, globals, |id, found| {
        structure.check(id, found);
    });
    findings.extend(structure.check_module());
    in_order(findings)
}

/// The first fault in the form of a function that is being lowered.
#[doc(hidden)]
pub fn first_fault(context: &Context, function: GlobalId, body: &Body) -> Option<Diagnostic> {
    let mut found = Vec::new();
    Structure::new(context, context.module_of(function)).check_draft(function, body, &mut found);
    found
        .into_iter()
        .find(|it| it.code != codes::UNKNOWN_KEYWORD.name)
}

fn check_globals(
    context: &Context,
    globals: &[GlobalId],
    check: impl Fn(GlobalId, &mut Vec<Diagnostic>) + Sync,
) -> Vec<Diagnostic> {
    let found = parallel::map(globals, FUNCTIONS_AT_ONCE, |&id| {
        let mut found = Vec::new();
        check(id, &mut found);
        let place = |finding: Diagnostic| match finding.global {
            Some(_) => finding,
            None => finding.in_global(context, id),
        };
        Vec::from_iter(found.into_iter().map(place))
    });
    found.into_iter().flatten().collect()
}

/// Several strategies can find the same fault in a function that names none.
fn in_order(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    findings.sort_by_key(|finding| finding.location);
    findings.dedup();
    findings
}

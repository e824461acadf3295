//! What a pass is, and what it tells its caller.

use std::collections::BTreeMap;

use crate::Context;
use crate::diagnostic::Diagnostic;
use crate::ir::ModuleId;

/// A change to a well-formed module, which `tenure opt --passes` can run by name.
pub trait Pass: Send + Sync {
    /// Its name on the command line, such as `global-dce`.
    fn name(&self) -> &'static str;

    /// Changes the module. After an error in `report`, the module is not fit to print.
    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report);
}

/// The findings of passes, and counts of what they did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// Errors and warnings. An outside pass writes its codes as `crate/rule`.
    pub diagnostics: Vec<Diagnostic>,
    /// How often each thing happened, by a name such as `polls placed`.
    pub counts: BTreeMap<&'static str, u64>,
}

impl Report {
    /// Adds to a count.
    pub fn count(&mut self, name: &'static str, amount: usize) {
        *self.counts.entry(name).or_default() += amount as u64;
    }
}

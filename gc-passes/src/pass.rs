//! What a pass is, and what it tells its caller.

use std::collections::BTreeMap;

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::ModuleId;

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
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// How often each thing happened, by a name such as `polls placed`.
    pub counts: BTreeMap<&'static str, u64>,
}

impl Report {
    /// The codes of the warnings that the built-in passes and the linker give, which users may allow
    /// or deny. An outside pass writes its codes as `crate/rule`.
    pub const WARNINGS: &[&str] = &[
        "flag-clash",
        "layout-clash",
        "triple-clash",
        "unknown-hooks",
    ];

    /// The codes of the errors that only lowering gives, and that users may allow.
    pub const ALLOWABLE_ERRORS: &[&str] = &[
        "copy-without-barrier",
        "unlisted-global",
        "unlisted-space",
        "unregistered-memory",
        "untyped-copy",
    ];

    /// Adds to a count.
    pub fn count(&mut self, name: &'static str, amount: usize) {
        *self.counts.entry(name).or_default() += amount as u64;
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

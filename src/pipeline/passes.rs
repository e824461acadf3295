//! Running a pass, and holding it to what it leaves behind.

use std::fmt::Display;

use tenure_core::ir::ModuleId;
use tenure_core::pass::Pass;

use super::Pipeline;
use crate::Error;

impl Pipeline {
    /// Runs a pass. The module must be well formed, before and after.
    pub fn run_pass(&mut self, module: ModuleId, pass: &dyn Pass) -> Result<(), Error> {
        self.run_passes(module, &[pass])
    }

    /// Runs passes in order, with one check between each and the next.
    pub(crate) fn run_passes(
        &mut self,
        module: ModuleId,
        passes: &[&dyn Pass],
    ) -> Result<(), Error> {
        self.verify_structure(module)?;
        passes.iter().try_for_each(|pass| {
            self.change_whole(module, pass.name(), |this| {
                this.soundness.distrust_all();
                this.transform(pass.name(), |context, report| {
                    pass.run(context, module, report)
                })?;
                this.check_work_of(pass.name(), module)
            })
        })
    }

    fn check_work_of(&mut self, pass: &str, module: ModuleId) -> Result<(), Error> {
        if self.context.try_module(module).is_err() {
            return Err(Error::Usage(format!(
                "the pass `{pass}` removed its module"
            )));
        }
        self.context.admit_required_globals(module);
        let broke = |what: &dyn Display| format!("the pass `{pass}` broke the IR: {what}");
        let audited = self.context.audit(module);
        audited.map_err(|stale| Error::Usage(broke(&stale)))?;
        self.soundness.trust(module);
        let mut found = self.phase("verify", |this| {
            tenure_verifier::verify_structure(&this.context, module)
        });
        for error in &mut found {
            error.message = broke(&error.message);
        }
        self.report(found)
    }
}

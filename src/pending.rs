//! Refusals that stand in for steps that do not exist yet.

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::ModuleId;

pub(crate) fn lower(_: &mut Context, _: ModuleId, report: &mut tenure_passes::Report) {
    let refusal = Diagnostic::error("unsupported", "this step is not implemented");
    report.diagnostics.push(refusal);
}

//! Refusals that stand in for steps that do not exist yet.

use std::io;

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, SourceId};
use tenure_core::ir::ModuleId;

pub(crate) fn parse(_: &mut Context, _: SourceId, _: &[u8]) -> Result<ModuleId, Diagnostic> {
    Err(Diagnostic::error(
        "unsupported",
        "reading is not implemented",
    ))
}

pub(crate) fn print(_: &Context, _: ModuleId, _: &mut dyn io::Write) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn lower(_: &mut Context, _: ModuleId, report: &mut tenure_passes::Report) {
    let refusal = Diagnostic::error("unsupported", "this step is not implemented");
    report.diagnostics.push(refusal);
}

//! The printer.
//!
//! A survey of the module first numbers whatever its parts share. After that each global and each
//! metadata node can be printed on its own, and so on any thread.

mod constants;
mod globals;
mod instructions;
mod locals;
mod metadata;
mod printer;
mod stream;
mod survey;
mod texts;
mod types;

use std::io;

use tenure_core::Context;
use tenure_core::ir::{GlobalId, ModuleId};

use printer::Printer;
use stream::Stream;
use survey::Survey;

/// Writes a module as LLVM assembly, in large pieces: `writer` needs no buffer.
///
/// Unnamed values, metadata and attribute groups are numbered in the order of the output, so
/// reading and printing that again gives the same bytes. Metadata that nothing uses is left out.
///
/// # Errors
/// Those of `writer`; or [`io::ErrorKind::InvalidData`] if the module has no spelling, as when an
/// instruction uses a value that is in no block.
pub fn print(context: &Context, module: ModuleId, writer: &mut dyn io::Write) -> io::Result<()> {
    let module = context.try_module(module).map_err(io::Error::other)?;
    let survey = Survey::new(context, module);
    let mut stream = Stream::new(Printer::new(context, &survey), writer);
    let size = |&id: &GlobalId| 2 + context.global(id).body().map_or(0, |b| b.inst_count());

    stream.section(|printer| printer.module_header(module))?;
    stream.section(Printer::type_definitions)?;
    stream.section(|printer| printer.comdats(module))?;
    stream.items(&survey.variables, size, |printer, &id, _| {
        printer.variable(id)
    })?;
    let positions: Vec<_> = (0..survey.functions.len()).collect();
    let has_body = |id| context.global(id).body().is_some();
    stream.items(
        &positions,
        |&position| size(&survey.functions[position]),
        |printer, &position, drain| {
            let id = survey.functions[position];
            if position > 0 && (has_body(id) || has_body(survey.functions[position - 1])) {
                printer.text("\n");
            }
            printer.function(id, drain);
        },
    )?;
    stream.section(Printer::attribute_groups)?;
    stream.section(|printer| printer.named_metadata(module))?;
    stream.items(
        &survey.nodes,
        |_| 2,
        |printer, &id, _| printer.node_definition(id),
    )?;
    stream.section(|printer| printer.summary(module))?;
    stream.finish()
}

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
use tenure_core::ir::{GlobalId, GlobalKind, ModuleId};

use printer::Printer;
use stream::Stream;
use survey::Survey;

/// An initializer with more members than this is written as it is printed.
const HUGE_AGGREGATE: usize = 4096;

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
    let is_huge = |&id: &GlobalId| match context.global(id).kind {
        GlobalKind::Variable {
            initializer: Some(value),
            ..
        } => context
            .try_constant(value)
            .is_ok_and(|it| it.operands.len() > HUGE_AGGREGATE),
        _ => false,
    };
    stream.items(&survey.variables, is_huge, size, |printer, &id, drain| {
        printer.variable(id, drain)
    })?;
    let has_body = |&id: &GlobalId| context.global(id).body().is_some();
    stream.items(
        &survey.functions,
        |_| false,
        size,
        |printer, id, drain| {
            let earlier = &survey.functions[..survey.functions.element_offset(id).unwrap_or(0)];
            if earlier
                .last()
                .is_some_and(|last| has_body(id) || has_body(last))
            {
                printer.text("\n");
            }
            printer.function(*id, drain);
        },
    )?;
    stream.section(Printer::attribute_groups)?;
    stream.section(|printer| printer.named_metadata(module))?;
    stream.items(
        &survey.nodes,
        |_| false,
        |_| 2,
        |printer, &id, _| printer.node_definition(id),
    )?;
    stream.section(|printer| printer.summary(module))?;
    stream.finish()
}

//! Every reference in a global must be one that the table of globals can describe.

use tenure_core::Context;
use tenure_core::analysis::{GlobalRoots, Unlistable};
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Attribute, ModuleId};

use crate::Report;

/// Finds the references in the variables of a module, and reports those that cannot be listed.
pub(crate) fn survey_variables(
    context: &Context,
    module: ModuleId,
    report: &mut Report,
) -> Vec<GlobalRoots> {
    if !GlobalRoots::are_due(context, module) {
        return Vec::new();
    }
    let globals = context.module(module).globals().iter();
    let unknown = globals.filter_map(|&id| {
        let name = context.text_attribute(context.global(id).attributes.function, Attribute::GC)?;
        let error = context.strategy(context.gc_name(name)).err()?;
        Some(error.to_diagnostic().in_global(context, id))
    });
    let unknown: Vec<_> = unknown.collect();
    if !unknown.is_empty() {
        report.diagnostics.extend(unknown);
        return Vec::new();
    }
    let found = GlobalRoots::find(context, module);
    report
        .diagnostics
        .extend(found.iter().filter_map(|roots| refusal(context, roots)));
    found
}

fn refusal(context: &Context, roots: &GlobalRoots) -> Option<Diagnostic> {
    const BY_HAND: &str = "or give the variable the attribute \"tenure-unlisted\", and show the collector its references yourself";
    let (problem, help) = match roots.runs.as_ref().err()? {
        Unlistable::ThreadLocal => (
            "is thread-local, and no code registers its references",
            "in each thread, pass its address to a function such as `tenure_add_root`",
        ),
        Unlistable::Mixed => (
            "holds a reference and other data in the same bytes",
            "give the reference a field of its own",
        ),
        Unlistable::NoSize => (
            "is declared without its full size, so its references cannot be listed",
            "declare it with the size of its definition, or join the two modules with `tenure link` first",
        ),
        Unlistable::Width => (
            "has an address or a reference that is not a pointer-sized word of memory",
            "use address spaces whose pointers are as wide as those of space 0",
        ),
        Unlistable::NoStrategy => (
            "may hold references, but its module names no strategy",
            "pass `--gc NAME`, or give it the attribute \"tenure-gc\"=\"NAME\"",
        ),
        _ => (
            "holds references at offsets that cannot be listed",
            "give it a type that shows them, such as an array of references",
        ),
    };
    let variable = context.global(roots.variable);
    let message = format!("`@{}` {problem}", excerpt(variable.name()));
    let error = Diagnostic::error("unlisted-global", message).help(format!("{help}; {BY_HAND}"));
    Some(match roots.cause {
        Some((function, inst)) => error
            .at_inst(context.global(function).body()?, inst)
            .in_global(context, function)
            .label(variable.location, "this is the variable"),
        None => error.in_global(context, roots.variable),
    })
}

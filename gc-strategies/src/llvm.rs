//! LLVM's five strategies, with LLVM's meaning.

use tenure_core::strategy::{Roots, StrategySpec, TableFormat};

use crate::plugin::plugin;

fn statepoints() -> StrategySpec {
    let mut spec = StrategySpec::default();
    spec.address_spaces = vec![1];
    spec.poll.hook = Some("gc.safepoint_poll".to_owned());
    spec.poll.only_if_defined = true;
    spec
}

/// No address space is managed, so the front end declares each root with `llvm.gcroot`.
fn declared_roots(roots: &str) -> Result<StrategySpec, String> {
    let mut spec = StrategySpec::default();
    spec.roots = Roots::named(roots)?;
    Ok(spec)
}

fn frame_table(format: TableFormat) -> Result<StrategySpec, String> {
    let mut spec = declared_roots("gcroot")?;
    spec.table_format = format;
    Ok(spec)
}

plugin!(
    StatepointExample,
    "statepoint-example",
    "LLVM's statepoints, for references in address space 1",
    Ok(statepoints())
);
plugin!(
    CoreClr,
    "coreclr",
    "LLVM's other name for statepoint-example",
    Ok(statepoints())
);
plugin!(
    ShadowStack,
    "shadow-stack",
    "LLVM's linked frames of llvm.gcroot slots",
    declared_roots("shadow-stack")
);
plugin!(
    Erlang,
    "erlang",
    "LLVM's table of llvm.gcroot slots for Erlang",
    frame_table(TableFormat::Erlang)
);
plugin!(
    Ocaml,
    "ocaml",
    "LLVM's table of llvm.gcroot slots for OCaml",
    frame_table(TableFormat::Ocaml)
);

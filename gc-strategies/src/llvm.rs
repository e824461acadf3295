//! LLVM's five strategies, with LLVM's meaning.

use tenure_core::register_plugin;
use tenure_core::strategy::{GcStrategy, NoOptions, Plugin, Roots, StrategySpec, TableFormat};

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

macro_rules! plugin {
    ($plugin:ident, $name:literal, $summary:literal, $spec:expr) => {
        #[doc = concat!("`gc \"", $name, "\"`: ", $summary, ".")]
        #[derive(Debug)]
        pub struct $plugin;

        impl Plugin for $plugin {
            const NAME: &str = $name;
            const SUMMARY: &str = $summary;
            type Options = NoOptions;

            fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
                $spec
            }

            fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
                spec
            }
        }

        register_plugin!($plugin);
    };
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

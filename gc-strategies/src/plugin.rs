//! Plugins that are no more than their keys.

/// Takes the type, the name, the summary, the keys, and maybe a function from the final keys to a library.
macro_rules! plugin {
    ($plugin:ident, $name:literal, $summary:literal, $spec:expr $(, $library:expr)?) => {
        #[doc = concat!("`gc \"", $name, "\"`: ", $summary, ".")]
        #[derive(Debug)]
        pub struct $plugin;

        const _: () = {
            use tenure_core::strategy::{GcStrategy, NoOptions, Plugin, StrategySpec};

            impl Plugin for $plugin {
                const NAME: &str = $name;
                const SUMMARY: &str = $summary;
                type Options = NoOptions;

                fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
                    $spec
                }

                $(fn library(spec: &StrategySpec, _: &NoOptions) -> Option<String> {
                    Some($library(spec))
                })?

                fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
                    spec
                }
            }
        };

        tenure_core::register_plugin!($plugin);
    };
}

pub(crate) use plugin;

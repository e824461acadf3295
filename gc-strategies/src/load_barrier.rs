//! A collector that moves objects first, and repairs references as the program loads them.

use serde::{Deserialize, Serialize};
use tenure_core::register_plugin;
use tenure_core::strategy::{GcStrategy, Plugin, StrategySpec};

use crate::library::{check_symbols, fill, global};

/// `gc "load-barrier"`: statepoints, and a read barrier that tests each reference against a mask.
#[derive(Debug)]
pub struct LoadBarrier;

/// The options of [`LoadBarrier`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LoadBarrierOptions {
    /// The runtime's `i64` with the bits that a good reference does not have.
    bad_mask: String,
    /// Its function `ref (slot, value)`, which returns the good reference and may heal the slot.
    slow_path: String,
}

impl Default for LoadBarrierOptions {
    fn default() -> Self {
        Self {
            bad_mask: "gc_bad_mask".to_owned(),
            slow_path: "gc_load_slow".to_owned(),
        }
    }
}

impl Plugin for LoadBarrier {
    const NAME: &str = "load-barrier";
    const SUMMARY: &str = "Lazy relocation: each loaded reference is tested and repaired";
    type Options = LoadBarrierOptions;

    fn defaults(options: &LoadBarrierOptions) -> Result<StrategySpec, String> {
        check_symbols(&[&options.bad_mask, &options.slow_path])?;
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        spec.barriers.read = Some("tenure.load_barrier.read".to_owned());
        Ok(spec)
    }

    fn library(spec: &StrategySpec, options: &LoadBarrierOptions) -> Option<String> {
        let blanks = [
            ("$mask", global(&options.bad_mask)),
            ("$slow", global(&options.slow_path)),
        ];
        Some(fill(include_str!("hooks/load_barrier.ll"), spec, &blanks))
    }

    fn instantiate(spec: StrategySpec, _: LoadBarrierOptions) -> impl GcStrategy {
        spec
    }
}

register_plugin!(LoadBarrier);

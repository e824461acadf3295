//! A collector that marks a snapshot of the heap while the program runs.

use serde::{Deserialize, Serialize};
use tenure_core::register_plugin;
use tenure_core::strategy::{Elision, GcStrategy, Plugin, StrategySpec};

use crate::library::{check_symbols, fill, global};

/// `gc "satb"`: statepoints, and a pre-write barrier that keeps the snapshot at the beginning.
#[derive(Debug)]
pub struct Satb;

/// The options of [`Satb`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SatbOptions {
    /// The runtime's byte that is not zero while it marks.
    marking: String,
    /// Its function `void (old)`, for a reference that is about to be overwritten.
    enqueue: String,
    /// Its function `void (object, destination, i64 bytes)`, for a range that is.
    enqueue_range: String,
}

impl Default for SatbOptions {
    fn default() -> Self {
        Self {
            marking: "gc_marking".to_owned(),
            enqueue: "gc_satb_enqueue".to_owned(),
            enqueue_range: "gc_satb_enqueue_range".to_owned(),
        }
    }
}

impl Plugin for Satb {
    const NAME: &str = "satb";
    const SUMMARY: &str = "Snapshot at the beginning: overwritten references are reported";
    type Options = SatbOptions;

    fn defaults(options: &SatbOptions) -> Result<StrategySpec, String> {
        check_symbols(&[&options.marking, &options.enqueue, &options.enqueue_range])?;
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        spec.barriers.pre_write = Some("tenure.satb.write".to_owned());
        spec.barriers.copy = Some("tenure.satb.copy".to_owned());
        // An object that is newer than the last safepoint is not in the snapshot.
        spec.barriers.elide = vec![Elision::FreshObject];
        Ok(spec)
    }

    fn library(spec: &StrategySpec, options: &SatbOptions) -> Option<String> {
        let blanks = [
            ("$marking", global(&options.marking)),
            ("$enqueue", global(&options.enqueue)),
            ("$range", global(&options.enqueue_range)),
        ];
        Some(fill(include_str!("hooks/satb.ll"), spec, &blanks))
    }

    fn instantiate(spec: StrategySpec, _: SatbOptions) -> impl GcStrategy {
        spec
    }
}

register_plugin!(Satb);

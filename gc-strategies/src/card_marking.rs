//! A generational collector that finds old-to-young references by dirty cards.

use serde::{Deserialize, Serialize};
use tenure_core::register_plugin;
use tenure_core::strategy::{Elision, GcStrategy, Plugin, StrategySpec};

use crate::library::{check_symbols, fill, global};

/// The table covers only the heap.
const GUARD: &str = "  %outside = icmp eq $ref %object, null
  br i1 %outside, label %no.card, label %in.heap
no.card:
  ret void
in.heap:
";

/// `gc "card-marking"`: statepoints, and a post-write barrier that dirties the card of each slot.
#[derive(Debug)]
pub struct CardMarking;

/// The options of [`CardMarking`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CardMarkingOptions {
    /// The runtime's variable that holds the address of the card for address 0.
    table: String,
    /// A card covers `1 << card_shift` bytes.
    card_shift: u8,
    /// The byte that marks a card.
    dirty: u8,
}

impl Default for CardMarkingOptions {
    fn default() -> Self {
        Self {
            table: "gc_card_table".to_owned(),
            card_shift: 9,
            dirty: 1,
        }
    }
}

impl Plugin for CardMarking {
    const NAME: &str = "card-marking";
    const SUMMARY: &str = "Generational: each store of a reference dirties a card";
    type Options = CardMarkingOptions;

    fn defaults(options: &CardMarkingOptions) -> Result<StrategySpec, String> {
        check_symbols(&[&options.table])?;
        if !(3..=30).contains(&options.card_shift) {
            return Err("`card-shift` must be from 3 to 30".to_owned());
        }
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        spec.barriers.post_write = Some("tenure.card_marking.write".to_owned());
        spec.barriers.copy = Some("tenure.card_marking.copy".to_owned());
        spec.barriers.elide = vec![Elision::NullValue];
        Ok(spec)
    }

    fn library(spec: &StrategySpec, options: &CardMarkingOptions) -> Option<String> {
        let guard = if spec.barriers.globals { GUARD } else { "" };
        let blanks = [
            ("$guard", fill(guard, spec, &[])),
            ("$table", global(&options.table)),
            ("$shift", options.card_shift.to_string()),
            ("$dirty", options.dirty.cast_signed().to_string()),
        ];
        Some(fill(include_str!("hooks/card_marking.ll"), spec, &blanks))
    }

    fn instantiate(spec: StrategySpec, _: CardMarkingOptions) -> impl GcStrategy {
        spec
    }
}

register_plugin!(CardMarking);

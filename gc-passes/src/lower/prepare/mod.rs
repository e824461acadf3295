//! Brings a function to the form that barriers and roots rely on: every reference is a defined SSA
//! value of its own or lies in memory, and an `invoke` has room for code on its edges.

mod aggregates;
mod dead_code;
mod edges;
mod promote;
mod undefined;

pub(super) use aggregates::{Leaf, leaves};
pub(super) use dead_code::remove_dead_references;
pub(super) use edges::retype_token_pads;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Opcode};

use super::scope::Scope;
use crate::edit::remove_unreachable_blocks;

/// What a first look finds in a body, so that steps with nothing to do cost nothing.
#[derive(Default)]
struct Features {
    allocas: bool,
    aggregates: bool,
    invokes: bool,
    funclets: bool,
    shuffles: bool,
}

impl Features {
    fn of(scope: &Scope, body: &Body) -> Self {
        let is_aggregate = |value| scope.is_aggregate_of_references(body.type_of(value));
        let mut found = Self {
            aggregates: body.params().any(is_aggregate),
            ..Self::default()
        };
        for inst in body.all_insts() {
            found.aggregates |= is_aggregate(inst.into());
            match body.opcode(inst) {
                Opcode::Alloca => found.allocas = true,
                Opcode::Invoke => found.invokes = true,
                Opcode::ShuffleVector => found.shuffles = true,
                opcode => found.funclets |= is_funclet_pad(opcode),
            }
        }
        found
    }
}

pub(super) fn is_funclet_pad(opcode: Opcode) -> bool {
    opcode.is_pad() && opcode != Opcode::LandingPad
}

/// Returns the graph of the result.
pub(super) fn prepare(scope: &Scope, body: &mut Body) -> Result<Cfg, Diagnostic> {
    let mut cfg = Cfg::new(body);
    remove_unreachable_blocks(scope.context, body, &cfg);
    let features = Features::of(scope, body);
    // Promotion could put phis in funclet pads, whose edges have no room for a reload.
    if features.allocas && !features.funclets {
        promote::promote_slots(scope, body, &cfg)?;
    }
    undefined::define_constants(scope, body);
    if features.shuffles {
        undefined::define_shuffles(scope, body);
    }
    if features.invokes && edges::isolate_invoke_edges(scope, body, &cfg) {
        cfg = Cfg::new(body);
    }
    if features.aggregates {
        aggregates::split_aggregates(scope, body, &cfg)?;
    }
    Ok(cfg)
}

//! Where it is cheapest to store each variable, and where it pays to have one in a register.
//!
//! The walk is right whatever this says.

use tenure_core::analysis::{Dominators, Groups};
use tenure_core::ir::{Block, Body, Opcode};

use super::Spiller;
use crate::lower::analysis::ssa::Variable;
use crate::lower::roots::heat::Collects;

pub(super) struct Advice {
    /// For each variable, the block that stores it. Without one, each safepoint does that needs to.
    pub(super) stored_in: Vec<Option<Block>>,
    /// For each block, in order, what a hot path from its start uses before any hot safepoint.
    wanted: Groups<Variable>,
}

impl Advice {
    pub(super) fn new(spiller: &Spiller, body: &Body) -> Self {
        let values = spiller.liveness.values.iter();
        let homes =
            values.map(|value| value.as_inst().map_or(body.entry(), |it| body.block_of(it)));
        let homes = Vec::from_iter(homes);
        if spiller.is_eager {
            return Self {
                stored_in: homes,
                wanted: Groups::new(body.block_count(), &[]),
            };
        }
        Self {
            stored_in: places_to_store(spiller, body),
            wanted: wanted(spiller, body, &homes),
        }
    }

    pub(super) fn is_wanted(&self, block: Block, variable: Variable) -> bool {
        self.wanted[block.index()].binary_search(&variable).is_ok()
    }
}

/// The last block on all paths to the hot safepoints that a variable crosses.
fn places_to_store(spiller: &Spiller, body: &Body) -> Vec<Option<Block>> {
    let Spiller {
        cfg,
        liveness,
        heat,
        ..
    } = *spiller;
    let dominators = Dominators::new(cfg);
    let mut places: Vec<Option<Block>> = vec![None; liveness.values.len()];
    for &(safepoint, variable) in &liveness.crossings {
        if let Some(block) = body.block_of(safepoint).filter(|&it| !heat.is_cold(it)) {
            let first = places[variable as usize].or(Some(block));
            let mut above = std::iter::successors(first, |&it| dominators.parent(it));
            places[variable as usize] = above.find(|&it| dominators.dominates(it, block));
        }
    }
    for place in &mut places {
        // Such a loop would repeat the store for the sake of a safepoint that follows it.
        place.take_if(|&mut it| heat.of_loop(it).is_some_and(|it| it < Collects::Often));
    }
    places
}

/// Follows each variable back from its uses. That stays inside its live range, which bounds the time.
fn wanted(spiller: &Spiller, body: &Body, homes: &[Option<Block>]) -> Groups<Variable> {
    let Spiller {
        cfg,
        liveness,
        heat,
        ..
    } = *spiller;
    let mut uses = Vec::with_capacity(body.inst_count());
    for &block in cfg.order().iter().filter(|&&it| !heat.is_cold(it)) {
        for inst in body
            .insts(block)
            .filter(|&it| body.opcode(it) != Opcode::Phi)
        {
            let used = body
                .operands(inst)
                .iter()
                .filter_map(|&it| liveness.variable(it));
            used.for_each(|variable| uses.push((variable, block)));
            if spiller.safepoints.contains(inst) {
                break;
            }
        }
        for &edge_use in liveness.edge_uses[block.index()]
            .iter()
            .filter(|_| !heat.has_hot_safepoint(block))
        {
            let [input, phi] = [
                liveness.used_on_edge(body, edge_use),
                liveness.variable(edge_use.0),
            ];
            let in_loop = body.block_of(edge_use.0).and_then(|it| heat.of_loop(it));
            let stays_in_slot =
                spiller.share_slot(input, phi) && in_loop.is_none_or(|it| it == Collects::Often);
            uses.extend(
                input
                    .filter(|_| !stays_in_slot)
                    .map(|variable| (variable, block)),
            );
        }
    }
    let uses = Groups::new(homes.len(), &uses);
    let mut entered = vec![Variable::MAX; body.block_count()];
    let (mut found, mut pending) = (Vec::new(), Vec::new());
    for (variable, &home) in (0..).zip(homes) {
        pending.extend_from_slice(&uses[variable as usize]);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut entered[block.index()], variable) != variable {
                found.push((block.index() as u32, variable));
                let earlier = cfg
                    .predecessors(block)
                    .iter()
                    .filter(|_| Some(block) != home);
                pending.extend(earlier.filter(|&&it| !heat.has_hot_safepoint(it)));
            }
        }
    }
    Groups::new(body.block_count(), &found)
}

//! The nulls that a frame needs if only some paths link it.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::{Body, Inst, Value, View};
use tenure_core::strategy::Scope;

/// A set of slots has a bit for each.
pub(super) const MOST_SLOTS: usize = 64;

/// For each of `links`, the slots that some path has not written. They hold nothing that is used later.
pub(super) fn unwritten(body: &Body, slots: &[Value], links: &[Inst]) -> FxHashMap<Inst, u64> {
    let bits = FxHashMap::from_iter(
        slots
            .iter()
            .zip(0..)
            .map(|(&slot, bit)| (slot, 1u64 << bit)),
    );
    let mut found = FxHashMap::from_iter(links.iter().map(|&it| (it, 0)));
    let mut on_entry = vec![0; body.block_count()];
    let mut pending = Vec::from_iter(body.entry().map(|it| (it, bits.values().sum::<u64>())));
    // Only new bits are passed on, so a block is walked at most once for each slot.
    while let Some((block, arriving)) = pending.pop() {
        let mut new = arriving & !on_entry[block.index()];
        on_entry[block.index()] |= new;
        for inst in body.insts(block) {
            if new == 0 {
                break;
            }
            if let Some(unwritten) = found.get_mut(&inst) {
                *unwritten |= std::mem::take(&mut new);
            } else if let View::Store { address, .. } = body.view(inst) {
                new &= !bits.get(&address).unwrap_or(&0);
            }
        }
        pending.extend(
            body.successors(block)
                .filter(|_| new != 0)
                .map(|it| (it, new)),
        );
    }
    found
}

/// Finds the nulls that spilling has put before safepoints at which nothing is live, nor will be again.
pub(super) fn needless(
    scope: &Scope,
    body: &Body,
    slots: &[Value],
    safepoints: impl Iterator<Item = Inst>,
) -> Vec<Inst> {
    let slots = FxHashSet::from_iter(slots);
    let is_null = |&inst: &Inst| match body.view(inst) {
        View::Store { value, address } => {
            slots.contains(&address)
                && body
                    .constant(value)
                    .is_some_and(|it| scope.context.is_zero(it))
        }
        _ => false,
    };
    let before = |call| std::iter::successors(body.previous(call), |&it| body.previous(it));
    safepoints
        .flat_map(|it| before(it).take_while(is_null))
        .collect()
}

//! Picks blocks so that every cycle passes a poll, irreducible cycles included.
//!
//! Call the block of a cycle that comes first in reverse postorder its header. Headers are taken
//! last to first, so an inner loop's poll can serve the loops around it. From each, a search goes
//! backwards through later blocks that do not poll. If it comes back to the header, the header gets
//! a poll. Either way no earlier header can now reach the searched blocks without polling, so none
//! is searched twice and the time is linear. The exception is a region with a second entry: a later
//! search that meets one assumes the worst, which may cost a needless poll.

use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Opcode};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unsearched,
    /// Every path from an earlier header through this block polls.
    Covered,
    /// It was searched, but a path without a poll may still lead here.
    Exposed,
}

/// The blocks that must begin with a poll. `is_short` marks the headers of loops that need none,
/// and `polls` tells whether a block has one already.
pub(super) fn blocks_to_poll(
    body: &Body,
    cfg: &Cfg,
    is_short: &[bool],
    polls: impl Fn(Block) -> bool,
) -> Vec<Block> {
    let mut states = vec![State::Unsearched; body.block_count()];
    let (mut chosen, mut pending, mut searched) = (Vec::new(), Vec::new(), Vec::new());
    for &header in cfg.order().iter().rev() {
        pending.extend(latches(cfg, header));
        if pending.is_empty() || is_short[header.index()] || polls(header) {
            pending.clear();
            continue;
        }
        let (mut closes, mut has_second_entry) = (false, false);
        while let Some(block) = pending.pop() {
            match states[block.index()] {
                _ if block == header => closes = true,
                _ if cfg.position(block) < cfg.position(header) => has_second_entry = true,
                State::Covered => {}
                State::Exposed => (closes, has_second_entry) = (true, true),
                State::Unsearched => {
                    states[block.index()] = State::Covered;
                    if !polls(block) {
                        searched.push(block);
                        pending.extend(cfg.predecessors(block));
                    }
                }
            }
        }
        if closes && is_catchswitch(body, header) {
            chosen.extend(blocks_before_catchswitch(body, cfg, header));
            has_second_entry = true;
        } else if closes {
            chosen.push(header);
            states[header.index()] = State::Covered;
        }
        for block in searched.drain(..).filter(|_| has_second_entry) {
            states[block.index()] = State::Exposed;
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// The predecessors of `header` that close a cycle.
pub(super) fn latches(cfg: &Cfg, header: Block) -> impl Iterator<Item = Block> {
    let predecessors = cfg.predecessors(header).iter().copied();
    predecessors.filter(move |&block| cfg.position(block) >= cfg.position(header))
}

/// `None` unless exactly one edge closes a cycle at `header`.
pub(super) fn sole_latch(cfg: &Cfg, header: Block) -> Option<Block> {
    let mut latches = latches(cfg, header);
    latches.next().filter(|_| latches.next().is_none())
}

pub(super) fn is_catchswitch(body: &Body, block: Block) -> bool {
    body.last(block)
        .is_some_and(|last| body.opcode(last) == Opcode::CatchSwitch)
}

/// A `catchswitch` has its block to itself, so the blocks that unwind to it poll instead.
fn blocks_before_catchswitch(body: &Body, cfg: &Cfg, header: Block) -> Vec<Block> {
    let mut seen = rustc_hash::FxHashSet::from_iter([header]);
    let (mut pending, mut found) = (Vec::from_iter(latches(cfg, header)), Vec::new());
    while let Some(block) = pending.pop() {
        if !is_catchswitch(body, block) {
            found.push(block);
        } else if seen.insert(block) {
            pending.extend(cfg.predecessors(block));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use tenure_core::ir::{DetailsId, Type, Value};

    use super::*;

    /// Whether the blocks that the entry reaches, less those that poll, have a cycle.
    fn has_unpolled_cycle(body: &Body, cfg: &Cfg, polls: impl Fn(Block) -> bool) -> bool {
        let mut left: Vec<_> = cfg
            .order()
            .iter()
            .copied()
            .filter(|&at| !polls(at))
            .collect();
        let is_dead_end = |left: &[Block], at| !body.successors(at).any(|to| left.contains(&to));
        while let Some(place) = left.iter().position(|&at| is_dead_end(&left, at)) {
            left.swap_remove(place);
        }
        !left.is_empty()
    }

    #[test]
    fn every_cycle_of_a_random_graph_is_polled() {
        let mut with_cycles = 0;
        for seed in 0..5000 {
            let (mut rng, mut body) = (fastrand::Rng::with_seed(seed), Body::new(&[Type::I1]));
            let blocks: Vec<_> = (0..rng.usize(2..14)).map(|_| body.create_block()).collect();
            let polled: Vec<_> = blocks.iter().map(|_| rng.u8(..6) == 0).collect();
            for &block in &blocks {
                let [then, otherwise] = [(); 2].map(|()| blocks[rng.usize(1..blocks.len())].into());
                let operands = [Value::param(0), then, otherwise];
                let end = body.create_inst(Opcode::Br, Type::VOID, DetailsId::default(), &operands);
                body.append_block(block);
                body.append(block, end);
            }
            let (cfg, polls) = (Cfg::new(&body), |block: Block| polled[block.index()]);
            let chosen = blocks_to_poll(&body, &cfg, &vec![false; blocks.len()], polls);
            let polls_now = |block| polls(block) || chosen.contains(&block);
            assert!(!has_unpolled_cycle(&body, &cfg, polls_now), "seed {seed}");
            with_cycles += usize::from(has_unpolled_cycle(&body, &cfg, polls));
        }
        assert!(with_cycles > 2500);
    }
}

//! Gives a poll to each path through a function that makes an open call, before that call or after it.
//!
//! A call that returns without having polled has then made no open call itself, and was brief. So between
//! two polls a thread can only return from some frames and enter others, and does brief work in each.

use tenure_core::Context;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::ir::{Block, Body, Opcode};

use super::cycles::{is_catchswitch, latches};
use super::planner::Effect;

/// A function that may take more instructions than this without a poll is open to its callers. Otherwise
/// a chain of functions that each call the next twice would take exponential time.
const LONGEST_BRIEF: u64 = 20_000;

/// The last block outside all cycles that comes before every open call that lacks a poll. So a function
/// gains at most one poll, and its early exits none.
pub(super) fn block_to_poll(
    context: &Context,
    body: &Body,
    cfg: &Cfg,
    effects: &[Effect],
) -> Option<Block> {
    let is_open = |block: &Block| effects[block.index()] == Effect::Open;
    if !cfg.order().iter().any(is_open) {
        return None;
    }
    let is_exit = |block: &Block| is_exit(context, body, *block);
    let exits = cfg.order().iter().copied().filter(is_exit);
    let may_leave = unpolled(effects, exits, |it| cfg.predecessors(it).iter().copied());
    let may_come = unpolled(effects, body.entry(), |it| body.successors(it));
    // What follows a call is skipped if it throws, and a handler can then call again.
    let may_catch = |block| {
        body.last(block)
            .is_some_and(|it| body.opcode(it) == Opcode::Invoke)
    };
    let lacking = cfg.order().iter().copied().filter(is_open);
    let mut lacking =
        lacking.filter(|&it| may_come[it.index()] && (may_leave[it.index()] || may_catch(it)));
    let (first, dominators) = (lacking.next()?, Dominators::new(cfg));
    let upwards = |block| std::iter::successors(Some(block), |&it| dominators.parent(it));
    let common = lacking.try_fold(first, |common, block| {
        upwards(common).find(|&it| dominators.dominates(it, block))
    })?;
    let repeats = may_repeat(body, cfg);
    upwards(common).find(|&it| !repeats[it.index()] && !is_catchswitch(body, it))
}

/// What a call of the function does, once it has its polls. A block in a cycle runs up to `trips` times.
pub(super) fn effect(
    context: &Context,
    body: &Body,
    cfg: &Cfg,
    effects: &[Effect],
    trips: u64,
) -> Effect {
    let may_come = unpolled(effects, body.entry(), |it| body.successors(it));
    let blocks = || {
        cfg.order()
            .iter()
            .copied()
            .filter(|it| may_come[it.index()])
    };
    if !blocks().any(|it| is_exit(context, body, it)) {
        return Effect::Polls;
    }
    let repeats = may_repeat(body, cfg);
    let costs = blocks().map(|block| match effects[block.index()] {
        Effect::Brief(cost) if repeats[block.index()] => cost.saturating_mul(trips),
        Effect::Brief(cost) => cost,
        // A poll follows it.
        _ => 0,
    });
    match costs.fold(0, u64::saturating_add) {
        cost @ ..=LONGEST_BRIEF => Effect::Brief(cost),
        _ => Effect::Open,
    }
}

/// A call that never returns keeps its caller's frame, unless its convention makes a jump of it.
fn is_exit(context: &Context, body: &Body, block: Block) -> bool {
    match body.last(block) {
        Some(last) if body.opcode(last) == Opcode::Unreachable => {
            let mut calls = body.insts(block).filter_map(|it| body.call(context, it));
            calls.any(|it| !matches!(it.details().convention.as_str(), "" | "ccc" | "coldcc"))
        }
        _ => body.successors(block).next().is_none(),
    }
}

/// Marks the blocks that a search from `starts` finds without entering one that polls.
fn unpolled<Next: Iterator<Item = Block>>(
    effects: &[Effect],
    starts: impl IntoIterator<Item = Block>,
    next: impl Fn(Block) -> Next,
) -> Vec<bool> {
    let (mut found, mut pending) = (vec![false; effects.len()], Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        if effects[block.index()] != Effect::Polls && !found[block.index()] {
            found[block.index()] = true;
            pending.extend(next(block));
        }
    }
    found
}

/// Marks the blocks that lie between a header and one of its latches, as each block of a cycle does.
fn may_repeat(body: &Body, cfg: &Cfg) -> Vec<bool> {
    let (mut repeats, mut furthest) = (vec![false; body.block_count()], None);
    for &block in cfg.order() {
        let ends = latches(cfg, block).map(|it| cfg.position(it));
        furthest = ends.fold(furthest, Option::max);
        repeats[block.index()] = cfg.position(block) <= furthest;
    }
    repeats
}

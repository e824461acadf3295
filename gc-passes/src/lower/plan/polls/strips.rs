//! Strip-mining: a counted loop runs in stretches, and polls between them.
//!
//! The loop keeps its blocks and its one test, which now compares the counter with the end of the stretch.
//! So it costs no more for each trip, and LLVM still counts and vectorises it. The original test decides
//! whether another stretch follows, and a loop that ends within its first never polls.

mod rewrite;

use tenure_core::Context;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::ir::{Block, Body, Inst, Intrinsic, Opcode};

pub(super) use self::rewrite::mine;
use super::cycles::{latches, sole_latch};
use super::trips::{Comparison, Loop};
use crate::calls::is_debug;

/// A branch is searched for each loop that it leads to, so one with more operands would take quadratic time.
const WIDEST_ENTRY: usize = 256;

pub(super) struct Strip {
    pub(super) header: Block,
    latch: Block,
    /// The other predecessors of the header.
    entries: Vec<Block>,
    /// The header or the latch.
    tester: Block,
    test: Comparison,
    /// Which arm of the test goes on with the loop.
    staying: usize,
    /// How far the counter moves in a whole stretch.
    span: i64,
}

/// The innermost counted loops that make no call and are not `short`.
pub(super) fn find(
    context: &Context,
    body: &Body,
    cfg: &Cfg,
    is_short: &[bool],
    trips: u32,
) -> Vec<Strip> {
    let (mut owners, mut dominators) = (vec![None; body.block_count()], None);
    let mut strip = |header: Block| {
        let latch = sole_latch(cfg, header)?;
        if !claim_blocks(context, body, cfg, (header, latch), &mut owners)
            || is_short[header.index()]
        {
            return None;
        }
        let entries = cfg.predecessors(header).iter().copied();
        let mut entries = Vec::from_iter(entries.filter(|&it| it != latch));
        entries.sort_unstable();
        entries.dedup();
        let can_be_redirected = |&block: &Block| {
            body.last(block).is_some_and(|it| {
                matches!(body.opcode(it), Opcode::Br | Opcode::Switch)
                    && body.operands(it).len() <= WIDEST_ENTRY
            })
        };
        if !entries.iter().chain([&latch]).all(can_be_redirected) {
            return None;
        }
        // A stretch that ends in the header begins the next by running that again.
        let is_idle = |it| body.opcode(it).is_pure() || is_debug(context, body, it);
        let can_repeat = body.insts_backwards(header).skip(1).all(is_idle);
        let candidate = Loop {
            context,
            body,
            header,
            latch,
        };
        let testers = [Some(latch), can_repeat.then_some(header)];
        let (tester, test, staying) = testers.into_iter().flatten().find_map(|tester| {
            let test = candidate.comparison(tester)?;
            let staying = match test.arms.map(|it| owners[it.index()] == Some(header)) {
                [true, false] => 0,
                [false, true] => 1,
                _ => return None,
            };
            let relation = [test.relation, test.relation.negated()][staying];
            let approaches = test.step > 0 && relation.below || test.step < 0 && relation.above;
            let is_invariant = test.bound.as_inst().is_none_or(|bound| {
                let dominators = dominators.get_or_insert_with(|| Dominators::new(cfg));
                (body.block_of(bound))
                    .is_some_and(|it| it != header && dominators.dominates(it, header))
            });
            (approaches && is_invariant).then_some((tester, test, staying))
        })?;
        let span = test.step.checked_abs()?.checked_mul(trips.into())?;
        (span.checked_mul(4)?.ilog2() < test.bits).then_some(Strip {
            header,
            latch,
            entries,
            tester,
            test,
            staying,
            span,
        })
    };
    let headers = cfg.order().iter().rev().filter(|_| trips > 0);
    headers.filter_map(|&it| strip(it)).collect()
}

fn is_quick(context: &Context, body: &Body, inst: Inst) -> bool {
    use Intrinsic::{Debug, LifetimeEnd, LifetimeStart, Masked, Other, SameObject};
    const SLOW: [&[u8]; 3] = [b"llvm.coro.", b"llvm.experimental.memset", b"llvm.mem"];
    let Some(call) = body.call(context, inst) else {
        return !body.opcode(inst).is_pad();
    };
    let name = call.target_name().unwrap_or_default();
    match call.intrinsic() {
        Some(Debug | LifetimeStart | LifetimeEnd | Masked | SameObject) => true,
        Some(Other) => !SLOW.iter().any(|it| name.starts_with(it)),
        _ => false,
    }
}

/// Marks the blocks of a loop as its header's, and returns whether it is entered only there, has no loop
/// inside, and calls nothing that may take long. No block is claimed twice, so the time is linear.
fn claim_blocks(
    context: &Context,
    body: &Body,
    cfg: &Cfg,
    (header, latch): (Block, Block),
    owners: &mut [Option<Block>],
) -> bool {
    let mut pending = vec![latch, header];
    while let Some(block) = pending.pop() {
        if owners[block.index()] == Some(header) {
            continue;
        }
        let is_inner_header = block != header && latches(cfg, block).next().is_some();
        if owners[block.index()].is_some()
            || is_inner_header
            || cfg.position(block) < cfg.position(header)
        {
            return false;
        }
        owners[block.index()] = Some(header);
        if !body.insts(block).all(|it| is_quick(context, body, it)) {
            return false;
        }
        pending.extend(cfg.predecessors(block).iter().filter(|_| block != header));
    }
    true
}

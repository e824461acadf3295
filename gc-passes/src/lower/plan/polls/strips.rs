//! Strip-mining: a counted loop runs in stretches, and polls between them.
//!
//! The loop keeps its blocks and its one test, which now compares the counter with the end of the stretch.
//! So it costs no more for each trip, and LLVM still counts and vectorises it. The original test decides
//! whether another stretch follows, and a loop that ends within its first never polls.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::ir::{Block, Body, Builder, Inst, Intrinsic, Opcode, Value};

use super::cycles::latches;
use super::trips::{Comparison, Loop};
use crate::calls::is_debug;
use crate::edit::{MovedEdges, replace_operand};
use crate::lower::scope::Scope;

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
        let mut latches = latches(cfg, header);
        let (Some(latch), None) = (latches.next(), latches.next()) else {
            return None;
        };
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

/// Rewrites the loops, and returns the instruction that each one's poll must come before.
pub(super) fn mine(scope: &Scope, body: &mut Body, strips: &[Strip]) -> Vec<Inst> {
    // One loop's exit may be the next one's header, so every exit moves before any entry does.
    let mut moved = FxHashMap::<Block, MovedEdges>::default();
    let mut checks = FxHashMap::default();
    for strip in strips {
        let check = new_block(scope, body, strip.latch, "strip.end");
        let exit = strip.test.arms[1 - strip.staying];
        let mut builder = scope.before(body, strip.test.branch);
        let (condition, mut arms) = (strip.test.compare.into(), strip.test.arms);
        replace_operand(builder.body(), strip.test.branch, exit.into(), check.into());
        arms[strip.staying] = strip.header;
        builder.at_end(check).branch(condition, arms[0], arms[1]);
        moved.entry(exit).or_default().record(strip.tester, check);
        checks.insert(strip.tester, check);
    }
    for (&exit, moved) in &moved {
        moved.update_phis(body, exit);
    }
    let wrap = |strip: &Strip| {
        let entries = strip.entries.iter().map(|from| {
            let leads_here = |check: &&Block| body.successors(**check).any(|it| it == strip.header);
            *checks.get(from).filter(leads_here).unwrap_or(from)
        });
        let entries = Vec::from_iter(entries);
        strip.wrap(scope, body, &entries, checks[&strip.tester])
    };
    strips.iter().map(wrap).collect()
}

fn new_block(scope: &Scope, body: &mut Body, after: Block, name: &str) -> Block {
    let block = Builder::new(scope.context, body).block(name);
    body.insert_block_after(block, after);
    block
}

impl Strip {
    /// Builds the outer loop. `check` has the original test already.
    fn wrap(&self, scope: &Scope, body: &mut Body, entries: &[Block], check: Block) -> Inst {
        let (header, test) = (self.header, &self.test);
        let start = new_block(scope, body, entries[0], "strip");
        let again = new_block(scope, body, check, "strip.next");
        let redirected = entries
            .iter()
            .map(|&it| (it, start))
            .chain([(check, again)]);
        for (from, to) in redirected {
            if let Some(last) = body.last(from) {
                replace_operand(body, last, header.into(), to.into());
            }
        }
        let (phis, mut counter) = (Vec::from_iter(body.phis(header)), test.phi.into());
        let entries = FxHashSet::from_iter(entries);
        let mut builder = scope.before(body, test.branch);
        builder.at_end(start);
        for phi in phis {
            let (mut outer, inner): (Vec<_>, Vec<_>) =
                (builder.body().incoming(phi)).partition(|it| entries.contains(&it.1));
            let next = inner.first().map_or(phi.into(), |it| it.0);
            outer.push((
                if self.tester == self.latch {
                    next
                } else {
                    phi.into()
                },
                again,
            ));
            let ty = builder.body().type_of(phi);
            let first = Value::from(builder.phi(ty, &outer));
            builder.body().name_after(first, phi);
            (builder.body()).set_operands(phi, &[first, start.into(), next, self.latch.into()]);
            if phi == test.phi {
                counter = first;
            }
        }
        let end = self.end_of_stretch(&mut builder, counter);
        builder.jump(header);
        let predicate = ["ne", "eq"][self.staying];
        let condition = builder.at(test.branch).icmp(predicate, test.tested, end);
        builder.body().operands_mut(test.branch)[0] = condition;
        builder.at_end(again).jump(start)
    }

    /// The first tested value at which the original test may fail, or else that a whole stretch ends at.
    fn end_of_stretch(&self, builder: &mut Builder, counter: Value) -> Value {
        use Opcode::{Add, ICmp, Sub, URem};
        let (test, ty) = (&self.test, builder.body().type_of(counter));
        let relation = [test.relation, test.relation.negated()][self.staying];
        let step = test.step.abs();
        let [ahead, span, spare, zero, stride] = [
            test.ahead,
            self.span,
            step - 1 + i64::from(relation.equal),
            0,
            step,
        ]
        .map(|it| builder.int(ty, it));
        let first = builder.binary(Add, counter, ahead);
        let distance = match test.step > 0 {
            true => builder.binary(Sub, test.bound, first),
            false => builder.binary(Sub, first, test.bound),
        };
        let is_near = builder.icmp("ult", distance, span);
        let mut length = builder.select(is_near, distance, span);
        if spare != zero {
            length = builder.binary(Add, length, spare);
        }
        if step > 1 {
            let excess = builder.binary(URem, length, stride);
            length = builder.binary(Sub, length, excess);
        }
        // A test for inequality fails at once just if the distance is zero.
        if !(relation.below && relation.above) {
            let body = builder.body();
            let operands = body.operands(test.compare).iter();
            let operands =
                Vec::from_iter(operands.map(|&it| if it == test.tested { first } else { it }));
            let (details, outcome) = (body.details(test.compare), body.type_of(test.compare));
            let details = (builder.context()).edit_details(details, |it| it.flags = "".into());
            let holds = builder.inst(ICmp, outcome, details, &operands).into();
            let arms = [[length, zero], [zero, length]][self.staying];
            length = builder.select(holds, arms[0], arms[1]);
        }
        let end = builder.binary(if test.step > 0 { Add } else { Sub }, first, length);
        builder.named(end, "strip.limit")
    }
}

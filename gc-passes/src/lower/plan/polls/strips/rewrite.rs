//! Puts an outer loop round each loop that is to run in stretches.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::{Block, Body, Builder, Inst, Opcode, Value};

use super::Strip;
use crate::edit::{MovedEdges, replace_operand};
use crate::lower::scope::Scope;

/// Rewrites the loops, and returns the instruction that each one's poll must come before.
pub(in crate::lower::plan::polls) fn mine(
    scope: &Scope,
    body: &mut Body,
    strips: &[Strip],
) -> Vec<Inst> {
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

//! Calls across which no reference may be held. The call is blamed, since one change there helps
//! every reference.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Call, Inst, Opcode, Value};

use super::slots;
use crate::analysis::{Epochs, Safepoints, StaleUse, Staleness, Subject};
use crate::codes::{Code, LIVE_ACROSS_SETJMP, UNMANAGED_FUNCTION, UNWRAPPED_CALL};
use crate::function::describe_call;

struct Rule {
    code: Code,
    /// What is wrong with the call.
    problem: &'static str,
    help: &'static str,
}

pub(super) fn check_unwrapped(
    subject: &Subject,
    calls: &Safepoints,
    blamed: &FxHashSet<Inst>,
    found: &mut Vec<Diagnostic>,
) {
    let rule = Rule {
        code: UNWRAPPED_CALL,
        problem: "may collect but is not a statepoint",
        help: "wrap it in a statepoint, or mark it \"gc-leaf-function\" if it never collects",
    };
    found.extend(rule.apply(subject, calls, true, blamed));
}

pub(super) fn check_unmanaged(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let rule = Rule {
        code: UNMANAGED_FUNCTION,
        problem: "may collect, and this function has no `gc` clause",
        help: "add `gc \"NAME\"` to the `define`, or declare the callee as a leaf if it never collects",
    };
    found.extend(rule.apply_to_all(subject));
}

pub(super) fn first_undeclared(subject: &Subject) -> Option<Diagnostic> {
    let rule = Rule {
        code: UNMANAGED_FUNCTION,
        problem: "may collect, and the strategy knows only the roots that `llvm.gcroot` declares",
        help: "declare it, or use a strategy that lists its space under `address-spaces`",
    };
    rule.apply_to_all(subject).into_iter().next()
}

/// The second return restores the registers and slots of the first, whatever has moved since.
pub(super) fn check_setjmp(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let calls = Safepoints::among_calls(subject, |call| call.returns_twice());
    if calls.is_empty() || subject.collecting_calls().is_empty() {
        return;
    }
    let rule = Rule {
        code: LIVE_ACROSS_SETJMP,
        problem: "returns twice",
        help: "keep the reference in an `alloca`, with `volatile` stores and loads",
    };
    found.extend(rule.apply(subject, &calls, false, &FxHashSet::default()));
}

/// One reason why something is live across a call.
#[derive(Clone, Copy)]
struct Holding {
    value: Value,
    user: Inst,
}

impl Rule {
    /// For a function in which no call that may collect reports anything.
    fn apply_to_all(&self, subject: &Subject) -> Vec<Diagnostic> {
        let calls = subject.collecting_calls();
        self.apply(subject, calls, true, &FxHashSet::default())
    }

    /// With `in_memory`, references in stack memory are held too. Uses that are `blamed` already are
    /// passed over.
    fn apply(
        &self,
        subject: &Subject,
        calls: &Safepoints,
        in_memory: bool,
        blamed: &FxHashSet<Inst>,
    ) -> Vec<Diagnostic> {
        if calls.is_empty() {
            return Vec::new();
        }
        let mut holdings = BTreeMap::new();
        let epochs = Epochs::new(subject, calls);
        if let Some(staleness) = Staleness::new(subject, &epochs) {
            let mut tracer = Tracer::new(subject, calls, &staleness);
            for stale in staleness
                .uses()
                .filter(|stale| !blamed.contains(&stale.user))
            {
                tracer.trace(stale, &mut holdings);
            }
        }
        let mut watch = slots::Watch::new(subject, calls, None);
        let objects = subject.accesses().objects().iter().enumerate();
        for (object, memory) in objects.filter(|_| in_memory) {
            for (read, loss) in watch.losses(object) {
                let holding = Holding {
                    value: memory.address,
                    user: read,
                };
                holdings
                    .entry(subject.position(loss.safepoint))
                    .or_insert(holding);
            }
        }
        let calls = holdings.into_iter().filter_map(|(position, holding)| {
            Some((subject.call(subject.insts[position as usize])?, holding))
        });
        calls
            .map(|(call, holding)| self.finding(subject, &call, holding))
            .collect()
    }

    fn finding(
        &self,
        subject: &Subject,
        call: &Call,
        Holding { value, user }: Holding,
    ) -> Diagnostic {
        let name = match subject.holds(value) {
            true => subject.body.describe(value),
            false => format!("a reference in {}", subject.body.describe(value)),
        };
        let message = format!(
            "{name} is live across {}, which {}",
            describe_call(call),
            self.problem
        );
        let finding = subject
            .error(self.code, call.inst(), message)
            .help(self.help);
        let finding = finding.label(subject.definition(value), "defined here");
        finding.label(subject.body.location(user), "and used here")
    }
}

/// Walks live ranges backwards, to find every call that they cross.
struct Tracer<'a> {
    subject: &'a Subject<'a>,
    calls: &'a Safepoints,
    staleness: &'a Staleness<'a>,
    /// Values, each with a position up to which it is known to be live.
    seen: FxHashSet<(Value, u32)>,
    /// When these run out, one call is blamed for each use, so that a wrong file costs linear time too.
    steps: usize,
}

impl<'a> Tracer<'a> {
    fn new(subject: &'a Subject<'a>, calls: &'a Safepoints, staleness: &'a Staleness<'a>) -> Self {
        Self {
            subject,
            calls,
            staleness,
            seen: FxHashSet::default(),
            steps: 16 * subject.insts.len(),
        }
    }

    fn trace(&mut self, stale: StaleUse, holdings: &mut BTreeMap<u32, Holding>) {
        let (subject, user) = (self.subject, stale.user);
        holdings
            .entry(subject.position(stale.safepoint))
            .or_insert(Holding {
                value: stale.crosser,
                user,
            });
        let mut pending = vec![(stale.operand, subject.block(user), subject.position(user))];
        while let Some((value, block, end)) = pending.pop().filter(|_| self.steps > 0) {
            if !self.seen.insert((value, end)) {
                continue;
            }
            let definition = value.as_inst().filter(|&inst| subject.block(inst) == block);
            let start =
                definition.map_or(subject.span(block).start, |inst| subject.position(inst) + 1);
            let crossed = self.calls.within(start..end);
            self.steps = self.steps.saturating_sub(1 + crossed.len());
            for &position in crossed {
                holdings.entry(position).or_insert(Holding { value, user });
            }
            let at_end = |value, block| (value, block, subject.span(block).end);
            match definition {
                None => pending.extend(
                    subject
                        .cfg
                        .predecessors(block)
                        .iter()
                        .map(|&from| at_end(value, from)),
                ),
                Some(inst) if self.passes_on_staleness(inst) => {
                    subject.for_each_input(inst, |input, reader| {
                        if self.staleness.is_movable(input) {
                            pending.push(match reader == inst {
                                true => (input, block, subject.position(inst)),
                                false => at_end(input, subject.block(reader)),
                            });
                        }
                    })
                }
                Some(_) => {}
            }
        }
    }

    /// Which field of an aggregate is stale is not known here, so the trail ends at one.
    fn passes_on_staleness(&self, inst: Inst) -> bool {
        use Opcode::{ExtractElement, ExtractValue, InsertElement, InsertValue, ShuffleVector};
        let opcode = self.subject.body.opcode(inst);
        self.staleness.is_born_stale(inst.into())
            && !matches!(
                opcode,
                ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector
            )
    }
}

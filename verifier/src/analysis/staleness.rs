//! Which uses of a reference see an address from before a safepoint.
//!
//! Computing with a stale reference is harmless, so merges and address arithmetic only pass the
//! staleness on, and the blame falls on the instruction that consumes their result. Each field and
//! lane is followed by itself. A phi's fact only grows, and every cycle has a phi, so the
//! analysis ends. It is skipped where no reference is read outside the epoch of its definition.

mod facts;
mod leaves;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::{Inst, Intrinsic, Opcode, Value};

use self::facts::Facts;
use super::{ALIGNMENT, Epochs, Subject};

/// What is wrong with a use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    /// It needs the object's present address.
    Use,
    /// It compares addresses that were not valid at the same time.
    Comparison,
    /// It takes the token of a statepoint that another has followed.
    Token,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct StaleUse {
    pub(crate) fault: Fault,
    pub(crate) user: Inst,
    pub(crate) operand: Value,
    /// The value that crosses the safepoint: the operand, or one that it is made from.
    pub(crate) crosser: Value,
    pub(crate) safepoint: Inst,
}

pub(crate) struct Staleness<'a> {
    subject: &'a Subject<'a>,
    epochs: &'a Epochs,
    facts: Facts<'a>,
}

impl<'a> Staleness<'a> {
    /// `None` if nothing can be stale.
    pub(crate) fn new(subject: &'a Subject<'a>, epochs: &'a Epochs) -> Option<Self> {
        let mut any_crosses = false;
        for &inst in &subject.insts {
            subject.for_each_input(inst, |value, reader| {
                any_crosses |=
                    subject.holds(value) && epochs.between(value, inst, reader).is_some();
            });
            any_crosses |= late_token(subject, epochs, inst).is_some();
        }
        any_crosses.then(|| Self {
            subject,
            epochs,
            facts: Facts::solve(subject, epochs),
        })
    }

    /// The uses that go wrong, at most one for each instruction.
    pub(crate) fn uses(&self) -> impl Iterator<Item = StaleUse> {
        self.subject
            .insts
            .iter()
            .filter_map(|&inst| self.judge(inst))
    }

    /// Whether `value` holds an address that is out of date already where it is defined.
    pub(crate) fn is_born_stale(&self, value: Value) -> bool {
        self.facts.of(value).is_stale()
    }

    /// Whether an instruction takes the address of a reference that is out of date.
    pub(crate) fn converts_stale(&self, inst: Inst) -> bool {
        let body = self.subject.body;
        matches!(body.opcode(inst), Opcode::PtrToInt | Opcode::PtrToAddr)
            && self.facts.seen(body.input(inst), inst, inst).is_stale()
    }

    /// Whether `value` holds the address of an object that can move.
    pub(crate) fn is_movable(&self, value: Value) -> bool {
        self.subject.holds(value) && self.facts.of(value).is_movable()
    }

    fn judge(&self, user: Inst) -> Option<StaleUse> {
        let (subject, body) = (self.subject, self.subject.body);
        if let Some(late) = late_token(subject, self.epochs, user) {
            return subject.is_needed(user).then_some(late);
        }
        if is_hint(subject, user) || facts::only_computes(subject, user) {
            return None;
        }
        let mut references = body
            .operands(user)
            .iter()
            .filter(|&&operand| subject.holds(operand));
        let (operand, (crosser, safepoint)) = references
            .find_map(|&operand| Some((operand, self.facts.seen(operand, user, user).cause()?)))?;
        let (fault, is_harmless) = match (body.opcode(user), body.operands(user)) {
            (Opcode::ICmp, &[left, right]) => {
                (Fault::Comparison, self.are_contemporaries(left, right))
            }
            (Opcode::PtrToInt | Opcode::PtrToAddr, _) => (Fault::Use, self.is_only_measured(user)),
            (Opcode::AddrSpaceCast, _) => (Fault::Use, !subject.is_needed(user)),
            _ => (Fault::Use, false),
        };
        (!is_harmless).then_some(StaleUse {
            fault,
            user,
            operand,
            crosser,
            safepoint,
        })
    }

    /// Whether two addresses were valid at the same time. That time may depend on the path, where an
    /// optimiser has sunk a subtraction past merges of both its operands.
    fn are_contemporaries(&self, left: Value, right: Value) -> bool {
        const MOST_PAIRS: usize = 256;
        let (subject, body) = (self.subject, self.subject.body);
        let (mut pending, mut seen) = (vec![[left, right]], FxHashSet::default());
        while let Some(mut pair) = pending.pop() {
            if self
                .facts
                .of(pair[0])
                .is_comparable_with(&self.facts.of(pair[1]))
                || !seen.insert(pair)
            {
                continue;
            }
            pair.sort_by_key(|value| value.as_inst().map(|inst| subject.position(inst)));
            let [earlier, later] = pair;
            let is_made =
                |&inst: &Inst| facts::only_computes(subject, inst) && !subject.is_marked_base(inst);
            let Some(later) = later
                .as_inst()
                .filter(is_made)
                .filter(|_| seen.len() <= MOST_PAIRS)
            else {
                return false;
            };
            if body.opcode(later) != Opcode::Phi {
                let sources = body
                    .operands(later)
                    .iter()
                    .filter(|&&it| subject.is_reference(it) || subject.holds(it));
                pending.extend(sources.map(|&source| [earlier, source]));
                continue;
            }
            let beside = body.defined_by(earlier, Opcode::Phi);
            let beside = beside.filter(|&phi| subject.block(phi) == subject.block(later));
            let sent: FxHashMap<_, _> = beside
                .iter()
                .flat_map(|&phi| subject.incoming(phi))
                .map(|(value, sender)| (sender, value))
                .collect();
            let partner = |sender| sent.get(&sender).copied().unwrap_or(earlier);
            pending.extend(
                subject
                    .incoming(later)
                    .map(|(value, sender)| [partner(sender), value]),
            );
        }
        true
    }

    /// Whether a stale address becomes a number only for its tag, or to be set against another of the
    /// same age.
    fn is_only_measured(&self, conversion: Inst) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        // Clearing a tag moves an address by the same distance wherever the object is.
        let untagged = |inst: Inst| match (body.opcode(inst), body.operands(inst)) {
            (Opcode::And, &[number, mask]) => subject
                .int(mask)
                .filter(|it| (-ALIGNMENT..0).contains(it))
                .and(Some(number)),
            _ => None,
        };
        let converted = |number: Value| {
            let number = number.as_inst().and_then(untagged).unwrap_or(number);
            let Some(inst) = number.as_inst() else {
                return (subject.int(number) == Some(0)).then_some(number);
            };
            let converts = matches!(body.opcode(inst), Opcode::PtrToInt | Opcode::PtrToAddr);
            converts.then(|| body.input(inst))
        };
        let users = |inst| {
            subject
                .users(inst)
                .iter()
                .copied()
                .filter(|&user| subject.is_needed(user))
        };
        let measures = |user: Inst| match (body.opcode(user), body.operands(user)) {
            (Opcode::Sub | Opcode::ICmp, &[left, right]) => converted(left)
                .zip(converted(right))
                .is_some_and(|(left, right)| self.are_contemporaries(left, right)),
            (Opcode::And, &[_, mask]) => matches!(subject.int(mask), Some(0..ALIGNMENT)),
            _ => false,
        };
        users(conversion).all(|user| match untagged(user) {
            Some(_) => users(user).all(measures),
            None => measures(user),
        })
    }
}

/// Whether an instruction only informs tools, so that a wrong address does no harm.
fn is_hint(subject: &Subject, inst: Inst) -> bool {
    use Intrinsic::{Debug, InvariantEnd, LifetimeEnd, LifetimeStart, Other};
    match subject.intrinsic(inst) {
        Some(Other) => {
            let name = subject.call(inst).and_then(|call| call.target_name());
            name.is_some_and(|name| name == b"llvm.assume" || name.starts_with(b"llvm.prefetch"))
        }
        other => matches!(
            other,
            Some(Debug | InvariantEnd | LifetimeEnd | LifetimeStart)
        ),
    }
}

/// `llc` reads a relocated value from where its own statepoint left it, whatever happened since.
#[inline]
fn late_token(subject: &Subject, epochs: &Epochs, user: Inst) -> Option<StaleUse> {
    if !matches!(
        subject.intrinsic(user),
        Some(Intrinsic::Relocate | Intrinsic::Result)
    ) {
        return None;
    }
    let token = subject.body.token(user);
    let safepoint = epochs.between(token, user, user)?;
    (subject.holds(user) && !token.is_constant()).then_some(StaleUse {
        fault: Fault::Token,
        user,
        operand: token,
        crosser: token,
        safepoint,
    })
}

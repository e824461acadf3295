//! For each value, which of its references can move and which are out of date.

use std::ops::Range;

use tenure_core::ir::{Inst, Intrinsic, Opcode, TypeKind, Value};

use super::leaves::{Leaves, Numbering};
use crate::analysis::epochs::Epoch;
use crate::analysis::{Epochs, Subject, Worklist};

/// When a value's addresses were valid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Age {
    #[default]
    Always,
    During(Epoch),
    /// It depends on the path.
    Mixed,
}

/// The default is that of null.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Fact {
    movable: Leaves,
    stale: Leaves,
    age: Age,
    /// Whether it may be a fixed address other than null.
    is_fixed: bool,
    /// A value that crosses a safepoint on its way here, and that safepoint.
    cause: Option<(Value, Inst)>,
}

impl Fact {
    pub(super) fn is_movable(&self) -> bool {
        !self.movable.is_empty()
    }

    pub(super) fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    pub(super) fn cause(&self) -> Option<(Value, Inst)> {
        self.cause.filter(|_| self.is_stale())
    }

    /// Whether comparing the two, of which one is stale, gives the answer that it once gave.
    pub(super) fn is_comparable_with(&self, other: &Self) -> bool {
        let is_null = |fact: &Self| !fact.is_movable() && !fact.is_fixed;
        is_null(self) || is_null(other) || (self.age == other.age && self.age != Age::Mixed)
    }

    fn or(self, other: Self) -> Self {
        Self {
            cause: self.cause().or(other.cause()),
            movable: self.movable.union(&other.movable),
            stale: self.stale.union(&other.stale),
            is_fixed: self.is_fixed || other.is_fixed,
            age: match (self.age, other.age) {
                (Age::Always, age) | (age, Age::Always) => age,
                (age, other) if age == other => age,
                _ => Age::Mixed,
            },
        }
    }

    fn map(self, change: impl Fn(&Leaves) -> Leaves) -> Self {
        let movable = change(&self.movable);
        Self {
            age: if movable.is_empty() {
                Age::Always
            } else {
                self.age
            },
            stale: change(&self.stale),
            movable,
            ..self
        }
    }

    /// What is true of any of its references, said of each of `leaves`.
    fn spread(self, leaves: Range<u32>) -> Self {
        self.map(|held| {
            Leaves::of(if held.is_empty() {
                0..0
            } else {
                leaves.clone()
            })
        })
    }
}

/// Whether an instruction only makes a value out of others, and needs no address to be current.
#[inline]
pub(super) fn only_computes(subject: &Subject, inst: Inst) -> bool {
    use Opcode::*;
    match subject.body.opcode(inst) {
        GetElementPtr | Phi | Select | Freeze | BitCast => true,
        ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector => true,
        AddrSpaceCast => subject.holds(inst) && subject.is_reference(subject.body.input(inst)),
        _ => subject.intrinsic(inst) == Some(Intrinsic::SameObject),
    }
}

pub(super) struct Facts<'a> {
    subject: &'a Subject<'a>,
    epochs: &'a Epochs,
    numbering: Numbering,
    of_locals: Vec<Fact>,
}

impl<'a> Facts<'a> {
    pub(super) fn solve(subject: &'a Subject<'a>, epochs: &'a Epochs) -> Self {
        let mut facts = Self {
            subject,
            epochs,
            numbering: Numbering::default(),
            of_locals: vec![Fact::default(); subject.body.local_count()],
        };
        for param in subject.body.params().filter(|&param| subject.holds(param)) {
            let fact = facts.source(param);
            facts.set(param, fact);
        }
        let mut worklist = Worklist::default();
        for &inst in subject.insts.iter().filter(|&&inst| subject.holds(inst)) {
            facts.update(inst);
            if subject.body.opcode(inst) == Opcode::Phi {
                worklist.push(inst, subject.position(inst));
            }
        }
        while let Some(inst) = worklist.pop().and_then(|node| node.as_inst(subject)) {
            if facts.update(inst) {
                for &user in subject
                    .users(inst)
                    .iter()
                    .filter(|&&user| subject.holds(user))
                {
                    worklist.push(user, subject.position(user));
                }
            }
        }
        facts
    }

    pub(super) fn of(&self, value: Value) -> Fact {
        let (context, body) = (self.subject.context, self.subject.body);
        match body.local_index(value) {
            Some(index) => self.of_locals[index].clone(),
            None => {
                let is_fixed = body.constant(value).is_some_and(|it| !context.is_blank(it));
                Fact {
                    is_fixed,
                    ..Fact::default()
                }
            }
        }
    }

    /// The fact of a value where `user` reads it.
    pub(super) fn seen(&self, value: Value, user: Inst, reader: Inst) -> Fact {
        let mut fact = self.of(value);
        if let Some(safepoint) = self.epochs.between(value, user, reader) {
            fact.cause = fact
                .cause()
                .or(fact.is_movable().then_some((value, safepoint)));
            fact.stale = fact.movable.clone();
        }
        fact
    }

    fn set(&mut self, value: Value, fact: Fact) -> bool {
        let Some(index) = self.subject.body.local_index(value) else {
            return false;
        };
        let changed = self.of_locals[index] != fact;
        self.of_locals[index] = fact;
        changed
    }

    fn all_leaves(&mut self, value: Value) -> Range<u32> {
        0..self
            .numbering
            .count(self.subject, self.subject.body.type_of(value))
    }

    /// The fact of a value that is not computed from other references.
    fn source(&mut self, value: Value) -> Fact {
        match self.subject.is_static(value) {
            true => Fact {
                is_fixed: true,
                ..Fact::default()
            },
            false => Fact {
                movable: Leaves::of(self.all_leaves(value)),
                age: Age::During(self.epochs.of_definition(value)),
                ..Fact::default()
            },
        }
    }

    fn update(&mut self, inst: Inst) -> bool {
        let subject = self.subject;
        let mut fact = if only_computes(subject, inst) {
            self.computed(inst)
        } else if subject.intrinsic(inst) == Some(Intrinsic::Relocate) {
            let old = subject
                .relocation(inst)
                .map(|of| self.of(of.derived))
                .unwrap_or_default();
            Fact {
                movable: old.movable,
                is_fixed: old.is_fixed,
                ..Fact::default()
            }
        } else {
            self.source(inst.into())
        };
        if subject.is_marked_base(inst) {
            fact.movable = Leaves::of(self.all_leaves(inst.into()));
        }
        if !fact.is_stale() {
            fact.cause = None;
            if fact.is_movable() {
                fact.age = Age::During(self.epochs.of_definition(inst));
            }
        }
        self.set(inst.into(), fact)
    }

    fn computed(&mut self, inst: Inst) -> Fact {
        let (subject, body) = (self.subject, self.subject.body);
        let operands = body.operands(inst);
        let input = |facts: &Self, place: usize| facts.seen(operands[place], inst, inst);
        let window = match body.opcode(inst) {
            Opcode::Phi => return self.merged(inst),
            Opcode::Select => return input(self, 1).or(input(self, 2)),
            Opcode::ShuffleVector => return self.shuffled(inst),
            Opcode::Call | Opcode::Invoke => return input(self, 1),
            Opcode::GetElementPtr if body.type_of(inst) != body.type_of(body.input(inst)) => {
                return input(self, 0).spread(self.all_leaves(inst.into()));
            }
            Opcode::ExtractValue | Opcode::InsertValue => {
                let path = &subject.details(inst).indices;
                Some(
                    self.numbering
                        .window(subject, body.type_of(body.input(inst)), path),
                )
            }
            Opcode::ExtractElement | Opcode::InsertElement => {
                self.lane(body.input(inst), body.lane(inst))
            }
            _ => return input(self, 0),
        };
        let inserts = matches!(
            body.opcode(inst),
            Opcode::InsertValue | Opcode::InsertElement
        );
        match (inserts, window) {
            (false, Some(window)) => input(self, 0).map(|held| held.moved(&window, 0)),
            (false, None) => input(self, 0).spread(0..1),
            (true, Some(window)) => {
                let inserted = input(self, 1).map(|held| held.moved(&(0..u32::MAX), window.start));
                input(self, 0)
                    .map(|held| held.without(&window))
                    .or(inserted)
            }
            (true, None) => input(self, 0).or(input(self, 1).spread(self.all_leaves(inst.into()))),
        }
    }

    fn lane(&self, vector: Value, index: Value) -> Option<Range<u32>> {
        let lane = u32::try_from(self.subject.int(index)?).ok()?;
        match *self
            .subject
            .context
            .type_kind(self.subject.body.type_of(vector))
        {
            TypeKind::Vector {
                len,
                scalable: false,
                ..
            } if lane < len => Some(lane..lane + 1),
            _ => None,
        }
    }

    fn shuffled(&mut self, inst: Inst) -> Fact {
        let (context, body) = (self.subject.context, self.subject.body);
        let operands = body.operands(inst);
        let lanes = self.all_leaves(body.input(inst)).end;
        let [first, second] = [0, 1].map(|place| self.seen(operands[place], inst, inst));
        let both = first.or(second.map(|held| held.moved(&(0..lanes), lanes)));
        let picks = body
            .constant(body.shuffle_mask(inst))
            .map_or(&[][..], |mask| &context.constant(mask).operands);
        let all = self.all_leaves(inst.into());
        if picks.len() != all.len() {
            return both.spread(all);
        }
        let picked = picks.iter().zip(0..).filter_map(|(&pick, lane)| {
            let pick = context.as_int(pick)? as u32;
            Some(both.clone().map(|held| held.moved(&(pick..pick + 1), lane)))
        });
        picked.fold(Fact::default(), Fact::or)
    }

    fn merged(&self, phi: Inst) -> Fact {
        let subject = self.subject;
        let mut held = self.of(phi.into());
        if !held.is_stale() {
            held.age = Age::Always;
        }
        let inputs = subject
            .incoming(phi)
            .map(|(value, sender)| self.seen(value, phi, sender));
        let mut fact = inputs.fold(held, Fact::or);
        // An epoch that begins in a loop is another one on each trip.
        if let Age::During(epoch) = fact.age
            && let Some(start) = self.epochs.first_block(epoch)
            && (start == subject.block(phi)
                || !subject.dominators.dominates(start, subject.block(phi)))
        {
            fact.age = Age::Mixed;
        }
        fact
    }
}

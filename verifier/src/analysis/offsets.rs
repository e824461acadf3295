//! How far a reference lies from the start of its object.
//!
//! Only the values that lead to those asked about are looked at. A merge climbs the order in which
//! [`Offset`] is declared, and takes one exact value at most, so the analysis ends.

use rustc_hash::FxHashMap;
use tenure_core::ir::{Inst, Intrinsic, Opcode, Value};

use super::derivation::{Index, Step};
use super::{ALIGNMENT, Subject, Worklist};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Offset {
    /// It points into no object that can move.
    #[default]
    Static,
    Exact(i64),
    /// It is the base, with or without a tag.
    Tagged,
    /// It is computed from the base, but could be equal to it.
    Varying,
    /// On some path it lies after the base.
    Past,
}

impl Offset {
    pub(crate) const BASE: Self = Self::Exact(0);

    /// Whether it provably differs from the base.
    pub(crate) fn is_interior(self) -> bool {
        matches!(self, Self::Past | Self::Exact(..=-1 | 1..))
    }

    fn or(self, other: Self) -> Self {
        let widen = |offset| match offset {
            Self::Exact(1..) => Self::Past,
            Self::Exact(..=-1) => Self::Varying,
            _ => offset,
        };
        match (self, other) {
            (Self::Static, offset) | (offset, Self::Static) => offset,
            _ if self == other => self,
            _ => widen(self).max(widen(other)),
        }
    }

    fn plus(self, step: Step) -> Self {
        let (bytes, is_tagged) = match self {
            Self::Exact(bytes) => (bytes.wrapping_add(step.bytes), step.retags),
            Self::Tagged => (step.bytes, true),
            Self::Past if step.bytes < 0 || step.index == Index::Any => return Self::Varying,
            _ => return self,
        };
        let is_past = bytes >= if is_tagged { ALIGNMENT } else { 1 };
        match step.index {
            Index::None if !is_tagged => Self::Exact(bytes),
            Index::None | Index::Forward if is_past => Self::Past,
            Index::None => Self::Tagged,
            _ => Self::Varying,
        }
    }
}

pub(crate) struct Offsets<'a> {
    subject: &'a Subject<'a>,
    in_slice: Vec<bool>,
    /// What is derived from each reference by way of integers or aggregates.
    distant_users: FxHashMap<Inst, Vec<Inst>>,
    /// Each with the first instruction that moved it off its base.
    facts: FxHashMap<Inst, (Offset, Option<Inst>)>,
}

impl<'a> Offsets<'a> {
    /// `None` if each of `wanted` is plainly a base.
    pub(crate) fn new(
        subject: &'a Subject<'a>,
        wanted: impl Iterator<Item = Value>,
    ) -> Option<Self> {
        let mut offsets = Self {
            subject,
            in_slice: vec![false; subject.body.inst_count()],
            distant_users: FxHashMap::default(),
            facts: FxHashMap::default(),
        };
        offsets.mark_slice(wanted.collect()).then_some(())?;
        let mut worklist = Worklist::default();
        for &inst in subject
            .insts
            .iter()
            .filter(|inst| offsets.in_slice[inst.index()])
        {
            worklist.push(inst, subject.position(inst));
        }
        while let Some(inst) = worklist.pop().and_then(|node| node.as_inst(subject)) {
            if let Some(fact) = offsets.evaluate(inst)
                && offsets.facts.insert(inst, fact).unwrap_or_default().0 != fact.0
            {
                let distant = offsets.distant_users.get(&inst).into_iter().flatten();
                for &dependent in subject.users(inst).iter().chain(distant) {
                    worklist.push(dependent, subject.position(dependent));
                }
            }
        }
        Some(offsets)
    }

    /// The offset of a value that was asked about, and the instruction that it is due to.
    pub(crate) fn of(&self, value: Value) -> (Offset, Option<Inst>) {
        match value.as_inst() {
            Some(inst) => self.facts.get(&inst).copied().unwrap_or_default(),
            None if self.subject.holds(value) && !self.subject.is_static(value) => {
                (Offset::BASE, None)
            }
            None => Default::default(),
        }
    }

    /// The values that an instruction chooses among or combines.
    fn alternatives(&self, inst: Inst) -> &'a [Value] {
        let operands = self.subject.body.operands(inst);
        match self.subject.body.opcode(inst) {
            Opcode::Phi => operands,
            Opcode::Select => self.subject.body.arms(inst),
            Opcode::InsertValue | Opcode::InsertElement | Opcode::ShuffleVector => &operands[..2],
            Opcode::ExtractElement => &operands[..1],
            _ => &[],
        }
    }

    /// Returns whether the slice has any arithmetic.
    fn mark_slice(&mut self, mut pending: Vec<Value>) -> bool {
        let (subject, mut has_steps) = (self.subject, false);
        while let Some(value) = pending.pop() {
            let Some(inst) = value.as_inst().filter(|&inst| subject.is_reachable(inst)) else {
                continue;
            };
            if std::mem::replace(&mut self.in_slice[inst.index()], true) {
                continue;
            }
            pending.extend(self.alternatives(inst));
            if let Some(source) = subject.derived_from(inst) {
                has_steps |= subject.intrinsic(inst) != Some(Intrinsic::Relocate);
                pending.push(source);
                let opcode = subject.body.opcode(inst);
                if let Some(source) = source
                    .as_inst()
                    .filter(|_| opcode.is_cast() || opcode == Opcode::ExtractValue)
                {
                    self.distant_users.entry(source).or_default().push(inst);
                }
            }
        }
        has_steps
    }

    fn evaluate(&self, inst: Inst) -> Option<(Offset, Option<Inst>)> {
        let (subject, body) = (self.subject, self.subject.body);
        let merge =
            |a: (Offset, Option<Inst>), b: (Offset, Option<Inst>)| (a.0.or(b.0), a.1.or(b.1));
        if !self.in_slice[inst.index()] {
            return None;
        }
        let alternatives = self.alternatives(inst).iter().map(|&value| self.of(value));
        let base = (Offset::BASE, None);
        Some(match body.opcode(inst) {
            _ if subject.is_marked_base(inst) => base,
            Opcode::Phi => subject
                .incoming(inst)
                .map(|(value, _)| self.of(value))
                .fold(self.of(inst.into()), merge),
            // Of a vector whose lanes differ, any one may be a base.
            Opcode::ExtractElement => match self.of(body.input(inst)) {
                (Offset::Past | Offset::Varying, _) => base,
                uniform => uniform,
            },
            _ if alternatives.len() > 0 => alternatives.fold(Default::default(), merge),
            _ if !subject.holds(inst) => Default::default(),
            _ => match subject.derivation(inst) {
                Some((source, mut step)) => {
                    if step.bytes != 0 && subject.strategy.retags(step.bytes, None) {
                        (step.bytes, step.retags) = (0, true);
                    }
                    let (before, cause) = self.of(source);
                    let after = before.plus(step);
                    (after, cause.or((after != before).then_some(inst)))
                }
                None if subject.is_static(inst.into()) => Default::default(),
                None => base,
            },
        })
    }
}

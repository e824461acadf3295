//! Each `gc.relocate` names the start of the object that its pointer points into.
//!
//! The collector moves the pointer as far as it moves the base, so the two must agree on every path.
//! Arithmetic and earlier relocates are stripped from both. If they still differ, the later of the
//! two is a merge that is taken apart, or the base is wrong. A pair that comes up again is assumed
//! to agree, which proves loops by induction and bounds the work.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Intrinsic, Opcode, Value};
use tenure_core::strategy::InteriorPointers;

use crate::analysis::{Offset, Offsets, Subject};
use crate::codes::WRONG_BASE;

pub(super) fn check(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let calls = subject.calls.iter().map(|call| call.inst());
    let relocations = calls.filter_map(|call| Some((call, subject.relocation(call)?)));
    let relocations: Vec<_> = relocations.collect();
    if relocations.is_empty()
        || subject.strategy.spec().interior_pointers == InteriorPointers::Allow
    {
        return;
    }
    let no_slots = FxHashMap::default();
    let offsets = Offsets::new(
        subject,
        &no_slots,
        relocations.iter().map(|(_, of)| of.base),
    );
    let mut matcher = None;
    for (relocate, of) in relocations {
        let name = |value| subject.body.describe(value);
        let (offset, cause) = offsets
            .as_ref()
            .map(|all| all.of(of.base))
            .unwrap_or_default();
        let finding = if offset.is_interior() || offset == Offset::Varying {
            let message = format!(
                "{} is named as a base, but is derived from another pointer",
                name(of.base)
            );
            let derived = cause.and_then(|cause| subject.body.location(cause));
            subject
                .error(WRONG_BASE, relocate, message)
                .label(derived, "derived here")
        } else if of.base != of.derived
            && !matcher
                .get_or_insert_with(|| Matcher::new(subject))
                .agree(of.base, of.derived)
        {
            let message = format!("{} is not the base of {}", name(of.base), name(of.derived));
            let finding = subject.error(WRONG_BASE, relocate, message);
            finding.label(
                subject.definition(of.derived),
                "the pointer is defined here",
            )
        } else {
            continue;
        };
        let finding = finding.label(
            subject.body.location(of.statepoint),
            "the indices refer to this \"gc-live\"",
        );
        found.push(finding.help(
            "the first index must name the start of the object, and the second the pointer into it",
        ));
    }
}

/// For each reference, the base or the merge that it is computed from.
pub(super) struct Roots(Vec<Value>);

impl Roots {
    pub(super) fn new(subject: &Subject) -> Self {
        let all = (0..subject.body.inst_count()).map(|index| Inst::from_index(index).into());
        let mut roots = Self(all.collect());
        for &inst in subject.insts.iter().filter(|&&inst| subject.holds(inst)) {
            if let Some(source) = subject.derived_from(inst) {
                roots.0[inst.index()] = roots.of(source);
            }
        }
        roots
    }

    pub(super) fn of(&self, value: Value) -> Value {
        value.as_inst().map_or(value, |inst| self.0[inst.index()])
    }
}

struct Matcher<'a> {
    subject: &'a Subject<'a>,
    roots: Roots,
    /// The pairs that were taken apart, for this relocate or an earlier one.
    assumed: FxHashSet<(Value, Value)>,
    pending: Vec<(Value, Value)>,
}

impl<'a> Matcher<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            roots: Roots::new(subject),
            assumed: FxHashSet::default(),
            pending: Vec::new(),
        }
    }

    fn agree(&mut self, base: Value, derived: Value) -> bool {
        self.pending.clear();
        self.pending.push((base, derived));
        while let Some((base, derived)) = self.pending.pop() {
            let pair = (self.roots.of(base), self.roots.of(derived));
            let is_settled = pair.0 == pair.1 || pair.1.is_constant() || !self.assumed.insert(pair);
            if !is_settled && !self.take_apart(pair.0, pair.1) {
                self.assumed.remove(&pair);
                return false;
            }
        }
        true
    }

    /// Returns false if the two surely belong to different objects.
    fn take_apart(&mut self, base: Value, derived: Value) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        match (base.as_inst(), derived.as_inst()) {
            (Some(base), Some(derived)) if self.pair_operands(base, derived) => return true,
            _ if self.is_untraceable(base) || self.is_untraceable(derived) => return true,
            _ => {}
        }
        let position = |value: Value| value.as_inst().map(|inst| subject.position(inst));
        let base_is_later = position(base) > position(derived);
        let is_select = |value| body.defined_by(value, Opcode::Select).is_some();
        let is_merge = |value| is_select(value) || body.defined_by(value, Opcode::Phi).is_some();
        let splits_base = match (is_merge(base), is_merge(derived)) {
            (false, false) => return subject.is_static(derived),
            (true, true) => base_is_later,
            (only_base, _) => only_base,
        };
        let Some(merge) = if splits_base { base } else { derived }.as_inst() else {
            return true;
        };
        subject.for_each_input(merge, |input, _| {
            if subject.is_reference(input) {
                self.pending.push(if splits_base {
                    (input, derived)
                } else {
                    (base, input)
                });
            }
        });
        true
    }

    /// Pairs the operands of two instructions that choose alike. Returns false if they do not.
    fn pair_operands(&mut self, base: Inst, derived: Inst) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        if body.opcode(base) != body.opcode(derived) {
            return false;
        }
        match (
            body.opcode(base),
            body.operands(base),
            body.operands(derived),
        ) {
            (Opcode::Phi, ..) if subject.block(base) == subject.block(derived) => {
                let bases: FxHashMap<_, _> = subject
                    .incoming(base)
                    .map(|(value, sender)| (sender, value))
                    .collect();
                let pairs = subject
                    .incoming(derived)
                    .filter_map(|(value, sender)| Some((*bases.get(&sender)?, value)));
                self.pending.extend(pairs);
            }
            (Opcode::Select, bases, values) if bases[0] == values[0] => {
                let pairs =
                    [1, 2].map(|arm| [bases, values].map(|of| self.chosen(of[arm], of[0], arm)));
                self.pending
                    .extend(pairs.map(|[base, value]| (base, value)));
            }
            (Opcode::InsertElement | Opcode::ShuffleVector, bases, values)
                if bases[2] == values[2] =>
            {
                self.pending
                    .extend([(bases[0], values[0]), (bases[1], values[1])]);
            }
            // Taking the same thing out twice gives the same reference.
            (opcode, bases, values) => {
                let repeats =
                    opcode.is_pure() || subject.intrinsic(base) == Some(Intrinsic::Result);
                return repeats && bases == values && body.details(base) == body.details(derived);
            }
        }
        true
    }

    /// What a value comes to when `condition` picks this operand of each select on it.
    fn chosen(&self, mut value: Value, condition: Value, arm: usize) -> Value {
        let body = self.subject.body;
        while let Some(select) = body.defined_by(self.roots.of(value), Opcode::Select)
            && body.operands(select)[0] == condition
        {
            value = body.operands(select)[arm];
        }
        value
    }

    /// Whether a value may point into another's object by a way that is not followed here.
    fn is_untraceable(&self, value: Value) -> bool {
        use Opcode::*;
        let (subject, body) = (self.subject, self.subject.body);
        let Some(mut inst) = value.as_inst() else {
            return false;
        };
        if matches!(body.opcode(inst), ExtractValue | IntToPtr | AddrSpaceCast) {
            match body.operands(inst)[0].as_inst() {
                Some(source) if matches!(body.opcode(source), Load | Call | Invoke) => {
                    inst = source
                }
                source => return source.is_some(),
            }
        }
        match body.opcode(inst) {
            ExtractElement | InsertElement | ShuffleVector => true,
            Load => subject
                .accesses()
                .memory
                .targets(body.operands(inst)[0])
                .next()
                .is_some(),
            _ => subject
                .intrinsic(inst)
                .is_some_and(|it| it != Intrinsic::Result),
        }
    }
}

//! Whether a base and a pointer belong to the same object.
//!
//! The collector moves the pointer as far as it moves the base, so the two must agree on every path
//! and in every lane. Arithmetic, earlier relocates and the handling of vectors and aggregates are
//! stripped from both. If they still differ, the later of the two is a merge that is taken apart, or
//! the base is wrong. A pair that comes up again is assumed to agree, which proves loops by
//! induction and bounds the work.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tenure_core::ir::{ConstantKind, Inst, Intrinsic, Opcode, Value};

use crate::analysis::Subject;
use crate::rules::roots::Roots;

/// The lanes of a longer vector are not followed.
const MOST_LANES: u32 = 64;

/// One reference inside a value.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    value: Value,
    /// Members of aggregates, outermost first, then the lane of a vector.
    path: SmallVec<[u32; 3]>,
}

impl Part {
    fn new(value: Value, path: &[u32]) -> Self {
        let path = path.into();
        Self { value, path }
    }
}

pub(super) struct Matcher<'a> {
    subject: &'a Subject<'a>,
    roots: Roots,
    /// The pairs that were taken apart, for this relocate or an earlier one.
    assumed: FxHashSet<(Part, Part)>,
    pending: Vec<(Part, Part)>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            roots: Roots::new(subject),
            assumed: FxHashSet::default(),
            pending: Vec::new(),
        }
    }

    pub(super) fn agree(&mut self, base: Value, derived: Value) -> bool {
        // A constant is recorded as itself, and nothing is added to it.
        if self.roots.of(derived).is_constant() {
            return true;
        }
        let pair = |path: &[u32]| (Part::new(base, path), Part::new(derived, path));
        self.pending = match self.lanes(derived) {
            Some(lanes) => (0..lanes.min(MOST_LANES))
                .map(|lane| pair(&[lane]))
                .collect(),
            None => vec![pair(&[])],
        };
        while let Some((base, derived)) = self.pending.pop() {
            let pair = (self.root(base), self.root(derived));
            let is_settled = pair.0 == pair.1
                || self.is_undefined(&pair.1)
                || !self.assumed.insert(pair.clone());
            if !is_settled && !self.take_apart(&pair.0, &pair.1) {
                self.assumed.remove(&pair);
                return false;
            }
        }
        true
    }

    fn is_undefined(&self, part: &Part) -> bool {
        let context = self.subject.context;
        let member = |whole, &index: &u32| {
            let members = &context.constant(whole).operands;
            members.get(index as usize).copied().unwrap_or(whole)
        };
        let whole = self.subject.body.constant(part.value);
        whole.is_some_and(|whole| context.is_undefined(part.path.iter().fold(whole, member)))
    }

    fn lanes(&self, value: Value) -> Option<u32> {
        let ty = self.subject.body.type_of(value);
        self.subject.context.lane_count(ty)
    }

    /// A vector of addresses can be derived from a single reference, which has no lanes.
    fn root(&self, mut part: Part) -> Part {
        part.value = self.roots.of(part.value);
        if self.subject.is_reference(part.value) && self.lanes(part.value).is_none() {
            part.path.clear();
        }
        part
    }

    /// Returns false if the two cannot be shown to belong to the same object.
    fn take_apart(&mut self, base: &Part, derived: &Part) -> bool {
        let next = (self.source(base).map(|base| (base, derived.clone())))
            .or_else(|| Some((base.clone(), self.source(derived)?)));
        if let Some(next) = next {
            self.pending.push(next);
            return true;
        }
        if self.pair_inputs(base, derived)
            || [base, derived].iter().any(|it| self.is_untraceable(it))
        {
            return true;
        }
        let position = |part: &Part| part.value.as_inst().map(|it| self.subject.position(it));
        let splits_base = match (self.is_merge(base), self.is_merge(derived)) {
            (false, false) => {
                return [base, derived]
                    .iter()
                    .all(|it| self.subject.is_static(it.value));
            }
            (true, true) => position(base) > position(derived),
            (only_base, _) => only_base,
        };
        for input in self.inputs(if splits_base { base } else { derived }) {
            self.pending.push(match splits_base {
                true => (input, derived.clone()),
                false => (base.clone(), input),
            });
        }
        true
    }

    /// Where a part was before an instruction moved it into or out of a vector, an aggregate or a slot.
    fn source(&self, part: &Part) -> Option<Part> {
        let (context, body) = (self.subject.context, self.subject.body);
        let inst = part.value.as_inst()?;
        let lane = |index| u32::try_from(body.int(context, index)?).ok();
        let members = &context.details(body.details(inst)).indices[..];
        Some(
            match (body.opcode(inst), body.operands(inst), &part.path[..]) {
                (Opcode::Load, &[address], path) => {
                    Part::new(self.only_value_at(inst, address)?, path)
                }
                (Opcode::ExtractValue, &[whole], path) => {
                    Part::new(whole, &[members, path].concat())
                }
                (Opcode::InsertValue, &[whole, member], path) => match path.strip_prefix(members) {
                    Some(rest) => Part::new(member, rest),
                    None => Part::new(whole, path),
                },
                (Opcode::ExtractElement, &[vector, index], _) => Part::new(vector, &[lane(index)?]),
                (Opcode::InsertElement, &[vector, element, index], &[wanted]) => {
                    match lane(index)? == wanted {
                        true => Part::new(element, &[]),
                        false => Part::new(vector, &[wanted]),
                    }
                }
                (Opcode::ShuffleVector, &[first, second, mask], &[wanted]) => {
                    let chosen = self.mask_element(mask, wanted)?;
                    match chosen.checked_sub(self.lanes(first)?) {
                        Some(lane) => Part::new(second, &[lane]),
                        None => Part::new(first, &[chosen]),
                    }
                }
                _ => return None,
            },
        )
    }

    fn mask_element(&self, mask: Value, lane: u32) -> Option<u32> {
        let context = self.subject.context;
        let mask = context.constant(self.subject.body.constant(mask)?);
        let element = match mask.kind {
            ConstantKind::Zero => return Some(0),
            ConstantKind::Aggregate => mask.operands.get(lane as usize),
            _ => mask.operands.first(),
        };
        context.as_int(*element?)?.try_into().ok()
    }

    /// Whether it is chosen at run time. Lanes at constant places have a [`Matcher::source`].
    fn is_merge(&self, part: &Part) -> bool {
        use Opcode::{ExtractElement, InsertElement, Phi, Select};
        let opcode = part.value.as_inst().map(|it| self.subject.body.opcode(it));
        matches!(opcode, Some(Phi | Select | ExtractElement | InsertElement))
    }

    /// What a merge chooses from.
    fn inputs(&self, merge: &Part) -> Vec<Part> {
        let (body, alike) = (self.subject.body, |value| Part::new(value, &merge.path));
        let Some(inst) = merge.value.as_inst() else {
            return Vec::new();
        };
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Phi, _) => self.subject.incoming(inst).map(|it| alike(it.0)).collect(),
            (Opcode::Select, &[condition, ..]) => {
                let arm = |arm| alike(self.chosen(merge.value, condition, arm));
                vec![arm(1), arm(2)]
            }
            (Opcode::ExtractElement, &[vector, _]) => {
                let lanes = 0..self.lanes(vector).unwrap_or(0).min(MOST_LANES);
                lanes.map(|lane| Part::new(vector, &[lane])).collect()
            }
            (Opcode::InsertElement, &[vector, element, _]) => {
                vec![alike(vector), Part::new(element, &[])]
            }
            _ => Vec::new(),
        }
    }

    /// Pairs the inputs of two merges that choose alike. Returns false if they do not.
    fn pair_inputs(&mut self, base: &Part, derived: &Part) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        let Some((first, second)) = base.value.as_inst().zip(derived.value.as_inst()) else {
            return false;
        };
        let (bases, values) = (body.operands(first), body.operands(second));
        let same_lane = base.path.last() == derived.path.last();
        let alike = match body.opcode(first) {
            opcode if opcode != body.opcode(second) => false,
            Opcode::Phi if subject.block(first) == subject.block(second) => {
                self.pair_phis((first, base), (second, derived));
                return true;
            }
            Opcode::Select => {
                bases[0] == values[0] && (same_lane || self.lanes(bases[0]).is_none())
            }
            Opcode::ExtractElement => bases[1] == values[1],
            Opcode::InsertElement => bases[2] == values[2] && same_lane,
            // Taking the same thing out twice gives the same reference.
            opcode => {
                let repeats =
                    opcode.is_pure() || subject.intrinsic(first) == Some(Intrinsic::Result);
                return repeats
                    && bases == values
                    && body.details(first) == body.details(second)
                    && base.path == derived.path;
            }
        };
        if alike {
            let pairs = self.inputs(base).into_iter().zip(self.inputs(derived));
            self.pending.extend(pairs);
        }
        alike
    }

    fn pair_phis(&mut self, (first, base): (Inst, &Part), (second, derived): (Inst, &Part)) {
        let bases = self.subject.incoming(first);
        let bases: FxHashMap<_, _> = bases.map(|(value, sender)| (sender, value)).collect();
        let pairs = self.subject.incoming(second).filter_map(|(value, sender)| {
            let base = Part::new(*bases.get(&sender)?, &base.path);
            Some((base, Part::new(value, &derived.path)))
        });
        self.pending.extend(pairs);
    }

    /// What a value comes to when `condition` picks this operand of each select on it.
    fn chosen(&self, mut value: Value, condition: Value, arm: usize) -> Value {
        let body = self.subject.body;
        while let Some(select) = body.defined_by(self.roots.of(value), Opcode::Select)
            && body.condition(select) == condition
        {
            value = body.operands(select)[arm];
        }
        value
    }

    /// Whether a part may point into another's object by a way that is not followed here.
    fn is_untraceable(&self, part: &Part) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        part.value
            .as_inst()
            .is_some_and(|inst| match body.opcode(inst) {
                // A shuffle is left only where its lane is undefined.
                Opcode::ShuffleVector => true,
                Opcode::IntToPtr | Opcode::AddrSpaceCast => !self.is_raw(body.input(inst)),
                Opcode::Load => self.may_hold_derived(body.accessed(inst)),
                _ => subject.intrinsic(inst) == Some(Intrinsic::PointerBase),
            })
    }

    /// Whether an address comes from outside the function, so that a cast of it is a base.
    fn is_raw(&self, address: Value) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        address
            .as_inst()
            .is_none_or(|inst| match body.opcode(inst) {
                Opcode::Load => subject
                    .accesses()
                    .memory
                    .targets(body.accessed(inst))
                    .next()
                    .is_none(),
                opcode => {
                    opcode.is_call()
                        && subject
                            .intrinsic(inst)
                            .is_none_or(|it| it == Intrinsic::Result)
                }
            })
    }

    /// What a load gives, if it reads stack memory to which only that value is ever written.
    fn only_value_at(&self, load: Inst, address: Value) -> Option<Value> {
        let (accesses, body) = (self.subject.accesses(), self.subject.body);
        let mut targets = accesses.memory.targets(address);
        let (Some((object, Some(offset))), None) = (targets.next(), targets.next()) else {
            return None;
        };
        let mut writes = accesses.writes(object, offset..offset.saturating_add(1));
        let write = writes.next().filter(|_| writes.next().is_none())?;
        let stored = accesses.stored_at(object, offset).next()?;
        let is_whole = write.bytes.start == offset && body.type_of(stored) == body.type_of(load);
        (write.is_exact && is_whole).then_some(stored)
    }

    /// Whether `address` is stack memory to which the function stores a computed address.
    fn may_hold_derived(&self, address: Value) -> bool {
        let (accesses, body) = (self.subject.accesses(), self.subject.body);
        accesses.memory.targets(address).any(|(object, offset)| {
            let mut stored = accesses.stored_at(object, offset.unwrap_or(0));
            stored.any(|value| body.defined_by(value, Opcode::GetElementPtr).is_some())
        })
    }
}

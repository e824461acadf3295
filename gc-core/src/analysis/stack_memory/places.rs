//! Which stack objects a pointer may point into, and where.
//!
//! Places flow forward through address arithmetic, merges, local pointer variables and callees. A
//! merge that changes after the first sweep loses its bounds, and a stride can only shrink to one of
//! its divisors, so each value changes a few times for each object.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::runs::{Run, gcd};
use super::{Callees, Subject};
use crate::Context;
use crate::analysis::{DataLayout, Groups};
use crate::ir::{Body, Inst, Intrinsic, Opcode, Type, TypeKind, Value};

/// The offsets in `low..=high` that differ from `anchor` by a multiple of `stride`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Offsets {
    anchor: i64,
    stride: u64,
    low: i64,
    high: i64,
}

impl Offsets {
    const ANY: Self = Self::multiples(1, i64::MIN, i64::MAX);

    pub(super) fn exactly(offset: i64) -> Self {
        Self {
            anchor: offset,
            ..Self::multiples(0, offset, offset)
        }
    }

    const fn multiples(stride: u64, low: i64, high: i64) -> Self {
        Self {
            anchor: 0,
            stride,
            low,
            high,
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            anchor: self.anchor.wrapping_add(other.anchor),
            stride: gcd(self.stride, other.stride),
            low: self.low.saturating_add(other.low),
            high: self.high.saturating_add(other.high),
        }
    }

    pub(super) fn or(self, other: Self, widen: bool) -> Self {
        let distance = self.anchor.abs_diff(other.anchor);
        let (low, high) = match widen {
            true => (i64::MIN, i64::MAX),
            false => (other.low, other.high),
        };
        Self {
            anchor: self.anchor,
            stride: gcd(gcd(self.stride, other.stride), distance),
            low: if other.low < self.low { low } else { self.low },
            high: if other.high > self.high {
                high
            } else {
                self.high
            },
        }
    }

    pub(super) fn exact(self) -> Option<u64> {
        u64::try_from(self.anchor).ok().filter(|_| self.stride == 0)
    }

    /// Those at which `size` bytes fit in an object of `room` bytes.
    pub(super) fn within(self, room: u64, size: u64) -> Option<Run> {
        let all = match self.stride {
            0 => Run::single(self.exact()?, size.max(1)),
            stride => Run {
                offset: i128::from(self.anchor).rem_euclid(stride.into()) as u64,
                count: u64::MAX,
                stride,
                space: None,
            },
        };
        let high = u64::try_from(self.high).ok()?.min(room.checked_sub(size)?);
        all.clip(self.low.max(0) as u64, high)
    }
}

/// An object, by its place among those of the function, and offsets in it.
pub(super) type Place = (usize, Offsets);

type PlaceList = SmallVec<[Place; 1]>;

#[derive(Debug, Default)]
pub(super) struct Places {
    of_values: FxHashMap<Value, PlaceList>,
    /// For each variable that is only loaded and stored, what any pointer in it may point into.
    in_variables: FxHashMap<Value, PlaceList>,
}

impl Places {
    /// A pointer that may point into more objects than this is not followed further.
    pub(super) const MAX_OBJECTS: usize = 64;

    pub(super) fn trace(
        subject: Subject,
        callees: &Callees,
        objects: impl Iterator<Item = Value>,
    ) -> Self {
        let start = |object| SmallVec::from_buf([(object, Offsets::default())]);
        let starts = objects.enumerate().map(|(at, value)| (value, start(at)));
        let mut places = Self {
            of_values: starts.collect(),
            in_variables: FxHashMap::default(),
        };
        if places.of_values.is_empty() {
            return places;
        }
        places.in_variables = pointer_variables(subject);
        let (body, mut uses) = (subject.body, Vec::new());
        let mut pending = VecDeque::new();
        for inst in subject.insts() {
            let changed = places.update(subject, callees, inst, false);
            pending.extend(changed);
            let used = body.operands(inst).iter().filter_map(|it| it.as_inst());
            let pointers = used.filter(|&it| {
                subject.context.address_space(body.type_of(it)).is_some()
                    || !places.of(it.into()).is_empty()
            });
            uses.extend(pointers.map(|used| (used.index() as u32, inst)));
        }
        // Users are gathered for a whole round, so that a merge is looked at once for all its inputs.
        let users = Groups::new(body.inst_count(), &uses);
        while !pending.is_empty() {
            let (mut sources, mut seen) = (FxHashSet::default(), FxHashSet::default());
            let round = pending.drain(..).filter(|&it| sources.insert(it));
            let round = round.flat_map(|it: Inst| &users[it.index()]);
            for user in Vec::from_iter(round.filter(|&&user| seen.insert(user))) {
                pending.extend(places.update(subject, callees, *user, true));
            }
        }
        places
    }

    pub(super) fn of(&self, pointer: Value) -> &[Place] {
        self.of_values.get(&pointer).map_or(&[], |places| places)
    }

    /// A place that a callee names by its parameter, in terms of the caller's objects.
    pub(super) fn behind(
        &self,
        arguments: &[Value],
        (position, step): Place,
    ) -> impl Iterator<Item = Place> + use<'_> {
        let places = arguments.get(position).map_or(&[][..], |&it| self.of(it));
        (places.iter()).map(move |&(object, offsets)| (object, offsets.plus(step)))
    }

    /// Returns the pointer or the variable that has changed, if one has.
    fn update(
        &mut self,
        subject: Subject,
        callees: &Callees,
        inst: Inst,
        is_late: bool,
    ) -> Option<Inst> {
        let Subject {
            context,
            layout,
            body,
            ..
        } = subject;
        let (opcode, operands) = (body.opcode(inst), body.operands(inst));
        let all = |values: &[Value]| {
            PlaceList::from_iter(values.iter().flat_map(|&it| self.of(it)).copied())
        };
        let arriving = match opcode {
            Opcode::Phi | Opcode::Select => all(operands),
            Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze => all(operands),
            Opcode::PtrToInt | Opcode::IntToPtr => all(operands),
            Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or => {
                let position = (0..2).find(|&at| !self.of(operands[at]).is_empty())?;
                let step = match (opcode, body.int(context, operands[1 - position])) {
                    // A distance points nowhere.
                    (Opcode::Sub, _) if !self.of(body.sides(inst).1).is_empty() => return None,
                    (Opcode::Add, Some(bytes)) => Offsets::exactly(bytes),
                    (Opcode::Sub, Some(bytes)) => Offsets::exactly(bytes.wrapping_neg()),
                    (Opcode::And, Some(0..=0xFFFF_FFFF)) => return None,
                    (Opcode::Add | Opcode::Sub, None) => {
                        let bits = zero_bits(context, body, operands[1 - position], 4);
                        Offsets::multiples(1 << bits.min(16), i64::MIN, i64::MAX)
                    }
                    _ => Offsets::ANY,
                };
                self.behind(operands, (position, step)).collect()
            }
            Opcode::GetElementPtr if !self.of(body.input(inst)).is_empty() => {
                let step = gep_offsets(context, layout, body, inst).unwrap_or(Offsets::ANY);
                self.behind(operands, (0, step)).collect()
            }
            Opcode::Load => self.in_variables.get(&body.accessed(inst))?.clone(),
            Opcode::Store => {
                let stored = all(&[body.stored(inst)]);
                let held = self.in_variables.get_mut(&body.accessed(inst))?;
                return body
                    .accessed(inst)
                    .as_inst()
                    .filter(|_| merge(held, &stored, is_late));
            }
            _ => match body.call(context, inst)? {
                call if call.intrinsic() == Some(Intrinsic::SameObject) => {
                    all(&[body.argument(inst, 0)])
                }
                call => {
                    let results = callees.of(&call)?.result.iter();
                    results
                        .flat_map(|&it| self.behind(call.arguments(), it))
                        .collect()
                }
            },
        };
        if arriving.is_empty() {
            return None;
        }
        let held = self.of_values.entry(inst.into()).or_default();
        merge(held, &arriving, is_late && opcode == Opcode::Phi).then_some(inst)
    }
}

/// Returns whether `held` has changed.
fn merge(held: &mut PlaceList, arriving: &[Place], widen: bool) -> bool {
    let before = held.clone();
    for &(object, offsets) in arriving {
        match held.iter().position(|place| place.0 == object) {
            Some(known) => held[known].1 = held[known].1.or(offsets, widen),
            None if held.len() <= Places::MAX_OBJECTS => held.push((object, offsets)),
            None => {}
        }
    }
    *held != before
}

/// The `alloca`s of one pointer whose own address goes nowhere, as unoptimised code has them.
fn pointer_variables(subject: Subject) -> FxHashMap<Value, PlaceList> {
    let Subject { context, body, .. } = subject;
    let is_variable = |&inst: &Inst| {
        body.opcode(inst) == Opcode::Alloca
            && context.details(body.details(inst)).ty == Some(Type::PTR)
    };
    let variables = subject.insts().filter(is_variable);
    let mut variables: FxHashMap<_, _> =
        variables.map(|it| (it.into(), PlaceList::new())).collect();
    for inst in subject.insts() {
        let escaping = match (body.opcode(inst), body.intrinsic(context, inst)) {
            _ if variables.is_empty() => break,
            (Opcode::Load, _) | (_, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => &[],
            (Opcode::Store, _) => &body.operands(inst)[..1],
            _ => body.operands(inst),
        };
        escaping.iter().for_each(|it| _ = variables.remove(it));
    }
    variables
}

/// How many low bits of an integer are surely zero. An optimiser indexes bytes by scaled counts.
fn zero_bits(context: &Context, body: &Body, value: Value, depth: u32) -> u32 {
    let Some(inst) = value.as_inst().filter(|_| depth > 0) else {
        return body.int(context, value).map_or(0, i64::trailing_zeros);
    };
    let of = |operand| zero_bits(context, body, operand, depth - 1);
    match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Shl, &[a, b]) => {
            of(a) + body.int(context, b).map_or(0, |it| it.clamp(0, 64) as u32)
        }
        (Opcode::Mul, &[a, b]) => of(a) + of(b),
        (Opcode::And, &[a, b]) => of(a).max(of(b)),
        (Opcode::Add | Opcode::Sub | Opcode::Or, &[a, b]) | (Opcode::Select, &[_, a, b]) => {
            of(a).min(of(b))
        }
        (Opcode::SExt | Opcode::ZExt | Opcode::Freeze, &[a]) => of(a),
        _ => 0,
    }
}

/// What a `getelementptr` may add to its address.
fn gep_offsets(context: &Context, layout: &DataLayout, body: &Body, gep: Inst) -> Option<Offsets> {
    let details = context.details(body.details(gep));
    let (mut ty, mut total) = (details.ty?, Offsets::default());
    for (depth, &operand) in body.operands(gep).get(1..)?.iter().enumerate() {
        let index = body.int(context, operand);
        let len = match *context.type_shape(ty) {
            _ if depth == 0 => 0,
            TypeKind::Array { len, element } => {
                ty = element;
                len
            }
            _ => {
                let offset = layout.offset_of(context, ty, index? as u64)?;
                total = total.plus(Offsets::exactly(offset as i64));
                ty = context.member_type(ty, index? as u64)?;
                continue;
            }
        };
        let size = i64::try_from(layout.size_of(context, ty)).ok()?;
        let (low, high) = match i64::try_from(len).ok()? {
            0 if details.has_flag("nuw") => (0, i64::MAX),
            0 => (i64::MIN, i64::MAX),
            len => (0, size.saturating_mul(len - 1)),
        };
        total = total.plus(match index {
            Some(index) => Offsets::exactly(index.checked_mul(size)?),
            None => {
                let factor = 1 << zero_bits(context, body, operand, 4).min(16);
                Offsets::multiples((size as u64).checked_mul(factor)?, low, high)
            }
        });
    }
    Some(total)
}

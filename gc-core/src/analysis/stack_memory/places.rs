//! Which stack objects a pointer may point into, and where.
//!
//! Places flow forward through address arithmetic and merges. A merge that changes after the first
//! round loses its bounds, and a stride can only shrink to one of its divisors, so rounds are few.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::runs::{Run, gcd};
use crate::Context;
use crate::analysis::{Cfg, DataLayout};
use crate::ir::{Body, Inst, Intrinsic, Opcode, TypeKind, Value};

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

    fn exactly(offset: i64) -> Self {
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

    fn plus(self, other: Self) -> Self {
        Self {
            anchor: self.anchor.wrapping_add(other.anchor),
            stride: gcd(self.stride, other.stride),
            low: self.low.saturating_add(other.low),
            high: self.high.saturating_add(other.high),
        }
    }

    fn or(self, other: Self, widen: bool) -> Self {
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
            },
        };
        let high = u64::try_from(self.high).ok()?.min(room.checked_sub(size)?);
        all.clip(self.low.max(0) as u64, high)
    }
}

/// An object, by its place among those of the function, and offsets in it.
pub(super) type Place = (usize, Offsets);

#[derive(Debug, Default)]
pub(super) struct Places(FxHashMap<Value, SmallVec<[Place; 1]>>);

impl Places {
    /// A pointer that may point into more objects than this is not followed further.
    pub(super) const MAX_OBJECTS: usize = 64;

    pub(super) fn trace(
        context: &Context,
        layout: &DataLayout,
        body: &Body,
        cfg: &Cfg,
        objects: impl Iterator<Item = Value>,
    ) -> Self {
        let start = |object| SmallVec::from_buf([(object, Offsets::default())]);
        let starts = objects.enumerate().map(|(at, value)| (value, start(at)));
        let mut places = Self(starts.collect());
        for round in 0.. {
            let mut merge_changed = false;
            for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
                let is_phi = body.opcode(inst) == Opcode::Phi;
                let changed = places.update(context, layout, body, inst, is_phi && round > 0);
                merge_changed |= changed && (is_phi || round == 0);
            }
            if !merge_changed {
                break;
            }
        }
        places
    }

    pub(super) fn of(&self, pointer: Value) -> &[Place] {
        self.0.get(&pointer).map_or(&[], |places| places)
    }

    fn update(
        &mut self,
        context: &Context,
        layout: &DataLayout,
        body: &Body,
        inst: Inst,
        widen: bool,
    ) -> bool {
        let operands = body.operands(inst);
        let sources = match body.opcode(inst) {
            Opcode::Phi | Opcode::Select => operands,
            Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze => {
                operands.get(..1).unwrap_or_default()
            }
            Opcode::Call if body.intrinsic(context, inst) == Some(Intrinsic::SameObject) => {
                operands.get(1..2).unwrap_or_default()
            }
            _ => return false,
        };
        if sources.iter().all(|&source| self.of(source).is_empty()) {
            return false;
        }
        let step = match body.opcode(inst) {
            Opcode::GetElementPtr => gep_offsets(context, layout, body, inst),
            _ => Some(Offsets::default()),
        };
        let mut merged = SmallVec::<[Place; 1]>::from_slice(self.of(inst.into()));
        for &(object, offsets) in sources.iter().flat_map(|&source| self.of(source)) {
            let offsets = offsets.plus(step.unwrap_or(Offsets::ANY));
            match merged.iter().position(|place| place.0 == object) {
                Some(held) => merged[held].1 = merged[held].1.or(offsets, widen),
                None if merged.len() <= Self::MAX_OBJECTS => merged.push((object, offsets)),
                None => {}
            }
        }
        let changed = *merged != *self.of(inst.into());
        self.0.insert(inst.into(), merged);
        changed
    }
}

/// What a `getelementptr` may add to its address.
fn gep_offsets(context: &Context, layout: &DataLayout, body: &Body, gep: Inst) -> Option<Offsets> {
    let details = context.details(body.details(gep));
    let (mut ty, mut total) = (details.ty?, Offsets::default());
    for (depth, &index) in body.operands(gep).get(1..)?.iter().enumerate() {
        let index = body.int(context, index);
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
            None => Offsets::multiples(size as u64, low, high),
        });
    }
    Some(total)
}

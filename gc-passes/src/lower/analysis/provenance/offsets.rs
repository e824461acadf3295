//! How far an address lies from the start of its object.
//!
//! A merge takes one exact offset at most before it gives up, so each value changes a few times.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Type, Value};

use super::classes::{ALIGNMENT, spare_bits, uniform_int, unshifted};
use super::source::inputs;
use super::{Class, Passage, Provenance};
use crate::lower::scope::Scope;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Offset {
    /// It points into no object that can move.
    #[default]
    Static,
    Exact(i64),
    /// It is the base, with or without a tag.
    Tagged,
    /// It is the base, with its tag masked off.
    Untagged,
    Varying,
}

impl Offset {
    pub(super) const BASE: Self = Self::Exact(0);

    fn or(self, scope: &Scope, other: Self) -> Self {
        let is_start = |offset| match offset {
            Self::Exact(bytes) => bytes == 0 || scope.strategy.retags(bytes, None),
            _ => offset != Self::Varying,
        };
        match (self, other) {
            _ if self == other => self,
            (Self::Static, offset) | (offset, Self::Static) => offset,
            _ if is_start(self) && is_start(other) => Self::Tagged,
            _ => Self::Varying,
        }
    }

    /// `step` is an offset from this.
    fn plus(self, scope: &Scope, step: Self) -> Self {
        let retags = |bytes: i64| match scope.tag_bits {
            0 => bytes.unsigned_abs() < ALIGNMENT as u64,
            _ => bytes == 0 || scope.strategy.retags(bytes, None),
        };
        match (self, step) {
            (Self::Static, _) | (_, Self::BASE) => self,
            (Self::Exact(a), Self::Exact(b)) => Self::Exact(a.wrapping_add(b)),
            (Self::Varying, _) | (_, Self::Varying | Self::Static) => Self::Varying,
            (Self::Exact(bytes), _) | (_, Self::Exact(bytes)) if !retags(bytes) => Self::Varying,
            (_, Self::Untagged) => Self::Untagged,
            _ => Self::Tagged,
        }
    }

    /// Whether a reference of type `ty` with this offset could not be a root.
    pub(crate) fn is_interior(self, scope: &Scope, ty: Type) -> bool {
        match self {
            Self::Static | Self::BASE | Self::Tagged => false,
            Self::Untagged => scope.tags(ty).is_some_and(|it| !it.is_pointer_tag(0)),
            Self::Exact(bytes) => !scope
                .strategy
                .retags(bytes, scope.context.address_space(ty)),
            Self::Varying => true,
        }
    }
}

pub(super) struct Offsets(FxHashMap<Inst, Offset>);

impl Offsets {
    pub(super) fn solve(scope: &Scope, body: &Body, cfg: &Cfg, provenance: &Provenance) -> Self {
        let insts = cfg.order().iter().flat_map(|&block| body.insts(block));
        let derived: Vec<Inst> = insts
            .filter(|&it| provenance.is_derived(it.into()))
            .collect();
        let mut offsets = Self(derived.iter().map(|&it| (it, Offset::Static)).collect());
        let mut uses = Vec::new();
        for &inst in &derived {
            let used = body
                .operands(inst)
                .iter()
                .copied()
                .chain(unshifted(scope, body, inst));
            uses.extend(
                used.filter_map(Value::as_inst)
                    .map(|it| (it.index() as u32, inst)),
            );
        }
        let users = Groups::new(body.inst_count(), &uses);
        let mut pending: VecDeque<_> = derived.iter().map(|&inst| (inst, None)).collect();
        while let Some((inst, changed)) = pending.pop_front() {
            let of = |value| offsets.of(scope, body, provenance, value);
            let (old, operands) = (offsets.0[&inst], body.operands(inst));
            let offset = match (provenance.parent(inst), changed) {
                (Some(position), _) => match unshifted(scope, body, inst) {
                    Some(whole) => of(whole).plus(scope, Offset::Untagged),
                    None => of(operands[position]).plus(scope, step(scope, body, inst, position)),
                },
                _ if !provenance.twins.contains_key(&inst) => continue,
                (_, Some(input)) if body.opcode(inst) == Opcode::Phi => old.or(scope, of(input)),
                _ => inputs(scope, body, inst)
                    .map(|at| of(operands[at]))
                    .fold(old, |all, it| all.or(scope, it)),
            };
            if offset != old {
                offsets.0.insert(inst, offset);
                pending.extend(
                    users[inst.index()]
                        .iter()
                        .map(|&it| (it, Some(inst.into()))),
                );
            }
        }
        offsets
    }

    pub(super) fn of(
        &self,
        scope: &Scope,
        body: &Body,
        provenance: &Provenance,
        value: Value,
    ) -> Offset {
        let is_reference = scope.is_reference(body.type_of(value));
        match (
            provenance.class(body, value),
            value.as_inst().and_then(|it| self.0.get(&it)),
        ) {
            _ if value.is_constant() => Offset::Static,
            (Class::Scaled | Class::Negated, _) if !is_reference => Offset::Varying,
            (_, Some(&offset)) => offset,
            _ if is_reference => Offset::BASE,
            _ => Offset::Static,
        }
    }
}

/// What an instruction adds to its operand at `position`.
pub(super) fn step(scope: &Scope, body: &Body, inst: Inst, position: usize) -> Offset {
    let operands = body.operands(inst);
    let constant = |at: usize| uniform_int(scope, body, *operands.get(at)?);
    let fits = |changed: i64, most| changed & !spare_bits(scope) < most;
    let untag = |mask: Option<i64>| fits(!mask?, 2 * ALIGNMENT).then_some(Offset::Untagged);
    let is_tag = |&bits: &i64| match scope.tag_bits {
        0 => fits(bits, ALIGNMENT),
        known => bits as u64 & !known == 0,
    };
    let step = match (body.opcode(inst), body.call(scope.context, inst)) {
        (_, Some(call)) if call.intrinsic() == Some(Intrinsic::SameObject) => {
            let is_mask = call
                .target_name()
                .is_some_and(|it| it.starts_with(b"llvm.ptrmask"));
            if is_mask {
                untag(constant(2))
            } else {
                Some(Offset::BASE)
            }
        }
        (_, Some(call)) => {
            (scope.passage(&call, position - 1) == Passage::Same).then_some(Offset::BASE)
        }
        (Opcode::GetElementPtr, _) if position == 0 => {
            constant_offset(scope, body, inst).map(Offset::Exact)
        }
        (Opcode::GetElementPtr, _) => constant(0).map(Offset::Exact),
        (Opcode::Add, _) => constant(1 - position).map(Offset::Exact),
        (Opcode::Sub, _) => constant(1).map(|it| Offset::Exact(it.wrapping_neg())),
        (Opcode::And, _) => untag(constant(1 - position)),
        (Opcode::Or | Opcode::Xor, _) => constant(1 - position)
            .filter(is_tag)
            .map(|_| Offset::Tagged),
        (opcode, _) => opcode.is_cast().then_some(Offset::BASE),
    };
    step.unwrap_or(Offset::Varying)
}

/// What a `getelementptr` adds to its address, if that is constant.
pub(in crate::lower) fn constant_offset(scope: &Scope, body: &Body, gep: Inst) -> Option<i64> {
    let ty = scope.context.details(body.details(gep)).ty?;
    let indices = body.gep_indices(gep).iter();
    let indices = indices.map(|&it| uniform_int(scope, body, it));
    scope.layout.offset_by(scope.context, ty, indices)
}

//! The ways in which a reference enters or leaves the heap.

use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};

use crate::lower::scope::Scope;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Load,
    Store(Value),
    /// `atomicrmw xchg`.
    Swap(Value),
    /// `cmpxchg`, with the new value.
    CompareAndSwap(Value),
    /// `memcpy`, `memmove` or `memset`, with the size.
    Copy(Value),
    /// A masked or gathering load or store, which touches only some lanes.
    Masked {
        writes: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) inst: Inst,
    pub(super) kind: Kind,
    pub(super) address: Value,
    /// The object that `llvm.gcread` or `llvm.gcwrite` names.
    pub(super) named_object: Option<Value>,
}

impl Access {
    pub(super) fn of(scope: &Scope, body: &Body, inst: Inst) -> Option<Self> {
        let holds = |value: Value| scope.holds_references(body.type_of(value));
        let (kind, address, named_object) = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Load, &[address]) if holds(inst.into()) => (Kind::Load, address, None),
            (Opcode::Store, &[value, address]) if holds(value) => {
                (Kind::Store(value), address, None)
            }
            (Opcode::AtomicRmw, &[address, value]) if holds(value) => {
                (Kind::Swap(value), address, None)
            }
            (Opcode::CmpXchg, &[address, _, new]) if holds(new) => {
                (Kind::CompareAndSwap(new), address, None)
            }
            (Opcode::Call, _) => Self::of_intrinsic(scope, body, inst)?,
            _ => return None,
        };
        let is_heap = named_object.is_some() || scope.is_reference(body.type_of(address));
        is_heap.then_some(Self {
            inst,
            kind,
            address,
            named_object,
        })
    }

    fn of_intrinsic(
        scope: &Scope,
        body: &Body,
        inst: Inst,
    ) -> Option<(Kind, Value, Option<Value>)> {
        use Intrinsic::{
            AtomicMemcpy, AtomicMemmove, GcRead, GcWrite, Masked, Memcpy, Memmove, Memset,
        };
        let call = body.call(scope.context, inst)?;
        let holds = |value: Value| scope.holds_references(body.type_of(value));
        let is_named = |words: [&str; 2]| {
            let name = String::from_utf8_lossy(call.target_name().unwrap_or_default());
            words.iter().any(|word| name.contains(word))
        };
        Some(match (call.intrinsic()?, call.arguments()) {
            (GcRead, &[object, field]) => (Kind::Load, field, Some(object)),
            (GcWrite, &[value, object, field]) => (Kind::Store(value), field, Some(object)),
            (Memcpy | Memmove | Memset | AtomicMemcpy | AtomicMemmove, &[to, _, size, ..]) => {
                (Kind::Copy(size), to, None)
            }
            (Masked, &[address, ..]) if holds(inst.into()) && is_named(["load", "gather"]) => {
                (Kind::Masked { writes: false }, address, None)
            }
            (Masked, &[value, address, ..]) if holds(value) && is_named(["store", "scatter"]) => {
                (Kind::Masked { writes: true }, address, None)
            }
            _ => return None,
        })
    }

    pub(super) fn reads(self) -> bool {
        !matches!(
            self.kind,
            Kind::Store(_) | Kind::Copy(_) | Kind::Masked { writes: true }
        )
    }

    pub(super) fn writes(self) -> bool {
        !matches!(self.kind, Kind::Load | Kind::Masked { writes: false })
    }
}

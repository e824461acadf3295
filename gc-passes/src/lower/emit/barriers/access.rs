//! The ways in which a reference enters or leaves the heap.

use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Type, Value};

use crate::lower::analysis::provenance::{Passage, is_masked_load};
use crate::lower::prepare::{BulkCopy, moves_only_data};
use crate::lower::scope::Scope;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Load,
    Store(Value),
    /// `atomicrmw xchg`.
    Swap(Value),
    CompareAndSwap,
    /// `memcpy`, `memmove` or `memset`.
    Copy,
    /// A bulk copy out of the heap.
    CopyOut,
    /// An intrinsic, such as a masked load or store, that moves references in a way of its own.
    Opaque {
        writes: bool,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) inst: Inst,
    pub(super) kind: Kind,
    pub(super) address: Value,
    /// The object that `llvm.gcread` or `llvm.gcwrite` names.
    pub(super) named_object: Option<Value>,
}

impl Access {
    /// `is_heap` tells which addresses lie in objects.
    pub(crate) fn through(
        scope: &Scope,
        body: &Body,
        inst: Inst,
        is_heap: impl Fn(Value) -> bool,
    ) -> Option<Self> {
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
                (Kind::CompareAndSwap, address, None)
            }
            (Opcode::Call | Opcode::Invoke, _) => Self::of_intrinsic(scope, body, inst, &is_heap)?,
            _ => return None,
        };
        (named_object.is_some() || is_heap(address)).then_some(Self {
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
        is_heap: impl Fn(Value) -> bool,
    ) -> Option<(Kind, Value, Option<Value>)> {
        use Intrinsic::*;
        let call = body.call(scope.context, inst)?;
        let holds = |value: Value| scope.holds_references(body.type_of(value));
        let opaque = |writes, address| (Kind::Opaque { writes }, address, None);
        Some(match (call.intrinsic()?, call.arguments()) {
            (GcRead, &[object, field]) => (Kind::Load, field, Some(object)),
            (GcWrite, &[value, object, field]) => (Kind::Store(value), field, Some(object)),
            (Memcpy | Memmove | Memset | AtomicMemcpy | AtomicMemmove, &[to, from, size, ..]) => {
                let is_data = BulkCopy::of(scope, body, inst)
                    .map_or(moves_only_data(scope, body, inst, size), |it| {
                        it.is_data(scope, body)
                    });
                // Even constant bytes overwrite what was there.
                let overwrites =
                    scope.watched.overwrites && !moves_only_data(scope, body, inst, size);
                match is_heap(to) {
                    true if !is_data || overwrites => (Kind::Copy, to, None),
                    false if !is_data && call.intrinsic() != Some(Memset) => {
                        (Kind::CopyOut, from, None)
                    }
                    _ => return None,
                }
            }
            (Masked, &[address, ..]) if is_masked_load(&call) => {
                holds(inst.into()).then(|| opaque(false, address))?
            }
            (Masked, &[value, address, ..]) if body.type_of(inst) == Type::VOID => {
                holds(value).then(|| opaque(true, address))?
            }
            // One that we do not know may load its result, or store another argument.
            (Other, arguments) => {
                let position = arguments.iter().position(|&it| is_heap(it))?;
                let mut others = arguments
                    .iter()
                    .enumerate()
                    .filter(|&(at, _)| at != position);
                let writes = body.type_of(inst) == Type::VOID && others.any(|(_, &it)| holds(it));
                let reads =
                    holds(inst.into()) && scope.passage(&call, position) == Passage::Unknown;
                let is_hint = call.target_name() == Some(b"llvm.fake.use");
                ((reads || writes) && !is_hint).then(|| opaque(writes, arguments[position]))?
            }
            _ => return None,
        })
    }

    pub(super) fn reads(self) -> bool {
        !matches!(
            self.kind,
            Kind::Store(_) | Kind::Copy | Kind::Opaque { writes: true }
        )
    }

    pub(super) fn writes(self) -> bool {
        !matches!(
            self.kind,
            Kind::Load | Kind::CopyOut | Kind::Opaque { writes: false }
        )
    }

    /// Whether the strategy has a barrier for such an access.
    pub(crate) fn is_watched(self, scope: &Scope) -> bool {
        let watched = scope.watched;
        self.writes() && watched.writes
            || self.reads() && watched.reads
            || matches!(self.kind, Kind::Copy)
                && (watched.copies || watched.reads && watched.globals)
    }
}

//! Roots that are declared with `llvm.gcroot`.

use rustc_hash::FxHashMap;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, first_after_allocas, hoist, is_static_alloca};
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};
use tenure_core::strategy::Declared;

use crate::lower::scope::Scope;

const GCROOT: &str = "llvm.gcroot";

fn declarations(scope: &Scope, body: &Body) -> Vec<Inst> {
    let context = scope.context;
    if context.find_global(scope.module, GCROOT).is_none() {
        return Vec::new();
    }
    let is_declaration = |&inst: &Inst| body.intrinsic(context, inst) == Some(Intrinsic::GcRoot);
    body.all_insts().filter(is_declaration).collect()
}

/// The casts between an address and its slot, and then the slot.
fn path_to_slot(body: &Body, address: Value) -> impl Iterator<Item = Inst> {
    let uncast = |&inst: &Inst| {
        let source = body.operands(inst).first()?.as_inst();
        source.filter(|_| {
            matches!(
                body.opcode(inst),
                Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr
            )
        })
    };
    std::iter::successors(address.as_inst(), uncast)
}

/// The front end's slots. If `keep`, each keeps one declaration: `llc` crashes on a second.
pub(super) fn adopt_slots(
    scope: &Scope,
    body: &mut Body,
    keep: bool,
) -> Result<Vec<Declared>, Diagnostic> {
    let (mut slots, mut metadata_of) = (Vec::new(), FxHashMap::default());
    for call in declarations(scope, body) {
        let slot = path_to_slot(body, body.argument(call, 0)).last();
        let slot = slot.filter(|&it| body.opcode(it) == Opcode::Alloca);
        let metadata = body.constant(body.argument(call, 1));
        let earlier = slot.and_then(|slot| metadata_of.insert(slot, metadata));
        if keep && earlier.is_some_and(|earlier| earlier != metadata) {
            let message = "this slot is a root already, with other metadata";
            return Err(cannot_lower(body, call, message).help("declare each root once"));
        }
        let metadata = body.argument(call, 1);
        slots.extend(slot.filter(|_| earlier.is_none()).map(|slot| Declared {
            slot,
            call,
            metadata,
        }));
        if !keep || earlier.is_some() {
            body.remove(call);
        }
    }
    if !slots.is_empty() {
        replace_markers(scope, body, |slot| metadata_of.contains_key(&slot));
    }
    Ok(slots)
}

/// A declared slot is a root throughout, so nothing else may use its memory. It is nulled instead.
fn replace_markers(scope: &Scope, body: &mut Body, is_declared: impl Fn(Inst) -> bool) {
    let context = scope.context;
    let marked = |marker: Inst| {
        let call = body.call(context, marker)?;
        let is_marker = matches!(
            call.intrinsic()?,
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd
        );
        let address = *call.arguments().last().filter(|_| is_marker)?;
        let slot = path_to_slot(body, address).find(|&it| is_declared(it))?;
        Some((marker, slot, address == slot.into()))
    };
    for (marker, slot, is_whole) in body.all_insts().filter_map(marked).collect::<Vec<_>>() {
        if is_whole {
            store_nulls(scope, body, slot, marker);
        }
        body.remove(marker);
    }
}

/// Inlined hooks and new invokes split the entry block, where declarations belong.
pub(super) fn return_declarations_to_entry(scope: &Scope, body: &mut Body) {
    let entry = body.entry();
    let Some(end) = entry.and_then(|entry| body.last(entry)) else {
        return;
    };
    for call in declarations(scope, body) {
        let path = std::iter::once(call).chain(path_to_slot(body, body.argument(call, 0)));
        let strayed: Vec<Inst> = path.filter(|&it| body.block_of(it) != entry).collect();
        for &inst in strayed.iter().rev() {
            body.insert_before(inst, end);
        }
    }
}

/// Comes last, since `llc` looks for these stores before any call.
pub(super) fn null_slots(scope: &Scope, body: &mut Body, slots: &[Declared]) {
    for &Declared { slot, .. } in slots.iter().rev() {
        if is_static_alloca(body, slot) {
            hoist(body, slot);
        }
    }
    let start = first_after_allocas(body);
    for &Declared { slot, .. } in slots {
        let anchor = if is_static_alloca(body, slot) {
            start
        } else {
            body.next(slot)
        };
        // `llc` crashes on an aggregate root unless one early store fills it.
        if let Some(anchor) = anchor {
            store_nulls(scope, body, slot, anchor);
        }
    }
}

fn store_nulls(scope: &Scope, body: &mut Body, slot: Inst, anchor: Inst) {
    if let Some(ty) = body.allocated_type(scope.context, slot) {
        let mut builder = scope.before(body, anchor);
        let nulls = builder.zero(ty);
        builder.store(nulls, slot.into());
    }
}

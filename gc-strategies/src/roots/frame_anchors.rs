//! Frames whose slots or callers a walk can find only from a frame pointer.
//!
//! Under `tailcc`, a tail call with more or fewer stack arguments shifts the callee's frame, and no
//! table records by how much. On AArch64, scalable vectors may lie between the stack pointer and a
//! slot, and `llc` leaves their size out of the stack map.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::{Architecture, Target};
use tenure_core::emit::{keep_alive, opaque_copy};
use tenure_core::ir::{
    Attribute, Body, Builder, Details, GlobalId, Inst, ModuleId, Opcode, TailKind, Type, attr,
};

/// The functions in `mapped` have statepoints.
pub(super) fn anchor_frames(context: &mut Context, module: ModuleId, mapped: &[GlobalId]) {
    // Options of `llc` and a later optimiser can bring such vectors into any function.
    if Target::of(context.module(module)).architecture == Architecture::AArch64 {
        mapped
            .iter()
            .for_each(|&function| keep_frame_pointer(context, function));
    }
    anchor_around_tail_calls(context, module, mapped);
}

/// The part of that which a walk needs to cross any frame.
pub(super) fn anchor_around_tail_calls(
    context: &mut Context,
    module: ModuleId,
    mapped: &[GlobalId],
) {
    if !Target::of(context.module(module)).is_elf || !context.may_guarantee_tail_calls() {
        return;
    }
    let mapped = FxHashSet::from_iter(mapped);
    let callers = context.bodies(module).map(|(function, _)| function);
    let callers: Vec<_> = callers.collect();
    let anchored = context.update_bodies(&callers, |context, function, body| {
        let own_type = context.global(function).value_type;
        let (mut waits, mut may_shift) = (false, false);
        for call in body.all_insts().filter_map(|it| body.call(context, it)) {
            let details = &context.details(body.details(call.inst())).call;
            if details.guarantees_tail_calls() && !context.is_naked(function) {
                match is_tail_call(context, body, call.inst()) {
                    true => may_shift |= call.function_type() != own_type,
                    false => waits = true,
                }
            }
        }
        // With assertions, `llc` aborts at a slot in a frame that its own tail call may shift.
        if (waits || may_shift) && mapped.contains(&function) {
            make_frame_dynamic(context, body);
        }
        waits
    });
    for (function, _) in anchored.into_iter().filter(|&(_, waits)| waits) {
        keep_frame_pointer(context, function);
    }
}

fn keep_frame_pointer(context: &mut Context, function: GlobalId) {
    let set = context.global(function).attributes.function;
    let set = context.without_attributes(set, |it| it.has_key(attr::FRAME_POINTER));
    let set = context.with_attribute(set, Attribute::text(attr::FRAME_POINTER, "all"));
    context.global_mut(function).attributes.function = set;
}

fn is_tail_call(context: &Context, body: &Body, call: Inst) -> bool {
    let kind = context.details(body.details(call)).call.tail;
    let is_return = |it| body.opcode(it) == Opcode::Ret;
    matches!(kind, Some(TailKind::Tail | TailKind::MustTail))
        && body.next(call).is_some_and(is_return)
}

/// `llc` gives the slots of a frame relative to the stack pointer unless the frame's size is
/// dynamic. This adds no bytes to it, in a way that no optimiser sees through.
fn make_frame_dynamic(context: &Context, body: &mut Body) {
    let Some(entry) = body.blocks().next() else {
        return;
    };
    let Some(first) = body
        .insts(entry)
        .find(|&it| body.opcode(it) != Opcode::Alloca)
    else {
        return;
    };
    let mut builder = Builder::before(context, body, first);
    let zero = builder.zero(Type::I32);
    let size = opaque_copy(&mut builder, zero);
    let bytes = context.intern_details(&Details::of_type(Type::I8));
    let nothing = builder.inst(Opcode::Alloca, Type::PTR, bytes, &[size]);
    keep_alive(&mut builder, nothing.into());
}

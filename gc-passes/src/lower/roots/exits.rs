//! Makes every way out of a function explicit, exceptions included, so that a frame can be unlinked there.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{belongs_in_entry, cannot_lower};
use tenure_core::ir::{
    Block, Body, Builder, Call, ConstantKind, DetailsId, FunctionData, Inst, Intrinsic, Opcode,
    TailKind, Type, TypeKind, Value, attr,
};
use tenure_core::strategy::{Exits, Unwinding};

use crate::edit::{MovedEdges, retain_attachments};
use crate::lower::prepare::{is_funclet_pad, retype_token_pads};
use crate::lower::scope::Scope;

/// Parts of the names of the personalities that use funclets.
const FUNCLET_PERSONALITIES: &[&str] = &[
    "FrameHandler",
    "_handler",
    "wasm_personality",
    "ProcessCLRException",
];

/// Intrinsics that always throw, so that a plain call of one is an exit.
const THROWS: &[&str] = &["llvm.wasm.throw", "llvm.wasm.rethrow"];
/// It leaves the function from the middle of a block, and cannot be invoked.
const GUARD: &str = "llvm.experimental.guard";

/// Also returns whether a pad was added, which needs a personality.
pub(super) fn make_explicit(
    scope: &Scope,
    body: &mut Body,
    unwinding: Unwinding,
    is_linked: &dyn Fn(Inst) -> bool,
) -> Result<(Exits, bool), Diagnostic> {
    let (mut exits, is_ours) = (Exits::default(), unwinding != Unwinding::Llc);
    let context = scope.context;
    let may_unwind = !context.has_attribute(
        context.global(scope.function).attributes.function,
        attr::NOUNWIND,
    ) && unwinding != Unwinding::Handler;
    let mut throws = Vec::new();
    for inst in body.all_insts().filter(|_| is_ours) {
        if calls_one_of(scope, body, inst, &[GUARD]) {
            let message = "a guard that fails would leave the shadow frame linked";
            return Err(cannot_lower(body, inst, message)
                .help("branch to a call of `llvm.experimental.deoptimize` instead"));
        }
        throws.extend(calls_one_of(scope, body, inst, THROWS).then_some(inst));
    }
    retype_token_pads(context, body);
    let pads: Vec<Inst> = body
        .all_insts()
        .filter(|&inst| body.opcode(inst).is_pad())
        .collect();
    let is_guarded =
        |&inst: &Inst| may_unwind && is_ours && is_linked(inst) && may_throw(scope, body, inst);
    let throwing: Vec<Inst> = body.all_insts().filter(is_guarded).collect();
    let funclet = pads.iter().find(|&&pad| is_funclet_pad(body.opcode(pad)));
    if let Some(&blamed) = funclet.or(throwing.first().filter(|_| has_funclet_personality(scope))) {
        let error = cannot_lower(
            body,
            blamed,
            "a shadow frame cannot be popped when funclets handle exceptions",
        );
        return Err(error.help("use landing pads, or `roots = \"stack-slots\"`"));
    }
    let mut moved = MovedEdges::default();
    for &pad in pads.iter().filter(|_| may_unwind) {
        resume_when_uncaught(scope, body, pad, &mut moved)?;
    }
    moved.update_all_phis(body);
    exits.caught = pads.iter().filter_map(|&pad| body.next(pad)).collect();
    let usual = context.struct_type(&[Type::PTR, Type::I32]);
    let pad_type = pads.first().map_or(usual, |&pad| body.type_of(pad));
    unwind_through_cleanup(scope, body, &throwing, pad_type);
    let ends = body
        .blocks()
        .filter_map(|block| exit_of(scope, body, block));
    exits.leaving = ends.chain(throws).filter(|&it| is_linked(it)).collect();
    Ok((exits, !throwing.is_empty()))
}

fn has_funclet_personality(scope: &Scope) -> bool {
    let context = scope.context;
    let personality = context.function_data(scope.function, FunctionData::Personality);
    personality
        .and_then(|it| context.as_global(it))
        .is_some_and(|personality| {
            let name = String::from_utf8_lossy(context.global(personality).name());
            FUNCLET_PERSONALITIES.iter().any(|part| name.contains(part))
        })
}

/// Whether the function has given up its frame by the time that this call runs.
fn replaces_frame(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let call = body.call(scope.context, inst);
    call.is_some_and(|it| {
        it.details().tail == Some(TailKind::MustTail)
            || it.intrinsic() == Some(Intrinsic::Deoptimize)
    })
}

fn may_throw(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let call = body
        .call(scope.context, inst)
        .filter(|_| body.opcode(inst) == Opcode::Call);
    call.is_some_and(|call| {
        let is_barrier = call
            .target_name()
            .is_some_and(|it| scope.strategy.is_barrier(it));
        let can_unwind = match call.intrinsic() {
            Some(intrinsic) => intrinsic == Intrinsic::RunsCode,
            None => !call.is_inline_asm() || is_unwinding_assembly(&call),
        };
        can_unwind && !call.never_unwinds() && !is_barrier && !replaces_frame(scope, body, inst)
    })
}

fn is_unwinding_assembly(call: &Call) -> bool {
    let callee = call.body().constant(call.callee());
    match callee.map(|it| &call.context().constant(it).kind) {
        Some(ConstantKind::InlineAsm(text)) => {
            let flags = text.split(|&it| it == b'"').next().unwrap_or_default();
            flags
                .split(u8::is_ascii_whitespace)
                .any(|it| it == b"unwind")
        }
        _ => false,
    }
}

/// Whether an instruction is a plain call of an intrinsic whose name begins with one of `stems`.
fn calls_one_of(scope: &Scope, body: &Body, inst: Inst, stems: &[&str]) -> bool {
    let call = body.call(scope.context, inst);
    let name = call.and_then(|it| it.intrinsic().and(it.target_name()));
    body.opcode(inst) == Opcode::Call
        && name.is_some_and(|name| stems.iter().any(|it| name.starts_with(it.as_bytes())))
}

/// The instruction with which a block leaves the function.
fn exit_of(scope: &Scope, body: &Body, block: Block) -> Option<Inst> {
    let last = body
        .last(block)
        .filter(|&it| matches!(body.opcode(it), Opcode::Ret | Opcode::Resume))?;
    let mut before = body.insts_backwards(block).skip(1);
    let call = before.find(|&it| !matches!(body.opcode(it), Opcode::BitCast | Opcode::DebugRecord));
    Some(
        call.filter(|&call| replaces_frame(scope, body, call))
            .unwrap_or(last),
    )
}

fn with_cleanup(scope: &Scope, pad: DetailsId) -> DetailsId {
    scope
        .context
        .edit_details(pad, |details| details.flags = "cleanup".into())
}

/// The unwinder passes over a pad that catches other types. As a cleanup it is entered with the
/// selector zero, and then resumes.
fn resume_when_uncaught(
    scope: &Scope,
    body: &mut Body,
    pad: Inst,
    moved: &mut MovedEdges,
) -> Result<(), Diagnostic> {
    let context = scope.context;
    let catches_all = |&clause: &Value| {
        body.type_of(clause) == Type::PTR
            && body.constant(clause).is_some_and(|it| context.is_zero(it))
    };
    if context.details(body.details(pad)).has_flag("cleanup")
        || body.operands(pad).iter().any(catches_all)
    {
        return Ok(());
    }
    let selector = context
        .member_type(body.type_of(pad), 1)
        .filter(|&it| matches!(context.type_kind(it), TypeKind::Int(_)));
    let (Some(selector), Some(block), Some(next)) = (selector, body.block_of(pad), body.next(pad))
    else {
        let error = cannot_lower(
            body,
            pad,
            "an exception that this pad does not catch would leave the shadow frame linked",
        );
        return Err(error.help("give the pad the type `{ ptr, i32 }`, or make it a `cleanup`"));
    };
    body.set_details(pad, with_cleanup(scope, body.details(pad)));
    let caught = moved.split(body, block, next);
    let mut builder = scope.before(body, pad);
    let uncaught = builder.block("uncaught");
    let (found, zero) = (
        builder.at_end(block).extract_value(pad.into(), &[1]),
        builder.zero(selector),
    );
    let is_uncaught = builder.icmp("eq", found, zero);
    builder.branch(is_uncaught, uncaught, caught);
    resume(builder.at_end(uncaught), pad);
    Ok(())
}

fn resume(builder: &mut Builder, pad: Inst) {
    builder.inst(
        Opcode::Resume,
        Type::VOID,
        DetailsId::default(),
        &[pad.into()],
    );
}

/// Turns `calls` into invokes of one new pad, which resumes.
fn unwind_through_cleanup(scope: &Scope, body: &mut Body, calls: &[Inst], pad_type: Type) {
    if calls.is_empty() {
        return;
    }
    let entry = body.entry();
    let was_in_entry: Vec<Inst> = entry.into_iter().flat_map(|it| body.insts(it)).collect();
    let mut builder = Builder::new(scope.context, body);
    let cleanup = builder.block("unwind");
    let pad = builder.at_end(cleanup).inst(
        Opcode::LandingPad,
        pad_type,
        with_cleanup(scope, DetailsId::default()),
        &[],
    );
    resume(&mut builder, pad);
    let profile = scope.context.symbol("prof");
    let mut moved = MovedEdges::default();
    for &call in calls.iter().rev() {
        let Some((block, next)) = body.block_of(call).zip(body.next(call)) else {
            continue;
        };
        let rest = moved.split(body, block, next);
        let operands = [body.operands(call), &[rest.into(), cleanup.into()]].concat();
        let details = scope.context.edit_details(body.details(call), |it| {
            (it.call.tail, it.flags) = (None, "".into())
        });
        body.redefine(call, Opcode::Invoke, body.type_of(call), details, &operands);
        retain_attachments(body, call, |it| it.kind != profile);
    }
    moved.update_all_phis(body);
    for inst in was_in_entry {
        if body.block_of(inst) != entry
            && belongs_in_entry(scope.context, body, inst)
            && let Some(end) = entry.and_then(|entry| body.last(entry))
        {
            body.insert_before(inst, end);
        }
    }
}

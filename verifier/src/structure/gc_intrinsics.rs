//! LLVM's rules for the intrinsics that matter to a collector.

use tenure_core::ir::{Call, ConstantKind, Intrinsic, Opcode, Type, TypeKind, Value};

use super::calls::{check_arguments, is_returned};
use super::casts::shape;
use super::{Ruling, Verdict, require, require_type};
use crate::codes::{
    INVALID_CALL, INVALID_GCROOT, INVALID_RELOCATE, INVALID_RESULT, INVALID_STATEPOINT, MISSING_GC,
};
use crate::function::Function;
use crate::statepoint::{CALLEE, HEADER, live_values, wrapped_signature};

pub(super) fn check(function: &Function, call: &Call) -> Ruling {
    use Intrinsic::{GcRead, GcRoot, GcWrite, Relocate, Statepoint};
    let Some(intrinsic) = call.intrinsic() else {
        return Ok(());
    };
    // A `gc.result` is not blamed as well as its statepoint.
    if matches!(intrinsic, Statepoint | GcRoot | GcRead | GcWrite) {
        let enclosing = function.context.global(function.id).as_function();
        if enclosing.is_some_and(|enclosing| enclosing.gc.is_none()) {
            let message = "this intrinsic needs `gc \"NAME\"` on the `define` of its function";
            return Err((MISSING_GC, message.to_owned()));
        }
    }
    let (code, verdict) = match intrinsic {
        Statepoint => (INVALID_STATEPOINT, statepoint(function, call)),
        Relocate => (INVALID_RELOCATE, relocate(function, call)),
        Intrinsic::Result => (INVALID_RESULT, result(function, call)),
        GcRoot => (INVALID_GCROOT, gcroot(function, call)),
        Intrinsic::Deoptimize => (INVALID_CALL, deoptimize(function, call)),
        _ => (INVALID_CALL, known_type(function, call, intrinsic)),
    };
    verdict.map_err(|message| (code, message))?;
    // The passes remove and rewrite the others, which they could not do to a terminator.
    let may_end_block = matches!(
        intrinsic,
        Statepoint | Intrinsic::RunsCode | Intrinsic::Other
    );
    let is_placed_well = may_end_block || function.body.opcode(call.inst()) == Opcode::Call;
    require(is_placed_well, "this intrinsic needs a plain `call`")
        .map_err(|message| (INVALID_CALL, message))
}

fn statepoint(function: &Function, call: &Call) -> Verdict {
    let (context, body) = (function.context, function.body);
    let Some((&[id, patch_bytes, callee, count, flags], rest)) =
        call.arguments().split_first_chunk::<HEADER>()
    else {
        return Err(
            "a statepoint begins with an ID, patch bytes, a callee, a count and flags".into(),
        );
    };
    require_type(
        context,
        "the result",
        body.type_of(call.inst()),
        Type::TOKEN,
    )?;
    let constant = |what: &str, value: Value, ty: Type| {
        require_type(context, what, body.type_of(value), ty)?;
        function
            .int(value)
            .ok_or_else(|| format!("{what} is not a constant"))
    };
    constant("the ID", id, Type::I64)?;
    let patch_bytes = constant("the number of patch bytes", patch_bytes, Type::I32)?;
    require(patch_bytes >= 0, "the number of patch bytes is negative")?;
    let flags = constant("the flags operand", flags, Type::I32)?;
    require(
        (0..=3).contains(&flags),
        "only the two lowest bits of the flags are defined",
    )?;
    let count = usize::try_from(constant("the argument count", count, Type::I32)?);
    let split = count.ok().and_then(|count| rest.split_at_checked(count));
    let (arguments, trailer) = split.ok_or("the argument count exceeds the arguments given")?;
    wrapped_call(function, call, callee, arguments)?;
    let is_zero = |&value| function.int(value) == Some(0);
    require(
        trailer.len() == 2 && trailer.iter().all(is_zero),
        "the callee's arguments must be followed by `i32 0, i32 0` and nothing else; \
         live and deoptimization values go in the \"gc-live\" and \"deopt\" bundles",
    )?;
    let attributes = context.attributes(call.details().attributes.function);
    let limits_memory = |name| matches!(name, "memory" | "readnone" | "readonly" | "argmemonly");
    require(
        !attributes
            .iter()
            .filter_map(|held| held.name())
            .any(limits_memory),
        "a statepoint reads and writes all memory, so it cannot have a memory attribute",
    )
}

fn wrapped_call(function: &Function, call: &Call, callee: Value, arguments: &[Value]) -> Verdict {
    let (context, body) = (function.context, function.body);
    let signature = wrapped_signature(call);
    let signature =
        signature.ok_or("the callee needs `elementtype(...)` with its function type")?;
    check_arguments(function, signature, arguments)?;
    if signature.variadic {
        let returns_nothing = signature.result == Type::VOID;
        require(
            returns_nothing,
            "a statepoint cannot return the result of a variadic callee",
        )?;
        let mut attributes = call.details().attributes.params.iter().skip(CALLEE);
        let has_sret = attributes.any(|&set| context.has_attribute(set, "sret"));
        require(
            !has_sret,
            "a variadic callee of a statepoint cannot have `sret`",
        )?;
    }
    let Some(callee) = body.constant(callee) else {
        return Ok(());
    };
    let is_function = match context.constant(callee).kind {
        ConstantKind::Global(id) => context.global(id).intrinsic().is_none(),
        ConstantKind::InlineAsm(_) => false,
        _ => true,
    };
    require(
        is_function,
        "a statepoint cannot call an intrinsic or inline assembly",
    )
}

/// Optimisers leave `undef` for the token of a statepoint that they found dead.
fn is_undefined(function: &Function, token: Value) -> bool {
    let constant = function.body.constant(token);
    constant.is_some_and(|constant| function.context.is_undefined(constant))
}

fn relocate(function: &Function, call: &Call) -> Verdict {
    let (context, body) = (function.context, function.body);
    let &[token, base, derived] = call.arguments() else {
        return Err("`gc.relocate` takes a token and two indices".into());
    };
    let ty = body.type_of(call.inst());
    require(
        context.address_space(ty).is_some(),
        "the result is not a pointer",
    )?;
    let has_type = |values: [Value; 2], ty| values.iter().all(|&value| body.type_of(value) == ty);
    if let Some(relocation) = function.relocation(call.inst())
        && has_type([relocation.base, relocation.derived], ty)
        && has_type([base, derived], Type::I32)
    {
        return Ok(());
    }
    let is_dead_pad = |pad| !function.is_reachable(pad);
    if is_undefined(function, token)
        || body
            .defined_by(token, Opcode::LandingPad)
            .is_some_and(is_dead_pad)
    {
        return Ok(());
    }
    let statepoint = function.statepoint_of(token).ok_or(
        "the token is neither a statepoint nor a landing pad that only one statepoint unwinds to",
    )?;
    let live = live_values(&statepoint);
    let listed = |what: &str, index: Value| {
        let index = function
            .int(index)
            .filter(|_| body.type_of(index) == Type::I32);
        let index = index.ok_or_else(|| format!("the {what} index is not an `i32` constant"))?;
        let value = usize::try_from(index)
            .ok()
            .and_then(|index| live.get(index));
        let ty = body.type_of(*value.ok_or_else(|| {
            format!(
                "the {what} index is {index}, but \"gc-live\" lists {} values",
                live.len()
            )
        })?);
        match context.address_space(ty) {
            Some(_) => Ok(ty),
            None => Err(format!("the {what} value is not a pointer")),
        }
    };
    let (base, derived) = (listed("base", base)?, listed("derived", derived)?);
    require_type(context, "the result", ty, derived)?;
    let same_lanes = base == derived || shape(context, base) == shape(context, derived);
    require(
        same_lanes,
        "each lane of the derived value needs a base of its own",
    )
}

fn result(function: &Function, call: &Call) -> Verdict {
    let &[token] = call.arguments() else {
        return Err("`gc.result` takes one token".into());
    };
    if is_undefined(function, token) {
        return Ok(());
    }
    let statepoint = function
        .statepoint_of(token)
        .filter(|found| token == found.inst().into());
    let statepoint = statepoint.ok_or("the token is not a statepoint")?;
    let Some(signature) = wrapped_signature(&statepoint) else {
        return Ok(());
    };
    require(
        signature.result != Type::VOID,
        "the statepoint's callee returns nothing",
    )?;
    let ty = function.body.type_of(call.inst());
    require_type(function.context, "the result", ty, signature.result)
}

fn gcroot(function: &Function, call: &Call) -> Verdict {
    let (context, body) = (function.context, function.body);
    let &[slot, metadata] = call.arguments() else {
        return Err("`llvm.gcroot` takes a slot and metadata".into());
    };
    if !function.is_reachable(call.inst()) {
        return Ok(());
    }
    let alloca = function.alloca_behind(slot);
    let alloca = alloca.ok_or("the slot must be a whole `alloca` of this function")?;
    let metadata = body
        .constant(metadata)
        .ok_or("the metadata is not a constant")?;
    let allocated = function.details(alloca).ty.unwrap_or(Type::VOID);
    require(
        matches!(context.type_kind(allocated), TypeKind::Pointer(_)) || !context.is_zero(metadata),
        "a slot that is not one pointer needs metadata that describes it",
    )
}

fn deoptimize(function: &Function, call: &Call) -> Verdict {
    require(
        call.bundle("deopt").is_some(),
        "`deoptimize` needs a \"deopt\" bundle",
    )?;
    require(
        is_returned(function, call.inst()),
        "`deoptimize` must be a `call` whose result is returned at once",
    )
}

/// Checks as much of an intrinsic's type as the passes rely on.
fn known_type(function: &Function, call: &Call, intrinsic: Intrinsic) -> Verdict {
    use Intrinsic::*;
    let (context, body) = (function.context, function.body);
    let result = body.type_of(call.inst());
    let pointer = |value: &Value| context.address_space(body.type_of(*value)).is_some();
    let is_int = |ty| matches!(context.type_kind(ty), TypeKind::Int(_));
    let int = |value: &Value| is_int(body.type_of(*value));
    let fits = match (intrinsic, call.arguments()) {
        (PointerBase, [derived]) => pointer(derived) && result == body.type_of(*derived),
        (PointerOffset, [derived]) => pointer(derived) && is_int(result),
        (GcRead, [object, field]) => [object, field, &call.inst().into()]
            .into_iter()
            .all(pointer),
        (GcWrite, all @ [_, _, _]) => all.iter().all(pointer) && result == Type::VOID,
        (Memcpy | Memmove, [to, from, size, _, ..]) => pointer(to) && pointer(from) && int(size),
        (AtomicMemcpy | AtomicMemmove, [to, from, size, element]) => {
            let element = function
                .int(*element)
                .and_then(|size| u32::try_from(size).ok());
            pointer(to) && pointer(from) && int(size) && element.is_some_and(u32::is_power_of_two)
        }
        (Memset, [to, _, size, ..]) => pointer(to) && int(size),
        (LifetimeStart | LifetimeEnd, [slot] | [_, slot]) => pointer(slot),
        (SameObject, [object, ..]) => result == body.type_of(*object),
        (StackSave, []) => pointer(&call.inst().into()),
        (StackRestore, [saved]) => pointer(saved) && result == Type::VOID,
        (InvariantStart, [_, object]) => pointer(object) && pointer(&call.inst().into()),
        (InvariantEnd, [_, _, object]) => pointer(object) && result == Type::VOID,
        (StackSave | StackRestore | InvariantStart | InvariantEnd, _)
        | (PointerBase | PointerOffset | GcRead | GcWrite | Memcpy | Memmove | Memset, _)
        | (AtomicMemcpy | AtomicMemmove | LifetimeStart | LifetimeEnd | SameObject, _) => false,
        _ => true,
    };
    require(fits, "this intrinsic has other arguments or another result")
}

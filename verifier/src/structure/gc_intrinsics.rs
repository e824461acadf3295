//! LLVM's rules for the intrinsics that matter to a collector.

use tenure_core::ir::{
    Attribute, Call, ConstantKind, Intrinsic, Opcode, Type, TypeKind, Value, attr,
};

use super::arguments::check_arguments;
use super::sorts::shape;
use super::tail_calls::is_returned;
use super::verdict::{Ruling, Verdict, require, require_type};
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
        Intrinsic::AtomicMemcpy | Intrinsic::AtomicMemmove => {
            (INVALID_CALL, atomic_copy(function, call))
        }
        Intrinsic::RunsCode if call.target_name() == Some(b"llvm.experimental.guard") => {
            let has_state = call.bundle("deopt").is_some();
            (
                INVALID_CALL,
                require(has_state, "a guard needs a \"deopt\" bundle"),
            )
        }
        _ => return Ok(()),
    };
    verdict.map_err(|message| (code, message))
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
        let has_sret = attributes.any(|&set| context.has_attribute(set, attr::SRET));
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
    let enclosing = function.context.global(function.id).value_type;
    let returned = function.context.signature(enclosing).map(|it| it.result);
    require(
        is_returned(function, call.inst()) && returned == Some(function.body.type_of(call.inst())),
        "`deoptimize` must be a `call` whose result is returned at once",
    )
}

fn atomic_copy(function: &Function, call: &Call) -> Verdict {
    let size = call.arguments().last().and_then(|&size| function.int(size));
    let size = size.and_then(|size| u32::try_from(size).ok());
    let size = size.filter(|size| size.is_power_of_two());
    let size = size.ok_or("the size of an element must be a constant power of two")?;
    let is_aligned = |position| {
        let set = call.details().attributes.param(position);
        function
            .context
            .attributes(set)
            .iter()
            .any(|attribute| match attribute {
                Attribute::Keyword(text) => {
                    let bytes = text
                        .strip_prefix("align ")
                        .and_then(|it| it.parse::<u64>().ok());
                    bytes >= Some(size.into())
                }
                _ => false,
            })
    };
    require(
        is_aligned(0) && is_aligned(1),
        "both pointers need an `align` of at least one element",
    )
}

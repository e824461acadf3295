//! What would not survive a narrow reference's becoming an integer.

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::cannot_lower;
use tenure_core::ir::{Body, Call, GlobalId, Inst, Intrinsic, ModuleId, Opcode, Type, Value, attr};

use super::Spaces;
use super::retype::{Retyper, initial_value};

const CONSTANT: &str =
    "this constant compresses or expands an address, which only running code can do";
const USE_WIDE: &str = "cast the reference to its wide space first";

pub(crate) fn check_module(context: &Context, module: ModuleId, found: &mut Vec<Diagnostic>) {
    let Some(spaces) = Spaces::of_module(context, module) else {
        return;
    };
    let mut retyper = Retyper::new(&spaces);
    for &id in context.module(module).globals() {
        let global = context.global(id);
        let fault = if spaces.0.contains_key(&global.address_space) {
            Some("a global cannot lie in a compressed space".into())
        } else if initial_value(&global.kind)
            .is_some_and(|it| retyper.constant(context, it).is_none())
        {
            Some(CONSTANT.into())
        } else {
            disagreement(context, id, &spaces)
        };
        let mut faults = Vec::from_iter(fault.map(|it| Diagnostic::error("cannot-lower", it)));
        if let Some(body) = global.body() {
            faults.extend(
                body.all_insts()
                    .filter_map(|it| check_inst(context, &spaces, &mut retyper, body, it)),
            );
        }
        found.extend(faults.into_iter().map(|it| it.in_global(context, id)));
    }
}

/// A type means one thing in a module.
fn disagreement(context: &Context, function: GlobalId, spaces: &Spaces) -> Option<String> {
    context.global(function).body()?;
    let strategy = context.strategy_of(function).ok()??;
    let (space, _) = spaces.0.iter().find(|&(&space, how)| {
        strategy.encoding(space).is_some() && strategy.compression(space) != Some(how)
    })?;
    let name = excerpt(context.gc_name_text(context.strategy_name_of(function)?));
    Some(format!(
        "`{name}` and another strategy of this module encode address space {space} differently"
    ))
}

fn check_inst(
    context: &Context,
    spaces: &Spaces,
    retyper: &mut Retyper,
    body: &Body,
    inst: Inst,
) -> Option<Diagnostic> {
    let is_narrow = |value: Value| spaces.of(context, body.type_of(value)).is_some();
    let mut constants = body
        .operands(inst)
        .iter()
        .filter_map(|&it| body.constant(it));
    if constants.any(|it| retyper.constant(context, it).is_none()) {
        return Some(cannot_lower(body, inst, CONSTANT).help("write the cast as an instruction"));
    }
    let message = match (body.opcode(inst), body.call(context, inst)) {
        (Opcode::Alloca, _) if is_narrow(inst.into()) => {
            "stack memory cannot lie in a compressed space"
        }
        (Opcode::VaArg | Opcode::IndirectBr, _) if is_narrow(body.input(inst)) => {
            "a compressed reference is no address"
        }
        (_, Some(call)) if is_narrow(call.callee()) || needs_pointer(&call, is_narrow) => {
            "this call needs an address where it has a compressed reference"
        }
        (_, Some(call))
            if call
                .bundle("deopt")
                .is_some_and(|it| it.iter().any(|&it| !it.is_constant() && is_narrow(it))) =>
        {
            "no stack map can update a compressed reference in `\"deopt\"`"
        }
        _ => return None,
    };
    Some(cannot_lower(body, inst, message).help(USE_WIDE))
}

fn needs_pointer(call: &Call, is_narrow: impl Fn(Value) -> bool) -> bool {
    use Intrinsic::*;
    let name = call.target_name().unwrap_or_default();
    let takes_any_type: [&[u8]; 5] = [
        b"llvm.vector.",
        b"llvm.fake.use",
        b"llvm.is.constant",
        b"llvm.ssa.copy",
        b"llvm.dbg.",
    ];
    let lanes = |it: Value| call.context().lane_count(call.body().type_of(it));
    let mut narrow = call
        .arguments()
        .iter()
        .enumerate()
        .filter(|it| is_narrow(*it.1));
    narrow.any(|(position, &value)| match call.intrinsic() {
        None => [attr::BYVAL, attr::SRET]
            .iter()
            .any(|it| call.has_argument_attribute(position, it)),
        Some(Memcpy | Memmove | Memset | KeepAlive) => false,
        Some(Masked) => {
            let is_store = call.body().type_of(call.inst()) == Type::VOID;
            lanes(value).is_none() || is_store != (position == 0)
        }
        Some(_) => !takes_any_type.iter().any(|it| name.starts_with(it)),
    })
}

//! Adds the casts that an address needs, and removes those that undo each other.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::emit::declare_overload;
use tenure_core::ir::{Body, Builder, DetailsId, Inst, Intrinsic, Opcode, Value};

use super::Spaces;
use crate::lower::analysis::operands::accessed_positions;
use crate::lower::analysis::ssa::Forwarding;

/// The positions of the operands that an instruction takes as addresses.
fn addresses(context: &Context, body: &Body, inst: Inst) -> std::ops::Range<usize> {
    match body.opcode(inst) {
        Opcode::GetElementPtr => 0..1,
        _ => accessed_positions(context, body, inst),
    }
}

/// Has each access, `getelementptr` and cast to a third space go through the wide space.
pub(super) fn widen_addresses(context: &Context, spaces: &Spaces, body: &mut Body) {
    for inst in Vec::from_iter(body.all_insts()) {
        let (ty, opcode) = (body.type_of(inst), body.opcode(inst));
        let mut has_changed = false;
        let mut pass_through = |body: &mut Body, position: usize, narrow| {
            let value = body.operands(inst)[position];
            if let Some(wide) = spaces.wide(context, narrow)
                && wide != body.type_of(value)
                && (wide != ty || opcode != Opcode::AddrSpaceCast)
            {
                let cast =
                    Builder::before(context, body, inst).cast(Opcode::AddrSpaceCast, value, wide);
                body.operands_mut(inst)[position] = cast;
                has_changed = true;
            }
        };
        if opcode == Opcode::AddrSpaceCast {
            pass_through(body, 0, body.type_of(body.input(inst)));
            pass_through(body, 0, ty);
        }
        for position in addresses(context, body, inst) {
            pass_through(body, position, body.type_of(body.operands(inst)[position]));
        }
        match spaces.wide(context, ty) {
            Some(wide) if opcode == Opcode::GetElementPtr => {
                let (details, operands) = (body.details(inst), body.operands(inst).to_vec());
                let place =
                    Builder::before(context, body, inst).inst(opcode, wide, details, &operands);
                body.name_after(place, inst);
                body.redefine(
                    inst,
                    Opcode::AddrSpaceCast,
                    ty,
                    DetailsId::default(),
                    &[place.into()],
                );
            }
            _ if has_changed && opcode.is_call() => redeclare(context, body, inst),
            _ => {}
        }
    }
}

/// Calls the overload of a bulk intrinsic that fits its arguments.
fn redeclare(context: &Context, body: &mut Body, inst: Inst) {
    let Some((call, old)) = body
        .call(context, inst)
        .and_then(|it| Some((it, it.target()?)))
    else {
        return;
    };
    let types = Vec::from_iter(call.arguments().iter().map(|&it| body.type_of(it)));
    let (stem, overloads) = match call.intrinsic() {
        Some(Intrinsic::Memset) => ("memset", vec![types[0], types[2]]),
        Some(Intrinsic::Memmove) => ("memmove", types[..3].to_vec()),
        _ => ("memcpy", types[..3].to_vec()),
    };
    let ty = context.function_type(body.type_of(inst), &types);
    let new = declare_overload(context, context.module_of(old), stem, &overloads, ty);
    body.operands_mut(inst)[0] = body.import(context, context.address_of(new));
    body.set_details(
        inst,
        context.edit_details(body.details(inst), |it| it.ty = Some(ty)),
    );
}

pub(super) fn cancel_pairs(context: &Context, spaces: &Spaces, body: &mut Body) {
    cancel_expansions(context, spaces, body, |_, _| true);
    cancel(body, |body, value| {
        spaces.of(context, body.type_of(value)).is_some()
    });
}

/// Removes each expansion of a value that was just compressed, and that `may_stay` picks.
pub(super) fn cancel_expansions(
    context: &Context,
    spaces: &Spaces,
    body: &mut Body,
    may_stay: impl Fn(&Body, Value) -> bool,
) {
    let is_wide = |ty| {
        spaces
            .0
            .values()
            .any(|it| context.address_space(ty) == Some(it.from))
    };
    cancel(body, |body, value| {
        is_wide(body.type_of(value)) && may_stay(body, value)
    });
}

/// Removes the pairs of casts that give back a value which `picks` picks. The inner cast goes too, unless
/// something else uses it.
fn cancel(body: &mut Body, picks: impl Fn(&Body, Value) -> bool) {
    let (mut forwarding, mut is_used) = (Forwarding::default(), FxHashMap::default());
    for outer in Vec::from_iter(body.all_insts()) {
        if body.opcode(outer) == Opcode::AddrSpaceCast
            && let Some(inner) = body.defined_by(body.input(outer), Opcode::AddrSpaceCast)
            && body.type_of(body.input(inner)) == body.type_of(outer)
            && picks(body, body.input(inner))
        {
            forwarding.set(outer, body.input(inner));
            body.remove(outer);
            is_used.insert(Value::from(inner), false);
        }
    }
    forwarding.apply(body);
    for operand in body.all_insts().flat_map(|it| body.operands(it)) {
        is_used.entry(*operand).and_modify(|it| *it = true);
    }
    let unused = is_used.into_iter().filter(|it| !it.1);
    unused
        .filter_map(|it| it.0.as_inst())
        .for_each(|it| body.remove(it));
}

//! Locals through which one word changes its type, as a union or a bit cast of C compiles.

use rustc_hash::FxHashMap;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Symbol, Type, Value};

use super::bits::width;
use crate::lower::analysis::provenance::{constant_offset, reinterpret};
use crate::lower::analysis::ssa::Forwarding;
use crate::lower::scope::Scope;

/// Gives all accesses of each such local one type, so that it can be promoted.
pub(crate) fn spell_out_puns(scope: &Scope, body: &mut Body) {
    let (context, word) = (scope.context, scope.address_type(scope.reference_type()));
    let size = scope.layout.size_of(context, word);
    let is_word = |body: &Body, address: Value| {
        let alloca = body.defined_by(address, Opcode::Alloca);
        let ty = alloca.and_then(|it| body.allocated_type(context, it));
        ty.is_some_and(|it| scope.layout.size_of(context, it) == size)
    };
    // A struct around the word is no obstacle.
    let mut forwarding = Forwarding::default();
    for gep in Vec::from_iter(
        body.all_insts()
            .filter(|&it| body.opcode(it) == Opcode::GetElementPtr),
    ) {
        let whole = forwarding.resolve(body.input(gep));
        if is_word(body, whole)
            && body.type_of(gep) == body.type_of(whole)
            && constant_offset(scope, body, gep) == Some(0)
        {
            forwarding.set(gep, whole);
            body.remove(gep);
        }
    }
    forwarding.apply(body);
    let moved = |body: &Body, inst| match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Load, &[address]) => Some((address, body.type_of(inst))),
        (Opcode::Store, &[value, address]) => Some((address, body.type_of(value))),
        _ => None,
    };
    // `None` for a local that is also used in some other way.
    let mut types = FxHashMap::<Value, Option<Type>>::default();
    let mut copies = Vec::new();
    for inst in body.all_insts() {
        let fits = |ty| {
            width(scope, ty) == width(scope, word)
                && (context.address_space(ty).is_none() || scope.tags(ty).is_some())
        };
        let rest = match (
            moved(body, inst),
            body.intrinsic(context, inst),
            body.operands(inst),
        ) {
            (Some((address, ty)), _, operands) if fits(ty) && is_word(body, address) => {
                let held = types.entry(address).or_insert(Some(ty));
                *held = held.map(|held| match [held, ty].map(|it| scope.is_reference(it)) {
                    _ if held == ty => held,
                    [true, _] => held,
                    [_, true] => ty,
                    _ => word,
                });
                &operands[..operands.len() - 1]
            }
            (_, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), _) => &[],
            (_, Some(Intrinsic::Memcpy), &[_, to, from, bytes, ..])
                if body.opcode(inst) == Opcode::Call
                    && body.int(context, bytes) == Some(size as i64)
                    && [to, from].iter().all(|&it| is_word(body, it)) =>
            {
                copies.push((inst, to, from));
                &[]
            }
            (.., operands) => operands,
        };
        let escaping = rest.iter().filter(|&&it| is_word(body, it));
        types.extend(escaping.map(|&it| (it, None)));
    }
    for (copy, to, from) in copies {
        if let [Some(&Some(_)), Some(&Some(ty))] = [to, from].map(|it| types.get(&it)) {
            let mut builder = scope.before(body, copy);
            let value = builder.load(ty, from);
            builder.store(value, to);
            body.remove(copy);
        }
    }
    let mut forwarding = Forwarding::default();
    for inst in Vec::from_iter(body.all_insts()) {
        if let Some((address, ty)) = moved(body, inst)
            && let Some(&Some(held)) = types.get(&address)
            && held != ty
        {
            retype(scope, body, inst, [held, word], &mut forwarding);
        }
    }
    forwarding.apply(body);
}

fn retype(
    scope: &Scope,
    body: &mut Body,
    access: Inst,
    [held, word]: [Type; 2],
    forwarding: &mut Forwarding,
) {
    let (ty, details, operands) = (
        body.type_of(access),
        body.details(access),
        body.operands(access).to_vec(),
    );
    let mut builder = scope.before(body, access);
    if let [value, address] = operands[..] {
        let bits = reinterpret(&mut builder, value, word);
        let value = reinterpret(&mut builder, bits, held);
        body.redefine(access, Opcode::Store, ty, details, &[value, address]);
        return body.inherit_position(access, access, Symbol::DEBUG);
    }
    let value = builder.inst(Opcode::Load, held, details, &operands).into();
    let bits = reinterpret(&mut builder, value, word);
    forwarding.set(access, reinterpret(&mut builder, bits, ty));
    body.remove(access);
}

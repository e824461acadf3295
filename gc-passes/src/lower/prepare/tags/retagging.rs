//! From a base to its object without the tag, or with the tags of another space.

use tenure_core::emit::{convert, declare_intrinsic};
use tenure_core::ir::{Attachment, Body, Builder, Inst, Opcode, Type, Value};

use crate::lower::analysis::provenance::constant_offset;
use crate::lower::scope::Scope;

/// The new object that a base is the tagged form of, or else that base.
pub(crate) fn untagged_source(scope: &Scope, body: &Body, base: Value) -> Value {
    let step = body.defined_by(base, Opcode::GetElementPtr);
    let retags = |&it: &Inst| {
        constant_offset(scope, body, it).is_some_and(|it| scope.strategy.retags(it, None))
    };
    let steps = std::iter::successors(step.filter(retags), |&it| {
        body.defined_by(body.input(it), Opcode::GetElementPtr)
            .filter(retags)
    });
    steps.take(3).last().map_or(base, |it| body.input(it))
}

/// The start of the object of a base.
pub(crate) fn untag(scope: &Scope, builder: &mut Builder, base: Value) -> Value {
    let ty = builder.body().type_of(base);
    let Some(tags) = scope.tags(ty).filter(|it| it.mask != 0) else {
        return base;
    };
    let integer = scope.address_type(ty);
    let signature = scope.context.function_type(ty, &[ty, integer]);
    let ptrmask = declare_intrinsic(scope, "ptrmask", &[ty, integer], signature);
    let mask = builder.splat(integer, !tags.mask as i64);
    builder.call(ptrmask, &[base, mask])
}

/// A base as one of type `to`, which may have other tags. What is no object becomes null.
pub(crate) fn recode(scope: &Scope, builder: &mut Builder, base: Value, to: Type) -> Value {
    let from = builder.body().type_of(base);
    let [old, new] = [from, to].map(|it| scope.tags(it).unwrap_or_default());
    let converted = convert(scope, builder, base, to);
    if old == new || converted.is_constant() {
        return converted;
    }
    let integer = scope.address_type(to);
    let bits = builder.cast(Opcode::PtrToInt, converted, integer);
    let masked = |builder: &mut Builder, mask: u64| {
        let mask = builder.splat(integer, mask as i64);
        builder.binary(Opcode::And, bits, mask)
    };
    let (address, zero) = (masked(builder, !old.mask), builder.zero(integer));
    let tag = new.pointer_tags.iter().min().copied().unwrap_or(0);
    let tag = builder.splat(integer, tag as i64);
    let (tagged, is_null) = (
        builder.binary(Opcode::Or, address, tag),
        builder.icmp("eq", address, zero),
    );
    let object = builder.select(is_null, zero, tagged);
    let result = super::bits::pointers(old).fold(zero, |otherwise, pointer| {
        let (held, wanted) = (
            masked(builder, pointer.known()),
            builder.splat(integer, pointer.one as i64),
        );
        let is_such = builder.icmp("eq", held, wanted);
        builder.select(is_such, object, otherwise)
    });
    let result = builder.cast(Opcode::IntToPtr, result, to);
    builder.mark(result, Attachment::BASE);
    result
}

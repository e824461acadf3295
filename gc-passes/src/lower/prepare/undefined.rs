//! An undefined reference may be any bits, which a collector would follow. Each becomes null.

use rustc_hash::FxHashMap;
use tenure_core::ir::{Body, Constant, ConstantKind, Inst, Opcode, TailKind};

use crate::lower::scope::Scope;

pub(super) fn define_constants(scope: &Scope, body: &mut Body) {
    let mut known = FxHashMap::default();
    let mut define =
        |constant: Constant| match scope.holds_references(scope.context.constant(constant).ty) {
            true => defined(scope, constant, &mut known),
            false => constant,
        };
    if body.constants().any(|held| define(held) != held) {
        return_tail_results(scope, body);
        body.replace_constants(define);
    }
}

/// A `musttail` call may be followed by `ret undef`, but not by `ret null`.
fn return_tail_results(scope: &Scope, body: &mut Body) {
    let is_must_tail = |&inst: &Inst| {
        let call = body.call(scope.context, inst);
        call.is_some_and(|call| call.details().tail == Some(TailKind::MustTail))
    };
    for call in body.all_insts().filter(is_must_tail).collect::<Vec<_>>() {
        let ret = body.block_of(call).and_then(|block| body.last(block));
        if let Some(ret) = ret
            && let [result] = *body.operands(ret)
            && result.is_constant()
            && body.type_of(result) == body.type_of(call)
        {
            body.operands_mut(ret)[0] = call.into();
        }
    }
}

/// Recurses no deeper than constants may nest.
fn defined(
    scope: &Scope,
    constant: Constant,
    known: &mut FxHashMap<Constant, Constant>,
) -> Constant {
    let context = scope.context;
    let data = context.constant(constant);
    if context.is_undefined(constant) {
        return context.zero(data.ty);
    }
    if data.operands.is_empty() || matches!(data.kind, ConstantKind::Expression(..)) {
        return constant;
    }
    if let Some(&result) = known.get(&constant) {
        return result;
    }
    let define = |&member: &Constant| match scope.holds_references(context.constant(member).ty) {
        true => defined(scope, member, known),
        false => member,
    };
    let members: Vec<Constant> = data.operands.iter().map(define).collect();
    let result = context.intern_constant(data.ty, data.kind.clone(), &members);
    known.insert(constant, result);
    result
}

/// A lane that a mask leaves undefined becomes a copy of the first lane of the input.
pub(super) fn define_shuffles(scope: &Scope, body: &mut Body) {
    let is_shuffle = |&inst: &_| {
        body.opcode(inst) == Opcode::ShuffleVector && scope.is_reference(body.type_of(inst))
    };
    for shuffle in body.all_insts().filter(is_shuffle).collect::<Vec<_>>() {
        define_shuffle(scope, body, shuffle);
    }
}

pub(crate) fn define_shuffle(scope: &Scope, body: &mut Body, shuffle: Inst) {
    let context = scope.context;
    let Some(mask) = body.constant(body.shuffle_mask(shuffle)) else {
        return;
    };
    let define = |&lane: &Constant| match context.is_undefined(lane) {
        true => context.zero(context.constant(lane).ty),
        false => lane,
    };
    let data = context.constant(define(&mask));
    let lanes: Vec<Constant> = data.operands.iter().map(define).collect();
    let mask = context.intern_constant(data.ty, data.kind.clone(), &lanes);
    body.operands_mut(shuffle)[2] = body.import(context, mask);
}

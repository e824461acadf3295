//! Where the very bits of a value go, through casts and merges.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Groups;
use tenure_core::ir::{Body, Inst, Opcode, Value};

use super::addressing::{closure, step};
use super::bits::{operands, operation, original};
use crate::lower::scope::Scope;

pub(super) fn uncast(scope: &Scope, body: &Body, value: Value) -> Value {
    let inner = original(scope, body, value);
    let cast = body.defined_by(inner, Opcode::AddrSpaceCast);
    let cast = cast.filter(|&it| operation(scope, body, it).is_some());
    cast.map_or(inner, |it| original(scope, body, body.input(it)))
}

/// The operands that an instruction may give as they are, or in a lane.
pub(super) fn copied(scope: &Scope, body: &Body, inst: Inst) -> impl Iterator<Item = Value> {
    use Opcode::*;
    let operands = body.operands(inst);
    let copied = match body.opcode(inst) {
        Phi => operands,
        Select => &operands[1..],
        InsertElement | ShuffleVector => &operands[..2],
        ExtractElement => &operands[..1],
        Freeze | BitCast | PtrToInt | IntToPtr | AddrSpaceCast
            if !scope.recompresses(body, inst) =>
        {
            operands
        }
        _ => &[],
    };
    copied.iter().copied().filter(|it| it.as_block().is_none())
}

pub(super) fn is_copy(scope: &Scope, body: &Body, value: Value) -> bool {
    (value.as_inst()).is_some_and(|it| copied(scope, body, it).next().is_some())
}

/// These values, and all that they may be copies of.
pub(super) fn sources(
    scope: &Scope,
    body: &Body,
    values: impl Iterator<Item = Value>,
) -> FxHashSet<Value> {
    closure(body, values, |it| is_copy(scope, body, it.into()))
}

/// These instructions, and all that may be copies of them.
pub(super) fn copies(
    scope: &Scope,
    body: &Body,
    insts: impl Iterator<Item = Inst>,
) -> FxHashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(insts), FxHashSet::default());
    if pending.is_empty() {
        return found;
    }
    let flows = body.all_insts().flat_map(|copy| {
        let inputs = copied(scope, body, copy).filter_map(Value::as_inst);
        inputs.map(move |it| (it.index() as u32, copy))
    });
    let users = Groups::new(body.inst_count(), &Vec::from_iter(flows));
    while let Some(inst) = pending.pop() {
        if found.insert(inst.into()) {
            pending.extend(&users[inst.index()]);
        }
    }
    found
}

/// What is returned, or passed to a function that may collect, in a space with tags.
pub(super) fn handed_over(scope: &Scope, body: &Body) -> FxHashSet<Value> {
    let hands_over = |&inst: &Inst| match body.call(scope.context, inst) {
        Some(call) => scope.strategy.may_collect(&call),
        None => matches!(body.opcode(inst), Opcode::Ret | Opcode::InsertValue),
    };
    let given = body.all_insts().filter(hands_over);
    let given = given.flat_map(|it| operands(body, it)).copied();
    let has_tags = |&it: &Value| it.as_inst().is_some() && scope.tags(body.type_of(it)).is_some();
    sources(scope, body, given.filter(has_tags))
}

/// What the function treats as a value with its tag: it hands it over, stores it, or takes a tag off it.
pub(super) fn used_as_values(scope: &Scope, body: &Body) -> FxHashSet<Value> {
    let used = body.all_insts().filter_map(|inst| {
        let untags = |bytes: i64| {
            let tags = scope.tags(body.type_of(inst));
            let tags = tags.or_else(|| scope.tags(scope.reference_type()));
            bytes != 0 && tags.is_some_and(|it| it.is_pointer_tag(bytes.wrapping_neg() as u64))
        };
        match (operation(scope, body, inst), step(scope, body, inst)) {
            _ if body.opcode(inst) == Opcode::Store => Some(body.stored(inst)),
            (_, Some(bytes)) => bytes.is_some_and(untags).then(|| body.input(inst)),
            (Some(Opcode::And | Opcode::Shl | Opcode::LShr), _) => Some(operands(body, inst)[0]),
            _ => None,
        }
    });
    &sources(scope, body, used) | &handed_over(scope, body)
}

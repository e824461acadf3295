//! Gives a new object its tag right after its definition, and derives its bare address from that base.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tenure_core::emit::after_definition;
use tenure_core::ir::{Body, Builder, Inst, Opcode, Value};

use super::addressing::step;
use crate::lower::scope::{Scope, Shared};

pub(super) fn is_marked(scope: &Scope, body: &Body, inst: Inst) -> bool {
    body.attachment(inst, scope.shared.base_mark.kind).is_some()
}

/// Whether it takes off the tag that [`tag_early`] has put on.
pub(super) fn was_tagged(scope: &Scope, body: &Body, raw: Value) -> bool {
    let offset = |value| {
        let gep = body.defined_by(value, Opcode::GetElementPtr)?;
        Some((gep, step(scope, body, gep)??))
    };
    offset(raw).is_some_and(|(gep, off)| {
        offset(body.input(gep))
            .is_some_and(|(it, on)| on == off.wrapping_neg() && is_marked(scope, body, it))
    })
}

/// Makes the base of a new object. Its start is then the offset `-tag` from that.
pub(in crate::lower) fn tag_early(
    shared: &Shared,
    builder: &mut Builder,
    raw: Value,
    tag: i64,
) -> Value {
    let tagged = builder.offset(raw, tag);
    if let Some(inst) = tagged.as_inst() {
        builder.attach(inst, shared.base_mark);
    }
    tagged
}

/// Puts what `make` builds of each new object and its tag in the place of that object.
pub(super) fn interpose(
    scope: &Scope,
    body: &mut Body,
    early: BTreeMap<Inst, i64>,
    make: impl Fn(&mut Builder, Inst, i64) -> Value,
) {
    let (mut substitutes, first_made) = (FxHashMap::<Value, Value>::default(), body.inst_count());
    for (object, tag) in early {
        if let Some(anchor) = after_definition(body, object.into()) {
            let made = make(&mut scope.before(body, anchor), object, tag);
            substitutes.insert(object.into(), made);
        }
    }
    if substitutes.is_empty() {
        return;
    }
    let made = (first_made..body.inst_count()).map(Inst::from_index);
    let made = Vec::from_iter(made.map(|it| (it, body.operands(it).to_vec())));
    body.replace_values(|it| substitutes.get(&it).copied().unwrap_or(it));
    for (inst, operands) in made {
        body.operands_mut(inst).copy_from_slice(&operands);
    }
}

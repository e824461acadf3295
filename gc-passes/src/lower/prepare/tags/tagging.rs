//! Finds where a new object gets its tag.
//!
//! A collector may read an object's layout off its tag, or take an untagged address for an immediate. So
//! from its allocation on, a new object is reported with the tag that it is going to get.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::emit::after_definition;
use tenure_core::ir::{Body, Inst, Opcode, Value};

use super::addressing::{Addressing, accessed, accessed_untagged};
use super::bits::{operands, operation, original};
use super::knowledge::Knowledge;
use super::proofs::Tests;
use crate::lower::scope::Scope;

pub(super) struct Tagging {
    /// What has the tag: a reference, or an integer on its way to one.
    result: Inst,
    /// The start of the object, untagged.
    raw: Value,
    /// `None` if it is not constant.
    tag: Option<i64>,
}

pub(super) fn find(
    scope: &Scope,
    body: &Body,
    addressing: &Addressing,
    knowledge: &Knowledge,
    tests: &Tests,
) -> Vec<Tagging> {
    let filled = accessed_untagged(scope, body);
    let places = body.all_insts().flat_map(|it| accessed(scope, body, it));
    let places = FxHashSet::from_iter(places.map(|&it| original(scope, body, it)));
    let tagging = |result: Inst| {
        let step = uncast(scope, body, result.into()).as_inst()?;
        let (Opcode::Add | Opcode::Or | Opcode::Xor, &[raw, tag]) =
            (operation(scope, body, step)?, operands(body, step))
        else {
            return None;
        };
        let is_address = |it| knowledge.at_definition(it).origin.object.is_some();
        let (raw, tag) = if is_address(tag) {
            (tag, raw)
        } else {
            (raw, tag)
        };
        let (raw, bits) = (uncast(scope, body, raw), knowledge.at_definition(tag).bits);
        let mut types = [result.into(), raw].into_iter().map(|it| body.type_of(it));
        let tags = scope.tags(types.find(|&it| scope.is_reference(it))?)?;
        let tag = bits.value().map(u64::cast_signed);
        let is_tag = match tag {
            Some(tag) => tag != 0 && tags.is_pointer_tag(tag as u64),
            None => !bits.zero & !tags.mask == 0,
        };
        let call = raw.as_inst().and_then(|it| body.call(scope.context, it));
        let name = call.and_then(|it| it.target_name()).unwrap_or_default();
        let is_allocated = scope.strategy.is_allocator(name);
        let is_start = match (call, raw.as_inst()) {
            (Some(call), _) => is_allocated || scope.strategy.may_collect(&call),
            (None, inst) => {
                !raw.is_constant() && inst.is_none_or(|it| body.opcode(it) == Opcode::Load)
            }
        };
        let (is_filled, may_lack_tag) = (filled.contains(&raw), tags.is_pointer_tag(0));
        let is_raw = scope.tags(body.type_of(raw)).is_none()
            || call.is_some()
                && match tests.tested.contains(&raw) {
                    true => is_allocated || is_filled && !may_lack_tag,
                    false => is_allocated || is_filled || !may_lack_tag,
                };
        // The offset of a small field may look like a tag.
        let is_field =
            places.contains(&step.into()) || may_lack_tag && addressing.is_untagged(step);
        let is_new = body
            .attachment(result, scope.shared.base_mark.kind)
            .is_none();
        (is_tag
            && is_start
            && is_raw
            && !is_field
            && is_new
            && scope.is_reference(body.type_of(raw)))
        .then_some(Tagging { result, raw, tag })
    };
    body.all_insts().filter_map(tagging).collect()
}

pub(super) fn uncast(scope: &Scope, body: &Body, value: Value) -> Value {
    let inner = original(scope, body, value);
    let cast = body.defined_by(inner, Opcode::AddrSpaceCast);
    let cast = cast.filter(|&it| operation(scope, body, it).is_some());
    cast.map_or(inner, |it| original(scope, body, body.input(it)))
}

pub(super) fn mark(scope: &Scope, body: &mut Body, taggings: Vec<Tagging>) {
    let mut tags = BTreeMap::<Inst, Option<i64>>::new();
    for Tagging { result, raw, tag } in taggings {
        let is_reference = scope.is_reference(body.type_of(result));
        if is_reference {
            scope.attach_once(body, result, scope.shared.base_mark);
        }
        if let Some(call) = raw
            .as_inst()
            .filter(|_| !is_reference || body.type_of(raw) == body.type_of(result))
        {
            let agreed = tags.entry(call).or_insert(tag);
            *agreed = tag.filter(|_| *agreed == tag);
        }
    }
    let (mut untagged, mut early) = (FxHashMap::<Value, Value>::default(), Vec::new());
    for (call, tag) in tags {
        if let Some((tag, anchor)) = tag.zip(after_definition(body, call.into())) {
            let mut builder = scope.before(body, anchor);
            let tagged = builder.offset(call.into(), tag);
            untagged.insert(call.into(), builder.offset(tagged, tag.wrapping_neg()));
            body.name_after(tagged, call);
            early.extend(tagged.as_inst().map(|it| (it, call)));
        }
    }
    if !early.is_empty() {
        body.replace_values(|it| untagged.get(&it).copied().unwrap_or(it));
    }
    for (tagged, call) in early {
        body.operands_mut(tagged)[0] = call.into();
        scope.attach_once(body, tagged, scope.shared.base_mark);
    }
}

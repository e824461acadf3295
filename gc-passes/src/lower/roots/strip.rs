//! Removes what a collection makes untrue: it may move or free any object, and write to any memory
//! that holds a reference.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::emit::{assumes_no_collection, assumes_no_move};
use tenure_core::ir::{
    Attachment, AttributeList, Body, DetailsId, GlobalId, Inst, Intrinsic, Metadata, Opcode,
};

use crate::edit::retain_attachments;
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::scope::Scope;

const OF_ACCESSES: &[&[u8]] = &[
    b"dereferenceable",
    b"dereferenceable_or_null",
    b"invariant.group",
    b"invariant.load",
    b"noalias",
];

pub(in crate::lower) fn strip_attributes(context: &Context, list: &AttributeList) -> AttributeList {
    let strip = |&set| context.without_attributes(set, assumes_no_move);
    AttributeList {
        function: context.without_attributes(list.function, assumes_no_collection),
        result: strip(&list.result),
        params: list.params.iter().map(strip).collect(),
    }
}

/// Returns the functions that stay plain calls and may collect: their declarations need stripping.
pub(in crate::lower) fn strip_body(
    scope: &Scope,
    body: &mut Body,
    safepoints: &Safepoints,
) -> Vec<GlobalId> {
    let context = scope.context;
    let makes_statepoints = scope.strategy.roots().uses_statepoints() && !scope.is_coroutine();
    let mut stripped = FxHashMap::<DetailsId, DetailsId>::default();
    let mut collecting = Vec::new();
    let may_assume = |&inst: &Inst| match body.opcode(inst).is_call() {
        true => !(makes_statepoints && safepoints.contains(inst)),
        false => !body.attachments(inst).is_empty(),
    };
    for inst in body.all_insts().filter(may_assume).collect::<Vec<_>>() {
        let Some(call) = body.call(context, inst) else {
            if touches_references(scope, body, inst) {
                retain_attachments(body, inst, |it| !is_untrue(context, it));
            }
            continue;
        };
        match call.intrinsic() {
            Some(Intrinsic::InvariantStart | Intrinsic::InvariantEnd) => {
                forget_invariance(scope, body, inst)
            }
            Some(_) => {}
            None => {
                let may_collect = scope.strategy.may_collect(&call);
                // A managed leaf may have gained barriers, which write to memory too.
                if may_collect
                    || call
                        .target()
                        .is_some_and(|it| context.strategy_name_of(it).is_some())
                {
                    collecting.extend(call.target().filter(|_| may_collect));
                    let details = *stripped
                        .entry(body.details(inst))
                        .or_insert_with_key(|&old| {
                            context.edit_details(old, |it| {
                                it.call.attributes = strip_attributes(context, &it.call.attributes)
                            })
                        });
                    body.set_details(inst, details);
                    retain_attachments(body, inst, |it| {
                        !matches!(
                            context.symbol_text(it.kind),
                            b"noalias" | b"alias.scope" | b"tbaa"
                        )
                    });
                }
            }
        }
    }
    collecting
}

fn touches_references(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let mut values = body.operands(inst).iter().copied().chain([inst.into()]);
    matches!(
        body.opcode(inst),
        Opcode::Load | Opcode::Store | Opcode::IntToPtr
    ) && values.any(|value| scope.holds_references(body.type_of(value)))
}

fn is_untrue(context: &Context, attachment: &Attachment) -> bool {
    let kind = context.symbol_text(attachment.kind);
    // A tag ends with a flag that says the memory is constant, after three operands or four.
    let is_constant_tag = || match &*context.node(attachment.node).fields {
        [_, _, _, .., last] => {
            matches!(last.value, Metadata::Constant(flag) if context.as_int(flag) == Some(1))
        }
        _ => false,
    };
    OF_ACCESSES.contains(&kind) || kind == b"tbaa" && is_constant_tag()
}

/// The start of an invariant stretch has a result, which stays as a plain value.
fn forget_invariance(scope: &Scope, body: &mut Body, inst: Inst) {
    let ty = body.type_of(inst);
    if scope.context.address_space(ty).is_none() {
        return body.remove(inst);
    }
    let null = body.import(scope.context, scope.context.zero(ty));
    body.redefine(inst, Opcode::Freeze, ty, DetailsId::default(), &[null]);
}

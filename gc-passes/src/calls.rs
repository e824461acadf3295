//! What several passes ask of functions and their calls.

use tenure_core::Context;
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{Attribute, AttributeSet, Body, Call, Inst, Intrinsic, Opcode};

/// The `align` among the attributes of an argument.
pub(crate) fn stated_alignment(context: &Context, set: AttributeSet) -> Option<u64> {
    context.attributes(set).iter().find_map(|it| match it {
        Attribute::Keyword(text) => text.strip_prefix("align ")?.parse().ok(),
        _ => None,
    })
}

/// A call as a message names it.
pub(crate) fn describe_call(call: &Call) -> String {
    match call.target_name() {
        Some(name) => format!("the call of `@{}`", excerpt(name)),
        None => "this indirect call".to_owned(),
    }
}

/// Whether any branch goes backwards in the layout, as one on each cycle must.
pub(crate) fn may_have_cycle(body: &Body) -> bool {
    let mut seen = vec![false; body.block_count()];
    body.blocks().any(|block| {
        seen[block.index()] = true;
        body.successors(block).any(|next| seen[next.index()])
    })
}

/// Whether an instruction only informs a debugger.
pub(crate) fn is_debug(context: &Context, body: &Body, inst: Inst) -> bool {
    body.opcode(inst) == Opcode::DebugRecord
        || body.intrinsic(context, inst) == Some(Intrinsic::Debug)
}

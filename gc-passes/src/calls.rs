//! What several passes ask of functions and their calls.

use tenure_core::Context;
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{Attribute, AttributeSet, Body, Call, Inst, Intrinsic, Opcode};
use tenure_core::strategy::GcStrategy;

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

/// The calls that give a new object.
pub(crate) fn allocations(context: &Context, body: &Body, strategy: &dyn GcStrategy) -> Vec<Inst> {
    let allocates = |&inst: &Inst| {
        let name = body.call(context, inst).and_then(|it| it.target_name());
        name.is_some_and(|it| strategy.is_allocator(it))
    };
    match strategy.has_allocators() {
        true => body.all_insts().filter(allocates).collect(),
        false => Vec::new(),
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

//! What several passes ask of functions and do to calls.

use tenure_core::Context;
use tenure_core::ir::{Attribute, Body, DetailsId, GlobalId, Metadata, ModuleId, Visibility};
use tenure_core::strategy::GcStrategy;

/// Whether the strategy names this function as a barrier, a poll or an allocator.
pub(crate) fn is_hook(strategy: &dyn GcStrategy, name: &[u8]) -> bool {
    strategy.spec().hooks().any(|hook| hook.as_bytes() == name)
}

/// Whether a function has no frame, and a body of assembly that may do anything.
pub(crate) fn is_naked(context: &Context, function: GlobalId) -> bool {
    context.has_attribute(context.global(function).attributes.function, "naked")
}

/// Whether the body at hand is the one that runs: neither linker nor loader may pick another.
pub(crate) fn is_exact_definition(context: &Context, function: GlobalId) -> bool {
    let global = context.global(function);
    global.as_function().is_some()
        && !global.is_declaration()
        && !context.is_discarded(function)
        && global.linkage.is_exact()
        && !may_be_interposed(context, function)
}

/// As in LLVM, the loader replaces an external definition only in a module that allows for it.
pub(crate) fn may_be_interposed(context: &Context, function: GlobalId) -> bool {
    let global = context.global(function);
    let is_local = global.linkage.is_local()
        || global.visibility != Visibility::Default
        || global.qualifiers.iter().any(|word| word == "dso_local");
    !is_local && allows_interposition(context, context.module_of(function))
}

fn allows_interposition(context: &Context, module: ModuleId) -> bool {
    let named = &context.module(module).named_metadata;
    let flags = named.get(&b"llvm.module.flags"[..]).into_iter().flatten();
    flags.map(|&flag| context.node(flag)).any(|flag| {
        let [_, key, value] = &*flag.fields else {
            return false;
        };
        matches!(&key.value, Metadata::String(key) if **key == *b"SemanticInterposition")
            && !matches!(value.value, Metadata::Constant(value) if context.is_zero(value))
    })
}

/// Whether any branch goes backwards in the layout, as one on each cycle must.
pub(crate) fn may_have_cycle(body: &Body) -> bool {
    let mut seen = vec![false; body.block_count()];
    body.blocks().any(|block| {
        seen[block.index()] = true;
        body.successors(block).any(|next| seen[next.index()])
    })
}

/// The details of a call, with `"gc-leaf-function"` added.
pub(crate) fn marked_as_leaf(context: &Context, call: DetailsId) -> DetailsId {
    context.edit_details(call, |details| {
        let attributes = &mut details.call.attributes.function;
        *attributes = context.with_attribute(*attributes, Attribute::text(Attribute::LEAF, ""));
    })
}

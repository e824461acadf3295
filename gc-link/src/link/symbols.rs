//! What happens when two globals have one name.

use tenure_core::Context;
use tenure_core::analysis::DataLayout;
use tenure_core::ir::{Attribute, Global, GlobalId, GlobalKind, Linkage, Visibility, Word};

/// Whether another module must supply the symbol.
pub(super) fn lacks_definition(global: &Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

pub(super) fn is_link_once(global: &Global) -> bool {
    matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr)
}

fn is_weak(global: &Global) -> bool {
    matches!(global.linkage, Linkage::Weak | Linkage::WeakOdr)
}

fn gives_way(global: &Global) -> bool {
    is_link_once(global) || is_weak(global) || global.linkage == Linkage::Common
}

/// Whether the definition `new` replaces `old`; `None` if neither gives way.
pub(super) fn prevails(
    context: &Context,
    layout: impl FnOnce() -> DataLayout,
    old: &Global,
    new: &Global,
) -> Option<bool> {
    Some(if lacks_definition(new) {
        old.is_declaration()
    } else if lacks_definition(old) {
        true
    } else if new.linkage == Linkage::Common && old.linkage == Linkage::Common {
        let layout = layout();
        layout.size_of(context, new.value_type) > layout.size_of(context, old.value_type)
    } else if new.linkage == Linkage::Common {
        is_link_once(old) || is_weak(old)
    } else if gives_way(new) {
        is_link_once(old) && is_weak(new)
    } else if gives_way(old) {
        true
    } else {
        return None;
    })
}

/// Makes two globals that are about to merge agree on what each promised its users.
pub(super) fn reconcile(context: &mut Context, old_id: GlobalId, new_id: GlobalId) {
    let (old, new) = (context.global(old_id), context.global(new_id));
    let visibility = [Visibility::Hidden, Visibility::Protected]
        .into_iter()
        .find(|&narrow| old.visibility == narrow || new.visibility == narrow);
    let address = address_freedom(old).min(address_freedom(new));
    let common = old.linkage == Linkage::Common && new.linkage == Linkage::Common;
    let alignment = common.then(|| alignment(old).max(alignment(new))).flatten();
    if old.is_declaration() && new.is_declaration() {
        reconcile_declarations(context, old_id, new_id);
    }
    for id in [old_id, new_id] {
        let global = context.global_mut(id);
        global.visibility = visibility.unwrap_or_default();
        if address_freedom(global) != address {
            let place = global
                .qualifiers
                .iter()
                .position(|word| word.ends_with("unnamed_addr"));
            let weaker = (address > 0).then(|| Word::new_static("local_unnamed_addr"));
            if let Some(place) = place {
                global.qualifiers.splice(place..=place, weaker);
            }
        }
        if let Some(alignment) = alignment {
            global.properties.retain(|word| !word.starts_with("align "));
            global.properties.push(format!("align {alignment}").into());
        }
    }
}

fn reconcile_declarations(context: &mut Context, old_id: GlobalId, new_id: GlobalId) {
    let new = context.global(new_id);
    let (linkage, gc) = (new.linkage, new.as_function().and_then(|new| new.gc));
    let writable = matches!(
        new.kind,
        GlobalKind::Variable {
            constant: false,
            ..
        }
    );
    // That a function never collects is a fact about it, whichever declaration states it.
    let mut attributes = context.global(old_id).attributes.function;
    if context.is_marked_leaf(new_id) && !context.is_marked_leaf(old_id) {
        attributes = context.with_attribute(attributes, Attribute::text(Attribute::LEAF, ""));
    }
    let old = context.global_mut(old_id);
    if old.linkage == Linkage::ExternWeak {
        old.linkage = linkage;
    }
    match &mut old.kind {
        GlobalKind::Variable { constant, .. } if writable => *constant = false,
        GlobalKind::Function(function) => {
            function.gc = function.gc.or(gc);
            old.attributes.function = attributes;
        }
        _ => {}
    }
}

/// How little a global's address matters: 0 by default, and 2 for `unnamed_addr`.
pub(super) fn address_freedom(global: &Global) -> u8 {
    let rank = |word: &Word| match word.as_str() {
        "unnamed_addr" => 2,
        "local_unnamed_addr" => 1,
        _ => 0,
    };
    global.qualifiers.iter().map(rank).max().unwrap_or(0)
}

pub(super) fn alignment(global: &Global) -> Option<u64> {
    let mut properties = global.properties.iter();
    properties.find_map(|word| word.strip_prefix("align ")?.parse().ok())
}

/// Gives a definition a local linkage, and drops what LLVM forbids beside one.
pub(super) fn localize(global: &mut Global, linkage: Linkage) {
    (global.linkage, global.visibility) = (linkage, Visibility::Default);
    let is_external = |word: &str| word.starts_with("dll") || word == "dso_preemptable";
    global.qualifiers.retain(|word| !is_external(word));
}

//! Keeps a stack map true of its code through LLVM's optimiser and an ELF linker.
//!
//! A map names each function by its symbol, and gives offsets into the code that was compiled with
//! it. So that code must not be inlined, replaced, discarded or folded into another function's.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::ir::{
    Attribute, Bytes, Constant, ConstantKind, FunctionData, GlobalId, GlobalKind, Linkage,
    ModuleId, Visibility, attr,
};

/// Only a caller without statepoints could inline these functions, and its other calls would then
/// look like leaves that collect.
pub(super) fn forbid_inlining(context: &mut Context, module: ModuleId, mapped: &[GlobalId]) {
    let insists = |attribute: &Attribute| attribute.name() == Some(attr::ALWAYSINLINE);
    context.edit_function_attributes(mapped, |context, set| {
        let set = context.without_attributes(set, insists);
        context.with_attribute(set, Attribute::keyword(attr::NOINLINE))
    });
    let mapped = FxHashSet::from_iter(mapped);
    let others = context.bodies(module).map(|(function, _)| function);
    let others: Vec<_> = others.filter(|it| !mapped.contains(it)).collect();
    context.update_bodies(&others, |context, _, body| {
        let calls = body.all_insts().filter_map(|it| body.call(context, it));
        let calls = calls.filter(|call| call.target().is_some_and(|it| mapped.contains(&it)));
        for call in Vec::from_iter(calls.map(|call| call.inst())) {
            let details = context.edit_details(body.details(call), |details| {
                let set = &mut details.call.attributes.function;
                *set = context.without_attributes(*set, insists);
            });
            body.set_details(call, details);
        }
    });
}

/// Makes sure that a linker keeps the code of these functions, at the addresses that the map names.
pub(super) fn bind_to_map(context: &mut Context, module: ModuleId, mapped: &[GlobalId]) {
    let is_compiled = |&it: &GlobalId| context.global(it).linkage != Linkage::AvailableExternally;
    let mapped: Vec<_> = mapped.iter().copied().filter(is_compiled).collect();
    for &function in &mapped {
        // A linker folds whole sections, and this one has a word that no other object's has.
        let properties = &mut context.global_mut(function).properties;
        if !properties.iter().any(|word| word.starts_with("section ")) {
            properties.insert(0, "section \".text\"".into());
        }
    }
    leave_comdats(context, module, &mapped);
    let mut moved = FxHashMap::default();
    let mut block_addresses = Vec::new();
    for &function in &mapped {
        if !context.is_exact_definition(function) {
            let code = move_behind_alias(context, function);
            block_addresses.extend(renamed_blocks(context, function, code));
            moved.insert(function, code);
        }
    }
    retarget_aliases(context, module, &moved);
    let code: FxHashSet<_> = mapped.iter().chain(moved.values()).collect();
    for alias in context.module(module).globals().to_vec() {
        if context.aliasee(alias).is_some() && code.contains(&context.base_object(alias)) {
            let alias = context.global_mut(alias);
            alias.linkage = without_odr(alias.linkage);
        }
    }
    if !block_addresses.is_empty() {
        // Both sides of each pair have one type.
        _ = context.replace_all_uses(&block_addresses);
    }
}

/// A linker may discard a comdat, but not what the map names. The local members go along, since
/// nothing outside a comdat may use those.
fn leave_comdats(context: &mut Context, module: ModuleId, mapped: &[GlobalId]) {
    let may_lose = |name: &&Bytes| {
        let kind = context.module(module).comdats.get(*name);
        kind.is_none_or(|kind| kind != "nodeduplicate")
    };
    let comdats = mapped
        .iter()
        .filter_map(|&it| context.global(it).comdat.as_ref());
    let mut left: FxHashSet<Bytes> = comdats.filter(may_lose).cloned().collect();
    if left.is_empty() {
        return;
    }
    let mapped = FxHashSet::from_iter(mapped);
    let members = context.module(module).globals().iter().copied();
    let members = members.filter(|&it| context.comdat_of(it).is_some_and(|it| left.contains(it)));
    let (leaving, staying): (Vec<_>, Vec<_>) = members.partition(|&member| {
        let object = context.base_object(member);
        mapped.contains(&object) || context.global(object).linkage.is_local()
    });
    for member in leaving {
        let global = context.global_mut(member);
        global.comdat = None;
        if global.linkage == Linkage::External {
            global.linkage = Linkage::WeakOdr;
        }
    }
    for name in staying.into_iter().filter_map(|it| context.comdat_of(it)) {
        left.remove(name);
    }
    let comdats = &mut context.module_mut(module).comdats;
    comdats.retain(|name, _| !left.contains(name));
}

/// Gives the code to a new internal function, and returns that. The symbol becomes an alias, which
/// another definition can replace without the map following it.
fn move_behind_alias(context: &mut Context, function: GlobalId) -> GlobalId {
    let placeholder = GlobalKind::Alias(context.address_of(function));
    let kind = mem::replace(&mut context.global_mut(function).kind, placeholder);
    let code = context.duplicate_global(function, b"");
    context.rename_global(code, &[context.global(function).name(), b".code"].concat());
    let global = context.global_mut(code);
    (global.kind, global.linkage, global.visibility) =
        (kind, Linkage::Internal, Visibility::Default);
    global
        .qualifiers
        .retain(|word| word.ends_with("unnamed_addr"));

    for kind in FunctionData::ALL {
        context.set_function_data(function, kind, None);
    }
    let target = GlobalKind::Alias(context.address_of(code));
    let alias = context.global_mut(function);
    (alias.kind, alias.comdat, alias.attributes) = (target, None, Default::default());
    alias
        .properties
        .retain(|word| word.starts_with("partition "));
    alias.attachments.clear();
    code
}

/// LLVM's optimiser would give the name and the linkage of an ODR alias to the code.
fn without_odr(linkage: Linkage) -> Linkage {
    match linkage {
        Linkage::LinkOnceOdr => Linkage::LinkOnce,
        Linkage::WeakOdr => Linkage::Weak,
        other => other,
    }
}

/// The `blockaddress` of each block, before and after its function's code has moved.
fn renamed_blocks(context: &Context, old: GlobalId, new: GlobalId) -> Vec<(Constant, Constant)> {
    let body = context.global(new).body();
    let body = body.filter(|_| context.may_have_block_addresses());
    let names = body
        .into_iter()
        .flat_map(|body| body.blocks().map(|it| body.name(it).text()));
    let address = |function, block: &[u8]| {
        let function = context.address_of(function);
        let kind = ConstantKind::BlockAddress(block.into());
        context.intern_constant(context.constant(function).ty, kind, &[function])
    };
    names
        .map(|block| (address(old, block), address(new, block)))
        .collect()
}

/// An alias or an ifunc names code, and may not do so through a symbol that can be replaced.
fn retarget_aliases(
    context: &mut Context,
    module: ModuleId,
    moved: &FxHashMap<GlobalId, GlobalId>,
) {
    for id in context.module(module).globals().to_vec() {
        let (named, target) = match context.global(id).kind {
            GlobalKind::Alias(target) => (context.aliasee(id), target),
            GlobalKind::IFunc(target) => (context.as_global(target), target),
            _ => continue,
        };
        if let Some((&old, &new)) = named.and_then(|it| moved.get_key_value(&it))
            && let pair = (context.address_of(old), context.address_of(new))
            && let Ok(new) = context.substitute(target, &[pair])
            && let GlobalKind::Alias(target) | GlobalKind::IFunc(target) =
                &mut context.global_mut(id).kind
        {
            *target = new;
        }
    }
}

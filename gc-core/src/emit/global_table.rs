//! The table of globals: for each variable with references, one entry in the section `tenure_globals`.
//!
//! `llvm.used` keeps the entries through LLVM's optimiser and the linker's `--gc-sections`.

use std::mem;

use crate::Context;
use crate::analysis::{Architecture, DataLayout, GlobalRoots, Run, Target};
use crate::ir::{
    Constant, ConstantKind, Details, Global, GlobalId, GlobalKind, Linkage, ModuleId, Opcode, Type,
};
use crate::lifetime::Removed;
use crate::pass::Report;
use rustc_hash::FxHashSet;

const USED: &str = "llvm.used";

/// Adds to the table what it lacks of `found`.
pub fn list_roots(
    context: &mut Context,
    module: ModuleId,
    found: Vec<GlobalRoots>,
    report: &mut Report,
) {
    let is_wasm = Target::of(context.module(module)).architecture == Architecture::Wasm32;
    let is_managed = |(id, _)| context.is_lowered(id) || context.strategy_name_of(id).is_some();
    let needs_section = is_wasm && context.bodies(module).any(is_managed);
    if found.is_empty() && !needs_section {
        return;
    }
    let present = entries(context, module).into_iter();
    let listed: FxHashSet<_> = present.flat_map(|it| members(context, it)).collect();
    let layout = DataLayout::with_references(context, module);
    let mut added = Vec::new();
    for roots in found {
        let runs = roots.runs.iter().flatten();
        let describe = |run| group(context, roots.variable, run);
        let missing = runs.filter(|&&run| !listed.contains(&describe(run)));
        let groups: Vec<_> = missing.flat_map(Run::groups).map(describe).collect();
        added.extend(add_entry(context, &layout, roots.variable, &groups));
    }
    if !added.is_empty() {
        report.count("globals listed", added.len());
    } else if needs_section && entries(context, module).is_empty() {
        added.extend(add_empty_entry(context, module));
    }
    if !added.is_empty() {
        let used = context.find_global(module, USED);
        let mut used = used.map_or(Vec::new(), |used| members(context, used));
        used.extend(added.into_iter().map(|entry| context.address_of(entry)));
        set_used(context, module, &used);
    }
}

/// `{ptr address, i64 count, i64 stride}`.
fn group(context: &Context, variable: GlobalId, run: Run) -> Constant {
    let number = |value: u64| context.int(Type::I64, value as i64);
    let mut address = context.address_of(variable);
    let pointer = context.constant(address).ty;
    if run.offset > 0 {
        let bytes = context.intern_details(&Details::of_type(Type::I8));
        let kind = ConstantKind::Expression(Opcode::GetElementPtr, bytes);
        address = context.intern_constant(pointer, kind, &[address, number(run.offset)]);
    }
    let ty = context.struct_type(&[pointer, Type::I64, Type::I64]);
    context.aggregate(ty, &[address, number(run.count), number(run.stride)])
}

fn add_entry(
    context: &mut Context,
    layout: &DataLayout,
    variable: GlobalId,
    groups: &[Constant],
) -> Option<GlobalId> {
    let (module, listed) = (context.module_of(variable), context.global(variable));
    let ty = context.array_type(context.constant(*groups.first()?).ty, groups.len() as u64);
    // Were it constant, its section would be writable in some objects and not in others.
    let mut entry = Global::variable("", ty, Some(context.aggregate(ty, groups)));
    entry.linkage = Linkage::Private;
    // Only a member may name a local of a comdat, since the linker may discard it.
    entry.comdat = listed.comdat.clone().filter(|_| listed.linkage.is_local());
    let segment = if Target::of(context.module(module)).is_mach_o {
        "__DATA,"
    } else {
        ""
    };
    let section = format!("section \"{segment}{}\"", GlobalRoots::SECTION);
    let alignment = format!("align {}", layout.align_of(context, ty));
    entry.properties.extend([section.into(), alignment.into()]);
    let name = [b"tenure.globals.", listed.name()].concat();
    let entry = context.add_global(module, entry).ok()?;
    context.rename_global(entry, &name);
    Some(entry)
}

/// On wasm32 the runtime names the ends of the section, which a linker defines only if that exists.
fn add_empty_entry(context: &mut Context, module: ModuleId) -> Option<GlobalId> {
    let group = context.struct_type(&[Type::PTR, Type::I64, Type::I64]);
    let ty = context.array_type(group, 0);
    let mut entry = Global::variable("tenure.globals", ty, Some(context.zero(ty)));
    entry.linkage = Linkage::Private;
    let section = format!("section \"{}\"", GlobalRoots::SECTION);
    entry.properties.extend([section.into(), "align 8".into()]);
    context.add_global(module, entry).ok()
}

/// Like [`Context::remove_unreachable`], but an entry goes with its variable, and does not keep it.
pub fn remove_unused(
    context: &mut Context,
    module: ModuleId,
    is_root: impl Fn(&Context, GlobalId) -> bool,
) -> Removed {
    let mut emptied = Vec::new();
    for entry in entries(context, module) {
        if let Some(variable) = listed_variable(context, entry) {
            let blank = context.zero(context.global(entry).value_type);
            let global = context.global_mut(entry);
            let kind = Global::variable("", global.value_type, Some(blank)).kind;
            emptied.push((
                entry,
                variable,
                mem::replace(&mut global.kind, kind),
                global.comdat.take(),
            ));
        }
    }
    let removed = context.remove_unreachable(module, is_root);
    let mut orphans = FxHashSet::default();
    for (entry, variable, kind, comdat) in emptied {
        if context.try_global(entry).is_err() {
            continue;
        }
        if context.try_global(variable).is_ok() {
            let global = context.global_mut(entry);
            (global.kind, global.comdat) = (kind, comdat);
        } else {
            orphans.insert(context.address_of(entry));
        }
    }
    if let Some(list) = context
        .find_global(module, USED)
        .filter(|_| !orphans.is_empty())
    {
        let mut used = members(context, list);
        used.retain(|member| !orphans.contains(member));
        set_used(context, module, &used);
        context.remove_unreachable(module, |context, id| {
            !(orphans.contains(&context.address_of(id)) || (id == list && used.is_empty()))
        });
    }
    removed
}

/// The variables that make up a module's table.
pub fn entries(context: &Context, module: ModuleId) -> Vec<GlobalId> {
    let globals = context.module(module).globals().iter().copied();
    let entries = globals.filter(|&id| GlobalRoots::is_table(context.global(id)));
    entries.collect()
}

/// The variable that an entry describes, unless it has another shape than lowering gives it.
fn listed_variable(context: &Context, entry: GlobalId) -> Option<GlobalId> {
    let mut variables = members(context, entry).into_iter().map(|group| {
        let address = *context.constant(group).operands.first()?;
        let base = context.constant(address).operands.first();
        context.as_global(*base.unwrap_or(&address))
    });
    let first = variables.next()??;
    variables.all(|it| it == Some(first)).then_some(first)
}

/// The elements of a variable that is an array, such as the groups of an entry.
pub fn members(context: &Context, array: GlobalId) -> Vec<Constant> {
    match context.global(array).kind {
        GlobalKind::Variable {
            initializer: Some(value),
            ..
        } => context.constant(value).operands.to_vec(),
        _ => Vec::new(),
    }
}

fn set_used(context: &mut Context, module: ModuleId, members: &[Constant]) {
    let element = members
        .first()
        .map_or(Type::PTR, |&it| context.constant(it).ty);
    let cast = ConstantKind::Expression(Opcode::AddrSpaceCast, Default::default());
    let members = members
        .iter()
        .map(|&it| match context.constant(it).ty == element {
            true => it,
            false => context.intern_constant(element, cast.clone(), &[it]),
        });
    let members: Vec<_> = members.collect();
    let ty = context.array_type(element, members.len() as u64);
    let mut list = Global::variable(USED, ty, Some(context.aggregate(ty, &members)));
    list.linkage = Linkage::Appending;
    list.properties.push("section \"llvm.metadata\"".into());
    let kind = list.kind.clone();
    if let Err(taken) = context.add_global(module, list) {
        let list = context.global_mut(taken.holder);
        (list.kind, list.value_type, list.linkage) = (kind, ty, Linkage::Appending);
    }
}

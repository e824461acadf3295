//! Choosing between two comdats of one name.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::DataLayout;
use tenure_core::diagnostic::{Diagnostic, Location, excerpt};
use tenure_core::ir::{
    Bytes, Constant, Definition, Function, FunctionData, GlobalId, GlobalKind, Linkage, ModuleId,
    Word,
};

use super::files::Files;

/// Whose members are linked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// The destination has no such comdat.
    New,
    Destination,
    Source,
    Both,
}

/// Decides a comdat of `source`, and gives its selection kind from now on.
pub(super) fn choose(
    context: &Context,
    files: &Files,
    modules: [ModuleId; 2],
    name: &[u8],
    kind: &Word,
) -> Result<(Choice, Word), Box<Diagnostic>> {
    let Some(old_kind) = context.module(modules[0]).comdats.get(name) else {
        return Ok((Choice::New, kind.clone()));
    };
    let clash = |was: &str, is: &str| {
        let [old, new] = modules.map(|module| place(context, module, name));
        let subject = format!("comdat `${}`", excerpt(name));
        Box::new(files.clash("comdat-clash", &subject, (old, was), (new, is)))
    };
    let kind = match (old_kind.as_str(), kind.as_str()) {
        ("any", "largest") => kind,
        ("largest", "any") => old_kind,
        (old, new) if old == new => kind,
        (old, new) => return Err(clash(&format!("is `{old}`"), &format!("is `{new}`"))),
    };
    let choice = match (kind.as_str(), modules.map(|at| leader(context, at, name))) {
        ("any", _) => Choice::Destination,
        ("nodeduplicate", _) => Choice::Both,
        ("exactmatch", [Some(old), Some(new)]) if old.1 != new.1 => {
            return Err(clash("must match exactly and has one value", "has another"));
        }
        ("samesize", [Some(old), Some(new)]) if old.0 != new.0 => {
            let was = format!("must keep its size and has {} bytes", old.0);
            return Err(clash(&was, &format!("has {}", new.0)));
        }
        ("largest", [Some(old), Some(new)]) if new.0 > old.0 => Choice::Source,
        (_, [Some(_), Some(_)]) => Choice::Destination,
        (_, leaders) => {
            let [was, is] = leaders.map(|leader| match leader {
                Some(_) => "has a variable of its name to compare",
                None => "lacks a variable of its name to compare",
            });
            return Err(clash(was, is));
        }
    };
    Ok((choice, kind.clone()))
}

/// The size and the value of the variable that a comdat is named after.
fn leader(context: &Context, module: ModuleId, name: &[u8]) -> Option<(u64, Option<Constant>)> {
    let global = context.global(context.base_object(context.find_global(module, name)?));
    let GlobalKind::Variable { initializer, .. } = global.kind else {
        return None;
    };
    let size = DataLayout::of(context.module(module)).size_of(context, global.value_type);
    Some((size, initializer))
}

fn place(context: &Context, module: ModuleId, comdat: &[u8]) -> Option<Location> {
    let candidates = context.find_global(module, comdat).into_iter();
    let module = context.module(module);
    let mut candidates = candidates.chain(module.globals().iter().copied());
    let member = candidates.find(|&global| context.comdat_of(global) == Some(comdat));
    member.map_or(module.location, |member| context.global(member).location)
}

/// The members of the destination's comdats. Few links replace one, so this is built on demand.
#[derive(Debug, Default)]
pub(super) struct Members {
    by_comdat: Option<FxHashMap<Bytes, Vec<GlobalId>>>,
    evicted: FxHashSet<GlobalId>,
}

impl Members {
    /// Notes a global that has joined the destination.
    pub(super) fn note(&mut self, context: &Context, global: GlobalId) {
        if let Some(members) = &mut self.by_comdat
            && let Some(comdat) = context.comdat_of(global)
        {
            members.entry(comdat.into()).or_default().push(global);
        }
    }

    /// Turns the members of a comdat that has lost into declarations.
    pub(super) fn evict(&mut self, context: &mut Context, module: ModuleId, comdat: &[u8]) {
        if self.by_comdat.is_none() {
            self.by_comdat = Some(FxHashMap::default());
            for &global in context.module(module).globals() {
                self.note(context, global);
            }
        }
        let members = self
            .by_comdat
            .as_mut()
            .and_then(|members| members.remove(comdat));
        let mut members = members.unwrap_or_default();
        members
            .retain(|&id| context.try_global(id).is_ok() && context.comdat_of(id) == Some(comdat));
        // No other module can supply a local member, so one that is still in use keeps its contents.
        let is_local = |id| context.global(id).linkage.is_local();
        let stays = |&id: &GlobalId| is_local(id) && is_local(context.base_object(id));
        self.evicted.extend(&members);
        let (local, others): (Vec<_>, Vec<_>) = members.into_iter().partition(stays);
        local
            .into_iter()
            .for_each(|id| context.global_mut(id).comdat = None);
        others.into_iter().for_each(|id| undefine(context, id));
    }

    /// Removes what is left of comdats that lost, unless something uses it.
    pub(super) fn finish(self, context: &mut Context, module: ModuleId) {
        if !self.evicted.is_empty() {
            context.remove_unreachable(module, |context, id| {
                let global = context.global(id);
                let is_leftover = global.is_declaration() || global.linkage.is_local();
                !(is_leftover && self.evicted.contains(&id))
            });
        }
    }
}

/// Turns a definition into a declaration.
pub(super) fn undefine(context: &mut Context, id: GlobalId) {
    for kind in FunctionData::ALL {
        context.set_function_data(id, kind, None);
    }
    let is_function = context.signature(context.global(id).value_type).is_some();
    let global = context.global_mut(id);
    (global.linkage, global.comdat) = (Linkage::External, None);
    global.attachments.clear();
    match &mut global.kind {
        GlobalKind::Function(function) => function.definition = Definition::Absent,
        GlobalKind::Variable { initializer, .. } => *initializer = None,
        kind if is_function => *kind = GlobalKind::Function(Function::default()),
        kind => {
            *kind = GlobalKind::Variable {
                constant: false,
                initializer: None,
            };
        }
    }
}

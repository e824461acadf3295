//! Carrying out a plan.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{GlobalId, GlobalKind, Linkage, ModuleId};
use tenure_core::lifetime::Fate;

use super::comdats::{self, Choice};
use super::plan::{Entry, Plan};
use super::{Linker, appending, header, symbols};

impl Linker {
    pub(super) fn commit(&mut self, context: &mut Context, source: ModuleId, plan: Plan) {
        for (name, (choice, _)) in &plan.comdats {
            if *choice == Choice::Source {
                self.comdats.evict(context, self.destination, name);
                self.dropped_a_body = true;
            }
        }
        for entry in plan.entries.iter().filter(|entry| entry.piece.is_none()) {
            self.note_strategy(context, entry);
            if let Some(old) = entry.namesake {
                symbols::reconcile(context, old, entry.global);
            }
        }
        // Copies are appended to the source, after the globals that the plan lists.
        copy_aliasees(context, &plan);
        for entry in &plan.entries {
            copy_loser_if_kept(context, &plan, entry);
        }
        let mut fates = Vec::with_capacity(plan.entries.len());
        for entry in &plan.entries {
            fates.push(self.prepare(context, &plan, entry));
        }
        let globals = context.module(source).globals().to_vec();
        fates.resize(globals.len(), Fate::Move);

        let mut rest = context.absorb_module(self.destination, source, &fates, &mut self.nodes);
        for (global, fate) in globals.into_iter().zip(fates) {
            match fate {
                Fate::Move => self.enrol(context, &plan, global),
                Fate::Override(heir) => self.enrol(context, &plan, heir),
                _ => {}
            }
        }
        self.flags
            .merge(context, &self.files, self.destination, &mut rest);
        let destination = context.module_mut(self.destination);
        for (name, (_, kind)) in plan.comdats {
            if let Some(held) = destination.comdats.get_mut(&name) {
                *held = kind;
            }
        }
        if !plan.is_library {
            header::adopt_target(destination, &mut rest);
        }
        self.header.merge(destination, rest);
    }

    /// Makes a global fit for its fate, and returns that.
    fn prepare(&mut self, context: &mut Context, plan: &Plan, entry: &Entry) -> Fate {
        let id = entry.global;
        if let Some(piece) = entry.piece {
            return match entry.namesake {
                Some(old) if !context.global(old).is_declaration() => {
                    self.appended.push(context, old, piece);
                    Fate::Yield(old)
                }
                declaration => {
                    appending::set_array(context, id, piece);
                    declaration.map_or(Fate::Move, Fate::Override)
                }
            };
        }
        if let Some(old) = entry.namesake {
            self.dropped_a_body |= [old, id]
                .iter()
                .all(|&id| context.global(id).body().is_some());
        }
        if entry.linked && plan.is_library {
            make_shareable(context, id);
        } else if entry.outvoted && entry.linked {
            self.dropped_a_body = true;
            comdats::undefine(context, id);
        }
        match (entry.namesake, entry.linked) {
            (Some(old), true) => Fate::Override(old),
            (Some(old), false) => Fate::Yield(old),
            (None, true) => Fate::Move,
            (None, false) => Fate::Drop,
        }
    }

    /// Remembers the strategy of whichever of two namesakes is about to vanish, unless the other
    /// has one too.
    fn note_strategy(&mut self, context: &Context, entry: &Entry) {
        let (vanishing, staying) = match entry.linked {
            true => (entry.namesake, Some(entry.global)),
            false => (Some(entry.global), entry.namesake),
        };
        if let Some(function) = vanishing
            && let Some(strategy) = context.strategy_name_of(function)
            && staying.is_none_or(|other| context.strategy_name_of(other).is_none())
            && let global = context.global(function)
            && !global.linkage.is_local()
        {
            let claim = (strategy, global.location);
            self.strategies.entry(global.name().into()).or_insert(claim);
        }
    }

    /// Gives the destination the comdat of a global that has joined it.
    fn enrol(&mut self, context: &mut Context, plan: &Plan, global: GlobalId) {
        self.comdats.note(context, global);
        let comdat = context.global(global).comdat.as_ref();
        if let Some((name, (_, kind))) = comdat.and_then(|name| plan.comdats.get_key_value(name)) {
            let comdats = &mut context.module_mut(self.destination).comdats;
            comdats.insert(name.clone(), kind.clone());
        }
    }
}

/// Lets any number of modules have their own copy of a library's definition.
fn make_shareable(context: &mut Context, id: GlobalId) {
    let global = context.global_mut(id);
    if global.is_declaration() || global.linkage.is_local() {
        return;
    }
    if !matches!(global.kind, GlobalKind::Variable { .. }) {
        symbols::localize(global, Linkage::Internal);
        global.comdat = None;
    } else if global.linkage == Linkage::External {
        global.linkage = Linkage::WeakOdr;
    }
}

/// Points each alias whose target loses to a namesake at an internal copy of that target.
fn copy_aliasees(context: &mut Context, plan: &Plan) {
    let mut copies = FxHashMap::default();
    let mut aliases = Vec::new();
    for entry in plan.entries.iter().filter(|entry| entry.aliased) {
        let name = context.global(entry.global).name().to_vec();
        let copy = context.duplicate_global(entry.global, &name);
        symbols::localize(context.global_mut(copy), Linkage::Internal);
        copies.insert(entry.global, copy);
        aliases.push(copy);
    }
    if copies.is_empty() {
        return;
    }
    aliases.extend(plan.entries.iter().map(|entry| entry.global));
    for alias in aliases {
        if let GlobalKind::Alias(target) = context.global(alias).kind
            && let Some((&old, &copy)) = context
                .aliasee(alias)
                .and_then(|old| copies.get_key_value(&old))
            && let Ok(target) = context.substitute(
                target,
                &[(context.address_of(old), context.address_of(copy))],
            )
        {
            context.global_mut(alias).kind = GlobalKind::Alias(target);
        }
    }
}

/// Both members of a `nodeduplicate` comdat stay in it: a variable that loses its name goes on
/// as a private one.
fn copy_loser_if_kept(context: &mut Context, plan: &Plan, entry: &Entry) {
    let (Some(old), Some((Choice::Both, _))) = (
        entry.namesake,
        context
            .comdat_of(entry.global)
            .and_then(|name| plan.comdats.get(name)),
    ) else {
        return;
    };
    let loser = if entry.linked { old } else { entry.global };
    if appending::initializer(context.global(loser)).is_some() {
        let copy = context.duplicate_global(loser, b"");
        symbols::localize(context.global_mut(copy), Linkage::Private);
    }
}

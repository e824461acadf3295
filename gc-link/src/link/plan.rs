//! Deciding what becomes of each global of a module, without changing anything.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::DataLayout;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Bytes, Constant, Global, GlobalId, Linkage, Module, ModuleId, Word};
use tenure_core::lifetime::Reachability;

use super::comdats::{self, Choice};
use super::files::quoted;
use super::symbols::{self, is_link_once, lacks_definition};
use super::{Linker, appending, header};
use crate::dce::{could_be_hook, is_discardable, is_wanted_by_any_strategy};

#[derive(Debug, Clone, Copy)]
pub(super) enum Mode<'a> {
    Whole,
    /// Only what the destination declares, and these hooks.
    Library(&'a [&'a str]),
}

/// What is known of one global of the source.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub(super) global: GlobalId,
    /// The global of the destination that it merges with.
    pub(super) namesake: Option<GlobalId>,
    /// Whether its contents are linked, provided that something uses it.
    eligible: bool,
    /// Whether its contents are linked.
    pub(super) linked: bool,
    /// Whether it is a definition that goes with a comdat which lost, and so leaves a declaration.
    pub(super) outvoted: bool,
    /// Whether it loses to its namesake, and yet an alias needs its contents.
    pub(super) aliased: bool,
    /// If it is appending, the elements that it adds.
    pub(super) piece: Option<Constant>,
}

pub(super) struct Plan {
    pub(super) is_library: bool,
    /// One for each global of the source, in order.
    pub(super) entries: Vec<Entry>,
    /// The comdats in which the source has a say, with their selection kinds.
    pub(super) comdats: FxHashMap<Bytes, (Choice, Word)>,
}

struct Planner<'a> {
    linker: &'a Linker,
    context: &'a Context,
    source: &'a Module,
    destination: &'a Module,
    mode: Mode<'a>,
    plan: Plan,
    places: FxHashMap<GlobalId, usize>,
    reached: Reachability,
    findings: Vec<Diagnostic>,
}

impl Plan {
    /// There is no plan for a library of which nothing is needed.
    pub(super) fn make(
        linker: &Linker,
        context: &Context,
        source: ModuleId,
        mode: Mode,
    ) -> (Option<Self>, Vec<Diagnostic>) {
        let globals = context.module(source).globals();
        let mut planner = Planner {
            linker,
            context,
            source: context.module(source),
            destination: context.module(linker.destination),
            mode,
            plan: Self {
                is_library: matches!(mode, Mode::Library(_)),
                entries: Vec::with_capacity(globals.len()),
                comdats: FxHashMap::default(),
            },
            places: globals.iter().copied().zip(0..).collect(),
            reached: Reachability::following_metadata(),
            findings: Vec::new(),
        };
        planner.choose_comdats(source);
        for &global in globals {
            planner.resolve(global);
        }
        let is_needed = |entry: &Entry| planner.reached.contains(entry.global);
        if planner.plan.is_library && !planner.plan.entries.iter().any(is_needed) {
            return (None, planner.findings);
        }
        planner.compare_headers();
        planner.take_appending_pieces();
        planner.reached.add_held(context, source);
        planner.trace();
        (Some(planner.plan), planner.findings)
    }
}

impl<'a> Planner<'a> {
    fn compare_headers(&mut self) {
        let (files, old, new) = (&self.linker.files, self.destination, self.source);
        self.findings.extend(header::compare(files, old, new));
        self.findings
            .extend(self.linker.flags.compare(self.context, files, old, new));
    }

    fn choose_comdats(&mut self, source: ModuleId) {
        let modules = [self.linker.destination, source];
        for (name, kind) in &self.source.comdats {
            match comdats::choose(self.context, &self.linker.files, modules, name, kind) {
                Ok((Choice::Destination, kind)) if self.destination.comdats[name] == kind => {}
                // A library replaces nothing.
                Ok((Choice::Source, _)) if self.plan.is_library => {}
                Ok(choice) => _ = self.plan.comdats.insert(name.clone(), choice),
                Err(clash) => self.findings.push(*clash),
            }
        }
    }

    /// The choice for the comdat of a global of either module, if it has one.
    fn choice(&self, global: GlobalId) -> Option<Choice> {
        let choice = self.plan.comdats.get(self.context.comdat_of(global)?);
        Some(choice.map_or(Choice::Destination, |(choice, _)| *choice))
    }

    fn name_holder(&self, global: &Global) -> Option<GlobalId> {
        let destination = self.linker.destination;
        self.context.find_global(destination, global.name())
    }

    fn namesake(&self, global: &Global) -> Option<GlobalId> {
        if global.linkage.is_local() {
            return None;
        }
        let id = self.name_holder(global)?;
        let other = self.context.global(id);
        // Two named types of one name give intrinsics of one name. LLVM repairs the renamed one.
        let is_other_overload = global.name().starts_with(b"llvm.")
            && global.as_function().is_some()
            && global.value_type != other.value_type;
        (!other.linkage.is_local() && !is_other_overload).then_some(id)
    }

    fn resolve(&mut self, id: GlobalId) {
        let global = self.context.global(id);
        let namesake = self.namesake(global);
        self.compare_strategies(id, namesake);
        let (eligible, wanted) = match namesake {
            _ if global.linkage == Linkage::Appending => (false, false),
            Some(old) => self.contest(old, id),
            None => (true, self.is_root(id)),
        };
        if let Some(old) = namesake {
            self.compare_namesakes(old, id);
            // It stays in its comdat even if it loses its name.
            if self.choice(id) == Some(Choice::Both) && appending::initializer(global).is_some() {
                self.reached.add_uses_of(self.context, id);
            }
        }
        if wanted {
            self.reached.add_global(id);
        }
        self.plan.entries.push(Entry {
            global: id,
            namesake,
            eligible,
            linked: false,
            outvoted: self.choice(id) == Some(Choice::Destination)
                && !is_discardable(global)
                && !self.plan.is_library,
            aliased: false,
            piece: None,
        });
    }

    /// Whether a global without a namesake is linked even if nothing uses it.
    fn is_root(&self, id: GlobalId) -> bool {
        let global = self.context.global(id);
        let is_hook = match self.mode {
            Mode::Whole if is_discardable(global) => {
                is_wanted_by_any_strategy(self.context, global)
                    || (self.linker.has_unknown_hooks && could_be_hook(self.context, global))
            }
            Mode::Whole => return self.choice(id) != Some(Choice::Destination),
            Mode::Library(hooks) => hooks.iter().any(|hook| hook.as_bytes() == global.name()),
        };
        is_hook && self.name_holder(global).is_none()
    }

    /// Whether `new` can replace `old`, and whether it does so even if nothing uses it.
    fn contest(&mut self, old_id: GlobalId, new_id: GlobalId) -> (bool, bool) {
        let (old, new) = (self.context.global(old_id), self.context.global(new_id));
        let is_evicted = self.choice(old_id) == Some(Choice::Source);
        let is_vacant = is_evicted || lacks_definition(old);
        if new.is_declaration() {
            return (false, false);
        }
        if self.plan.is_library {
            return (old.is_declaration(), old.is_declaration());
        }
        if self.choice(new_id) == Some(Choice::Destination) {
            return (is_vacant && is_discardable(new), false);
        }
        let layout = || match self.destination.data_layout {
            Some(_) => DataLayout::of(self.destination),
            None => DataLayout::of(self.source),
        };
        let prevails = is_evicted
            || symbols::prevails(self.context, layout, old, new).unwrap_or_else(|| {
                let files = &self.linker.files;
                let clash = files.global_clash(
                    "duplicate-definition",
                    (old, "is defined"),
                    (new, "is defined"),
                );
                if old.linkage != Linkage::Appending {
                    self.findings
                        .push(clash.help("make one of them internal or weak, or remove it"));
                }
                false
            });
        (prevails || is_vacant, prevails)
    }

    fn compare_strategies(&mut self, id: GlobalId, namesake: Option<GlobalId>) {
        let (context, global) = (self.context, self.context.global(id));
        let Some(new) = context
            .strategy_name_of(id)
            .filter(|_| !global.linkage.is_local())
        else {
            return;
        };
        let present = namesake
            .and_then(|old| Some((context.strategy_name_of(old)?, context.global(old).location)));
        let earlier = self.linker.strategies.get(global.name()).copied();
        if let Some((old, location)) = earlier.or(present).filter(|&(old, _)| old != new) {
            let [was, is] = [old, new]
                .map(|name| format!("has strategy `{}`", excerpt(context.gc_name_text(name))));
            let (was, is) = ((location, &*was), (global.location, &*is));
            let clash = self
                .linker
                .files
                .clash("strategy-clash", &quoted(global), was, is);
            self.findings.push(clash);
        }
    }

    /// Reports what keeps two globals of one name from merging, whichever of them prevails.
    fn compare_namesakes(&mut self, old_id: GlobalId, new_id: GlobalId) {
        let context = self.context;
        let pair = [old_id, new_id].map(|id| context.global(id));
        let appends = pair.map(|global| global.linkage == Linkage::Appending);
        let difference = if pair[0].address_space != pair[1].address_space {
            Some(pair.map(|global| format!("is in address space {}", global.address_space)))
        } else if context.host_object(new_id).is_some() && context.host_object(old_id).is_some() {
            Some(["owns a host object", "owns another"].map(str::to_owned))
        } else if appends == [false, false] || pair.iter().any(|global| global.is_declaration()) {
            None
        } else if appends == [true, true] {
            appending::difference(context, pair)
        } else {
            Some(pair.map(|global| format!("has {} linkage", global.linkage.keyword())))
        };
        if let Some([was, is]) = difference {
            let files = &self.linker.files;
            let clash = files.global_clash("symbol-clash", (pair[0], &was), (pair[1], &is));
            self.findings.push(clash);
        }
    }

    fn take_appending_pieces(&mut self) {
        for place in 0..self.plan.entries.len() {
            let global = self.context.global(self.plan.entries[place].global);
            if global.linkage != Linkage::Appending {
                continue;
            }
            let piece = appending::piece(self.context, global, |key| self.would_link(key));
            self.plan.entries[place].piece = piece;
            if let Some(piece) = piece {
                self.reached.add_constant(self.context, piece);
            }
        }
    }

    /// Whether the source's own definition of a global is linked if something uses it.
    fn would_link(&self, id: GlobalId) -> bool {
        let global = self.context.global(id);
        let entry = self.places.get(&id).map(|&place| self.plan.entries[place]);
        entry.is_some_and(|entry| entry.eligible && !entry.outvoted) && !global.is_declaration()
    }

    /// Links all that the roots use.
    fn trace(&mut self) {
        let context = self.context;
        let mut companions = self.link_once_members();
        while let Some(id) = self.reached.next_global() {
            let Some(&place) = self.places.get(&id) else {
                continue;
            };
            if !self.plan.entries[place].eligible {
                continue;
            }
            self.plan.entries[place].linked = true;
            if self.plan.entries[place].outvoted {
                continue;
            }
            self.reached.add_uses_of(context, id);
            self.keep_aliasees(id);
            let comdat = context
                .comdat_of(id)
                .filter(|_| !context.global(id).linkage.is_local());
            for member in comdat
                .and_then(|name| companions.remove(name))
                .into_iter()
                .flatten()
            {
                self.reached.add_global(member);
            }
        }
    }

    /// The `linkonce` members of each comdat that may be linked: they come in with any other member.
    fn link_once_members(&self) -> FxHashMap<&'a [u8], Vec<GlobalId>> {
        let mut members: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in self.plan.entries.iter().filter(|entry| entry.eligible) {
            if is_link_once(self.context.global(entry.global))
                && let Some(comdat) = self.context.comdat_of(entry.global)
            {
                members.entry(comdat).or_default().push(entry.global);
            }
        }
        members
    }

    /// An alias names contents, not a symbol, so it keeps those that linking would replace.
    fn keep_aliasees(&mut self, mut alias: GlobalId) {
        while let Some(target) = self.context.aliasee(alias)
            && let Some(&place) = self.places.get(&target)
        {
            let entry = &mut self.plan.entries[place];
            let survives = entry.eligible && !entry.outvoted;
            if survives || entry.aliased || self.context.global(target).is_declaration() {
                return;
            }
            entry.aliased = true;
            self.reached.add_uses_of(self.context, target);
            alias = target;
        }
    }
}

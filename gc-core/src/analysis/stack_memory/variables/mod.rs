//! Which bytes of a module's variables hold references.
//!
//! A variable's type says so first. Typed accesses add to that, since a union shows only one member.

mod accesses;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use self::accesses::{Access, Effect};
use super::places::Offsets;
use super::runs::{Run, RunSet, TypeRuns};
use crate::Context;
use crate::analysis::{Architecture, DataLayout, Target};
use crate::ir::{
    Attribute, Constant, ConstantKind, Global, GlobalId, GlobalKind, Inst, Linkage, ModuleId, Type,
    TypeKind,
};
use crate::strategy::{GcName, GcStrategy, Managed, StrategySpec};

/// A variable that holds references.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GlobalRoots {
    /// The variable.
    pub variable: GlobalId,
    /// Its references, or why a table cannot describe them.
    pub runs: Result<Vec<Run>, Unlistable>,
    /// The function and the instruction that make it unlistable, if code does.
    pub cause: Option<(GlobalId, Inst)>,
}

/// Why a table cannot describe the references of a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unlistable {
    /// It has an address in each thread, and no code gives that to the runtime.
    ThreadLocal,
    /// The bytes of a reference also hold something else.
    Mixed,
    /// Its references are too scattered, or lie at offsets that are not known.
    Irregular,
    /// Its declaration ends before a reference that the module writes.
    NoSize,
    /// Its address, or a reference in it, is no plain word of memory.
    Width,
    /// The module has only data, and does not say which pointers are references.
    NoStrategy,
}

impl GlobalRoots {
    /// The section that lists them.
    pub(crate) const SECTION: &str = "tenure_globals";

    /// Whether lowering has any to list: it has not, if it is done with the module's functions.
    pub fn are_due(context: &Context, module: ModuleId) -> bool {
        let functions = context.bodies(module).map(|(function, _)| function);
        let mut managed = functions
            .filter(|&it| context.strategy_name_of(it).is_some())
            .peekable();
        managed.peek().is_none() || managed.any(|it| !context.is_lowered(it))
    }

    /// The variables with references that a module defines or writes to, in its order.
    pub fn find(context: &Context, module: ModuleId) -> Vec<Self> {
        let globals = context.module(module).globals().iter().copied();
        let variables: Vec<_> = globals
            .filter(|&id| may_hold_roots(context, context.global(id)))
            .collect();
        if variables.is_empty() {
            return Vec::new();
        }
        let Some(managed) = managed_spaces(context, module, &variables) else {
            return without_strategy(context, module, &variables);
        };
        if managed.address_spaces.is_empty() {
            return Vec::new();
        }
        let layout = DataLayout::with_references(context, module);
        let survey = Survey {
            context,
            layout: &layout,
            strategy: &managed,
            target: Target::of(context.module(module)),
            word: u64::from(layout.pointer_bits(0) / 8),
        };
        let mut accesses = accesses::of_variables(&survey, module, &variables);
        let examine =
            |&variable| survey.examine(variable, &accesses.remove(&variable).unwrap_or_default());
        variables.iter().filter_map(examine).collect()
    }

    /// Whether a global is a part of the table.
    pub(crate) fn is_table(global: &Global) -> bool {
        let sections = global.properties.iter();
        let mut sections = sections.filter_map(|word| word.strip_prefix("section \""));
        sections.any(|name| {
            name.rsplit(',').next().and_then(|it| it.strip_suffix('"')) == Some(Self::SECTION)
        })
    }

    /// Has the pointers in a module's variables read under this strategy, whatever its functions name.
    pub fn assign_strategy(context: &mut Context, module: ModuleId, name: GcName) {
        let has_own = !context.strategies_used(module).is_empty();
        for id in context.module(module).globals().to_vec() {
            let global = context.global(id);
            let attributes = global.attributes.function;
            let names_one = context.text_attribute(attributes, Attribute::GC).is_some();
            if names_one || (!has_own && has_unusual_pointers(context, global)) {
                let others = context.without_attributes(attributes, |it| it.has_key(Attribute::GC));
                let named = Attribute::text(Attribute::GC, context.gc_name_text(name));
                context.global_mut(id).attributes.function = context.with_attribute(others, named);
            }
        }
    }
}

fn is_defined(global: &Global) -> bool {
    !global.is_declaration() && global.linkage != Linkage::AvailableExternally
}

fn may_hold_roots(context: &Context, global: &Global) -> bool {
    let has_fixed_address = || {
        global.linkage != Linkage::ExternWeak
            && !global.qualifiers.iter().any(|word| word == "dllimport")
            && global.thread_model().is_none()
    };
    let opt_out = context.text_attribute(global.attributes.function, Attribute::UNLISTED);
    matches!(
        global.kind,
        GlobalKind::Variable {
            constant: false,
            ..
        }
    ) && (is_defined(global) || has_fixed_address())
        && opt_out.is_none()
        && !global.name().starts_with(b"llvm.")
        && !GlobalRoots::is_table(global)
}

fn has_unusual_pointers(context: &Context, global: &Global) -> bool {
    let mut spaces = context.address_spaces_in(global.value_type).iter();
    spaces.any(|&space| space != 0) && is_defined(global) && may_hold_roots(context, global)
}

/// What any strategy of the module takes for a reference. `None` if it names no known one.
fn managed_spaces(
    context: &Context,
    module: ModuleId,
    variables: &[GlobalId],
) -> Option<StrategySpec> {
    let variables = variables.iter().map(|&id| context.global(id));
    let named = (variables.clone())
        .filter_map(|it| context.text_attribute(it.attributes.function, Attribute::GC))
        .map(|name| context.gc_name(name));
    let (names, mut seen) = (
        named.chain(context.strategies_used(module)),
        FxHashSet::default(),
    );
    let strategies = names
        .filter(|&it| seen.insert(it))
        .filter_map(|it| context.strategy(it).ok());
    let strategies: Vec<_> = strategies.collect();
    let listed = strategies.iter().flat_map(|it| &it.spec().address_spaces);
    let mut spaces: BTreeSet<u32> = listed.copied().collect();
    // A plugin may manage spaces that its keys do not list.
    let held = variables.flat_map(|it| context.address_spaces_in(it.value_type));
    for space in held.copied().collect::<BTreeSet<_>>() {
        let manages = |it: &&dyn GcStrategy| it.is_managed_pointer(space) == Managed::Yes;
        if !spaces.contains(&space) && strategies.iter().any(manages) {
            spaces.insert(space);
        }
    }
    let described = strategies.iter().flat_map(|it| &it.spec().space);
    let encoded = described.filter(|(_, it)| !it.derived);
    (!strategies.is_empty()).then(|| StrategySpec {
        address_spaces: spaces.into_iter().collect(),
        space: encoded.map(|(&at, it)| (at, it.clone())).collect(),
        ..StrategySpec::default()
    })
}

/// In a module with code, the missing `gc` clauses are the fault to report.
fn without_strategy(
    context: &Context,
    module: ModuleId,
    variables: &[GlobalId],
) -> Vec<GlobalRoots> {
    if context.bodies(module).next().is_some() {
        return Vec::new();
    }
    let suspect = |&&id: &&GlobalId| has_unusual_pointers(context, context.global(id));
    let refuse = |&variable| GlobalRoots {
        variable,
        runs: Err(Unlistable::NoStrategy),
        cause: None,
    };
    variables.iter().filter(suspect).map(refuse).collect()
}

#[derive(Clone, Copy)]
struct Survey<'a> {
    context: &'a Context,
    layout: &'a DataLayout,
    strategy: &'a dyn GcStrategy,
    target: Target,
    /// The bytes of a reference that a table can describe.
    word: u64,
}

type Refusal = (Unlistable, Option<(GlobalId, Inst)>);

impl Survey<'_> {
    fn holds_references(&self, ty: Type) -> bool {
        self.strategy.holds_references(self.context, ty)
    }

    fn is_word(&self, space: u32) -> bool {
        u64::from(self.layout.pointer_bits(space) / 8) == self.word
    }

    fn runs_of(&self, ty: Type) -> Result<Vec<Run>, Unlistable> {
        let is_odd = |&it: &u32| {
            self.strategy.is_managed_pointer(it) == Managed::Yes
                && !self.is_word(it)
                && self.strategy.compression(it).is_none()
        };
        if self.context.address_spaces_in(ty).iter().any(is_odd) {
            return Err(Unlistable::Width);
        }
        let Self {
            context,
            layout,
            strategy,
            ..
        } = *self;
        TypeRuns {
            context,
            layout,
            strategy,
        }
        .of(ty)
        .ok_or(Unlistable::Irregular)
    }

    fn examine(&self, variable: GlobalId, accesses: &[Access]) -> Option<GlobalRoots> {
        let global = self.context.global(variable);
        let any = |wanted: fn(Effect) -> bool| accesses.iter().any(|it| wanted(it.effect));
        let is_typed = self.holds_references(global.value_type);
        let holds_any = is_typed || any(|it| matches!(it, Effect::References { .. }));
        // Its own module may have no code, or be one that tenure never sees.
        let may_write = |it| !matches!(it, Effect::References { written: false, .. });
        if !holds_any || !(is_defined(global) || any(may_write)) {
            return None;
        }
        let is_machine_variable =
            self.target.architecture == Architecture::Wasm32 && global.address_space == 1;
        let found = if global.thread_model().is_some() {
            if any(|it| {
                it == Effect::Lent {
                    is_registered: true,
                }
            }) {
                return None;
            }
            Err((Unlistable::ThreadLocal, None))
        } else if is_machine_variable || !self.is_word(global.address_space) {
            Err((Unlistable::Width, None))
        } else {
            self.references(global, accesses)
        };
        let (runs, cause) = match found {
            Ok(runs) if runs.is_empty() => return None,
            Ok(runs) => (Ok(runs), None),
            Err((reason, cause)) => (Err(reason), cause),
        };
        Some(GlobalRoots {
            variable,
            runs,
            cause,
        })
    }

    fn references(&self, global: &Global, accesses: &[Access]) -> Result<Vec<Run>, Refusal> {
        let room = self.layout.size_of(self.context, global.value_type);
        let typed = self.runs_of(global.value_type).map_err(|it| (it, None))?;
        let is_typed = self.holds_references(global.value_type);
        // A variable index is taken to stay among the fields that the type has for such a value.
        let telling = accesses
            .iter()
            .filter(|it| it.offsets.exact().is_some() || !is_typed);
        let (mut found, mut grew) = (RunSet::default(), false);
        for run in typed {
            found
                .add(run, self.word)
                .ok_or((Unlistable::Irregular, None))?;
        }
        for access in telling.clone() {
            let Effect::References { run, size, .. } = access.effect else {
                continue;
            };
            let refuse = |reason| (reason, Some(access.site));
            let run = match run {
                Ok(run) if is_typed && run.last() >= room => continue,
                Err(Unlistable::Irregular) if is_typed => continue,
                run => run.map_err(refuse)?,
            };
            let Some(starts) = access.offsets.within(room, size) else {
                // A declaration need not give the size, and a type that shows references is listed
                // where it is defined.
                match is_typed || is_defined(global) {
                    true => continue,
                    false => return Err(refuse(Unlistable::NoSize)),
                }
            };
            let is_apart = starts.count == 1 || starts.stride >= run.width(self.word);
            let runs = run.repeat(starts).filter(|_| is_apart);
            for run in runs.ok_or(refuse(Unlistable::Irregular))? {
                if let Some(run) = run.clip(0, room.saturating_sub(run.width(self.word))) {
                    grew |= found
                        .add(run, self.word)
                        .ok_or(refuse(Unlistable::Irregular))?;
                }
            }
        }
        let trusts_copies = !grew && !self.has_union(global.value_type);
        for access in telling {
            let (offset, size) = match access.effect {
                Effect::Data { offset, size } => (offset, size),
                Effect::Copied { size } if !trusts_copies => (0, size),
                _ => continue,
            };
            let offsets = access.offsets.plus(Offsets::exactly(offset as i64));
            if let Some(starts) = offsets.within(room, size)
                && found.may_overlap(self.word, starts, size)
            {
                return Err((Unlistable::Mixed, Some(access.site)));
            }
        }
        match global.kind {
            GlobalKind::Variable {
                initializer: Some(value),
                ..
            } if grew && self.starts_with_data(value, &found) => Err((Unlistable::Mixed, None)),
            _ => Ok(found.runs(self.word)),
        }
    }

    /// Whether a reference in this type is a member of what Clang calls a union.
    fn has_union(&self, ty: Type) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if !self.holds_references(ty) || !seen.insert(ty) {
                continue;
            }
            match (self.context.type_kind(ty), self.context.type_shape(ty)) {
                (TypeKind::Named { name, .. }, _) if name.starts_with(b"union.") => return true,
                (_, TypeKind::Struct { fields, .. }) => pending.extend(fields.iter()),
                (_, TypeKind::Array { element, .. }) => pending.push(*element),
                _ => {}
            }
        }
        false
    }

    /// Whether an initialiser puts something other than zeros or references in those words.
    fn starts_with_data(&self, initializer: Constant, words: &RunSet) -> bool {
        let (context, mut pending) = (self.context, vec![(initializer, 0_u64)]);
        while let Some((value, offset)) = pending.pop() {
            let data = context.constant(value);
            let clashes = |offset: u64, size: u64| {
                words.may_overlap(self.word, Run::single(offset, size), size)
            };
            let found = match &data.kind {
                ConstantKind::Aggregate => {
                    for (&member, index) in data.operands.iter().zip(0..) {
                        let start = self.layout.offset_of(context, data.ty, index);
                        pending.push((member, offset.saturating_add(start.unwrap_or(0))));
                    }
                    false
                }
                ConstantKind::Bytes(bytes) => {
                    let mut bytes = bytes.iter().zip(0..);
                    bytes.any(|(&byte, at)| byte != 0 && clashes(offset.saturating_add(at), 1))
                }
                _ if context.is_blank(value) || self.holds_references(data.ty) => false,
                _ => clashes(offset, self.layout.access_size(context, data.ty).max(1)),
            };
            if found {
                return true;
            }
        }
        false
    }
}

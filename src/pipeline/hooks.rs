//! Linking a strategy's hook library into the modules that use it.
//!
//! Many modules get a copy of one library and must still link together. So the linker makes its
//! functions internal, and its variables weak, which leaves one of each in the program.

use std::collections::{HashMap, HashSet};

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::global_table::members;
use tenure_core::ir::{
    Attribute, Bytes, Global, GlobalId, GlobalKind, Linkage, ModuleId, Visibility,
};
use tenure_core::strategy::GcName;
use tenure_link::Linker;

use super::Pipeline;
use crate::Error;

/// Goes before the name of a library's internal variable, which all modules must share.
const SHARED_PREFIX: &[u8] = b"tenure.library.";

struct Library {
    /// The first strategy that has it.
    strategy: GcName,
    text: String,
    /// The hooks of every strategy that has it.
    hooks: Vec<String>,
}

impl Pipeline {
    pub(super) fn link_hook_libraries(&mut self, module: ModuleId) -> Result<(), Error> {
        let mut suppliers = HashMap::new();
        for Library {
            strategy,
            text,
            mut hooks,
        } in libraries(&self.context, module)
        {
            let name = library_name(&self.context, strategy);
            let library = self.parse(&name, text)?;
            self.verify_structure(library)?;
            self.assign_strategy(library, strategy);
            share_variables(&mut self.context, library);
            claim_names(&self.context, module, library, strategy, &mut suppliers)
                .map_err(|conflict| self.refuse(*conflict))?;

            let exposed = expose_namesakes(&mut self.context, module, library);
            hooks.extend(constructors(&self.context, library));
            let hooks = Vec::from_iter(hooks.iter().map(String::as_str));
            self.transform("link", |context, report| {
                let mut linker = Linker::new(module);
                linker.add_library(context, library, &name, &hooks, report);
                linker.finish(context, report);
                for (id, linkage, visibility) in exposed {
                    let global = context.global_mut(id);
                    (global.linkage, global.visibility) = (linkage, visibility);
                }
            })?;
        }
        Ok(())
    }

    /// The variables that hook libraries have brought into a module, which the whole program shares.
    pub(super) fn library_variables(&self, module: ModuleId) -> Vec<GlobalId> {
        let (context, strategies) = (&self.context, self.context.strategies_used(module));
        let is_library = |name: String| {
            strategies
                .iter()
                .any(|&it| library_name(context, it) == name)
        };
        let globals = context.module(module).globals().iter().copied();
        let variables = globals.filter(|&id| {
            let global = context.global(id);
            let file = || self.sources.name(global.location?.source);
            let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
            is_variable && is_exported(global) && file().is_some_and(is_library)
        });
        variables.collect()
    }
}

fn is_mutable(global: &Global) -> bool {
    matches!(
        global.kind,
        GlobalKind::Variable {
            constant: false,
            ..
        }
    )
}

/// The libraries of the strategies of unlowered functions, each once, in order of first use.
fn libraries(context: &Context, module: ModuleId) -> Vec<Library> {
    let unlowered = context
        .bodies(module)
        .filter(|&(id, _)| !context.is_lowered(id));
    let (mut seen, mut libraries) = (HashSet::new(), Vec::<Library>::new());
    let mut places = HashMap::new();
    for strategy in unlowered.filter_map(|(id, _)| context.strategy_name_of(id)) {
        // The verifier reports a strategy that cannot be had.
        if seen.insert(strategy)
            && let Ok(instance) = context.strategy(strategy)
            && let Some(text) = &instance.spec().library_text
        {
            let roots = instance.roots();
            let hooks = instance
                .hooks()
                .chain(roots.globals().iter().copied())
                .map(str::to_owned);
            let next = libraries.len();
            match libraries.get_mut(*places.entry(text).or_insert(next)) {
                Some(library) => library.hooks.extend(hooks),
                None => libraries.push(Library {
                    strategy,
                    text: text.clone(),
                    hooks: hooks.collect(),
                }),
            }
        }
    }
    libraries
}

/// Their names. They are linked even into a module that uses no hook.
fn constructors(context: &Context, library: ModuleId) -> Vec<String> {
    let list = context.find_global(library, "llvm.global_ctors");
    let entries = list.into_iter().flat_map(|it| members(context, it));
    let functions =
        entries.filter_map(|it| context.as_global(*context.constant(it).operands.get(1)?));
    functions
        .map(|it| String::from_utf8_lossy(context.global(it).name()).into_owned())
        .collect()
}

fn library_name(context: &Context, strategy: GcName) -> String {
    let name = context.gc_name_text(strategy);
    let recipe = context.registry().recipe(name).ok();
    match recipe.and_then(|recipe| recipe.library_file()) {
        Some(file) => file.display().to_string(),
        None => format!("<library of {}>", excerpt(name)),
    }
}

/// Exports the library's internal variables under reserved names. Otherwise each module would have
/// a copy of state such as an allocation pointer.
fn share_variables(context: &mut Context, library: ModuleId) {
    for id in context.module(library).globals().to_vec() {
        let global = context.global_mut(id);
        if global.linkage.is_local() && is_mutable(global) {
            global.linkage = Linkage::External;
            let name = [SHARED_PREFIX, global.name()].concat();
            context.rename_global(id, &name);
        }
    }
}

/// Whether its name stands for one thing in the library and in the module.
fn is_exported(global: &Global) -> bool {
    !global.linkage.is_local() && global.linkage != Linkage::Appending
}

/// Notes the definitions that the library supplies. One that an earlier library supplied would pass
/// for the module's own, and give this strategy the other's hook.
fn claim_names(
    context: &Context,
    module: ModuleId,
    library: ModuleId,
    strategy: GcName,
    suppliers: &mut HashMap<Bytes, GcName>,
) -> Result<(), Box<Diagnostic>> {
    for &id in context.module(library).globals() {
        let global = context.global(id);
        if global.is_declaration() || !is_exported(global) {
            continue;
        }
        if let Some(&earlier) = suppliers.get(global.name()) {
            let [first, second] =
                [earlier, strategy].map(|name| excerpt(context.gc_name_text(name)));
            let name = excerpt(global.name());
            let message = format!(
                "`{first}` and `{second}` have different libraries, and both define `@{name}`"
            );
            let help =
                "rename it in one library, or lower each strategy's code in a module of its own";
            let conflict = Diagnostic::error("library-conflict", message).help(help);
            return Err(conflict.in_global(context, id).into());
        }
        let own = context.find_global(module, global.name());
        if own.is_none_or(|own| context.global(own).is_declaration()) {
            suppliers.insert(global.name().into(), strategy);
        }
    }
    Ok(())
}

/// Lets the library's names bind to the module's globals, even to internal ones. Returns the
/// linkage and visibility to put back on each of its definitions.
fn expose_namesakes(
    context: &mut Context,
    module: ModuleId,
    library: ModuleId,
) -> Vec<(GlobalId, Linkage, Visibility)> {
    let mut exposed = Vec::new();
    for id in context.module(library).globals().to_vec() {
        let global = context.global(id);
        let own = context.find_global(module, global.name());
        if let Some(own) = own.filter(|_| is_exported(global)) {
            share_leaf_mark(context, [own, id]);
            let global = context.global_mut(own);
            if !global.is_declaration() {
                exposed.push((own, global.linkage, global.visibility));
                global.linkage = Linkage::External;
            }
        }
    }
    exposed
}

/// Linking keeps the attributes of one side, but a function is a leaf if either says so.
fn share_leaf_mark(context: &mut Context, pair: [GlobalId; 2]) {
    let [first, second] = pair.map(|id| context.is_marked_leaf(id));
    if first != second {
        let unmarked = pair[usize::from(first)];
        let attributes = context.global(unmarked).attributes.function;
        let marked = context.with_attribute(attributes, Attribute::text(Attribute::LEAF, ""));
        context.global_mut(unmarked).attributes.function = marked;
    }
}

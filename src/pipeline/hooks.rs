//! Linking a strategy's hook library into the modules that use it.
//!
//! Many modules get a copy of one library and must still link together. So its functions become
//! internal, and its variables weak, which leaves one of each in the program.

use std::collections::BTreeMap;

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Attribute, Bytes, GlobalId, GlobalKind, Linkage, ModuleId, Visibility};
use tenure_core::strategy::GcName;

use super::Pipeline;
use crate::Error;

/// Goes before the name of a library's internal variable, which all modules must share.
const SHARED_PREFIX: &[u8] = b"tenure.library.";

struct Library {
    /// The first strategy that has it.
    strategy: GcName,
    name: String,
    text: String,
}

impl Pipeline {
    pub(super) fn link_hook_libraries(&mut self, module: ModuleId) -> Result<(), Error> {
        let mut providers = BTreeMap::<Bytes, GcName>::new();
        let mut linkages = Vec::new();
        for Library {
            strategy,
            name,
            text,
        } in libraries(&self.context, module)
        {
            let library = self.parse(&name, text)?;
            self.verify_structure(library)?;
            self.assign_strategy(library, strategy);
            share_variables(&mut self.context, library);
            for id in exported_definitions(&self.context, library) {
                if let Some(&earlier) = providers.get(self.context.global(id).name()) {
                    return Err(self.refuse(conflict(&self.context, id, [earlier, strategy])));
                }
            }
            for (name, linkage) in
                arrange_precedence(&mut self.context, module, library, &mut linkages)
            {
                providers.insert(name.clone(), strategy);
                linkages.push((name, linkage));
            }
            self.link(module, library)?;
        }
        // In reverse, so that the linkage from before the first library is the one that stays.
        for (name, linkage) in linkages.into_iter().rev() {
            if let Some(id) = self.context.module(module).get(name) {
                set_linkage(&mut self.context, id, linkage);
            }
        }
        Ok(())
    }
}

/// The libraries of the strategies of unlowered functions, each once, in order of first use.
fn libraries(context: &Context, module: ModuleId) -> Vec<Library> {
    let unlowered = context
        .bodies(module)
        .filter(|&(id, _)| !context.is_lowered(id));
    let (mut seen, mut libraries) = (std::collections::HashSet::new(), Vec::<Library>::new());
    for strategy in unlowered.filter_map(|(id, _)| context.strategy_name_of(id)) {
        // The verifier reports a strategy that cannot be had.
        if seen.insert(strategy)
            && let Ok(instance) = context.strategy(strategy)
            && let Some(text) = &instance.spec().library_text
            && libraries.iter().all(|library| library.text != *text)
        {
            let name = context.gc_name_text(strategy);
            let recipe = context.registry().recipe(name).ok();
            let name = match recipe.and_then(|recipe| recipe.library_file()) {
                Some(file) => file.display().to_string(),
                None => format!("<library of {}>", excerpt(name)),
            };
            libraries.push(Library {
                strategy,
                name,
                text: text.clone(),
            });
        }
    }
    libraries
}

fn exported_definitions(context: &Context, library: ModuleId) -> Vec<GlobalId> {
    let globals = context.module(library).globals().iter().copied();
    let exported = globals.filter(|&id| {
        let global = context.global(id);
        !global.is_declaration()
            && !global.linkage.is_local()
            && global.linkage != Linkage::Appending
    });
    exported.collect()
}

fn conflict(context: &Context, id: GlobalId, strategies: [GcName; 2]) -> Diagnostic {
    let [first, second] = strategies.map(|name| excerpt(context.gc_name_text(name)));
    let name = excerpt(context.global(id).name());
    let message =
        format!("`{first}` and `{second}` have different libraries, and both define `@{name}`");
    Diagnostic::error("library-conflict", message)
        .in_global(context, id)
        .help("rename it in one library, or lower the code of each strategy in a module of its own")
}

/// Exports the library's internal variables under reserved names. Otherwise each module would have
/// a copy of state such as an allocation pointer.
fn share_variables(context: &mut Context, library: ModuleId) {
    for id in context.module(library).globals().to_vec() {
        let global = context.global_mut(id);
        if global.linkage.is_local()
            && matches!(
                global.kind,
                GlobalKind::Variable {
                    constant: false,
                    ..
                }
            )
        {
            global.linkage = Linkage::External;
            let name = [SHARED_PREFIX, global.name()].concat();
            context.rename_global(id, &name);
        }
    }
}

/// Sets linkages so that linking binds each name to the module's definition if it has one, and
/// otherwise to the library's. Notes in `restore` what the module's own linkages were, and returns
/// the definitions that the library supplies with the linkages that they should end with.
fn arrange_precedence(
    context: &mut Context,
    module: ModuleId,
    library: ModuleId,
    restore: &mut Vec<(Bytes, Linkage)>,
) -> Vec<(Bytes, Linkage)> {
    let mut supplied = Vec::new();
    for id in context.module(library).globals().to_vec() {
        let global = context.global(id);
        if global.linkage.is_local() || global.linkage == Linkage::Appending {
            continue;
        }
        let (name, is_defined) = (Bytes::from(global.name()), !global.is_declaration());
        let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
        let own = context.module(module).get(&name);
        if let Some(own) = own {
            share_leaf_mark(context, [own, id]);
        }
        let global = context.global_mut(id);
        global.comdat = None;
        if is_defined {
            global.linkage = Linkage::Weak;
        }
        match own
            .map(|own| context.global_mut(own))
            .filter(|own| !own.is_declaration())
        {
            Some(own) => {
                restore.push((name, std::mem::replace(&mut own.linkage, Linkage::External)))
            }
            None if is_defined && is_variable => supplied.push((name, Linkage::Weak)),
            None if is_defined => supplied.push((name, Linkage::Internal)),
            None => {}
        }
    }
    supplied
}

/// Linking keeps the attributes of one side, but a function is a leaf if either says so.
fn share_leaf_mark(context: &mut Context, pair: [GlobalId; 2]) {
    let [first, second] = pair.map(|id| context.is_marked_leaf(id));
    if first != second {
        let unmarked = pair[usize::from(first)];
        let attributes = context.global(unmarked).attributes.function;
        let marked = context.with_attribute(attributes, Attribute::text("gc-leaf-function", ""));
        context.global_mut(unmarked).attributes.function = marked;
    }
}

fn set_linkage(context: &mut Context, id: GlobalId, linkage: Linkage) {
    let global = context.global_mut(id);
    global.linkage = linkage;
    if linkage.is_local() {
        global.visibility = Visibility::Default;
        let is_about_export = |word: &str| word.starts_with("dll") || word == "dso_preemptable";
        global.qualifiers.retain(|word| !is_about_export(word));
    }
}

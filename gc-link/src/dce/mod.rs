//! Global dead-code elimination, as a pass and as a periodic collection.

mod collector;
mod stats;

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::global_table::remove_unused;
use tenure_core::ir::{Global, Linkage, ModuleId, Signature, Type};
use tenure_core::pass::{Pass, Report};

pub use collector::Collector;
pub use stats::{Collection, CollectionStats, Summary};

/// Lowering and `llc` link shadow frames to this variable, and honour how the module declares it.
const ROOT_CHAIN: &[u8] = b"llvm_gc_root_chain";

/// Whether a global may be left out when nothing in its module uses it.
pub(crate) fn is_discardable(global: &Global) -> bool {
    global.is_declaration()
        || matches!(
            global.linkage,
            Linkage::Private
                | Linkage::Internal
                | Linkage::LinkOnce
                | Linkage::LinkOnceOdr
                | Linkage::AvailableExternally
        )
}

/// Whether lowering under some strategy of the context could look for this global by name.
pub(crate) fn is_wanted_by_any_strategy(context: &Context, global: &Global) -> bool {
    global.name() == ROOT_CHAIN || context.is_hook_name(global.name())
}

/// Whether a global is a function with the type of a hook. A poll, an allocator and its `size` may
/// have any parameters, so only the result tells.
pub(crate) fn could_be_hook(context: &Context, global: &Global) -> bool {
    let fits = |&Signature { result, .. }: &Signature| {
        matches!(result, Type::VOID | Type::I64) || context.address_space(result).is_some()
    };
    global.intrinsic().is_none() && context.signature(global.value_type).is_some_and(fits)
}

/// The pass `global-dce`: removes the functions, variables and aliases that nothing uses.
///
/// It keeps what other modules can name, what `llvm.used` lists, whole comdats, what is pinned, and
/// the hooks of each strategy that still has a function to lower.
#[derive(Debug, Clone, Copy, Default)]
pub struct GlobalDce;

impl Pass for GlobalDce {
    fn name(&self) -> &'static str {
        "global-dce"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        let hooks = hooks_to_come(context, module, report);
        let removed = remove_unused(context, module, |context, id| {
            let global = context.global(id);
            !is_discardable(global) || hooks.contains(global.name())
        });
        report.count("dead globals removed", removed.globals());
    }
}

/// The names that lowering the module, or compiling it, will look for.
fn hooks_to_come(context: &Context, module: ModuleId, report: &mut Report) -> FxHashSet<Vec<u8>> {
    let (mut hooks, mut seen) = (FxHashSet::default(), FxHashSet::default());
    let mut has_unknown = false;
    for (function, _) in context.bodies(module) {
        let Some(name) = context.strategy_name_of(function) else {
            continue;
        };
        if hooks.is_empty() {
            hooks.insert(ROOT_CHAIN.to_vec());
        }
        if context.is_lowered(function) || !seen.insert(name) {
            continue;
        }
        match context.strategy(name) {
            Ok(strategy) => hooks.extend(strategy.hooks().map(Vec::from)),
            Err(_) => {
                has_unknown = true;
                let name = excerpt(context.gc_name_text(name));
                let message = format!(
                    "the hooks of strategy `{name}` are unknown, so whatever could be one is kept"
                );
                let warning = Diagnostic::warning("unknown-hooks", message)
                    .in_global(context, function)
                    .help("give the tenure.toml that defines the strategy");
                report.diagnostics.push(warning);
            }
        }
    }
    if has_unknown {
        let globals = context
            .module(module)
            .globals()
            .iter()
            .map(|&it| context.global(it));
        hooks.extend(
            globals
                .filter(|it| could_be_hook(context, it))
                .map(|it| it.name().to_vec()),
        );
    }
    hooks
}

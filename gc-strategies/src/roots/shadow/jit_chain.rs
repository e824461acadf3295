//! The chain of a module in a JIT. A variable of its own would be one that no collector reads, so
//! it calls the host's `tenure_root_chain`.

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Definition, Global, GlobalKind, Intrinsic, Linkage, ModuleId, Type};
use tenure_core::strategy::Reading;

use super::chain::{ACCESSOR, CHAIN};
use crate::roots::SHADOW_STACK;

const THREAD_LOCAL: &str = "thread_local";

/// Whether it is the variable that [`import`] takes away.
pub fn is_chain(global: &Global) -> bool {
    global.name() == CHAIN.as_bytes()
}

/// Before the roots are emitted: makes the chain of the kind that frames reach only by a call.
pub fn reach_through_accessor(context: &mut Context, module: ModuleId) {
    let names = context.strategies_used(module).into_iter();
    let mut strategies = names.filter_map(|name| context.strategy(name).ok());
    if strategies.any(|it| it.roots().reading() == Reading::ShadowChain) {
        let declare = || Global::variable(CHAIN, Type::PTR, None);
        let chain = context.require_global(module, CHAIN.as_bytes(), declare);
        context.admit_required_globals(module);
        let chain = context.global_mut(chain);
        if matches!(chain.kind, GlobalKind::Variable { .. }) {
            chain.qualifiers = [THREAD_LOCAL.into()].into_iter().collect();
        }
    }
}

/// After lowering: leaves the accessor to the host, and refuses code that would bypass it.
pub fn import(context: &mut Context, module: ModuleId) -> Result<(), Diagnostic> {
    if let Some(accessor) = context.find_global(module, ACCESSOR)
        && let accessor = context.global_mut(accessor)
        && accessor.linkage == Linkage::Weak
        && let Some(function) = accessor.as_function_mut()
    {
        function.definition = Definition::Absent;
        accessor.linkage = Linkage::External;
    }
    let is_lowered_by_llc = |function| {
        let gc = context.global(function).as_function().and_then(|it| it.gc);
        gc.is_some_and(|it| context.gc_name_text(it) == SHADOW_STACK.as_bytes())
    };
    let mut needs_variable = false;
    for (function, body) in context.bodies(module).filter(|it| is_lowered_by_llc(it.0)) {
        needs_variable = true;
        let is_root = |&it: &_| body.intrinsic(context, it) == Some(Intrinsic::GcRoot);
        if let Some(root) = body.all_insts().find(is_root) {
            let message = "`llc` would link this root into a chain that the JIT's host cannot read";
            return Err(Diagnostic::error("cannot-lower", message)
                .at_inst(body, root)
                .in_global(context, function)
                .help("give `llvm.gcroot` only single pointers, and lower the module just once"));
        }
    }
    if let Some(chain) = context.find_global(module, CHAIN) {
        let is_used = (context.unreachable(module, |_, global| global != chain)).is_empty();
        if is_used {
            let message = format!("in a JIT, `@{CHAIN}` would not be the chain of the host");
            return Err(Diagnostic::error("cannot-lower", message)
                .in_global(context, chain)
                .help(format!("get its address from `ptr @{ACCESSOR}()`")));
        }
        context.remove_unreachable(module, |_, global| global != chain);
    }
    if needs_variable {
        // Otherwise `llc` would define it, behind the back of the JIT's table of symbols.
        let mut unused = Global::variable(CHAIN, Type::PTR, Some(context.zero(Type::PTR)));
        unused.linkage = Linkage::AvailableExternally;
        _ = context.add_global(module, unused);
    }
    Ok(())
}

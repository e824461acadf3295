//! Functions without `gc` may use tenure's own intrinsics, which nothing defines.

use tenure_core::Context;
use tenure_core::ir::ModuleId;

use crate::lower::emit::intrinsics::{expand_own, uninvoke_own};
use crate::lower::scope::{Scope, Shared};

pub(crate) fn expand_in_unmanaged(context: &mut Context, module: ModuleId, shared: &Shared) {
    if !shared.has_own_intrinsics {
        return;
    }
    // No expansion depends on the strategy.
    let any = context.strategies_used(module).into_iter().next();
    let functions = context.bodies(module).map(|(function, _)| function);
    let functions = Vec::from_iter(functions.filter(|&it| context.strategy_name_of(it).is_none()));
    context.update_bodies(&functions, |context, function, body| {
        if let Some(strategy) = any.and_then(|name| context.strategy(name).ok()) {
            let scope = Scope::new(context, function, strategy, shared);
            uninvoke_own(&scope, body);
            expand_own(&scope, body);
        }
    });
}

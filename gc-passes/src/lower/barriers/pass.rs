//! Barrier elision as a pass of its own, for calls of the hooks that a front end wrote itself.

use tenure_core::Context;
use tenure_core::ir::{Body, GlobalId, Inst, ModuleId};

use super::elision::Elider;
use crate::lower::plan::polls::is_polled;
use crate::lower::scope::{Scope, Shared};
use crate::{Pass, Report};

pub(crate) struct ElideBarriers;

impl Pass for ElideBarriers {
    fn name(&self) -> &'static str {
        "elide-barriers"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        let functions = crate::lower::unlowered_functions(context, module, report);
        let shared = Shared::new(context, module);
        let elide = |context: &Context, function: GlobalId, body: &mut Body| {
            let strategy = context.strategy_of(function).ok().flatten()?;
            let scope = Scope::new(context, function, strategy, &shared);
            let elider = Elider::new(&scope, body, is_polled(context, function, strategy));
            let is_needless = |&inst: &Inst| is_needless(&scope, body, &elider, inst);
            let needless: Vec<Inst> = body.all_insts().filter(is_needless).collect();
            needless.iter().for_each(|&inst| body.remove(inst));
            Some(needless.len())
        };
        let counts = context.update_bodies(&functions, elide);
        report.count(
            "barriers elided",
            counts.iter().filter_map(|(_, count)| *count).sum(),
        );
    }
}

fn is_needless(scope: &Scope, body: &Body, elider: &Elider, inst: Inst) -> bool {
    let Some(call) = body
        .call(scope.context, inst)
        .filter(|call| call.invoke_targets().is_none())
    else {
        return false;
    };
    let &[object, _, value] = call.arguments() else {
        return false;
    };
    let barriers = &scope.strategy.spec().barriers;
    let calls = |hook: &Option<String>| {
        hook.as_ref()
            .is_some_and(|it| call.target_name() == Some(it.as_bytes()))
    };
    if calls(&barriers.pre_write) || calls(&barriers.copy) {
        return elider.before_write(inst, object).is_some();
    }
    let stores_null = body
        .constant(value)
        .is_some_and(|it| scope.context.is_zero(it));
    calls(&barriers.post_write) && elider.after_write(inst, object, stores_null).is_some()
}

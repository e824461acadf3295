//! Barrier elision as a pass of its own, for calls of the hooks that a front end wrote itself.

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Body, GlobalId, Inst, ModuleId};

use super::history::History;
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
            let polls_to_come = is_polled(context, function, strategy);
            let history = History::new(&scope, body, &Cfg::new(body), polls_to_come);
            let is_needless = |&inst: &Inst| {
                let call = body
                    .call(context, inst)
                    .filter(|it| it.invoke_targets().is_none());
                call.is_some_and(|it| {
                    let fresh = it
                        .arguments()
                        .iter()
                        .find(|&&it| history.is_fresh(it, inst));
                    strategy.accesses().is_needless(&scope, &it, fresh.copied())
                })
            };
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

//! The main job: polls, barriers and roots, as each function's strategy asks.
//!
//! Functions are prepared and polled in parallel. Leaves are then inferred over the whole module, and
//! barriers, hooks and roots follow in parallel again. What changes the module itself comes last.

mod barriers;
mod bases;
mod derived;
pub mod explain;
mod finish;
pub(crate) mod globals;
mod intrinsics;
mod liveness;
pub(crate) mod llvm;
mod prepare;
mod roots;
mod scope;
mod ssa;
mod strip;
mod tail_calls;

use std::sync::{Mutex, PoisonError};

pub(crate) use barriers::ElideBarriers;
use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::{Cfg, DataLayout, Target};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Intrinsic, ModuleId};
use tenure_core::strategy::{GcName, Roots};

use self::scope::{Scope, cannot_lower};
use crate::Report;
use crate::calls::{is_hook, is_naked};
use crate::inline::Hooks;
use crate::leaves::infer_leaves;
use crate::polls::{place_polls, poll_hook};

/// Lowers every function of a module that has a strategy and is not lowered yet.
///
/// The module must have passed the verifier, and have its strategies' hook libraries linked in. After
/// an error in `report` it is not fit to print.
pub fn lower(context: &mut Context, module: ModuleId, report: &mut Report) {
    let all = unlowered_functions(context, module, report);
    globals::list_roots(context, module, report);
    let (by_hand, functions) = set_aside_statepoints(context, module, &all, report);
    let lowering = Lowering::new(context, module, &functions);
    let polls = lowering.each(context, report, prepare_and_poll);
    if report.has_errors() || all.is_empty() {
        return;
    }
    report.count("polls placed", polls.iter().map(|(_, count)| count).sum());
    report.count(
        "calls inferred as leaves",
        infer_leaves(context, module, true),
    );
    if let Err(error) = roots::declare_chain(context, module, &functions) {
        return report.diagnostics.push(error);
    }
    let hooks = match Hooks::collect(context, module) {
        Ok(hooks) => hooks,
        Err(error) => return report.diagnostics.push(error),
    };
    let lowered = lowering.each(context, report, |scope, body| {
        lowering.instrument(scope, body, &hooks)
    });
    if !report.has_errors() {
        finish::finish_module(context, module, &all, lowered, !by_hand.is_empty(), report);
    }
}

/// The definitions that have a strategy and are not lowered. An unknown strategy is an error.
fn unlowered_functions(context: &Context, module: ModuleId, report: &mut Report) -> Vec<GlobalId> {
    let mut functions = Vec::new();
    for (function, _) in context
        .bodies(module)
        .filter(|&(it, _)| !context.is_lowered(it))
    {
        match context.strategy_of(function) {
            Ok(strategy) => functions.extend(strategy.map(|_| function)),
            Err(error) => report
                .diagnostics
                .push(error.to_diagnostic().in_global(context, function)),
        }
    }
    functions
}

/// Separates the functions that have statepoints already, whose roots the verifier has checked, from
/// those that need work. Naked functions are neither.
fn set_aside_statepoints(
    context: &Context,
    module: ModuleId,
    functions: &[GlobalId],
    report: &mut Report,
) -> (Vec<GlobalId>, Vec<GlobalId>) {
    let mut globals = context.module(module).globals().iter();
    let may_have_any =
        globals.any(|&it| context.global(it).intrinsic() == Some(Intrinsic::Statepoint));
    let functions = functions
        .iter()
        .filter(|&&function| !is_naked(context, function));
    functions.partition(|&&function| may_have_any && has_statepoints(context, function, report))
}

/// Also reports such a function if its strategy would have to change it.
fn has_statepoints(context: &Context, function: GlobalId, report: &mut Report) -> bool {
    let body = context.global(function).body();
    let (Some(body), Ok(Some(strategy))) = (body, context.strategy_of(function)) else {
        return false;
    };
    let is_statepoint = |&inst: &_| body.intrinsic(context, inst) == Some(Intrinsic::Statepoint);
    let Some(statepoint) = body.all_insts().find(is_statepoint) else {
        return false;
    };
    let spec = strategy.spec();
    let wants_polls = spec.poll.hook.is_some() && !spec.poll.only_if_defined;
    if wants_polls || spec.barriers.hooks().next().is_some() || !spec.roots.uses_statepoints() {
        let message = "this function has statepoints already, so it cannot be given the \
                       strategy's polls, barriers or roots";
        let error = cannot_lower(body, statepoint, message)
            .help("lower the code as it was before its statepoints were made");
        report.diagnostics.push(error.in_global(context, function));
    }
    true
}

fn prepare_and_poll(scope: &Scope, body: &mut Body) -> Result<usize, Diagnostic> {
    tail_calls::secure_guaranteed(scope, body);
    let Some(hook) = poll_hook(scope.context, scope.module, scope.function, scope.strategy) else {
        return Ok(0);
    };
    // Promotion shows the counters and the addresses that stack slots hide.
    prepare::prepare(scope, body)?;
    let placed = place_polls(scope.context, body, scope.strategy, hook);
    if placed > 0 && scope.strategy.spec().roots != Roots::None {
        bases::check_polls(scope, body, hook)?;
    }
    Ok(placed)
}

/// What lowering did to one function.
struct Lowered {
    barriers: barriers::Outcome,
    hooks_inlined: usize,
    derived_again: usize,
    collecting_callees: Vec<GlobalId>,
    roots: roots::Outcome,
}

/// What the threads share.
struct Lowering<'a> {
    functions: &'a [GlobalId],
    numbers: FxHashMap<GlobalId, usize>,
    layout: DataLayout,
    target: Target,
    has_intrinsics: bool,
    /// One for each thread, so no lock is ever contended.
    memos: Vec<Mutex<FxHashMap<Option<GcName>, roots::Memo>>>,
}

impl<'a> Lowering<'a> {
    fn new(context: &Context, module: ModuleId, functions: &'a [GlobalId]) -> Self {
        Self {
            functions,
            numbers: functions.iter().copied().zip(0..).collect(),
            layout: DataLayout::of(context.module(module)),
            target: Target::of(context.module(module)),
            has_intrinsics: intrinsics::declares_expandable(context, module),
            memos: (0..rayon::current_num_threads())
                .map(|_| Mutex::default())
                .collect(),
        }
    }

    /// Runs one step on every function in parallel. Errors go to `report`.
    fn each<R: Send>(
        &self,
        context: &mut Context,
        report: &mut Report,
        step: impl Fn(&Scope, &mut Body) -> Result<R, Diagnostic> + Sync,
    ) -> Vec<(GlobalId, R)> {
        let results = context.update_bodies(self.functions, |context, function, body| {
            let strategy = context.strategy_of(function).ok().flatten()?;
            let scope = Scope::new(context, function, strategy, &self.layout, self.target);
            Some(step(&scope, body).map_err(|error| error.in_global(context, function)))
        });
        let mut done = Vec::with_capacity(results.len());
        for (function, result) in results {
            match result {
                Some(Ok(result)) => done.push((function, result)),
                Some(Err(error)) => report.diagnostics.push(error),
                None => {}
            }
        }
        done
    }

    fn instrument(
        &self,
        scope: &Scope,
        body: &mut Body,
        hooks: &Hooks,
    ) -> Result<Lowered, Diagnostic> {
        let (context, first_added) = (scope.context, body.inst_count());
        let (mut cfg, barriers) = prepare_and_add_barriers(scope, body)?;
        let hooks_inlined = hooks.expand(context, scope.function, body, scope.strategy)?;
        if hooks_inlined > 0 || !barriers.decisions.is_empty() {
            cfg = prepare::prepare(scope, body)?;
        }
        let collecting_callees = strip::strip_body(scope, body);
        let function_number = self
            .numbers
            .get(&scope.function)
            .copied()
            .unwrap_or_default();
        let memos =
            &self.memos[rayon::current_thread_index().unwrap_or_default() % self.memos.len()];
        let mut memos = memos.lock().unwrap_or_else(PoisonError::into_inner);
        let memo = memos
            .entry(context.strategy_name_of(scope.function))
            .or_default();
        let needed = |&inst: &_| intrinsics::needs_expansion(scope, body, inst);
        let calls: Vec<_> = match self.has_intrinsics {
            true => body.all_insts().filter(needed).collect(),
            false => Vec::new(),
        };
        if !calls.is_empty() {
            let mut bases = bases::Bases::infer(scope, body, &cfg);
            intrinsics::expand(scope, body, &mut bases, &calls)?;
        }
        let safepoints = liveness::Safepoints::find(body, |inst| scope.is_safepoint(body, inst));
        let (mut bases, mut derived_again) = (bases::Bases::infer(scope, body, &cfg), 0);
        if !safepoints.all().is_empty() {
            derived::check_funclet_phis(scope, &cfg, body)?;
            derived_again = derived::derive_again(scope, body, &cfg, &safepoints, &mut bases)?;
            prepare::remove_dead_references(scope, body, first_added);
        }
        let roots = roots::Job {
            scope,
            cfg: &cfg,
            safepoints: &safepoints,
            is_root: &|body, it| scope.is_reference(body.type_of(it)) && !bases.is_derived(it),
            function_number,
        }
        .lower_roots(body, memo)?;
        body.shrink_to_fit();
        Ok(Lowered {
            barriers,
            hooks_inlined,
            derived_again,
            collecting_callees,
            roots,
        })
    }
}

fn prepare_and_add_barriers(
    scope: &Scope,
    body: &mut Body,
) -> Result<(Cfg, barriers::Outcome), Diagnostic> {
    let cfg = prepare::prepare(scope, body)?;
    if !barriers::has_work(scope) {
        return Ok((cfg, barriers::Outcome::default()));
    }
    let instrument = !is_hook(scope.strategy, scope.context.global(scope.function).name());
    Ok((cfg, barriers::insert_barriers(scope, body, instrument)?))
}

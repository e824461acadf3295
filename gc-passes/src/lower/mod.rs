//! The main job: polls, barriers and roots, as each function's strategy asks.
//!
//! Each stage works on all functions in parallel. What concerns the whole module comes between them.

mod barriers;
mod compressed;
mod debug_homes;
mod debug_records;
mod derived;
pub mod explain;
mod finish;
mod integers;
mod intrinsics;
mod keep_coroutines;
mod legal;
mod liveness;
mod operands;
mod owners;
pub(crate) mod plan;
mod plugin_passes;
mod prepare;
pub mod protect;
mod provenance;
mod rehearsal;
mod roots;
mod scope;
mod selection;
mod ssa;
mod steps;
mod strip;
mod tags;
mod tail_calls;
mod zeros;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use barriers::ElideBarriers;
pub use finish::StackMapFate;
pub use keep_coroutines::keep_coroutines;
pub use plugin_passes::FormCheck;
pub use rehearsal::Rehearsal;
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::{CallGraph, Callees, GlobalRoots};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::global_table;
use tenure_core::ir::{Body, GlobalId, ModuleId};
use tenure_core::strategy::{Cache, GcName, Moment, Stage};

use self::provenance::Leaves;
use self::scope::{Scope, Shared};
use self::selection::{by_back_end, set_aside_statepoints, unlowered_functions};
use self::steps::{Observer, Work};
use crate::Report;
use crate::inline::Hooks;

/// Takes the functions of a module that have a strategy, and are not lowered yet, through the stages.
///
/// They must be well formed, and their strategies' hook libraries linked in. Stages after the plan
/// read other functions too, so by then the whole module must be well formed.
pub struct Lowering {
    module: ModuleId,
    /// With those that need nothing but to be marked as lowered.
    all: Vec<GlobalId>,
    with_own_statepoints: Vec<GlobalId>,
    functions: Vec<GlobalId>,
    numbers: FxHashMap<GlobalId, usize>,
    /// The front end's helpers for tags that were inlined everywhere.
    spent_helpers: Vec<GlobalId>,
    works: Vec<Mutex<Work>>,
    reached: Option<Stage>,
    has_failed: bool,
    shared: Shared,
    graph: CallGraph,
    hooks: Hooks,
    global_roots: Vec<GlobalRoots>,
    /// One for each thread, so no lock is ever contended.
    memos: Vec<Mutex<FxHashMap<Option<GcName>, Cache>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Lowering {
    /// Picks the functions, and changes nothing.
    pub fn new(
        context: &Context,
        module: ModuleId,
        form_check: FormCheck,
        report: &mut Report,
    ) -> Self {
        let mut shared = Shared::new(context, module);
        shared.form_check = Some(form_check);
        let all = unlowered_functions(context, module, &mut Report::default());
        let (by_hand, functions) = set_aside_statepoints(context, module, &all, report);
        Self {
            module,
            all,
            with_own_statepoints: by_hand,
            numbers: functions.iter().copied().zip(0..).collect(),
            works: functions.iter().map(|_| Mutex::default()).collect(),
            functions,
            spent_helpers: Vec::new(),
            reached: None,
            has_failed: false,
            shared,
            graph: CallGraph::default(),
            hooks: Hooks::default(),
            global_roots: Vec::new(),
            memos: (0..rayon::current_num_threads())
                .map(|_| Mutex::default())
                .collect(),
        }
    }

    /// The functions whose bodies it changes.
    pub fn functions(&self) -> &[GlobalId] {
        &self.functions
    }

    /// Which calls may collect, once the plan is made.
    pub fn call_graph(&self) -> &CallGraph {
        &self.graph
    }

    /// The last stage that has run.
    pub fn reached(&self) -> Option<Stage> {
        self.reached
    }

    /// Whether a stage could not be completed, for a reason that it has reported. No other then runs.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Runs the stages up to `goal` that have not run yet.
    pub fn advance(&mut self, context: &mut Context, goal: Stage, report: &mut Report) {
        self.advance_observed(context, goal, report, &|_, _, _, _| Ok(()));
    }

    fn advance_observed(
        &mut self,
        context: &mut Context,
        goal: Stage,
        report: &mut Report,
        observer: Observer,
    ) {
        let (reached, goes_on) = (self.reached, !self.has_failed);
        let is_due = |stage| goes_on && reached < Some(stage) && stage <= goal;
        self.reached = reached.max(Some(goal));
        if is_due(Stage::Prepare) {
            self.spent_helpers = tags::open_helpers(context, self.module, &self.functions);
        }
        let known_globals = context.module(self.module).globals().len();
        // Two stages share one visit of each function, while it is in the cache.
        if is_due(Stage::Prepare) || is_due(Stage::Plan) {
            let unpolled =
                is_due(Stage::Plan).then(|| plan::poll_hook_callees(context, self.module, report));
            self.has_failed = !self.each(context, report, |scope, body, work| {
                if is_due(Stage::Prepare) {
                    work.prepare(scope, body)?;
                }
                match is_due(Stage::Plan) {
                    true => work.add_transitions(scope, body),
                    false => Ok(()),
                }
            }) || unpolled
                .is_some_and(|it| !self.add_polls(context, &it, report));
            if self.has_failed {
                return;
            }
        }
        if is_due(Stage::Plan) {
            let _span = tracing::debug_span!(target: "tenure", "plan").entered();
            finish::admit_helpers(context, self.module, known_globals);
            self.graph = CallGraph::new(context, self.module, |_, _| false);
            plan::settle_calls(context, &self.graph, &self.functions, report);
        }
        for (stage, moment) in [
            (Stage::Plan, Moment::After(Stage::Plan)),
            (Stage::Emit, Moment::Before(Stage::Emit)),
        ] {
            if is_due(stage) && scope::has_passes(context, self.module) {
                self.has_failed = !self.each(context, report, |scope, body, work| {
                    work.run_pass(scope, body, moment)
                });
                if self.has_failed {
                    return;
                }
            }
        }
        if is_due(Stage::Emit)
            && let Err(error) = self.survey_module(context, report)
        {
            self.has_failed = true;
            return report.diagnostics.push(error);
        }
        if is_due(Stage::Emit) || is_due(Stage::Roots) {
            self.has_failed = !self.each(context, report, |scope, body, work| {
                if is_due(Stage::Emit) {
                    work.emit(scope, body, &self.hooks, observer)?;
                }
                if is_due(Stage::Roots) {
                    let thread = rayon::current_thread_index().unwrap_or_default();
                    let mut memos = lock(&self.memos[thread % self.memos.len()]);
                    let memo = memos.entry(scope.context.strategy_name_of(scope.function));
                    work.add_roots(scope, body, memo.or_default())?;
                }
                Ok(())
            });
            legal::blame_target_once(report);
        }
    }

    /// Returns whether it ended on each function.
    fn add_polls(
        &self,
        context: &mut Context,
        unpolled: &FxHashSet<GlobalId>,
        report: &mut Report,
    ) -> bool {
        let polled = self.functions.iter().filter(|it| !unpolled.contains(it));
        let placements = plan::polls::plan(context, &Vec::from_iter(polled.copied()));
        placements.is_empty()
            || self.each(context, report, |scope, body, work| {
                let placement = placements.get(&scope.function);
                placement.map_or(Ok(()), |it| work.add_polls(scope, body, it))
            })
    }

    /// Learns what each function needs to know of the others.
    fn survey_module(
        &mut self,
        context: &mut Context,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let _span = tracing::debug_span!(target: "tenure", "summaries").entered();
        for (back_end, functions) in by_back_end(context, &self.functions) {
            back_end.begin(context, self.module, &functions)?;
        }
        let lenders = self.functions.iter().zip(&self.works);
        let lenders = lenders.filter(|(_, work)| lock(work).features.has_raw_memory());
        let lenders: Vec<_> = lenders.map(|(&function, _)| function).collect();
        self.shared.callees = Callees::new(context, &self.shared.layout, &lenders);
        Leaves::summarize(context, &self.graph, &self.functions, &mut self.shared);
        self.shared.ignore_object = barriers::without_object(context, self.module);
        legal::check_module(context, self.module, &self.graph, &self.shared, report);
        self.global_roots = legal::survey_variables(context, self.module, report);
        let shared = &self.shared;
        self.hooks = Hooks::collect(
            context,
            self.module,
            shared.base_mark,
            &|function, strategy, body| match self.numbers.contains_key(&function) {
                true => Ok(()),
                false => prepare::prepare(&Scope::new(context, function, strategy, shared), body)
                    .map(drop),
            },
        )?;
        Ok(())
    }

    /// Makes the changes outside the bodies, once every stage has run without an error.
    pub fn finish(self, context: &mut Context, stack_map: StackMapFate, report: &mut Report) {
        let works = self.works.into_iter();
        let works = works.map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner));
        let lowered = self.functions.into_iter().zip(works.map(|work| work.done));
        let module = self.module;
        prepare::expand_in_unmanaged(context, module, &self.shared);
        global_table::list_roots(context, module, self.global_roots, report);
        compressed::lower_module(context, module);
        if !self.all.is_empty() {
            finish::finish_module(
                context,
                module,
                &self.all,
                lowered.collect(),
                self.with_own_statepoints,
                stack_map,
                report,
            );
        }
        tags::remove_helpers(context, module, &self.spent_helpers);
    }

    /// Runs one step on every function in parallel, and returns whether it ended on each.
    fn each(
        &self,
        context: &mut Context,
        report: &mut Report,
        step: impl Fn(&Scope, &mut Body, &mut Work) -> Result<(), Diagnostic> + Sync,
    ) -> bool {
        let results = context.update_bodies(&self.functions, |context, function, body| {
            let strategy = context.strategy_of(function).ok().flatten()?;
            let number = self.numbers[&function];
            let scope = Scope::new(context, function, strategy, &self.shared).numbered(number);
            let name = || String::from_utf8_lossy(scope.name());
            let _span =
                tracing::debug_span!(target: "tenure", "function", name = %name()).entered();
            let failure = step(&scope, body, &mut lock(&self.works[number])).err();
            let findings = scope.take_findings();
            (failure.is_some() || !findings.is_empty()).then(|| Box::new((findings, failure)))
        });
        let mut is_whole = true;
        for (function, outcome) in results {
            let (findings, failure) = outcome.map(|it| *it).unwrap_or_default();
            is_whole &= failure.is_none();
            let all = findings.into_iter().chain(failure);
            report
                .diagnostics
                .extend(all.map(|it| it.in_global(context, function)));
        }
        is_whole
    }
}

//! The main job: polls, barriers and roots, as each function's strategy asks.
//!
//! Each stage works on all functions in parallel. What concerns the whole module comes between them.

mod analysis;
mod compressed;
mod debug_records;
mod emit;
pub mod explain;
mod finish;
mod keep_coroutines;
pub(crate) mod plan;
mod plugin_passes;
mod prepare;
pub mod protect;
mod rehearsal;
mod roots;
mod scope;
mod selection;
mod steps;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use emit::barriers::ElideBarriers;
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
use tenure_core::parallel;
use tenure_core::strategy::{Cache, GcName, Moment, Stage};

use self::analysis::provenance::Leaves;
use self::emit::{barriers, legal};
use self::prepare::tags;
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
    failure: Option<Diagnostic>,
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
            failure: None,
            shared,
            graph: CallGraph::default(),
            hooks: Hooks::default(),
            global_roots: Vec::new(),
            memos: (0..parallel::threads()).map(|_| Mutex::default()).collect(),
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

    /// The first finding with which a stage gave up, which it has also reported. No other stage then runs.
    pub fn failure(&self) -> Option<&Diagnostic> {
        self.failure.as_ref()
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
        let reached = self.reached;
        self.reached = reached.max(Some(goal));
        if self.failure.is_none() {
            let is_due = |stage| reached < Some(stage) && stage <= goal;
            self.failure = self.run_stages(context, is_due, report, observer).err();
        }
    }

    /// Two stages share one visit of each function where they can, while it is in the cache.
    fn run_stages(
        &mut self,
        context: &mut Context,
        is_due: impl Fn(Stage) -> bool,
        report: &mut Report,
        observer: Observer,
    ) -> Result<(), Diagnostic> {
        let [prepares, plans, emits, adds_roots] = Stage::ALL.map(is_due);
        if prepares {
            self.spent_helpers = tags::open_helpers(context, self.module, &self.functions);
        }
        let known_globals = context.module(self.module).globals().len();
        let unpolled = plans.then(|| plan::poll_hook_callees(context, self.module, report));
        if prepares || plans {
            self.each(context, report, |scope, body, work| {
                if prepares {
                    work.prepare(scope, body)?;
                }
                if plans {
                    work.add_transitions(scope, body)?;
                }
                Ok(())
            })?;
        }
        if let Some(unpolled) = unpolled {
            self.add_polls(context, &unpolled, report)?;
            let span = tracing::debug_span!(target: "tenure", "plan").entered();
            finish::admit_helpers(context, self.module, known_globals);
            self.graph = CallGraph::new(context, self.module, |_, _| false);
            plan::settle_calls(context, &self.graph, &self.functions, report);
            drop(span);
            self.run_passes(context, Moment::After(Stage::Plan), report)?;
        }
        if emits {
            self.run_passes(context, Moment::Before(Stage::Emit), report)?;
            self.survey_module(context, report)
                .inspect_err(|error| report.diagnostics.push(error.clone()))?;
        }
        if !(emits || adds_roots) {
            return Ok(());
        }
        let outcome = self.each(context, report, |scope, body, work| {
            if emits {
                work.emit(scope, body, &self.hooks, observer)?;
            }
            if adds_roots {
                let thread = parallel::thread_index();
                let mut memos = lock(&self.memos[thread % self.memos.len()]);
                let memo = memos.entry(scope.context.strategy_name_of(scope.function));
                work.add_roots(scope, body, memo.or_default())?;
            }
            Ok(())
        });
        legal::blame_target_once(report);
        outcome
    }

    fn run_passes(
        &self,
        context: &mut Context,
        moment: Moment,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        if !scope::has_passes(context, self.module) {
            return Ok(());
        }
        self.each(context, report, |scope, body, work| {
            work.run_pass(scope, body, moment)
        })
    }

    fn add_polls(
        &self,
        context: &mut Context,
        unpolled: &FxHashSet<GlobalId>,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let polled = self.functions.iter().filter(|it| !unpolled.contains(it));
        let placements = plan::polls::plan(context, &Vec::from_iter(polled.copied()));
        if placements.is_empty() {
            return Ok(());
        }
        self.each(context, report, |scope, body, work| {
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
        let bare_allocators = self.functions.iter().filter_map(|&function| {
            let strategy = context
                .strategy_of(function)
                .ok()
                .flatten()
                .filter(|it| it.tag_bits() != 0)?;
            let scope = Scope::new(context, function, strategy, &self.shared);
            Some(tags::bare_allocators(
                &scope,
                context.global(function).body()?,
            ))
        });
        self.shared.bare_allocators = bare_allocators.flatten().collect();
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

    /// Runs one step on every function in parallel. It reports every failure, and returns the first too.
    fn each(
        &self,
        context: &mut Context,
        report: &mut Report,
        step: impl Fn(&Scope, &mut Body, &mut Work) -> Result<(), Diagnostic> + Sync,
    ) -> Result<(), Diagnostic> {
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
        let mut first_failure = None;
        for (function, outcome) in results {
            let (findings, failure) = outcome.map(|it| *it).unwrap_or_default();
            if first_failure.is_none() {
                first_failure = failure.clone().map(|it| it.in_global(context, function));
            }
            let all = findings.into_iter().chain(failure);
            report
                .diagnostics
                .extend(all.map(|it| it.in_global(context, function)));
        }
        first_failure.map_or(Ok(()), Err)
    }
}

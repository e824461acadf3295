//! What lowering would decide, and why, in terms of the input.

mod calls;
mod references;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location};
use tenure_core::ir::{Body, GlobalId, Inst, ModuleId};
use tenure_core::strategy::Elision;

use super::barriers::Decision;
use super::scope::Scope;
use super::{
    Lowering, prepare_and_add_barriers, prepare_and_poll, set_aside_statepoints,
    unlowered_functions,
};
use crate::Report;
use crate::leaves::infer_leaves;

/// The decisions for one function.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Account {
    /// The function.
    pub function: GlobalId,
    /// Where its last instruction is.
    pub end: Option<Location>,
    /// Those that are live across a safepoint.
    pub references: Vec<Reference>,
    /// Its calls and barriers, in the order of the input.
    pub steps: Vec<Step>,
}

/// A value that a collector must know of.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reference {
    /// Such as `%list`; empty if it has no name.
    pub name: String,
    /// Where it is defined.
    pub definition: Option<Location>,
    /// The name and the definition of its base, unless it is one.
    pub base: Option<(String, Option<Location>)>,
    /// The first and the last instruction of each stretch where it is live.
    pub ranges: Vec<(Location, Location)>,
}

/// A call or a barrier.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Step {
    /// The call, or the access that the barrier is for.
    pub location: Option<Location>,
    /// What was decided.
    pub verdict: Verdict,
    /// Such as `call of @f` or `post-write barrier`.
    pub subject: String,
    /// Why it was decided.
    pub reason: &'static str,
    /// The place that the reason speaks of.
    pub cause: Option<Location>,
    /// Up to [`Step::MOST_LISTED`] of the references that are live during it, by their place in
    /// [`Account::references`], each with a later use that keeps it alive.
    pub live: Vec<(usize, Option<Location>)>,
    /// How many are live in all.
    pub live_count: usize,
}

impl Step {
    /// Keeps an account linear in its function.
    pub const MOST_LISTED: usize = 64;

    fn new(
        location: Option<Location>,
        verdict: Verdict,
        subject: String,
        reason: &'static str,
    ) -> Self {
        Self {
            location,
            verdict,
            subject,
            reason,
            cause: None,
            live: Vec::new(),
            live_count: 0,
        }
    }
}

/// What was decided about a [`Step`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The call may collect.
    Safepoint,
    /// The call needs no roots.
    PlainCall,
    /// The barrier stays.
    Kept,
    /// The barrier goes.
    Elided,
}

/// Takes the functions that [`lower`](crate::lower()) would lower through polls, leaf inference and
/// barriers, and gives an account of each. The module is not fit to print afterwards.
pub fn explain(context: &mut Context, module: ModuleId, report: &mut Report) -> Vec<Account> {
    let all = unlowered_functions(context, module, report);
    let (_, functions) = set_aside_statepoints(context, module, &all, report);
    let lowering = Lowering::new(context, module, &functions);
    let before = lowering.each(context, report, |scope, body| {
        let written: FxHashSet<Inst> = body
            .all_insts()
            .filter(|&it| scope.is_safepoint(body, it))
            .collect();
        let first_added = body.inst_count();
        prepare_and_poll(scope, body)?;
        Ok(calls::Written {
            safepoints: written,
            first_added,
        })
    });
    if report.has_errors() {
        return Vec::new();
    }
    infer_leaves(context, module, true);
    let written: FxHashMap<_, _> = before.into_iter().collect();
    let causes = calls::first_collecting_calls(context, module);
    let accounts = lowering.each(context, report, |scope, body| {
        account(scope, body, &written[&scope.function], &causes)
    });
    accounts.into_iter().map(|(_, account)| account).collect()
}

fn account(
    scope: &Scope,
    body: &mut Body,
    written: &calls::Written,
    causes: &calls::Causes,
) -> Result<Account, Diagnostic> {
    let end = body
        .all_insts()
        .filter_map(|inst| body.location(inst))
        .max();
    let mut calls: Vec<(Inst, Step)> = body
        .all_insts()
        .filter_map(|inst| Some((inst, calls::step(scope, body, inst, written, causes)?)))
        .collect();
    let (cfg, barriers) = prepare_and_add_barriers(scope, body)?;
    let references = references::trace(scope, body, &cfg, &mut calls)?;
    let barriers = barriers
        .decisions
        .iter()
        .map(|decision| barrier_step(scope, body, decision));
    let mut steps: Vec<Step> = calls
        .into_iter()
        .map(|(_, step)| step)
        .chain(barriers)
        .collect();
    steps.sort_by_key(|step| step.location);
    Ok(Account {
        function: scope.function,
        end,
        references,
        steps,
    })
}

fn barrier_step(scope: &Scope, body: &Body, decision: &Decision) -> Step {
    let elides_fresh = scope
        .strategy
        .spec()
        .barriers
        .elide
        .contains(&Elision::FreshObject);
    let (verdict, reason) = match decision.elided {
        Some(Elision::NullValue) => (Verdict::Elided, "the stored value is null"),
        Some(_) => (
            Verdict::Elided,
            "no safepoint lies between the object's allocation and here",
        ),
        None if decision.kind == "read" => (
            Verdict::Kept,
            "every reference that is loaded from the heap has one",
        ),
        None if elides_fresh => (
            Verdict::Kept,
            "the object may be older than the last safepoint",
        ),
        None => (
            Verdict::Kept,
            "it writes to the heap, and no reason in `barriers.elide` applies",
        ),
    };
    Step::new(
        body.location(decision.access),
        verdict,
        format!("{} barrier", decision.kind),
        reason,
    )
}

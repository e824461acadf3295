//! What lowering would decide, and why, in terms of the input.

mod calls;
mod references;

use std::sync::Mutex;

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::{Diagnostic, Location};
use tenure_core::ir::{Body, GlobalId, Inst};
use tenure_core::strategy::{Decision, Elision, Optimization, Stage};

use self::calls::Reasons;
use super::scope::Scope;
use super::steps::Work;
use super::{Lowering, lock};
use crate::Report;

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

impl Lowering {
    /// Runs the stages after the plan, and gives an account of each function.
    pub fn explain(&mut self, context: &mut Context, report: &mut Report) -> Vec<Account> {
        let reasons = Reasons::new(context, self.module, &self.graph, &self.functions);
        let accounts = Mutex::new(Vec::new());
        self.advance_observed(context, Stage::Roots, report, &|scope, body, cfg, work| {
            let account = account(scope, &mut body.clone(), cfg, work, &reasons)?;
            lock(&accounts).push(account);
            Ok(())
        });
        let mut accounts = std::mem::take(&mut *lock(&accounts));
        accounts.sort_by_key(|account| self.numbers[&account.function]);
        accounts
    }
}

fn account(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    work: &Work,
    reasons: &Reasons,
) -> Result<Account, Diagnostic> {
    let end = body
        .all_insts()
        .filter_map(|inst| body.location(inst))
        .max();
    let mut calls: Vec<(Inst, Step)> = body
        .all_insts()
        .filter(|inst| inst.index() < work.first_emitted)
        .filter_map(|inst| Some((inst, reasons.step(scope, body, inst, work.first_added)?)))
        .collect();
    let references = references::trace(scope, body, cfg, &mut calls)?;
    let barriers = work
        .done
        .barriers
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
    let fresh = Optimization::ElideBarrier(Elision::FreshObject);
    let elides_fresh = scope.strategy.allows(fresh, scope.context, scope.function);
    let (verdict, reason) = match decision.elided {
        Some(Elision::NullValue) => (Verdict::Elided, "the stored value is null"),
        Some(Elision::Immediate) => (Verdict::Elided, "the stored value is an immediate"),
        Some(Elision::RepeatedObject) => (
            Verdict::Elided,
            "the object has had this barrier since the last safepoint",
        ),
        Some(_) => (
            Verdict::Elided,
            "no safepoint lies between the object's allocation and here",
        ),
        None if decision.kind == "read" => (
            Verdict::Kept,
            "every reference that is loaded from the heap has one",
        ),
        None if !["pre-write", "post-write", "copy"].contains(&decision.kind) => {
            (Verdict::Kept, "the strategy has one for every such access")
        }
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

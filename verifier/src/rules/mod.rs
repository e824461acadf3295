//! The rules that need a strategy, and which of them apply to which function.

mod bases;
mod contracts;
mod held;
mod hidden;
mod hooks;
mod interior;
mod kept;
mod lifetimes;
mod no_strategy;
mod roots;
mod slots;
mod stale;

use tenure_core::analysis::coroutine;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Call, Intrinsic};
use tenure_core::strategy::Reading;

pub(crate) use self::hooks::check_hooks;
pub(crate) use self::no_strategy::check_strategy_fits;
use crate::analysis::{Judge, Safepoints, Subject, Survey, find_reports, without_dead_code};
use crate::function::Function;

/// How far along a function is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// It has no `gc` clause, so lowering leaves it alone.
    Unmanaged,
    /// Lowering judges it, against its plan.
    Unlowered,
    /// It has statepoints, or tenure has lowered it.
    Lowered,
}

impl Stage {
    fn of(function: &Function) -> Self {
        let (context, id) = (function.context, function.id);
        let is_statepoint = |call: &Call| call.intrinsic() == Some(Intrinsic::Statepoint);
        match context.strategy_name_of(id) {
            None => Self::Unmanaged,
            Some(_) if context.is_lowered(id) || function.calls.iter().any(is_statepoint) => {
                Self::Lowered
            }
            Some(_) => Self::Unlowered,
        }
    }
}

/// The rules that hold wherever the safepoints are. Returns whether the others can be checked.
pub(crate) fn check_contracts(function: &Function, found: &mut Vec<Diagnostic>) -> bool {
    let (context, id, before) = (function.context, function.id, found.len());
    let strategy = context.strategy_of(id).unwrap_or_else(|error| {
        found.push(error.to_diagnostic());
        None
    });
    contracts::check(function, strategy, found);
    if found.len() > before {
        return false;
    }
    contracts::check_gcroots(function, found);
    if let Some(strategy) = strategy.filter(|_| Stage::of(function) == Stage::Unlowered) {
        found.extend(strategy.check(context, id, function.body));
    }
    true
}

/// The rules about safepoints, for the code as it stands.
pub(crate) fn check_safepoints(survey: &Survey, function: &Function, found: &mut Vec<Diagnostic>) {
    let stage = Stage::of(function);
    for &judge in survey.judges(function.id) {
        let mut findings = Findings::of(survey, function, judge, stage);
        // Few functions have both dead code and findings, so dead code is looked for last.
        if !findings.on_paths.is_empty()
            && let Some(body) = without_dead_code(function)
        {
            let pruned = Function::new(function.context, function.id, &body);
            findings.on_paths = Findings::of(survey, &pruned, judge, stage).on_paths;
        }
        found.extend(findings.anywhere.into_iter().chain(findings.on_paths));
    }
}

#[derive(Default)]
struct Findings {
    /// Faults that keep a function from being compiled, even in code that cannot run.
    anywhere: Vec<Diagnostic>,
    /// Faults that matter only in code that can run.
    on_paths: Vec<Diagnostic>,
}

impl Findings {
    fn of(survey: &Survey, function: &Function, judge: Judge, stage: Stage) -> Self {
        let mut findings = Self::default();
        hooks::check_leaf(survey, function, judge, &mut findings.on_paths);
        // In a function without `gc`, the same calls would be blamed again.
        let is_blamed = stage == Stage::Unmanaged && !findings.on_paths.is_empty();
        // A conservative collector finds an address wherever it is.
        if let Some(strategy) = judge.strategy.filter(|it| !it.roots().is_conservative())
            && stage != Stage::Unlowered
            && !is_blamed
        {
            findings
                .add_lost_references(&Subject::new(survey, function, judge.name, strategy), stage);
        }
        findings
    }

    fn add_lost_references(&mut self, subject: &Subject, stage: Stage) {
        if let Some(error) = contracts::check_target(subject).filter(|_| stage == Stage::Lowered) {
            return self.anywhere.push(error);
        }
        let found = &mut self.on_paths;
        // Where nothing moves, lowering keeps these alive.
        let is_wrapper = || {
            subject
                .context
                .global(subject.id)
                .name()
                .starts_with(b"tenure.")
        };
        let is_seen_to = (stage == Stage::Lowered || is_wrapper()) && !subject.strategy.moves();
        if !is_seen_to {
            contracts::check_variadic_calls(subject, &mut self.anywhere);
        }
        if subject.holds_any() {
            hidden::check(subject, found);
        }
        if subject.holds_any() && !is_seen_to {
            held::check_setjmp(subject, found);
        }
        let is_inlined = || {
            subject
                .strategy
                .is_hook(subject.context.global(subject.id).name())
        };
        match stage {
            Stage::Lowered => check_lowered(subject, found),
            _ if subject.holds_any() && !is_inlined() => held::check_unmanaged(subject, found),
            _ => {}
        }
    }
}

fn check_lowered(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let all = subject.collecting_calls();
    let (mut safepoints, mut unwrapped) = (Safepoints::default(), Safepoints::default());
    let needs_wrapping = subject.strategy.roots().uses_statepoints()
        && !coroutine::is_unsplit(subject.context, subject.id);
    for &position in all.all() {
        match subject.intrinsic(subject.insts[position as usize]) {
            Some(Intrinsic::Statepoint) => safepoints.push(position),
            _ if needs_wrapping => unwrapped.push(position),
            _ => safepoints.push(position),
        }
    }
    let mut reports = find_reports(subject, &safepoints);
    found.append(&mut reports.findings);
    let mut stale_users = Default::default();
    match subject.strategy.roots().reading() {
        Reading::Frames if !subject.strategy.moves() => {
            kept::check(subject, &safepoints, &reports, found)
        }
        _ => stale_users = stale::check(subject, &safepoints, &reports, found),
    }
    bases::check(subject, found);
    interior::check_roots(subject, &reports, found);
    lifetimes::check(subject, &safepoints, &reports, found);
    slots::check(subject, &safepoints, &reports, found);
    held::check_unwrapped(subject, &unwrapped, &stale_users, found);
}

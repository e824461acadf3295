//! The rules that need a strategy, and which of them apply to which function.

mod bases;
mod contracts;
mod globals;
mod held;
mod hidden;
mod hooks;
mod interior;
mod lifetimes;
mod slots;
mod stack_bytes;
mod stale;
mod unlisted_space;

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Call, Intrinsic};
use tenure_core::strategy::{GcStrategy, Roots};

pub(crate) use self::globals::check_variables;
pub(crate) use self::hooks::check_hooks;
use crate::analysis::{Reports, Safepoints, Subject, Survey, is_hook, without_dead_code};
use crate::function::Function;
pub(crate) use unlisted_space::check_spaces;

/// How far along a function is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// It has no `gc` clause, so lowering leaves it alone.
    Unmanaged,
    Unlowered,
    /// It has statepoints, or tenure has lowered it.
    Lowered,
}

pub(crate) fn check(survey: &Survey, function: &Function, found: &mut Vec<Diagnostic>) {
    let (context, id) = (function.context, function.id);
    let strategy = match context.strategy_of(id) {
        Ok(strategy) => strategy,
        Err(error) => return found.push(error.to_diagnostic()),
    };
    let is_statepoint = |call: &Call| call.intrinsic() == Some(Intrinsic::Statepoint);
    let stage = match strategy {
        None => Stage::Unmanaged,
        Some(_) if context.is_lowered(id) || function.calls.iter().any(is_statepoint) => {
            Stage::Lowered
        }
        Some(_) => Stage::Unlowered,
    };
    let before = found.len();
    contracts::check(survey, function, strategy, found);
    if found.len() > before {
        return;
    }
    contracts::check_gcroots(function, found);
    if let Some(strategy) = strategy.filter(|_| stage == Stage::Unlowered) {
        found.extend(strategy.check(context, id, function.body));
    }
    let mut findings = Findings::of(survey, function, strategy, stage);
    // Few functions have both dead code and findings, so dead code is looked for last.
    if !findings.on_paths.is_empty()
        && let Some(body) = without_dead_code(function)
    {
        let pruned = Function::new(context, id, &body);
        findings.on_paths = Findings::of(survey, &pruned, strategy, stage).on_paths;
    }
    found.extend(findings.anywhere.into_iter().chain(findings.on_paths));
}

#[derive(Default)]
struct Findings {
    /// Faults that keep a function from being lowered, even in code that cannot run.
    anywhere: Vec<Diagnostic>,
    /// Faults that matter only in code that can run.
    on_paths: Vec<Diagnostic>,
}

impl Findings {
    fn of(
        survey: &Survey,
        function: &Function,
        strategy: Option<&dyn GcStrategy>,
        stage: Stage,
    ) -> Self {
        let mut findings = Self::default();
        hooks::check_leaf(survey, function, strategy, &mut findings.on_paths);
        if stage == Stage::Unmanaged && !findings.on_paths.is_empty() {
            // The same calls would be blamed again.
            return findings;
        }
        for &strategy in strategy
            .as_ref()
            .map_or(&survey.strategies[..], std::slice::from_ref)
        {
            let subject = Subject::new(survey, function, strategy);
            if stage == Stage::Unlowered {
                interior::check(&subject, &mut findings.on_paths);
            }
            // A conservative collector finds an address wherever it is.
            if strategy.spec().roots != Roots::None {
                findings.add_lost_references(&subject, stage);
            }
        }
        findings
    }

    fn add_lost_references(&mut self, subject: &Subject, stage: Stage) {
        let found = &mut self.on_paths;
        if stage == Stage::Unlowered {
            stack_bytes::check_mixed_use(subject, &mut self.anywhere);
        }
        contracts::check_variadic_calls(subject, &mut self.anywhere);
        if subject.holds_any() {
            hidden::check(subject, found);
            held::check_setjmp(subject, stage == Stage::Unlowered, found);
            if !subject.context.is_lowered(subject.id) {
                stack_bytes::check_untyped_copies(subject, found);
            }
        }
        let is_inlined = || is_hook(subject.strategy, subject.context.global(subject.id).name());
        match stage {
            Stage::Lowered => check_lowered(subject, found),
            Stage::Unmanaged if subject.holds_any() && !is_inlined() => {
                held::check_unmanaged(subject, found)
            }
            _ => {}
        }
    }
}

fn check_lowered(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let all = subject.collecting_calls();
    let (mut safepoints, mut unwrapped) = (Safepoints::default(), Safepoints::default());
    let needs_wrapping = subject.strategy.spec().roots.uses_statepoints();
    for &position in all.all() {
        match subject.intrinsic(subject.insts[position as usize]) {
            Some(Intrinsic::Statepoint) => safepoints.push(position),
            _ if needs_wrapping => unwrapped.push(position),
            _ => safepoints.push(position),
        }
    }
    let mut reports = Reports::new(subject, &safepoints);
    found.append(&mut reports.findings);
    let stale_users = stale::check(subject, &safepoints, &reports, found);
    bases::check(subject, found);
    interior::check_roots(subject, &reports, found);
    lifetimes::check(subject, &safepoints, &reports, found);
    slots::check(subject, &safepoints, &reports, found);
    held::check_unwrapped(subject, &unwrapped, &stale_users, found);
}

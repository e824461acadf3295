//! A function fits its strategy, its target and this release.

use tenure_core::analysis::coroutine;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Attribute, Call, Inst, Intrinsic, Value, attr};
use tenure_core::strategy::{GcStrategy, Managed};

use crate::analysis::Subject;
use crate::codes::{
    FOREIGN_INTRINSIC, INVALID_GCROOT, INVALID_STATEPOINT, LATE_GCROOT, UNKNOWN_FORMAT,
    UNSPLIT_COROUTINE, UNSUPPORTED_TARGET, VARIADIC_REFERENCE,
};
use crate::function::{Function, describe_call};
use crate::statepoint::{HEADER, live_values, wrapped_signature};

pub(super) fn check(
    function: &Function,
    strategy: Option<&dyn GcStrategy>,
    found: &mut Vec<Diagnostic>,
) {
    let with_bundles = function
        .calls
        .iter()
        .filter(|call| !call.details().bundles.is_empty());
    found.extend(with_bundles.filter_map(|call| check_live_bundle(function, call)));
    let Some(strategy) = strategy else {
        return;
    };
    found.extend(check_format(function));
    found.extend(check_coroutine(function));
    found.extend(
        function
            .calls
            .iter()
            .filter_map(|call| check_intrinsic(function, strategy, call)),
    );
}

/// LLVM's verifier lets these pass, and `llc` then fails or drops the reference.
fn check_live_bundle(function: &Function, call: &Call) -> Option<Diagnostic> {
    let (context, body) = (function.context, function.body);
    if call.intrinsic() != Some(Intrinsic::Statepoint) {
        let message = "only a statepoint can have a \"gc-live\" bundle";
        return call
            .bundle("gc-live")
            .map(|_| function.error(INVALID_STATEPOINT, call.inst(), message));
    }
    let mut live = live_values(call).iter();
    let &listed = live.find(|&&value| context.address_space(body.type_of(value)).is_none())?;
    let message = format!(
        "\"gc-live\" lists {}, which is not a pointer",
        body.describe(listed)
    );
    let finding = function.error(INVALID_STATEPOINT, call.inst(), message);
    Some(
        finding
            .help("list each reference of an aggregate by itself, and insert its relocated copy"),
    )
}

fn check_format(function: &Function) -> Option<Diagnostic> {
    let attributes = function.context.global(function.id).attributes.function;
    let format = function
        .context
        .text_attribute(attributes, Attribute::FORMAT);
    let format = format.filter(|&format| format != Attribute::CURRENT_FORMAT.as_bytes())?;
    let (format, known) = (excerpt(format), Attribute::CURRENT_FORMAT);
    let message =
        format!("this function was lowered to format \"{format}\", and only \"{known}\" is known");
    Some(
        UNKNOWN_FORMAT
            .error(message)
            .help("use the release of tenure that lowered it, or lower the original again"),
    )
}

fn check_coroutine(function: &Function) -> Option<Diagnostic> {
    let is_marked = coroutine::is_unsplit(function.context, function.id);
    function.calls.iter().find_map(|call| {
        let (message, help) = if coroutine::is_of_other_abi(call) {
            (
                "only a coroutine of the switched-resume ABI can be lowered before it is split",
                "use `llvm.coro.id`, or split it first and keep its references in a managed object",
            )
        } else if call.intrinsic() == Some(Intrinsic::CoroutineSuspend) && !is_marked {
            (
                "this suspends a function that LLVM will not split",
                "give the function the attribute `presplitcoroutine`",
            )
        } else {
            return None;
        };
        Some(
            function
                .error(UNSPLIT_COROUTINE, call.inst(), message)
                .help(help),
        )
    })
}

pub(super) fn check_target(subject: &Subject) -> Option<Diagnostic> {
    let survey = subject.survey;
    if survey.target.has_statepoints() || !subject.strategy.roots().uses_statepoints() {
        return None;
    }
    let safepoint = subject
        .calls
        .iter()
        .find(|call| subject.may_collect(call))?;
    let triple = excerpt(survey.module.triple.as_deref().unwrap_or(b"this machine"));
    let message = format!("this needs a statepoint, which `llc` cannot compile for {triple}");
    let finding = subject.error(UNSUPPORTED_TARGET, safepoint.inst(), message);
    Some(finding.help("use a strategy with `roots = \"shadow-stack\"`"))
}

fn check_intrinsic(
    function: &Function,
    strategy: &dyn GcStrategy,
    call: &Call,
) -> Option<Diagnostic> {
    let (context, roots) = (function.context, strategy.roots());
    let kind = |value| {
        let space = context.address_space(function.body.type_of(value));
        space.map_or(Managed::No, |space| strategy.is_managed_pointer(space))
    };
    let (message, help) = match call.intrinsic()? {
        Intrinsic::GcRoot if !roots.takes_declared_roots() => (
            "this strategy uses statepoints, which ignore `llvm.gcroot`",
            "remove the call: a slot that holds a managed pointer is found by its type",
        ),
        Intrinsic::Statepoint if !roots.uses_statepoints() => (
            "this strategy does not find roots through statepoints",
            "make a plain call, or use a strategy with `roots = \"statepoint\"`",
        ),
        Intrinsic::Relocate if kind(call.inst().into()) == Managed::No => (
            "this relocates a pointer that the strategy does not manage",
            "use the pointer itself, or add its address space to `address-spaces`",
        ),
        Intrinsic::PointerBase | Intrinsic::PointerOffset
            if kind(call.arguments()[0]) != Managed::Yes =>
        {
            (
                "only a managed pointer has a base",
                "give it a pointer in one of the strategy's `address-spaces`",
            )
        }
        _ => return None,
    };
    Some(
        function
            .error(FOREIGN_INTRINSIC, call.inst(), message)
            .help(help),
    )
}

/// LLVM's manual wants roots declared in the entry block, and its verifier does not check that.
pub(super) fn check_gcroots(function: &Function, found: &mut Vec<Diagnostic>) {
    let entry = function.cfg.order()[0];
    for call in &function.calls {
        if call.intrinsic() != Some(Intrinsic::GcRoot) {
            continue;
        }
        let is_fixed = |alloca: Inst| {
            let mut count = function.body.operands(alloca).iter();
            function.block(alloca) == entry && count.all(|&count| function.int(count) == Some(1))
        };
        if !function
            .alloca_behind(call.arguments()[0])
            .is_some_and(is_fixed)
        {
            let message =
                "a root must be one fixed slot: an `alloca` in the entry block, without a count";
            found.push(function.error(INVALID_GCROOT, call.inst(), message));
        } else if function.block(call.inst()) != entry {
            let message =
                "this declares a root outside the entry block, but a root lasts for the whole call";
            let finding = function.error(LATE_GCROOT, call.inst(), message);
            found.push(
                finding.help(
                    "move it to the entry block; if inlining put it here, allow `late-gcroot`",
                ),
            );
        }
    }
}

/// The callee reads such an argument from memory that no frame reports.
pub(super) fn check_variadic_calls(subject: &Subject, found: &mut Vec<Diagnostic>) {
    for call in &subject.calls {
        let (signature, skipped) = match call.intrinsic() {
            None => (subject.context.signature(call.function_type()), 0),
            Some(Intrinsic::Statepoint) => (wrapped_signature(call), HEADER),
            Some(_) => continue,
        };
        let Some(signature) = signature.filter(|signature| signature.variadic) else {
            continue;
        };
        let is_reference = |&(position, &argument): &(usize, &Value)| {
            let attributes = call.details().attributes.param(position);
            match subject.context.type_attribute(attributes, attr::BYVAL) {
                Some(copied) => subject.strategy.holds_references(subject.context, copied),
                None => subject.holds(argument) && !subject.is_static(argument),
            }
        };
        let mut extra = call
            .arguments()
            .iter()
            .enumerate()
            .skip(skipped + signature.params.len());
        let reference = extra.find(is_reference);
        if let Some((_, &reference)) = reference.filter(|_| subject.may_collect(call)) {
            let (name, call_name) = (subject.body.describe(reference), describe_call(call));
            let message =
                format!("{name} is a variadic argument of {call_name}, which may collect");
            let finding = subject.error(VARIADIC_REFERENCE, call.inst(), message);
            let finding = finding.label(subject.definition(reference), "defined here");
            found.push(
                finding.help("pass references as fixed parameters, or in an array on the stack"),
            );
        }
    }
}

//! The keys under `poll`.

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Body, Builder, GlobalId, Type, Value};
use tenure_core::strategy::{PollArgument, PollSite, Polls, Safepoints, Scope, StrategySpec};

pub(super) struct HookSafepoints(#[expect(dead_code, reason = "it only takes room")] pub(super) u8);

impl Safepoints for HookSafepoints {
    fn polls(&self, context: &Context, function: GlobalId, spec: &StrategySpec) -> Polls {
        let (poll, mut polls) = (&spec.poll, Polls::default());
        let is_defined = |hook| {
            let found = context.find_global(context.module_of(function), hook);
            found.is_some_and(|hook| !context.global(hook).is_declaration())
        };
        if (poll.hook.as_ref()).is_some_and(|hook| !poll.only_if_defined || is_defined(hook)) {
            let at = |site| poll.at.contains(&site);
            polls.in_loops = at(PollSite::Loops);
            // A loop that does not poll relies on the functions that it calls.
            polls.at_entry = at(PollSite::EveryEntry) || at(PollSite::Entry) && !polls.in_loops;
            polls.before_recursion = at(PollSite::Entry);
            (polls.strip_trips, polls.by_allocating) = (poll.strip_trips, poll.allocations);
            polls.max_unpolled_trips = poll.max_unpolled_trips;
        }
        polls
    }

    fn poll_hook<'a>(&self, spec: &'a StrategySpec) -> Option<&'a str> {
        spec.poll.hook.as_deref()
    }

    fn emit_poll(&self, scope: &Scope, builder: &mut Builder) -> Result<(), Diagnostic> {
        let (context, poll) = (scope.context, &scope.strategy.spec().poll);
        let arguments = poll.arguments.iter().map(|it| argument(scope, builder, it));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let types = Vec::from_iter(arguments.iter().map(|&it| builder.body().type_of(it)));
        let ty = context.function_type(Type::VOID, &types);
        let hook = scope.declare(poll.hook.as_deref().unwrap_or_default(), ty);
        let global = context.global(hook);
        if global.value_type != ty && !arguments.is_empty() {
            let (name, declared) = (
                excerpt(global.name()),
                context.describe_type(global.value_type),
            );
            let ty = context.describe_type(ty);
            let message = format!(
                "`@{name}` has type `{declared}`, and this function would call it as `{ty}`"
            );
            let help = "make the hook's parameters fit `poll.arguments`";
            return Err(Diagnostic::error("hook-signature", message).help(help));
        }
        builder.call(hook, &arguments);
        Ok(())
    }

    fn add_transitions(&self, scope: &Scope, body: &mut Body) -> Result<(), Diagnostic> {
        super::native::wrap_calls(scope, body)
    }
}

fn argument(
    scope: &Scope,
    builder: &mut Builder,
    wanted: &PollArgument,
) -> Result<Value, Diagnostic> {
    let (context, mut params) = (scope.context, builder.body().params());
    let attributes = &context.global(scope.function).attributes;
    let (found, lack) = match wanted {
        PollArgument::Parameter(position) => (
            params.nth(*position as usize),
            format!("parameter {position}"),
        ),
        PollArgument::Attribute(name) => {
            let position = attributes
                .params
                .iter()
                .position(|&set| context.has_attribute(set, name));
            let lack = format!("`{}` parameter", excerpt(name.as_bytes()));
            (position.and_then(|it| params.nth(it)), lack)
        }
        PollArgument::Global(name) => return Ok(scope.variable(builder, name, Type::I8)),
        PollArgument::Integer(number) => return Ok(builder.int(Type::I64, *number)),
    };
    found.ok_or_else(|| {
        let message = format!("this function polls, and has no {lack} for the poll hook");
        let help = "give it that parameter, or mark it \"gc-leaf-function\" if it never collects";
        Diagnostic::error("cannot-lower", message).help(help)
    })
}

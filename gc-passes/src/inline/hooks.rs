//! Hook expansion: every call of a barrier, poll or allocator that has a body is inlined.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Attachment, Body, Call, GlobalId, ModuleId, Opcode};
use tenure_core::strategy::{GcName, GcStrategy};

use super::{Callee, Site, inline_calls};

/// The most instructions in a hook, with the hooks that it calls. Nesting can double it each level.
const LARGEST_HOOK: usize = 50_000;

/// Copies of the hooks of each strategy that a module uses.
#[derive(Default)]
pub(crate) struct Hooks {
    tables: FxHashMap<GcName, Table>,
    base_mark: Option<Attachment>,
}

/// Brings the copy of a hook to the form of the functions that it will join.
pub(crate) type Prepare<'a> =
    &'a dyn Fn(GlobalId, &dyn GcStrategy, &mut Body) -> Result<(), Diagnostic>;

/// The hooks of one strategy that have a body.
type Table = FxHashMap<GlobalId, Hook>;

struct Hook {
    /// Its code, or why it cannot be inlined.
    callee: Result<Callee, &'static str>,
    /// Whether it is right to call it instead.
    can_be_called: bool,
}

impl Hooks {
    /// Copies the hooks, with the hooks that they call inlined.
    pub(crate) fn collect(
        context: &Context,
        module: ModuleId,
        base_mark: Attachment,
        prepare: Prepare,
    ) -> Result<Self, Diagnostic> {
        let mut hooks = Self {
            tables: FxHashMap::default(),
            base_mark: Some(base_mark),
        };
        for name in context.strategies_used(module) {
            if let Ok(strategy) = context.strategy(name) {
                let table = hooks.table(context, module, strategy, prepare)?;
                hooks.tables.insert(name, table);
            }
        }
        Ok(hooks)
    }

    /// Inlines the calls of hooks in one function, and returns how many.
    pub(crate) fn expand(
        &self,
        context: &Context,
        function: GlobalId,
        body: &mut Body,
        strategy: &dyn GcStrategy,
    ) -> Result<usize, Diagnostic> {
        let name = context.strategy_name_of(function);
        let table = name.and_then(|name| self.tables.get(&name));
        let Some(table) = table.filter(|table| !table.is_empty()) else {
            return Ok(0);
        };
        let sites = self.sites(context, function, body, strategy, table)?;
        inline_calls(context, function, body, &sites);
        Ok(sites.len())
    }

    /// The code that would be inlined for a hook of a function's strategy.
    pub(crate) fn body(&self, context: &Context, function: GlobalId, hook: &str) -> Option<&Body> {
        let table = self.tables.get(&context.strategy_name_of(function)?)?;
        let hook = table.get(&context.find_global(context.module_of(function), hook)?)?;
        Some(&hook.callee.as_ref().ok()?.body)
    }

    /// Takes each hook after those that it calls.
    fn table(
        &self,
        context: &Context,
        module: ModuleId,
        strategy: &dyn GcStrategy,
        prepare: Prepare,
    ) -> Result<Table, Diagnostic> {
        let names = strategy.hooks();
        let functions = names.filter_map(|name| context.find_global(module, name));
        let mut waiting: Vec<_> = functions
            .filter_map(|function| Some((function, context.global(function).body()?)))
            .collect();
        let mut table = Table::default();
        while let Some(&(first, _)) = waiting.first() {
            let awaited = |body: &Body| {
                let mut targets = calls(context, body).filter_map(|call| call.target());
                targets.find(|&target| waiting.iter().any(|&(hook, _)| hook == target))
            };
            let Some(ready) = waiting.iter().position(|(_, body)| awaited(body).is_none()) else {
                // Each waits for another, so a long enough walk ends on the cycle.
                let next = |hook| awaited(context.global(hook).body()?);
                let culprit = waiting.iter().try_fold(first, |hook, _| next(hook));
                return Err(recursion(context, culprit.unwrap_or(first)));
            };
            let (function, body) = waiting.remove(ready);
            let mut body = body.clone();
            prepare(function, strategy, &mut body).map_err(|it| it.in_global(context, function))?;
            let hook = self.flatten(context, function, body, strategy, &table)?;
            table.insert(function, hook);
        }
        Ok(table)
    }

    fn flatten(
        &self,
        context: &Context,
        function: GlobalId,
        mut body: Body,
        strategy: &dyn GcStrategy,
        table: &Table,
    ) -> Result<Hook, Diagnostic> {
        let name = context.global(function).name();
        let is_leaf = strategy.takes_for_leaf(context, function);
        let sites = self.sites(context, function, &body, strategy, table)?;
        if sites.iter().map(|site| site.callee.size).sum::<usize>() > LARGEST_HOOK {
            let name = excerpt(name);
            let message =
                format!("the hooks that `@{name}` calls exceed {LARGEST_HOOK} instructions");
            return Err(Diagnostic::error("hook-not-inlinable", message)
                .in_global(context, function)
                .help("move the rare work into an ordinary function"));
        }
        let can_be_called = is_leaf
            || context.strategy_name_of(function).is_some()
            || !touches_references(context, &body, strategy)
            || !calls(context, &body).any(|call| strategy.may_collect(&call));
        inline_calls(context, function, &mut body, &sites);
        // In the caller's frame, a slot that held a barrier's `slot` would be reported as a root.
        let callee = match is_leaf && keeps_references_in_memory(context, &body, strategy) {
            true => Err("it keeps references in stack memory"),
            false
                if strategy
                    .pin_hooks()
                    .is_some_and(|it| it.0.as_bytes() == name) =>
            {
                Err("its result would be taken for an address that moves")
            }
            false => Callee::new(context, function, body),
        };
        let mut hook = Hook {
            callee,
            can_be_called,
        };
        if let (Ok(callee), true) = (&mut hook.callee, is_leaf) {
            callee.mark_calls_as_leaves(context);
        }
        Ok(hook)
    }

    fn sites<'a>(
        &self,
        context: &Context,
        function: GlobalId,
        body: &Body,
        strategy: &dyn GcStrategy,
        table: &'a Table,
    ) -> Result<Vec<Site<'a>>, Diagnostic> {
        let mut sites = Vec::new();
        for call in calls(context, body) {
            let Some(hook) = call.target().and_then(|target| table.get(&target)) else {
                continue;
            };
            let returns_reference = strategy.is_reference(context, body.type_of(call.inst()));
            match &hook.callee {
                Ok(callee) if callee.fits(&call) => sites.push(Site {
                    call: call.inst(),
                    callee,
                    leaf: !strategy.may_collect(&call),
                    base_mark: self.base_mark.filter(|_| returns_reference),
                }),
                _ if hook.can_be_called || !strategy.may_collect(&call) => {}
                other => {
                    let reason = other.as_ref().err().copied();
                    return Err(not_inlinable(&call, reason).in_global(context, function));
                }
            }
        }
        Ok(sites)
    }
}

fn calls<'a>(context: &'a Context, body: &'a Body) -> impl Iterator<Item = Call<'a>> {
    body.all_insts().filter_map(|inst| body.call(context, inst))
}

/// Whether any parameter or instruction of `body` yields a reference.
pub(super) fn touches_references(
    context: &Context,
    body: &Body,
    strategy: &dyn GcStrategy,
) -> bool {
    let mut values = body.params().chain(body.all_insts().map(Into::into));
    values.any(|value| strategy.holds_references(context, body.type_of(value)))
}

fn keeps_references_in_memory(context: &Context, body: &Body, strategy: &dyn GcStrategy) -> bool {
    let with_opcode = |opcode| {
        body.all_insts()
            .filter(move |&at| body.opcode(at) == opcode)
    };
    let holds_references = |value| strategy.holds_references(context, body.type_of(value));
    with_opcode(Opcode::Alloca).next().is_some()
        && with_opcode(Opcode::Store).any(|store| holds_references(body.stored(store)))
}

fn recursion(context: &Context, hook: GlobalId) -> Diagnostic {
    let name = excerpt(context.global(hook).name());
    let message = format!("the hook `@{name}` calls itself, directly or through other hooks");
    Diagnostic::error("recursive-hook", message)
        .in_global(context, hook)
        .help("hooks are inlined: use a loop, or move the retry into an ordinary function")
}

fn not_inlinable(call: &Call, reason: Option<&str>) -> Diagnostic {
    let name = excerpt(call.target_name().unwrap_or_default());
    let reason = reason.unwrap_or("this call has another type, patch bytes or an unknown bundle");
    let message = format!("the hook `@{name}` cannot be inlined: {reason}");
    let definition = call
        .target()
        .and_then(|id| call.context().global(id).location);
    Diagnostic::error("hook-not-inlinable", message)
        .at_inst(call.body(), call.inst())
        .label(
            definition,
            "it handles references and may collect, but has no `gc` clause",
        )
        .help("give the hook a `gc` clause, so that it can be called")
}

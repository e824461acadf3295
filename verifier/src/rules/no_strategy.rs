//! Modules that handle references, and would still come out of lowering without a single root.

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Intrinsic, Type, Value};
use tenure_core::strategy::{GcStrategy, Managed};

use crate::analysis::Survey;
use crate::codes::UNMANAGED_FUNCTION;

pub(crate) fn check_strategy_fits(survey: &Survey) -> Option<Diagnostic> {
    let (context, mut spaces) = (survey.context, Spaces::new(survey));
    let used = context.strategies_used(survey.id);
    let relies_on_declarations =
        |it: &dyn GcStrategy| it.spec().address_spaces.is_empty() && !it.roots().is_conservative();
    if used.is_empty() {
        unnamed(survey, &mut spaces)
    } else if (used.iter()).all(|&it| context.strategy(it).is_ok_and(relies_on_declarations)) {
        undeclared(survey, &mut spaces)
    } else {
        None
    }
}

/// Blames the first function with a reference. Hooks and leaves need no `gc` clause.
fn unnamed(survey: &Survey, spaces: &mut Spaces) -> Option<Diagnostic> {
    let context = survey.context;
    context.bodies(survey.id).find_map(|(id, body)| {
        let mut values = body.params().chain(body.all_insts().map(Value::from));
        let space = values.find_map(|it| spaces.managed_in(body.type_of(it)))?;
        if context.is_marked_leaf(id) || context.is_hook_name(context.global(id).name()) {
            return None;
        }
        let message = format!(
            "this function handles pointers into address space {space}, but no function of the module \
             has a `gc` clause"
        );
        let help = "add `gc \"NAME\"` to each `define`, or pass `--adopt --gc NAME`";
        Some(UNMANAGED_FUNCTION.error(message).help(help).in_global(context, id))
    })
}

/// In a module that declares no root, blames the first call that gives a reference and that a
/// safepoint may follow. A parameter is not blamed, since the caller may have declared it.
fn undeclared(survey: &Survey, spaces: &mut Spaces) -> Option<Diagnostic> {
    let context = survey.context;
    let reports_roots = |body: &Body| {
        let mut called = body.all_insts().map(|it| body.intrinsic(context, it));
        called.any(|it| matches!(it, Some(Intrinsic::GcRoot | Intrinsic::Statepoint)))
    };
    let mut bodies = context.bodies(survey.id);
    if bodies.any(|(id, body)| context.is_lowered(id) || reports_roots(body)) {
        return None;
    }
    // `--gc` hides the strategies that manage it.
    spaces.known.insert(1, true);
    context.bodies(survey.id).find_map(|(id, body)| {
        let strategy = context.strategy_of(id).ok()??;
        let calls = body.all_insts().filter_map(|it| body.call(context, it));
        let mut calls = calls.filter(|it| strategy.may_collect(it)).map(|it| it.inst());
        let (call, space) = calls.find_map(|it| Some((it, spaces.managed_in(body.type_of(it))?)))?;
        calls.next().or_else(|| has_loop(body).then_some(call))?;
        let message = format!(
            "this call gives a pointer into address space {space}, but the strategy knows only roots \
             that `llvm.gcroot` declares, and the module declares none"
        );
        let help = format!("use a strategy with `address-spaces = [{space}]`, and tenure finds the roots");
        Some(UNMANAGED_FUNCTION.error(message).help(help).at_inst(body, call).in_global(context, id))
    })
}

fn has_loop(body: &Body) -> bool {
    let cfg = Cfg::new(body);
    let leads_back =
        |&from| (body.successors(from)).any(|to| cfg.position(to) <= cfg.position(from));
    cfg.order().iter().any(leads_back)
}

/// The address spaces that any known strategy takes for managed.
struct Spaces<'a> {
    survey: &'a Survey<'a>,
    known: FxHashMap<u32, bool>,
}

impl<'a> Spaces<'a> {
    fn new(survey: &'a Survey<'a>) -> Self {
        let known = FxHashMap::default();
        Self { survey, known }
    }

    fn managed_in(&mut self, ty: Type) -> Option<u32> {
        let (context, target) = (self.survey.context, self.survey.target);
        let any_manages = |space| {
            let names = context.registry().names();
            let mut strategies = names.filter_map(|it| context.strategy(context.gc_name(it)).ok());
            strategies.any(|it| it.is_managed_pointer(space) == Managed::Yes)
        };
        let mut spaces = context.address_spaces_in(ty).iter().copied();
        spaces.find(|&it| {
            !target.owns_space(it) && *self.known.entry(it).or_insert_with(|| any_manages(it))
        })
    }
}

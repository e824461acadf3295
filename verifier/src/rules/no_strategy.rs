//! Modules that handle references, and would still come out of lowering without a single root.

use rustc_hash::FxHashMap;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Intrinsic, Type, Value};
use tenure_core::strategy::{GcStrategy, Managed};

use super::held;
use crate::analysis::{Subject, Survey};
use crate::codes::UNMANAGED_FUNCTION;
use crate::function::Function;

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

/// In a module that gets references from calls and declares no root, blames the first call across which
/// one is held. A module that only borrows them is left alone, since its callers may have declared them.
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
    let space = context.bodies(survey.id).find_map(|(_, body)| {
        let mut calls = body
            .all_insts()
            .filter(|&it| body.call(context, it).is_some());
        calls.find_map(|it| spaces.managed_in(body.type_of(it)))
    })?;
    context.bodies(survey.id).find_map(|(id, body)| {
        let mut managing = context.strategy_of(id).ok()??.spec().clone();
        managing.address_spaces = vec![space];
        let (function, name) = (
            Function::new(context, id, body),
            context.strategy_name_of(id),
        );
        let found = held::first_undeclared(&Subject::new(survey, &function, name, &managing));
        Some(found?.in_global(context, id))
    })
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

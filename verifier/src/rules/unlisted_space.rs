//! A strategy that lists the wrong address space sees no references, so no other rule can object.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Body, GlobalId, ModuleId, Type, Value};
use tenure_core::strategy::{GcName, GcStrategy, Managed};

use crate::codes::UNLISTED_SPACE;

/// What the functions under one strategy have shown so far.
enum Evidence {
    /// One has a reference, so there is no need to look at the others.
    Reference,
    /// This is the first to have a pointer in an unusual address space.
    Stranger(GlobalId, u32),
}

/// Warns of each strategy whose unlowered functions have no reference at all, but have pointers in
/// an address space other than 0.
pub(crate) fn check_spaces(context: &Context, module: ModuleId) -> Vec<Diagnostic> {
    let mut evidence = FxHashMap::<GcName, Evidence>::default();
    for (id, body) in context.bodies(module) {
        if let Some(name) = context.strategy_name_of(id)
            && !matches!(evidence.get(&name), Some(Evidence::Reference))
            && !context.is_lowered(id)
            && let Ok(strategy) = context.strategy(name)
        {
            if types(body).any(|ty| strategy.holds_references(context, ty)) {
                evidence.insert(name, Evidence::Reference);
            } else if let Some(space) = unlisted_space(context, strategy, body) {
                evidence
                    .entry(name)
                    .or_insert(Evidence::Stranger(id, space));
            }
        }
    }
    let strategies = context.strategies_used(module).into_iter();
    let warnings = strategies.filter_map(|name| match *evidence.get(&name)? {
        Evidence::Stranger(id, space) => Some(warning(context, name, space).in_global(context, id)),
        Evidence::Reference => None,
    });
    warnings.collect()
}

fn types(body: &Body) -> impl Iterator<Item = Type> {
    let values = body.params().chain(body.all_insts().map(Value::from));
    values.map(|value| body.type_of(value))
}

fn unlisted_space(context: &Context, strategy: &dyn GcStrategy, body: &Body) -> Option<u32> {
    let mut spaces = types(body)
        .flat_map(|ty| context.address_spaces_in(ty))
        .copied();
    spaces.find(|&space| space != 0 && strategy.is_managed_pointer(space) == Managed::No)
}

fn warning(context: &Context, strategy: GcName, space: u32) -> Diagnostic {
    let name = excerpt(context.gc_name_text(strategy));
    let message = format!(
        "no function under `{name}` has a reference, but this one has pointers in address space {space}"
    );
    Diagnostic::warning(UNLISTED_SPACE.name, message).help(format!(
        "if those are references, give the strategy `address-spaces = [{space}]`"
    ))
}

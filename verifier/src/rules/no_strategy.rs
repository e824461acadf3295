//! A module that handles references, and names no strategy at all, would come out of lowering as it
//! went in.

use rustc_hash::FxHashMap;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::Value;
use tenure_core::strategy::Managed;

use crate::analysis::Survey;
use crate::codes::UNMANAGED_FUNCTION;

/// Blames the first function with a pointer that any known strategy takes for a reference. Hooks and
/// leaves need no `gc` clause.
pub(crate) fn check_strategy_is_named(survey: &Survey) -> Option<Diagnostic> {
    let (context, mut managed) = (survey.context, FxHashMap::default());
    if !context.strategies_used(survey.id).is_empty() {
        return None;
    }
    let mut is_managed = |space| {
        let names = context.registry().names();
        let mut strategies = names.filter_map(|name| context.strategy(context.gc_name(name)).ok());
        let any_manages = || strategies.any(|it| it.is_managed_pointer(space) == Managed::Yes);
        !survey.target.owns_space(space) && *managed.entry(space).or_insert_with(any_manages)
    };
    context.bodies(survey.id).find_map(|(id, body)| {
        let values = body.params().chain(body.all_insts().map(Value::from));
        let mut spaces = values.flat_map(|value| context.address_spaces_in(body.type_of(value)));
        let space = spaces.find(|&&space| is_managed(space))?;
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

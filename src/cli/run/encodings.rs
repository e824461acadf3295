//! Tells the stress collector how a program's strategies encode references.

use tenure_core::Context;
use tenure_core::ir::{Linkage, ModuleId};
use tenure_core::strategy::StrategySpec;
use tenure_strategies::describe_encodings;

/// The strategies of the modules so far.
#[derive(Default)]
pub(super) struct Encodings(Vec<StrategySpec>);

impl Encodings {
    /// Also exports the module's variable for the heap's base.
    pub(super) fn add(&mut self, context: &mut Context, module: ModuleId) {
        let names = context.strategies_used(module).into_iter();
        let strategies = names.filter_map(|name| context.strategy(name).ok());
        self.0.extend(strategies.map(|it| it.spec().clone()));
        let spaces = self.0.iter().flat_map(|it| it.space.values());
        for name in spaces.filter_map(|it| it.compressed.as_ref()?.base.as_ref()) {
            if let Some(base) = context.find_global(module, name)
                && context.global(base).linkage.is_local()
            {
                context.global_mut(base).linkage = Linkage::External;
            }
        }
    }

    /// A module that tells it ahead of the program's constructors, if there is anything to tell.
    pub(super) fn assembly(&self) -> Option<String> {
        describe_encodings(&Vec::from_iter(&self.0))
    }
}

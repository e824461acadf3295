//! What is true of a whole module: its strategies, and which of its calls may collect.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::{CallGraph, DataLayout, Target};
use tenure_core::ir::{GlobalId, Module, ModuleId};
use tenure_core::strategy::{GcName, GcStrategy};

/// A strategy under which a function is checked.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub(crate) name: Option<GcName>,
    pub(crate) strategy: Option<&'a dyn GcStrategy>,
    /// Whether it takes the function for a leaf.
    pub(crate) is_promised_leaf: bool,
}

pub(crate) struct Survey<'a> {
    pub(crate) context: &'a Context,
    pub(crate) module: &'a Module,
    pub(crate) layout: DataLayout,
    pub(crate) target: Target,
    pub(crate) graph: &'a CallGraph,
    pub(crate) id: ModuleId,
    judges: FxHashMap<GlobalId, Vec<Judge<'a>>>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(context: &'a Context, id: ModuleId, graph: &'a CallGraph) -> Self {
        let module = context.module(id);
        let mut judges = FxHashMap::<_, Vec<_>>::default();
        for (function, name, is_promised_leaf) in graph.functions() {
            judges.entry(function).or_default().push(Judge {
                name,
                strategy: name.and_then(|name| context.strategy(name).ok()),
                is_promised_leaf,
            });
        }
        Self {
            context,
            module,
            layout: DataLayout::with_references(context, id),
            target: Target::of(module),
            graph,
            id,
            judges,
        }
    }

    pub(crate) fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.context.find_global(self.id, name)
    }

    /// Its own strategy. Without one, those of its callers and of the references that it holds.
    pub(crate) fn judges(&self, function: GlobalId) -> &[Judge<'a>] {
        self.judges.get(&function).map_or(&[], |judges| judges)
    }
}

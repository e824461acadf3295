//! What is true of a whole module: its strategies, and which of its functions may collect.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::{Cfg, DataLayout, Target};
use tenure_core::ir::{Body, Call, GlobalId, Module, ModuleId};
use tenure_core::strategy::{GcStrategy, Optimization, PollSite};

pub(crate) struct Survey<'a> {
    pub(crate) context: &'a Context,
    pub(crate) module: &'a Module,
    pub(crate) layout: DataLayout,
    pub(crate) target: Target,
    /// The known strategies that its functions name.
    pub(crate) strategies: Vec<&'a dyn GcStrategy>,
    id: ModuleId,
    /// Most modules are checked without it.
    never_collecting: OnceLock<FxHashSet<GlobalId>>,
}

/// Whether a strategy names this function as a barrier, a poll or an allocator.
pub(crate) fn is_hook(strategy: &dyn GcStrategy, name: &[u8]) -> bool {
    strategy.spec().hooks().any(|hook| hook.as_bytes() == name)
}

impl<'a> Survey<'a> {
    pub(crate) fn new(context: &'a Context, id: ModuleId) -> Self {
        let module = context.module(id);
        let names = context.strategies_used(id).into_iter();
        Self {
            context,
            module,
            layout: DataLayout::of(module),
            target: Target::of(module),
            strategies: names
                .filter_map(|name| context.strategy(name).ok())
                .collect(),
            id,
            never_collecting: OnceLock::new(),
        }
    }

    pub(crate) fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.context.find_global(self.id, name)
    }

    /// Whether a collection can happen during a call made under `strategy`. Without one, any of the
    /// module's strategies can vouch for the callee.
    pub(crate) fn may_collect(&self, strategy: Option<&dyn GcStrategy>, call: &Call) -> bool {
        let is_proved_leaf = |callee: GlobalId| {
            self.context.global(callee).body().is_some()
                && self
                    .never_collecting
                    .get_or_init(|| self.infer_leaves())
                    .contains(&callee)
        };
        self.is_declared_to_collect(strategy, call) && !call.target().is_some_and(is_proved_leaf)
    }

    fn is_declared_to_collect(&self, strategy: Option<&dyn GcStrategy>, call: &Call) -> bool {
        match strategy {
            Some(strategy) => strategy.may_collect(call),
            None => call.could_collect() && self.strategies.iter().all(|any| any.may_collect(call)),
        }
    }

    /// Whether lowering puts polls at such sites of a function.
    pub(crate) fn polls(&self, function: GlobalId, site: PollSite) -> bool {
        let context = self.context;
        let Ok(Some(strategy)) = context.strategy_of(function) else {
            return false;
        };
        let (spec, global) = (strategy.spec(), context.global(function));
        let is_defined = |hook: GlobalId| !context.global(hook).is_declaration();
        let has_hook = spec.poll.hook.as_ref().is_some_and(|hook| {
            !spec.poll.only_if_defined || self.find_global(hook).is_some_and(is_defined)
        });
        has_hook
            && spec.poll.at.contains(&site)
            && !context.is_lowered(function)
            && !context.is_marked_leaf(function)
            && !spec.lists_as_leaf(global.name())
            && !is_hook(strategy, global.name())
            && !context.has_attribute(global.attributes.function, "naked")
    }

    /// Whether lowering may put a poll into a function.
    pub(crate) fn will_poll(&self, function: GlobalId, body: &Body) -> bool {
        self.polls(function, PollSite::Entry)
            || (self.polls(function, PollSite::Loops) && has_cycle(body))
    }

    /// Assumes that no function collects, then spreads the exceptions from callees to callers.
    fn infer_leaves(&self) -> FxHashSet<GlobalId> {
        let mut callers: FxHashMap<GlobalId, Vec<GlobalId>> = FxHashMap::default();
        let (mut leaves, mut collecting) = (FxHashSet::default(), Vec::new());
        for (id, body) in self.context.bodies(self.id) {
            let Some(callees) = self.undecided_callees(id, body) else {
                collecting.push(id);
                continue;
            };
            leaves.insert(id);
            for callee in callees {
                callers.entry(callee).or_default().push(id);
            }
        }
        while let Some(callee) = collecting.pop() {
            let callers = callers.remove(&callee).into_iter().flatten();
            collecting.extend(callers.filter(|caller| leaves.remove(caller)));
        }
        leaves
    }

    /// The functions of the module on which it depends whether one collects; `None` if it may anyway.
    fn undecided_callees(&self, id: GlobalId, body: &Body) -> Option<Vec<GlobalId>> {
        let (context, global) = (self.context, self.context.global(id));
        let strategy = context.strategy_of(id).ok()?;
        let allows =
            |strategy: &&dyn GcStrategy| strategy.allows(Optimization::InferLeaf, context, id);
        let is_trusted = global.linkage.is_exact()
            && !context.has_attribute(global.attributes.function, "naked")
            && strategy.as_ref().is_none_or(allows);
        if !is_trusted {
            return None;
        }
        let calls = body.all_insts().filter_map(|inst| body.call(context, inst));
        let calls = calls.filter(|call| self.is_declared_to_collect(strategy, call));
        let defined = |call: Call| {
            call.target()
                .filter(|&id| context.global(id).body().is_some())
        };
        let callees = calls.map(defined).collect::<Option<_>>()?;
        (!self.will_poll(id, body)).then_some(callees)
    }
}

fn has_cycle(body: &Body) -> bool {
    let cfg = Cfg::new(body);
    cfg.order().iter().any(|&block| {
        let mut edges = cfg.predecessors(block).iter();
        edges.any(|&from| cfg.position(from) >= cfg.position(block))
    })
}

//! Which calls of a module may collect.
//!
//! A strategy judges each call by itself. Where the callee's body is at hand it can overrule that: a
//! callee that never collects is a leaf, and one that does is none, whatever the call says. Every
//! function starts as harmless, and each verdict spreads to its callers once, so a cycle of harmless
//! functions is a cycle of leaves.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Groups;
use crate::Context;
use crate::ir::{Body, Builder, Call, GlobalId, Inst, ModuleId, Value, attr};
use crate::parallel::{self, FUNCTIONS_AT_ONCE};
use crate::strategy::{GcName, GcStrategy, Managed, Optimization};

/// A function as one strategy sees it. One without `gc` is judged by the strategy of each caller.
type Judged = (GlobalId, Option<GcName>);

/// A call of a function whose body is at hand.
#[derive(Debug, Clone, Copy)]
struct Site {
    inst: Inst,
    callee: Judged,
    /// Whether the caller's strategy takes it for a leaf.
    vouched: bool,
    /// Whether a harmless callee makes it a leaf.
    inferable: bool,
}

#[derive(Debug)]
struct Node {
    judged: Judged,
    sites: Vec<Site>,
    is_promised_leaf: bool,
    /// Whether it, or a body that it reaches, has a call that may collect.
    seen_to_collect: bool,
    /// Also true where a callee might be replaced.
    may_collect: bool,
}

/// The verdict on every call of a module, as its bodies stand.
#[derive(Debug, Default)]
pub struct CallGraph {
    nodes: Vec<Node>,
    places: FxHashMap<Judged, u32>,
}

impl CallGraph {
    /// Analyses a module. The functions that `will_collect` picks have safepoints yet to come.
    pub fn new(
        context: &Context,
        module: ModuleId,
        will_collect: impl Fn(GlobalId, &Body) -> bool + Sync,
    ) -> Self {
        let (mut graph, mut judges) = (Self::default(), Judges::new(context, module));
        let mut wave = Vec::new();
        for (function, body) in context.bodies(module) {
            for judge in judges.of(function, body) {
                graph.discover((function, judge), &mut wave);
            }
        }
        while !wave.is_empty() {
            let survey = |&judged: &Judged| Node::survey(context, judged, &will_collect);
            let nodes = parallel::map(&wave, FUNCTIONS_AT_ONCE, survey);
            wave.clear();
            for site in nodes.iter().flat_map(|node| &node.sites) {
                graph.discover(site.callee, &mut wave);
            }
            graph.nodes.extend(nodes);
        }
        graph.spread(context);
        graph
    }

    fn discover(&mut self, judged: Judged, wave: &mut Vec<Judged>) {
        let next = self.places.len() as u32;
        if *self.places.entry(judged).or_insert(next) == next {
            wave.push(judged);
        }
    }

    fn node(&self, judged: Judged) -> &Node {
        &self.nodes[self.places[&judged] as usize]
    }

    fn spread(&mut self, context: &Context) {
        let mut edges = Vec::new();
        for (caller, node) in self.nodes.iter().enumerate() {
            // Its frames were built on what its calls said then.
            let is_settled = context.is_lowered(node.judged.0);
            let open = node.sites.iter().filter(|it| !(it.vouched && is_settled));
            edges.extend(open.map(|site| (self.places[&site.callee], (caller, site.vouched))));
        }
        let callers = Groups::new(self.nodes.len(), &edges);
        let mut pending: Vec<usize> = (0..self.nodes.len()).collect();
        while let Some(callee) = pending.pop() {
            let (seen, possible) = (
                self.nodes[callee].is_shown(),
                self.nodes[callee].may_collect,
            );
            for &(caller, vouched) in &callers[callee] {
                let node = &mut self.nodes[caller];
                let before = (node.seen_to_collect, node.may_collect);
                node.seen_to_collect |= seen;
                node.may_collect |= seen || possible && !vouched;
                if before != (node.seen_to_collect, node.may_collect) {
                    pending.push(caller);
                }
            }
        }
    }

    fn collects(&self, site: &Site) -> bool {
        let callee = self.node(site.callee);
        match site.vouched {
            true => callee.is_shown(),
            false => callee.may_collect || !site.inferable,
        }
    }

    /// Whether a collection can happen during a call that `caller` makes, as `judge` sees it.
    pub fn may_collect(&self, caller: GlobalId, judge: Option<GcName>, call: &Call) -> bool {
        let context = call.context();
        let strategy = resolve(context, judge);
        let said = says_it_collects(strategy, call);
        let site = Site::of(judge, strategy, call, said);
        let site = site.filter(|site| self.places.contains_key(&site.callee));
        match site {
            Some(site) if said || !context.is_lowered(caller) => self.collects(&site),
            _ => said,
        }
    }

    /// Each function, once for each strategy that judges it, and whether that takes it for a leaf on
    /// its word.
    pub fn functions(&self) -> impl Iterator<Item = (GlobalId, Option<GcName>, bool)> {
        let nodes = self.nodes.iter();
        nodes.map(|node| (node.judged.0, node.judged.1, node.is_promised_leaf))
    }

    /// The calls that a function makes of bodies at hand: each with its callee, whether the strategy
    /// takes it for a leaf, and whether it may collect.
    pub fn calls(
        &self,
        function: GlobalId,
        judge: Option<GcName>,
    ) -> impl Iterator<Item = (Inst, GlobalId, bool, bool)> {
        let place = self.places.get(&(function, judge));
        let sites = place.map_or(&[][..], |&place| &self.nodes[place as usize].sites);
        (sites.iter()).map(|site| (site.inst, site.callee.0, site.vouched, self.collects(site)))
    }
}

impl Node {
    fn survey(
        context: &Context,
        judged @ (function, judge): Judged,
        will_collect: impl Fn(GlobalId, &Body) -> bool,
    ) -> Self {
        let strategy = resolve(context, judge);
        let (mut sites, mut collects) = (Vec::new(), false);
        if let Some(body) = context.global(function).body() {
            body.prefetch();
            for call in body.all_insts().filter_map(|it| body.call(context, it)) {
                let said = says_it_collects(strategy, &call);
                let site = Site::of(judge, strategy, &call, said);
                collects |= said && (site.is_none() || wants_safepoint(&call));
                sites.extend(site);
            }
            collects = collects || will_collect(function, body);
        }
        Self {
            judged,
            is_promised_leaf: strategy.map_or(context.is_marked_leaf(function), |strategy| {
                strategy.takes_for_leaf(context, function)
            }),
            seen_to_collect: collects,
            may_collect: collects || sites.iter().any(|it| !it.vouched && !it.inferable),
            sites,
        }
    }

    /// Whether its callers can tell that it collects. A promise is checked where it is made.
    fn is_shown(&self) -> bool {
        self.seen_to_collect && !self.is_promised_leaf
    }
}

impl Site {
    #[inline]
    fn of(
        judge: Option<GcName>,
        strategy: Option<&dyn GcStrategy>,
        call: &Call,
        said_to_collect: bool,
    ) -> Option<Self> {
        let (context, callee) = (call.context(), call.target()?);
        let global = context.global(callee);
        global.body()?;
        let own = context.strategy_name_of(callee);
        let may_infer = |strategy: &dyn GcStrategy| {
            strategy.allows(Optimization::InferLeaf, context, callee)
                && !strategy.is_hook(global.name())
        };
        let inferable = said_to_collect
            && (own.is_none() || own == judge)
            && strategy.is_none_or(may_infer)
            && context.is_exact_definition(callee)
            && !context.is_naked(callee)
            && !wants_safepoint(call);
        Some(Self {
            inst: call.inst(),
            callee: (callee, own.or(judge)),
            vouched: !said_to_collect,
            inferable,
        })
    }
}

fn resolve(context: &Context, name: Option<GcName>) -> Option<&dyn GcStrategy> {
    context.strategy(name?).ok()
}

#[inline]
fn says_it_collects(strategy: Option<&dyn GcStrategy>, call: &Call) -> bool {
    strategy.map_or_else(|| call.could_collect(), |it| it.may_collect(call))
}

/// Whether the front end asked for a safepoint here. The runtime may then patch the call or inspect
/// the frame, whatever the callee does.
fn wants_safepoint(call: &Call) -> bool {
    call.bundles().any(|(tag, _)| tag != b"funclet")
        || call.text_attribute(attr::STATEPOINT_ID).is_some()
        || call
            .text_attribute(attr::STATEPOINT_NUM_PATCH_BYTES)
            .is_some()
}

/// Picks the strategies that judge a function even if nothing calls it.
struct Judges<'a> {
    context: &'a Context,
    used: Vec<GcName>,
    by_space: FxHashMap<u32, Option<GcName>>,
}

impl<'a> Judges<'a> {
    fn new(context: &'a Context, module: ModuleId) -> Self {
        let mut used = context.strategies_used(module);
        used.retain(|&name| context.strategy(name).is_ok());
        let by_space = FxHashMap::default();
        Self {
            context,
            used,
            by_space,
        }
    }

    /// Its own. Without one, the module's first, and the first that manages each space that it uses.
    fn of(&mut self, function: GlobalId, body: &Body) -> SmallVec<[Option<GcName>; 2]> {
        let (context, own) = (self.context, self.context.strategy_name_of(function));
        let mut judges = SmallVec::from_slice(&[own.or(self.used.first().copied())]);
        if own.is_some() || self.used.len() < 2 {
            return judges;
        }
        for value in body.params().chain(body.all_insts().map(Value::from)) {
            for &space in context.address_spaces_in(body.type_of(value)) {
                let manages = |&name: &GcName| {
                    let strategy = context.strategy(name);
                    strategy.is_ok_and(|it| it.is_managed_pointer(space) == Managed::Yes)
                };
                let first = || self.used.iter().copied().find(manages);
                let judge = *self.by_space.entry(space).or_insert_with(first);
                if judge.is_some() && !judges.contains(&judge) {
                    judges.push(judge);
                }
            }
        }
        judges
    }
}

impl dyn GcStrategy {
    /// Whether a plain call of this function is a leaf, by a mark, a list or the strategy's own rule.
    #[doc(hidden)]
    pub fn takes_for_leaf(&self, context: &Context, function: GlobalId) -> bool {
        let signature = context.signature(context.global(function).value_type);
        let mut body = Body::new(signature.map_or(&[], |it| &it.params));
        let arguments: SmallVec<[Value; 8]> = body.params().collect();
        let probe = Builder::new(context, &mut body).call(function, &arguments);
        let probe = probe.as_inst().and_then(|inst| body.call(context, inst));
        probe.is_some_and(|call| !self.may_collect(&call))
    }
}

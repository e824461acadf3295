//! What the leaves of a module do with addresses that they are given.
//!
//! Only a leaf may be given an interior pointer or an address that is no reference. Each parameter is
//! followed through a copy of the body, callees first. Fates only grow, so recursion settles.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::{CallGraph, Cfg};
use tenure_core::ir::{Body, Call, GlobalId, Opcode, Type, Value};
use tenure_core::strategy::GcName;

use super::classes::Classes;
use super::{Class, Passage, Provenance};
use crate::lower::emit::barriers::Access;
use crate::lower::emit::legal::escapes;
use crate::lower::prepare;
use crate::lower::scope::{Scope, Shared};

/// The parameters after this many are taken to meet the worst fate.
const MOST_FOLLOWED: usize = 16;

/// What becomes of an address that is passed as one parameter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Fate {
    pub(crate) passage: Passage,
    /// Whether it is stored, or passed on to where it may be.
    pub(crate) is_kept: bool,
    /// Whether references are loaded or stored through it, in a way that needs barriers.
    pub(crate) needs_barriers: bool,
}

impl Fate {
    fn or(self, other: Self) -> Self {
        Self {
            passage: match (
                self.passage.min(other.passage),
                self.passage.max(other.passage),
            ) {
                (Passage::Same | Passage::Within, Passage::Negated) => Passage::Unknown,
                (_, worse) => worse,
            },
            is_kept: self.is_kept || other.is_kept,
            needs_barriers: self.needs_barriers || other.needs_barriers,
        }
    }
}

#[derive(Default)]
pub(crate) struct Leaves(FxHashMap<GlobalId, Vec<Fate>>);

/// A leaf, and the strategy of its first caller.
type Leaf = (GlobalId, GcName);

impl Leaves {
    pub(crate) fn of(&self, call: &Call, position: usize) -> Option<Fate> {
        let fates = self.0.get(&call.target()?)?;
        let gives_pointer = || {
            call.context()
                .address_space(call.body().type_of(call.inst()))
                .is_some()
        };
        // A variadic argument cannot be followed through its `va_list`.
        let variadic = || Fate {
            passage: Passage::Sometimes,
            ..Fate::default()
        };
        (fates.get(position).copied()).or_else(|| gives_pointer().then(variadic))
    }

    /// Summarises the leaves that `callers` reach.
    pub(crate) fn summarize(
        context: &Context,
        graph: &CallGraph,
        callers: &[GlobalId],
        shared: &mut Shared,
    ) {
        let (order, users) = callees_first(context, graph, callers);
        let mut waiting: FxHashSet<_> = order.iter().map(|leaf| leaf.0).collect();
        let mut pending = VecDeque::from(order);
        while let Some((function, judge)) = pending.pop_front() {
            waiting.remove(&function);
            let Some(mut fates) = follow_params(context, (function, judge), shared) else {
                continue;
            };
            let known = shared.leaves.0.entry(function).or_default();
            (fates.iter_mut().zip(&*known)).for_each(|(new, &old)| *new = new.or(old));
            if std::mem::replace(known, fates) != *known {
                let users = users.get(&function).into_iter().flatten();
                pending.extend(users.filter(|user| waiting.insert(user.0)));
            }
        }
    }
}

/// The leaves in a postorder, and the leaves that call each.
fn callees_first(
    context: &Context,
    graph: &CallGraph,
    callers: &[GlobalId],
) -> (Vec<Leaf>, FxHashMap<GlobalId, Vec<Leaf>>) {
    let leaves_of = |(function, judge): Leaf| {
        let calls = graph.calls(function, Some(judge));
        let leaves = calls.filter(|&(.., collects)| !collects);
        leaves
            .map(move |(_, callee, ..)| (callee, context.strategy_name_of(callee).unwrap_or(judge)))
    };
    let (mut order, mut users) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
    let mut seen = FxHashSet::default();
    let roots = callers
        .iter()
        .filter_map(|&it| Some((it, context.strategy_name_of(it)?)));
    let mut stack = Vec::new();
    for root in roots.flat_map(leaves_of) {
        stack.extend(seen.insert(root.0).then(|| (root, leaves_of(root))));
        while let Some((caller, callees)) = stack.last_mut() {
            let caller = *caller;
            let Some(callee) = callees.next() else {
                order.push(caller);
                stack.pop();
                continue;
            };
            users.entry(callee.0).or_default().push(caller);
            stack.extend(seen.insert(callee.0).then(|| (callee, leaves_of(callee))));
        }
    }
    (order, users)
}

fn follow_params(context: &Context, (function, judge): Leaf, shared: &Shared) -> Option<Vec<Fate>> {
    let scope = Scope::new(context, function, context.strategy(judge).ok()?, shared);
    let original = context.global(function).body()?;
    let word = shared.layout.size_of(context, Type::PTR);
    let fits_address = |param| shared.layout.size_of(context, original.type_of(param)) >= word;
    let signature = context.signature(context.global(function).value_type)?;
    if !(signature.variadic || original.params().any(fits_address))
        || scope.strategy.is_hook(scope.name())
    {
        return None;
    }
    let mut body = original.clone();
    let cfg = prepare::prepare_for_summary(&scope, &mut body).ok()?;
    let exits = body.blocks().filter_map(|block| body.last(block));
    let exits = exits.filter(|&exit| body.opcode(exit) == Opcode::Ret);
    let results: Vec<Value> = exits.flat_map(|it| body.operands(it)).copied().collect();
    // A managed function is refused if it returns an interior pointer.
    let returns_bases = results
        .iter()
        .all(|&it| scope.holds_references(body.type_of(it)))
        && (context.strategy_name_of(function).is_some() || {
            let mut provenance = Provenance::new(&scope, &mut body, &cfg);
            (results.iter()).all(|&it| provenance.interior(&scope, &body, &cfg, it).is_none())
        });
    let fate = |(position, param): (usize, Value)| {
        let passes_bases = returns_bases && scope.holds_references(body.type_of(param));
        let mut fate = match position {
            _ if !fits_address(param) => Fate::default(),
            ..MOST_FOLLOWED => follow(&scope, &body, &cfg, param, &results),
            _ => Fate {
                passage: if scope.holds_references(body.type_of(param)) && !returns_bases {
                    Passage::None
                } else {
                    Passage::Unknown
                },
                is_kept: true,
                needs_barriers: true,
            },
        };
        if passes_bases && fate.passage > Passage::Same {
            // No one member of an aggregate can be traced to it.
            match results
                .iter()
                .all(|&it| scope.is_reference(body.type_of(it)))
            {
                true => fate.passage = Passage::Sometimes,
                false => (fate.passage, fate.is_kept) = (Passage::None, true),
            }
        }
        fate
    };
    Some(body.params().enumerate().map(fate).collect())
}

fn follow(scope: &Scope, body: &Body, cfg: &Cfg, param: Value, results: &[Value]) -> Fate {
    let classes = Classes::solve(scope, body, cfg, Some(param));
    let is_given = |value: Value| classes.of(body, value).is_address();
    let returned = results.iter().map(|&it| classes.of(body, it));
    let passage = match returned.fold(Class::Fixed, Class::or) {
        Class::Fixed | Class::Data | Class::Stack => Passage::None,
        Class::Number => Passage::Number,
        Class::Scaled => Passage::Scaled,
        Class::Address if results.iter().all(|&it| it == param) => Passage::Same,
        Class::Address => Passage::Within,
        Class::Negated => Passage::Negated,
        Class::Unknown => Passage::Unknown,
    };
    let mut fate = Fate {
        passage,
        ..Fate::default()
    };
    for inst in body.all_insts() {
        escapes::for_each(scope, body, inst, is_given, |_, way| match way {
            escapes::Way::Returned => {}
            escapes::Way::Accessed => fate.needs_barriers = true,
            _ => fate.is_kept = true,
        });
        let access = Access::through(scope, body, inst, is_given);
        fate.needs_barriers |= access.is_some_and(|it| it.is_watched(scope));
    }
    fate
}

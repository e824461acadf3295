//! Each value is defined before it is used, and each phi agrees with the edges into its block.

use rustc_hash::FxHashMap;
use tenure_core::analysis::Groups;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, ConstantKind, Inst, Opcode, Value};

use super::verdict::Verdict;
use crate::codes::{INVALID_PHI, UNDOMINATED_USE};
use crate::function::Function;

pub(super) fn check(function: &Function, found: &mut Vec<Diagnostic>) {
    check_phis(function, found);
    let body = function.body;
    let mut dominance = Dominance {
        function,
        only_entries: FxHashMap::default(),
    };
    for block in body.blocks() {
        let start = function.span(block).start;
        for inst in body.insts(block) {
            if let Some(value) = dominance.find_undefined(inst, start) {
                let name = body.describe(value);
                let message = format!("{name} is not defined on every path to this use");
                let finding = function.error(UNDOMINATED_USE, inst, message);
                let finding = finding.label(function.definition(value), "defined here");
                found.push(finding.help("move the definition up, or merge the paths with a phi"));
            }
        }
    }
}

struct Dominance<'a> {
    function: &'a Function<'a>,
    /// For each invoke, whether its normal edge is the only way into that block from outside.
    only_entries: FxHashMap<Inst, bool>,
}

impl Dominance<'_> {
    /// An operand of `user`, whose block begins at the position `start`, that may not be defined.
    #[inline]
    fn find_undefined(&mut self, user: Inst, start: u32) -> Option<Value> {
        let (function, body) = (self.function, self.function.body);
        if body.opcode(user) == Opcode::Phi {
            let mut edges = body.incoming(user);
            let edge = edges.find(|&(value, from)| !self.reaches_edge(value, from, user));
            return edge.map(|(value, _)| value);
        }
        let just_before = start..function.position(user);
        let is_far = |inst| !just_before.contains(&function.position(inst));
        let mut operands = body.operands(user).iter().copied();
        operands.find(|&value| value.as_inst().is_some_and(is_far) && !self.reaches(value, user))
    }

    fn reaches(&mut self, value: Value, user: Inst) -> bool {
        let function = self.function;
        let Some(definition) = value.as_inst() else {
            return true;
        };
        if !function.is_reachable(definition) || !function.is_reachable(user) {
            let opcode = function.body.opcode(definition);
            let is_placed = function.body.block_of(definition).is_some();
            return opcode == Opcode::MetadataValue || (is_placed && !function.is_reachable(user));
        }
        match function.body.opcode(definition) {
            Opcode::Invoke => self.follows_return(definition, function.block(user)),
            _ => function.dominates(definition, user),
        }
    }

    fn reaches_edge(&mut self, value: Value, from: Block, phi: Inst) -> bool {
        let body = self.function.body;
        match body.last(from) {
            Some(last) if value == last.into() => self
                .normal_target(last)
                .is_none_or(|normal| body.block_of(phi) == Some(normal)),
            last => last.is_none_or(|last| self.reaches(value, last)),
        }
    }

    fn normal_target(&self, invoke: Inst) -> Option<Block> {
        Some(self.function.call(invoke)?.invoke_targets()?.0)
    }

    /// Whether every path to `block` takes the normal edge of `invoke`.
    fn follows_return(&mut self, invoke: Inst, block: Block) -> bool {
        let Function {
            cfg, dominators, ..
        } = self.function;
        let Some(normal) = self.normal_target(invoke) else {
            return true;
        };
        let is_only_entry = || {
            let edges = cfg.predecessors(normal).iter();
            let entries = edges.filter(|&&from| !dominators.dominates(normal, from));
            entries.eq([&self.function.block(invoke)])
        };
        dominators.dominates(normal, block)
            && *self
                .only_entries
                .entry(invoke)
                .or_insert_with(is_only_entry)
    }
}

/// What the phi being checked has said of one block so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    edges: u32,
    entries: u32,
    value: Option<Value>,
}

fn check_phis(function: &Function, found: &mut Vec<Diagnostic>) {
    let body = function.body;
    let with_unreachable = (body.blocks().count() > function.cfg.order().len()).then(|| {
        let edges = body.blocks().flat_map(|from| {
            let targets = body.successors(from);
            targets.map(move |target| (target.index() as u32, from))
        });
        Groups::new(body.block_count(), &edges.collect::<Vec<_>>())
    });
    let mut tallies = Vec::new();
    for block in body
        .blocks()
        .filter(|&block| body.phis(block).next().is_some())
    {
        tallies.resize(body.block_count(), Tally::default());
        let predecessors = match &with_unreachable {
            Some(all) => &all[block.index()],
            None => function.cfg.predecessors(block),
        };
        for from in predecessors {
            tallies[from.index()].edges += 1;
        }
        for phi in body.phis(block) {
            if let Err(message) = check_phi(function, phi, predecessors, &mut tallies) {
                found.push(function.error(INVALID_PHI, phi, message));
            }
            for (_, from) in body.incoming(phi) {
                let tally = &mut tallies[from.index()];
                (tally.entries, tally.value) = (0, None);
            }
        }
        for from in predecessors {
            tallies[from.index()].edges = 0;
        }
    }
}

fn check_phi(
    function: &Function,
    phi: Inst,
    predecessors: &[Block],
    tallies: &mut [Tally],
) -> Verdict {
    let body = function.body;
    let complain = |problem: &str, block| Err(format!("{problem} {}", describe(body, block)));
    for (value, from) in body.incoming(phi) {
        let tally = &mut tallies[from.index()];
        tally.entries += 1;
        if tally.entries > tally.edges {
            return complain("this phi has a value that no edge brings from", from);
        }
        if !is_same(function, *tally.value.get_or_insert(value), value) {
            return complain("this phi has two different values for", from);
        }
    }
    let is_missing = |from: &&Block| tallies[from.index()].entries < tallies[from.index()].edges;
    match predecessors.iter().find(is_missing) {
        Some(&from) => complain("this phi lacks a value for an edge from", from),
        None => Ok(()),
    }
}

/// A constant that has several spellings passes for any other.
fn is_same(function: &Function, a: Value, b: Value) -> bool {
    use ConstantKind::{Global, Int, Poison, Undef, Zero};
    let has_one_spelling = |it| {
        matches!(
            function.context.constant(it).kind,
            Int(_) | Zero | Undef | Poison | Global(_)
        )
    };
    let constants = || function.body.constant(a).zip(function.body.constant(b));
    a == b
        || constants().is_some_and(|(a, b)| a == b || !has_one_spelling(a) || !has_one_spelling(b))
}

fn describe(body: &Body, block: Block) -> String {
    match body.name(block).text() {
        [] => "an unnamed block".to_owned(),
        _ => body.describe(block),
    }
}

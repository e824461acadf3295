//! What a branch or a choice proves of the tags that it tests.
//!
//! No pattern is matched. The condition is computed with one tag, or one bit of a tag, assumed. If it then
//! cannot go this way, the assumption is false on this way.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};

use super::addressing::Addressing;
use super::bits::{Bits, original, pointers, width};
use crate::lower::scope::Scope;

/// The most instructions of a condition that are looked at.
const MOST_STEPS: u32 = 40;
/// A `switch` with more cases than this proves nothing.
const MOST_CASES: usize = 64;

/// A test is followed through merges of at most this many edges,
const MOST_EDGES: usize = 8;
/// to this many of their phis,
const MOST_PHIS: usize = 12;
/// and through this many in a row.
const MOST_MERGES: u32 = 2;
/// How many branches on the way to an edge may show that it is not taken.
const MOST_BRANCHES: usize = 4;

/// What is proved of one value.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Fact {
    pub(super) bits: Bits,
    /// The pointer tags that it does not have, by their places.
    pub(super) excluded: u64,
}

impl Fact {
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            bits: self.bits.and(other.bits),
            excluded: self.excluded | other.excluded,
        }
    }
}

/// A terminator with one of its targets, or a `select` with one of its arms.
pub(super) type Way = (Inst, Option<Block>, bool);

#[derive(Default)]
pub(super) struct Tests {
    facts: FxHashMap<Way, Vec<(Value, Fact)>>,
    /// The values whose tags are tested anywhere.
    pub(super) tested: FxHashSet<Value>,
}

impl Tests {
    pub(super) fn find(scope: &Scope, body: &Body, cfg: &Cfg, addressing: &Addressing) -> Self {
        let prover = Prover {
            scope,
            body,
            cfg: Some(cfg),
        };
        let mut tests = Self::default();
        for inst in body.all_insts() {
            let mut ways = Vec::new();
            let mut add = |way, condition, allows: &dyn Fn(Bits) -> bool| {
                ways.push((way, prover.prove(addressing, condition, allows)));
            };
            let is = |truth: bool| move |bits: Bits| bits.may_equal(Bits::exactly(truth.into()));
            match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Select, &[condition, ..]) => {
                    for arm in [true, false] {
                        add((inst, None, arm), condition, &is(arm));
                    }
                }
                (Opcode::Br, &[condition, then, otherwise]) if then != otherwise => {
                    add((inst, then.as_block(), true), condition, &is(true));
                    add((inst, otherwise.as_block(), true), condition, &is(false));
                }
                (Opcode::Switch, &[value, default, ref cases @ ..])
                    if cases.len() <= 2 * MOST_CASES =>
                {
                    let case = |it: &[Value]| (Bits::of_constant(scope, body, it[0]), it[1]);
                    let cases = Vec::from_iter(cases.chunks_exact(2).map(case));
                    for target in FxHashSet::from_iter(cases.iter().map(|it| it.1).chain([default]))
                    {
                        let allows = |bits: Bits| {
                            let mut possible = cases.iter().filter(|it| bits.may_equal(it.0));
                            let is_settled =
                                bits.known() == u64::MAX && possible.clone().count() > 0;
                            target == default && !is_settled || possible.any(|it| it.1 == target)
                        };
                        add((inst, target.as_block(), true), value, &allows);
                    }
                }
                _ => {}
            }
            tests.add(ways);
        }
        tests
    }

    /// A way that proves nothing of a value still gets an empty fact, if another one does.
    fn add(&mut self, ways: Vec<(Way, Vec<(Value, Fact)>)>) {
        let tested = FxHashSet::from_iter(ways.iter().flat_map(|it| &it.1).map(|it| it.0));
        let mut seen = FxHashSet::default();
        for &(value, fact) in ways.iter().flat_map(|it| &it.1) {
            // A test for null proves only zeros, and on one way.
            self.tested
                .extend((!seen.insert(value) || fact.bits.one != 0).then_some(value));
        }
        for (way, mut facts) in ways.into_iter().filter(|_| !tested.is_empty()) {
            facts.extend(tested.iter().map(|&it| (it, Fact::default())));
            self.facts.insert(way, facts);
        }
    }

    pub(super) fn on(&self, way: Way) -> &[(Value, Fact)] {
        self.facts.get(&way).map_or(&[], |it| it)
    }
}

/// The bits of a value, as far as the instructions nearest to it tell.
pub(super) fn plain_bits(scope: &Scope, body: &Body, value: Value) -> Bits {
    Prover {
        scope,
        body,
        cfg: None,
    }
    .evaluate(value, &mut 0, &mut |_| None)
}

/// Gives the bits that a value is assumed to have.
type Assumption<'a> = &'a mut dyn FnMut(Value) -> Option<Bits>;

struct Prover<'a> {
    scope: &'a Scope<'a>,
    body: &'a Body,
    /// Without it, nothing is known of a phi.
    cfg: Option<&'a Cfg>,
}

impl Prover<'_> {
    fn evaluate(&self, value: Value, steps: &mut u32, assume: Assumption) -> Bits {
        let Self { scope, body, .. } = *self;
        match (assume(value), value.as_inst()) {
            (Some(bits), _) => bits,
            (None, Some(inst)) if *steps < MOST_STEPS => {
                *steps += 1;
                match body.opcode(inst) {
                    Opcode::Phi => self.merged(inst, steps, assume).unwrap_or_default(),
                    _ => Bits::of_inst(scope, body, inst, &mut |it| {
                        self.evaluate(it, steps, assume)
                    }),
                }
            }
            _ => Bits::of_constant(scope, body, value),
        }
    }

    /// For the phi that `a && b` compiles to. What comes round a loop is of another iteration.
    fn merged(&self, phi: Inst, steps: &mut u32, assume: Assumption) -> Option<Bits> {
        let (cfg, block) = (self.cfg?, self.merge_block(phi.into())?);
        let is_flag = width(self.scope, self.body.type_of(phi))? <= u32::BITS;
        let mut edges = self.body.incoming(phi);
        if !is_flag || edges.any(|(_, from)| cfg.position(from) >= cfg.position(block)) {
            return None;
        }
        let on_edge = |(value, from)| {
            (self.may_take(from, block, steps, assume)).then(|| self.evaluate(value, steps, assume))
        };
        self.body.incoming(phi).filter_map(on_edge).reduce(Bits::or)
    }

    /// Whether the branches that lead to an edge allow it.
    fn may_take(&self, from: Block, to: Block, steps: &mut u32, assume: Assumption) -> bool {
        let sole = |&(from, _): &(Block, Block)| match self.cfg?.predecessors(from) {
            &[earlier] => Some((earlier, from)),
            _ => None,
        };
        let mut way = std::iter::successors(Some((from, to)), sole).take(MOST_BRANCHES);
        way.all(|(from, to)| self.may_go(from, to, steps, assume))
    }

    fn may_go(&self, from: Block, to: Block, steps: &mut u32, assume: Assumption) -> bool {
        let branch = self
            .body
            .last(from)
            .filter(|&it| self.body.opcode(it) == Opcode::Br);
        match branch.map(|it| self.body.operands(it)) {
            Some(&[condition, then, otherwise]) if then != otherwise => {
                let needed = Bits::exactly((then == to.into()).into());
                self.evaluate(condition, steps, assume).may_equal(needed)
            }
            _ => true,
        }
    }

    /// What follows for a value if `subject` has these bits. The optimiser moves half of a test above a
    /// merge, so the phis beside it are followed through so many more merges.
    fn assuming(
        &self,
        subject: Value,
        bits: Bits,
        merges: u32,
    ) -> impl FnMut(Value) -> Option<Bits> {
        let block = self.merge_block(subject).filter(|_| merges > 0);
        move |value| match (value.as_inst(), subject.as_inst(), block) {
            _ if value == subject => Some(bits),
            (Some(phi), Some(subject), Some(block)) if self.merge_block(value) == Some(block) => {
                let on_edge = |(value, from)| {
                    let given = self.body.incoming(subject).find(|it| it.1 == from)?.0;
                    let assume: Assumption = &mut self.assuming(
                        original(self.scope, self.body, given),
                        bits,
                        merges - 1,
                    );
                    let is_possible = plain_bits(self.scope, self.body, given).may_equal(bits)
                        && self.may_take(from, block, &mut 0, assume);
                    is_possible.then(|| self.evaluate(value, &mut 0, assume))
                };
                let possible = self.body.incoming(phi).filter_map(on_edge);
                Some(possible.reduce(Bits::or).unwrap_or_default())
            }
            _ => None,
        }
    }

    /// The block of a phi that is small enough to look through.
    fn merge_block(&self, value: Value) -> Option<Block> {
        let phi = self.body.defined_by(value, Opcode::Phi)?;
        self.body
            .block_of(phi)
            .filter(|_| self.body.incoming(phi).nth(MOST_EDGES).is_none())
    }

    fn prove(
        &self,
        addressing: &Addressing,
        condition: Value,
        allows: &dyn Fn(Bits) -> bool,
    ) -> Vec<(Value, Fact)> {
        let Self { scope, body, .. } = *self;
        let word = scope.layout.pointer_bits(0);
        let mut subjects = SmallVec::<[Value; 8]>::new();
        let unassumed = self.evaluate(condition, &mut 0, &mut |value| {
            let phis = self
                .merge_block(value)
                .into_iter()
                .flat_map(|it| body.phis(it).take(MOST_PHIS));
            for value in phis.map(Value::from).chain([value]) {
                let is_subject = !value.is_constant()
                    && width(scope, body.type_of(value)) == Some(word)
                    && original(scope, body, value) == value
                    && !addressing.is_inner(value);
                subjects.extend((is_subject && !subjects.contains(&value)).then_some(value));
            }
            None
        });
        subjects.retain(|_| allows(unassumed));
        let facts = subjects
            .into_iter()
            .map(|it| (it, self.fact(it, condition, allows)));
        facts.filter(|it| it.1 != Fact::default()).collect()
    }

    fn fact(&self, subject: Value, condition: Value, allows: &dyn Fn(Bits) -> bool) -> Fact {
        let refutes = |bits| {
            !allows(self.evaluate(
                condition,
                &mut 0,
                &mut self.assuming(subject, bits, MOST_MERGES),
            ))
        };
        let mut fact = Fact::default();
        for bit in (0..64)
            .map(|it| 1 << it)
            .filter(|it| self.scope.tag_bits & it != 0)
        {
            if refutes(Bits::within(bit, 0)) {
                fact.bits.one |= bit;
            }
            if refutes(Bits::within(bit, bit)) {
                fact.bits.zero |= bit;
            }
        }
        let tags = self.scope.tags(self.body.type_of(subject));
        for (place, pointer) in tags.into_iter().flat_map(pointers).enumerate() {
            fact.excluded |= u64::from(refutes(pointer)) << place;
        }
        fact
    }
}

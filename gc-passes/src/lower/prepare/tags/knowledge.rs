//! What is known of each value at each of its uses.
//!
//! A walk down the dominator tree keeps the facts of the tests above it. It is repeated until the phis,
//! which start with everything known and can only lose, stay as they are.

use rustc_hash::FxHashMap;
use tenure_core::analysis::{Cfg, Dominators, Groups};
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};

use super::addressing::Addressing;
use super::bits::{Bits, operands, operation, original, width};
use super::proofs::{Fact, Tests, Way};
use crate::lower::analysis::provenance::unshifted;
use crate::lower::scope::Scope;

/// After this many walks, nothing is known of any phi.
const MOST_WALKS: usize = 16;
/// After this many, a phi that loses a bit loses those above it too, as a counter would in the end.
const PATIENT_WALKS: usize = 3;
/// A use looks this far into its operand, which the optimiser may have computed before the test.
const DEPTH: u32 = 4;

/// What a value may have to do with references.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Origin {
    /// It is computed from one.
    pub(super) is_derived: bool,
    /// From one that may be an object.
    pub(super) is_exposed: bool,
    /// From all the bits of one, give or take an offset or a tag.
    pub(super) is_whole: bool,
    /// From all the bits of one that may be an object, and that is of this space.
    pub(super) object: Option<u32>,
    /// That one is dereferenced somewhere, or can have no tag.
    pub(super) is_pointer: bool,
    /// No test of its tag lies on the way here, or one has found an object.
    pub(super) is_untested: bool,
}

impl Origin {
    const IMMEDIATE: Self = Self {
        is_derived: true,
        is_exposed: false,
        is_whole: true,
        object: None,
        is_pointer: false,
        is_untested: false,
    };

    fn object(space: u32, is_pointer: bool) -> Self {
        Self {
            is_exposed: true,
            object: Some(space),
            is_pointer,
            is_untested: true,
            ..Self::IMMEDIATE
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            is_derived: self.is_derived || other.is_derived,
            is_exposed: self.is_exposed || other.is_exposed,
            is_whole: self.is_whole || other.is_whole,
            object: self.object.max(other.object),
            is_pointer: self.is_pointer || other.is_pointer,
            is_untested: self.is_untested || other.is_untested,
        }
    }

    fn scaled(self) -> Self {
        Self {
            is_derived: self.is_derived,
            is_exposed: self.is_exposed,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Known {
    pub(super) bits: Bits,
    pub(super) origin: Origin,
    /// A test or a mark says that it is no object, whatever its bits.
    is_proved: bool,
}

impl Known {
    fn or(self, other: Self) -> Self {
        Self {
            bits: self.bits.or(other.bits),
            origin: self.origin.or(other.origin),
            is_proved: self.is_proved && other.is_proved,
        }
    }

    /// Whether it would be no object as a reference of this space.
    pub(super) fn is_immediate(self, scope: &Scope, space: u32) -> bool {
        let tags = scope.strategy.tags(space);
        self.origin.object.is_none()
            && (self.is_proved || tags.is_some_and(|it| self.bits.rule_out(it, 0)))
    }
}

/// An operand, with what holds where it is used.
pub(super) struct Use {
    pub(super) user: Inst,
    pub(super) position: usize,
    pub(super) known: Known,
}

pub(super) struct Knowledge<'a> {
    scope: &'a Scope<'a>,
    body: &'a Body,
    addressing: &'a Addressing,
    tests: &'a Tests,
    /// By instruction: what holds where it is defined.
    defined: Vec<Option<Known>>,
    facts: FxHashMap<Value, Fact>,
    /// What the facts in force have replaced.
    replaced: Vec<(Value, Option<Fact>)>,
    /// The operands of phis, by the block that they come from.
    edge_uses: Groups<(Inst, u32)>,
    /// The arms of `select`s that their own condition shows to be no objects. A later use may not look so deep.
    proved_arms: FxHashMap<Way, Known>,
    walks: usize,
    has_changed: bool,
    pub(super) uses: Vec<Use>,
}

impl<'a> Knowledge<'a> {
    pub(super) fn solve(
        scope: &'a Scope,
        body: &'a Body,
        cfg: &Cfg,
        addressing: &'a Addressing,
        tests: &'a Tests,
    ) -> Self {
        let phis = Vec::from_iter(cfg.order().iter().flat_map(|&it| body.phis(it)));
        let edge_uses = phis.iter().flat_map(|&phi| {
            let edges = body.incoming(phi).zip((0..).step_by(2));
            edges.map(move |((_, from), position)| (from.index() as u32, (phi, position)))
        });
        let mut this = Self {
            scope,
            body,
            addressing,
            tests,
            defined: vec![None; body.inst_count()],
            facts: FxHashMap::default(),
            replaced: Vec::new(),
            edge_uses: Groups::new(body.block_count(), &Vec::from_iter(edge_uses)),
            proved_arms: FxHashMap::default(),
            walks: 0,
            has_changed: true,
            uses: Vec::new(),
        };
        let tree = Dominators::new(cfg);
        let children = cfg
            .order()
            .iter()
            .filter_map(|&it| Some((tree.parent(it)?.index() as u32, it)));
        let children = Groups::new(body.block_count(), &Vec::from_iter(children));
        while std::mem::take(&mut this.has_changed) && this.walks < MOST_WALKS {
            this.walks += 1;
            if this.walks == MOST_WALKS {
                let unknown = Known {
                    origin: Origin::object(scope.strategy.plain_space(), true),
                    ..Known::default()
                };
                for phi in &phis {
                    this.defined[phi.index()] = Some(unknown);
                }
            }
            this.walk(cfg, &children);
        }
        this
    }

    fn walk(&mut self, cfg: &Cfg, children: &Groups<Block>) {
        self.uses.clear();
        self.proved_arms.clear();
        let mut pending = Vec::from_iter(self.body.entry().map(|it| (it, 0)));
        while let Some((block, height)) = pending.pop() {
            self.forget(height);
            if let [from, others @ ..] = cfg.predecessors(block)
                && others.iter().all(|it| it == from)
                && let Some(branch) = self.body.last(*from)
            {
                self.learn((branch, Some(block), true));
            }
            self.visit(cfg, block);
            let height = self.replaced.len();
            pending.extend(children[block.index()].iter().rev().map(|&it| (it, height)));
        }
        self.forget(0);
    }

    fn visit(&mut self, cfg: &Cfg, block: Block) {
        let body = self.body;
        for user in body
            .insts(block)
            .filter(|&it| body.opcode(it) != Opcode::Phi)
        {
            for position in 0..body.operands(user).len() {
                let known = self.operand(user, position, DEPTH);
                self.note(user, position, known);
                if let Some(way) = arm(body, user, position)
                    && !known.origin.is_exposed
                    && self
                        .at_definition(body.operands(user)[position])
                        .origin
                        .is_exposed
                {
                    self.proved_arms.insert(way, known);
                }
            }
            self.defined[user.index()] = Some(self.compute(user, DEPTH));
        }
        for place in 0..self.edge_uses[block.index()].len() {
            let (phi, position) = self.edge_uses[block.index()][place];
            let (Some(branch), Some(to)) = (body.last(block), body.block_of(phi)) else {
                continue;
            };
            let value = body.operands(phi)[position as usize];
            let mut known = self.on_way((branch, Some(to), true), value, DEPTH);
            self.note(phi, position as usize, known);
            known.bits = Bits::within(known.bits.known() & self.scope.tag_bits, known.bits.one);
            let old = self.defined[phi.index()];
            let mut new = old.map_or(known, |it| it.or(known));
            let lost = old.map_or(0, |it| it.bits.known() & !new.bits.known());
            if self.walks > PATIENT_WALKS && lost != 0 {
                let below = (1 << lost.trailing_zeros()) - 1;
                new.bits = Bits::within(new.bits.known() & below, new.bits.one);
            }
            let new = Some(new);
            self.has_changed |= new != old && cfg.position(to) <= cfg.position(block);
            self.defined[phi.index()] = new;
        }
    }

    fn note(&mut self, user: Inst, position: usize, known: Known) {
        let value = self.body.operands(user)[position];
        if self.body.local_index(value).is_some()
            && width(self.scope, self.body.type_of(value)).is_some()
        {
            self.uses.push(Use {
                user,
                position,
                known,
            });
        }
    }

    fn learn(&mut self, way: Way) {
        for &(value, fact) in self.tests.on(way) {
            let old = self.facts.get(&value).copied();
            self.facts.insert(value, old.unwrap_or_default().and(fact));
            self.replaced.push((value, old));
        }
    }

    fn forget(&mut self, height: usize) {
        for (value, old) in self.replaced.drain(height..).rev() {
            match old {
                Some(fact) => self.facts.insert(value, fact),
                None => self.facts.remove(&value),
            };
        }
    }

    fn on_way(&mut self, way: Way, value: Value, depth: u32) -> Known {
        let height = self.replaced.len();
        self.learn(way);
        let known = self.here(value, depth);
        self.forget(height);
        known
    }

    fn operand(&mut self, user: Inst, position: usize, depth: u32) -> Known {
        let value = self.body.operands(user)[position];
        let Some(way) = arm(self.body, user, position) else {
            return self.here(value, depth);
        };
        let proved = self.proved_arms.get(&way).copied();
        proved.unwrap_or_else(|| self.on_way(way, value, depth))
    }

    /// What holds where a value is defined.
    pub(super) fn at_definition(&self, value: Value) -> Known {
        match value.as_inst() {
            Some(inst) => self.defined[inst.index()].unwrap_or_default(),
            None if self.body.constant(value).is_some() => Known {
                bits: Bits::of_constant(self.scope, self.body, value),
                is_proved: self.scope.is_immediate(self.body, value),
                ..Known::default()
            },
            None if value.as_block().is_some() => Known::default(),
            None => self.opaque(value),
        }
    }

    /// What holds under the facts in force.
    fn here(&mut self, value: Value, depth: u32) -> Known {
        let (scope, body) = (self.scope, self.body);
        let mut known = self.at_definition(value);
        if self.facts.is_empty() || body.local_index(value).is_none() {
            return known;
        }
        let is_computed = |&it: &Inst| body.opcode(it) != Opcode::Phi && known.origin.is_exposed;
        if let Some(inst) = value.as_inst().filter(|it| depth > 0 && is_computed(it)) {
            known = self.compute(inst, depth - 1);
        }
        if let Some(fact) = self.facts.get(&original(scope, body, value)) {
            let tags = known.origin.object.and_then(|it| scope.strategy.tags(it));
            // The bare address of an object has the bits of an immediate where 0 is no pointer's tag.
            let is_bare = |tags| {
                fact.bits.one == 0 && (known.origin.is_pointer || known.bits.rule_out(tags, 0))
            };
            let tags = tags.filter(|&it| it.is_pointer_tag(0) || !is_bare(it));
            known.bits = known.bits.and(fact.bits);
            known.origin.is_untested = fact.bits.one != 0;
            if tags.is_some_and(|it| known.bits.rule_out(it, fact.excluded)) {
                (known.origin, known.is_proved) = (Origin::IMMEDIATE, true);
            }
        }
        known
    }

    /// For a parameter, or what is loaded or returned.
    fn opaque(&self, value: Value) -> Known {
        let (scope, ty) = (self.scope, self.body.type_of(value));
        let space = scope
            .context
            .address_space(ty)
            .filter(|_| scope.is_reference(ty));
        let origin = space.map(|space| {
            let is_pointer = scope.tags(ty).is_none() || self.addressing.is_direct(value);
            Origin::object(space, is_pointer)
        });
        Known {
            origin: origin.unwrap_or_default(),
            ..Known::default()
        }
    }

    fn compute(&mut self, inst: Inst, depth: u32) -> Known {
        let (scope, body, ty) = (self.scope, self.body, self.body.type_of(inst));
        let Some(opcode) = operation(scope, body, inst).filter(|&it| it != Opcode::ExtractValue)
        else {
            let opaque = self.opaque(inst.into());
            let given = operands(body, inst)
                .iter()
                .filter(|_| body.intrinsic(scope.context, inst).is_some());
            let origin = given.fold(opaque.origin, |all, &it| {
                all.or(self.at_definition(it).origin.scaled())
            });
            return Known { origin, ..opaque };
        };
        let skipped = body.operands(inst).len() - operands(body, inst).len();
        let inputs = (skipped..body.operands(inst).len()).map(|it| self.operand(inst, it, depth));
        let mut inputs = smallvec::SmallVec::<[Known; 3]>::from_iter(inputs);
        let mut bits_of = |value| {
            let places = operands(body, inst)
                .iter()
                .zip(&inputs)
                .filter(|it| *it.0 == value);
            places
                .map(|it| it.1.bits)
                .reduce(Bits::or)
                .unwrap_or_default()
        };
        let bits = Bits::of_inst(scope, body, inst, &mut bits_of);
        // With the bits of one arm and the origin of both, a number would look like a bare object.
        if let (Opcode::Select, [condition, then, otherwise]) = (opcode, &mut inputs[..]) {
            match condition.bits.value() {
                Some(0) => *then = *otherwise,
                Some(_) => *otherwise = *then,
                None => {}
            }
        }
        let mut known = Known {
            bits,
            origin: self.origin(inst, opcode, &inputs, depth),
            is_proved: match (opcode, &inputs[..]) {
                (Opcode::Select, [_, a, b]) => a.is_proved && b.is_proved,
                (_, [from]) => from.is_proved && original(scope, body, inst.into()) != inst.into(),
                _ => false,
            },
        };
        let puts_tag = |it: &Known| {
            it.bits
                .value()
                .is_some_and(|it| it != 0 && it & !scope.tag_bits == 0)
        };
        if matches!(opcode, Opcode::Or | Opcode::Add) && inputs.iter().any(puts_tag) {
            known.origin.is_pointer = self.addressing.is_direct(inst);
        }
        let space = scope
            .context
            .address_space(ty)
            .filter(|_| scope.is_reference(ty));
        if scope.has_no_address(body, inst) {
            (known.origin, known.is_proved) = (Origin::IMMEDIATE, space.is_some());
        } else if let Some(space) = space
            && known.origin.object.is_none()
            && !known.is_proved
            && (self.addressing.is_direct(inst) || !known.is_immediate(scope, space))
        {
            known.origin = self
                .opaque(original(scope, body, inst.into()))
                .origin
                .or(self.opaque(inst.into()).origin);
        } else if space.is_some_and(|it| known.is_immediate(scope, it)) {
            known.origin = Origin::IMMEDIATE;
        }
        known
    }

    fn origin(&mut self, inst: Inst, opcode: Opcode, inputs: &[Known], depth: u32) -> Origin {
        use Opcode::*;
        let (scope, body) = (self.scope, self.body);
        let inputs = &inputs[usize::from(opcode == Select)..];
        let all = inputs
            .iter()
            .map(|it| it.origin)
            .fold(Origin::default(), Origin::or);
        let word = scope.layout.pointer_bits(0);
        let makes_immediate = |it: &Known| {
            let set = Bits::within(it.bits.one, u64::MAX);
            let tags = all.object.and_then(|it| scope.strategy.tags(it));
            tags.is_some_and(|it| set.rule_out(it, 0)) && !self.addressing.is_direct(inst)
        };
        match opcode {
            ICmp | FCmp => Origin::default(),
            _ if width(scope, body.type_of(inst)).is_some_and(|it| it < word) => all.scaled(),
            And if inputs
                .iter()
                .any(|it| !it.bits.zero & !scope.tag_bits < 1 << (word / 2)) =>
            {
                all.scaled()
            }
            Or if inputs.iter().any(makes_immediate) => all.scaled(),
            Add if self.is_arithmetic(inst, inputs) => Origin::IMMEDIATE,
            Add | Sub | And | Or | Xor | GetElementPtr | Select | Freeze | BitCast | PtrToInt
            | IntToPtr | AddrSpaceCast => all,
            _ => match unshifted(scope, body, inst) {
                Some(_) if self.is_signed_payload(inst) => Origin::IMMEDIATE.scaled(),
                Some(whole) => self.here(whole, depth.saturating_sub(1)).origin,
                None => all.scaled(),
            },
        }
    }

    /// Whether it shifts high tags out with the sign, and nothing takes the rest for an address.
    pub(super) fn is_signed_payload(&self, inst: Inst) -> bool {
        self.body.opcode(inst) == Opcode::AShr
            && !self.addressing.is_untagged(inst)
            && !self.addressing.is_converted(inst)
            && unshifted(self.scope, self.body, inst).is_some_and(|it| {
                let origin = self.at_definition(it).origin;
                origin.is_exposed && !origin.is_pointer
            })
    }

    /// Whether it is the sum of two values, which means something only if both are immediates.
    pub(super) fn is_arithmetic(&self, add: Inst, inputs: &[Known]) -> bool {
        let is_value = |it: &Known| it.origin.is_whole && !it.origin.is_pointer;
        inputs.len() == 2 && inputs.iter().all(is_value) && !self.addressing.is_untagged(add)
    }
}

fn arm(body: &Body, user: Inst, position: usize) -> Option<Way> {
    (body.opcode(user) == Opcode::Select && position > 0).then_some((user, None, position == 1))
}

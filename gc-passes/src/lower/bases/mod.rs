//! Finds the base of every reference.
//!
//! Address arithmetic has the base of its operand. A merge, such as a phi, is a base itself if all
//! that flows into it is. Any other merge gets a twin that merges the bases of its inputs. Twins that
//! merge a single value collapse to it, and the rest enter the function only when asked for.

mod hidden;
mod origins;

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::{Cfg, Groups};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{
    Attachment, Body, Builder, ConstantKind, DetailsId, Inst, Intrinsic, Opcode, Symbol, Type,
    Value,
};

pub(super) use self::hidden::check_polls;
use self::origins::{Origin, Origins};
use super::scope::{Scope, cannot_lower};
use super::ssa::Forwarding;

/// How an instruction comes by its reference.
enum Source {
    Base,
    DerivedFrom(Value),
    /// It takes one of its inputs, or lanes of them.
    Merge,
    /// It points into the frame, which never moves.
    Stack,
    Untraceable,
}

pub(super) struct Bases {
    /// By instruction: the base or the merge that it is derived from, unless it is one.
    roots: Vec<Option<Value>>,
    /// The twin of each merge that is no base.
    twins: FxHashMap<Inst, Inst>,
    /// The twins that are not in the function yet, with their merges.
    unplaced: FxHashMap<Inst, Inst>,
    collapsed: Forwarding,
    /// Casts from integers whose bits come from several references.
    untraceable: FxHashSet<Inst>,
}

/// How far a search follows operands from one cast.
const LONGEST_CHAIN: usize = 32;

/// The positions of the references among the operands of a merge.
fn inputs(body: &Body, merge: Inst) -> impl Iterator<Item = usize> + use<> {
    match body.opcode(merge) {
        Opcode::Phi => (0..body.operands(merge).len()).step_by(2),
        Opcode::Select => (1..3).step_by(1),
        Opcode::InsertElement | Opcode::ShuffleVector => (0..2).step_by(1),
        _ => (0..1).step_by(1),
    }
}

fn source(scope: &Scope, body: &Body, inst: Inst, base_mark: Symbol, origins: &Origins) -> Source {
    use Opcode::{
        AddrSpaceCast, BitCast, ExtractElement, Freeze, InsertElement, IntToPtr, Phi, Select,
        ShuffleVector,
    };
    let operands = body.operands(inst);
    let traced = |otherwise| match origins.combined(operands) {
        Origin::Raw => otherwise,
        Origin::One(reference) if follows_lanes(scope, body, reference, inst) => {
            Source::DerivedFrom(reference)
        }
        _ => Source::Untraceable,
    };
    match body.opcode(inst) {
        _ if body.attachment(inst, base_mark).is_some() => Source::Base,
        Opcode::GetElementPtr if operands[0].is_constant() => {
            let is_null = body
                .constant(operands[0])
                .is_some_and(|it| scope.context.is_zero(it));
            let derived = Source::DerivedFrom(operands[0]);
            if is_null { traced(derived) } else { derived }
        }
        Opcode::GetElementPtr => Source::DerivedFrom(operands[0]),
        AddrSpaceCast if scope.is_reference(body.type_of(operands[0])) => {
            Source::DerivedFrom(operands[0])
        }
        AddrSpaceCast if points_into_frame(body, operands[0]) => Source::Stack,
        AddrSpaceCast | IntToPtr => traced(Source::Base),
        Opcode::Alloca => Source::Stack,
        Phi | Select | Freeze | BitCast | ExtractElement | InsertElement | ShuffleVector => {
            Source::Merge
        }
        Opcode::Call if body.intrinsic(scope.context, inst) == Some(Intrinsic::SameObject) => {
            Source::DerivedFrom(operands[1])
        }
        _ => Source::Base,
    }
}

/// Whether each lane of `cast` comes from that lane of `reference`, or all from one scalar. Only
/// arithmetic keeps lanes apart.
fn follows_lanes(scope: &Scope, body: &Body, reference: Value, cast: Inst) -> bool {
    let step = |&inst: &Inst| {
        let keeps_lanes = body.opcode(inst).is_binary() || body.opcode(inst).is_cast();
        let mut variable = body.operands(inst).iter().filter(|it| !it.is_constant());
        variable
            .next()
            .filter(|_| keeps_lanes && variable.next().is_none())?
            .as_inst()
    };
    let mut chain = std::iter::successors(Some(cast), step).take(LONGEST_CHAIN);
    scope.context.lane_count(body.type_of(reference)).is_none()
        || chain.any(|inst| body.opcode(inst).is_cast() && body.operands(inst) == [reference])
}

fn points_into_frame(body: &Body, pointer: Value) -> bool {
    let inner = |&inst: &Inst| match body.opcode(inst) {
        Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => {
            body.operands(inst)[0].as_inst()
        }
        _ => None,
    };
    let mut chain = std::iter::successors(pointer.as_inst(), inner).take(LONGEST_CHAIN);
    chain.any(|inst| body.opcode(inst) == Opcode::Alloca)
}

impl Bases {
    pub(super) fn infer(scope: &Scope, body: &mut Body, cfg: &Cfg) -> Self {
        let origins = Origins::trace(scope, body, cfg);
        let base_mark = scope.context.symbol(Attachment::BASE);
        let mut bases = Self {
            roots: vec![None; body.inst_count()],
            twins: FxHashMap::default(),
            unplaced: FxHashMap::default(),
            collapsed: Forwarding::default(),
            untraceable: FxHashSet::default(),
        };
        let mut merges = Vec::new();
        for &block in cfg.order() {
            let mut next = body.first(block);
            while let Some(inst) = next {
                next = body.next(inst);
                if !scope.is_reference(body.type_of(inst)) {
                    continue;
                }
                bases.roots[inst.index()] = match source(scope, body, inst, base_mark, &origins) {
                    Source::Base => None,
                    Source::DerivedFrom(parent) => Some(bases.root(scope, body, parent)),
                    // As a null, the frame is not reported even where it merges with an object.
                    Source::Stack => {
                        Some(body.import(scope.context, scope.context.zero(scope.reference_type())))
                    }
                    Source::Merge => {
                        merges.push(inst);
                        None
                    }
                    Source::Untraceable => {
                        bases.untraceable.insert(inst);
                        Some(inst.into())
                    }
                };
            }
        }
        bases.make_twins(scope, body, &merges);
        bases
    }

    fn root(&self, scope: &Scope, body: &mut Body, value: Value) -> Value {
        let Some(mut constant) = body.constant(value) else {
            return self.derived_from(value).unwrap_or(value);
        };
        let mut root = value;
        while let data = scope.context.constant(constant)
            && let ConstantKind::Expression(Opcode::GetElementPtr, _) = data.kind
        {
            constant = data.operands[0];
            root = body.import(scope.context, constant);
        }
        root
    }

    fn derived_from(&self, value: Value) -> Option<Value> {
        *self.roots.get(value.as_inst()?.index())?
    }

    fn make_twins(&mut self, scope: &Scope, body: &mut Body, merges: &[Inst]) {
        let (mut pending, mut flows) = (Vec::new(), Vec::new());
        for &merge in merges {
            for position in inputs(body, merge) {
                let input = body.operands(merge)[position];
                if self.derived_from(input).is_some() || self.root(scope, body, input) != input {
                    pending.push(merge);
                }
                flows.extend(input.as_inst().map(|input| (input.index() as u32, merge)));
            }
        }
        if pending.is_empty() {
            return;
        }
        let users = Groups::new(body.inst_count(), &flows);
        let mut order = Vec::new();
        while let Some(merge) = pending.pop() {
            if let Entry::Vacant(entry) = self.twins.entry(merge) {
                let operands = body.operands(merge).to_vec();
                let twin = body.create_inst(
                    body.opcode(merge),
                    body.type_of(merge),
                    DetailsId::default(),
                    &operands,
                );
                entry.insert(twin);
                self.unplaced.insert(twin, merge);
                order.push((merge, twin));
                pending.extend(&users[merge.index()]);
            }
        }
        order.sort_unstable();
        for &(merge, twin) in &order {
            for position in inputs(body, merge) {
                let root = self.root(scope, body, body.operands(merge)[position]);
                body.operands_mut(twin)[position] = self.twin_or_itself(root);
            }
        }
        for &(_, twin) in &order {
            let operands = body.operands(twin);
            if matches!(body.opcode(twin), Opcode::Freeze | Opcode::BitCast) {
                self.collapsed.set(twin, operands[0]);
            }
        }
        self.collapsed
            .collapse(body, order.iter().map(|&(_, twin)| twin));
    }

    fn twin_or_itself(&self, root: Value) -> Value {
        let twin = root.as_inst().and_then(|merge| self.twins.get(&merge));
        twin.map_or(root, |&twin| twin.into())
    }

    /// Whether a reference may point anywhere but at the start of its object.
    pub(super) fn is_derived(&self, value: Value) -> bool {
        self.derived_from(value).is_some()
            || value
                .as_inst()
                .is_some_and(|inst| self.twins.contains_key(&inst))
    }

    /// The base of a value, which may not be in the function yet.
    pub(super) fn peek(&mut self, value: Value) -> Value {
        let root = self.derived_from(value).unwrap_or(value);
        self.collapsed.resolve(self.twin_or_itself(root))
    }

    /// For each instruction, whether it is derived from something that can move.
    pub(super) fn movable_derived(&mut self) -> Vec<bool> {
        let values = (0..self.roots.len()).map(|index| Value::from(Inst::from_index(index)));
        values
            .map(|value| self.is_derived(value) && !self.peek(value).is_constant())
            .collect()
    }

    /// The base of a value, in the function and available wherever the value is. It may be of another
    /// address space, or a scalar where the value is a vector: see [`convert`].
    pub(super) fn base_of(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        value: Value,
    ) -> Result<Value, Diagnostic> {
        let root = self.root(scope, body, value);
        let base = self.peek(root);
        let mut pending = vec![base];
        while let Some(needed) = pending.pop() {
            let Some(inst) = needed.as_inst() else {
                continue;
            };
            if self.untraceable.contains(&inst) {
                let message = format!(
                    "cannot tell which object {} points into",
                    body.describe(inst)
                );
                let help = "compute the address from a single reference, best with `getelementptr`";
                return Err(cannot_lower(body, inst, message).help(help));
            }
            if let Some(merge) = self.unplaced.remove(&inst) {
                self.place(scope, body, inst, merge, &mut pending);
            }
        }
        Ok(base)
    }

    fn place(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        twin: Inst,
        merge: Inst,
        needed: &mut Vec<Value>,
    ) {
        body.insert_before(twin, merge);
        body.inherit_position(twin, merge, Symbol::DEBUG);
        scope.before(body, twin).named(twin.into(), "base");
        // A phi must have the same value for each edge from one block.
        let mut converted = FxHashMap::default();
        for position in inputs(body, merge) {
            let base = self.collapsed.resolve(body.operands(twin)[position]);
            needed.push(base);
            let ty = body.type_of(body.operands(merge)[position]);
            let from = body
                .operands(twin)
                .get(position + 1)
                .and_then(|it| it.as_block());
            let anchor = from.and_then(|from| body.last(from)).unwrap_or(twin);
            body.operands_mut(twin)[position] = match body.type_of(base) == ty {
                true => base,
                false => *converted
                    .entry((anchor, base, ty))
                    .or_insert_with(|| convert(&mut scope.before(body, anchor), base, ty)),
            };
        }
    }
}

/// The same address as a pointer, or a vector of pointers, of type `to`.
pub(super) fn convert(builder: &mut Builder, mut pointer: Value, to: Type) -> Value {
    let context = builder.context();
    let from = builder.body().type_of(pointer);
    if builder
        .body()
        .constant(pointer)
        .is_some_and(|it| context.is_zero(it))
    {
        return builder.zero(to);
    }
    if context.address_space(from) != context.address_space(to) {
        let ty = context.with_lanes_of(from, context.scalar_type(to));
        pointer = builder.cast(Opcode::AddrSpaceCast, pointer, ty);
    }
    match (context.lane_count(from), context.lane_count(to)) {
        (None, Some(_)) => {
            let (nulls, mask) = (
                builder.zero(to),
                builder.zero(context.with_lanes_of(to, Type::I32)),
            );
            let first = builder.insert_lane(nulls, pointer, 0);
            builder
                .inst(
                    Opcode::ShuffleVector,
                    to,
                    DetailsId::default(),
                    &[first, nulls, mask],
                )
                .into()
        }
        (Some(_), None) => builder.extract_lane(pointer, 0),
        _ => pointer,
    }
}

/// How many bytes a pointer lies past its base.
pub(super) fn distance(scope: &Scope, builder: &mut Builder, base: Value, derived: Value) -> Value {
    let ty = builder.body().type_of(derived);
    let base = convert(builder, base, ty);
    let [to, from] =
        [derived, base].map(|it| builder.cast(Opcode::PtrToInt, it, scope.address_type(ty)));
    let difference = builder.binary(Opcode::Sub, to, from);
    builder.named(difference, "offset")
}

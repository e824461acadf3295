//! Where each address of a function comes from.
//!
//! A reference is a base, derived from one, foreign (static or in the frame), or unknown. So is any
//! integer, floating-point number or raw pointer that is made from a reference. Whatever no rule here
//! understands is unknown, and it is for the callers to refuse that where it matters.

mod class;
mod classes;
mod leaves;
mod offsets;
mod passage;
mod source;
mod twins;
mod uses;

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, convert};
use tenure_core::ir::{Body, Builder, ConstantKind, Inst, Opcode, Type, Value};

pub(in crate::lower) use self::class::Class;
use self::classes::Classes;
pub(in crate::lower) use self::classes::unshifted;
pub(in crate::lower) use self::leaves::Leaves;
use self::offsets::Offsets;
pub(in crate::lower) use self::offsets::{Offset, constant_offset};
pub(in crate::lower) use self::passage::{Passage, is_masked_load};
use self::source::Source;
pub(in crate::lower) use self::uses::AddressUses;
use super::ssa::Forwarding;
use crate::lower::scope::Scope;

#[derive(Clone, Copy)]
struct Derivation {
    /// The base or the merge that it comes from. Null stands for what is no object.
    root: Value,
    /// The position of the operand that it comes from.
    parent: Option<u32>,
}

#[derive(Default)]
pub(in crate::lower) struct Provenance {
    classes: Classes,
    /// By instruction. A base and a merge have none.
    derivations: Vec<Option<Derivation>>,
    /// The twin of each merge that is no base.
    twins: FxHashMap<Inst, Inst>,
    /// The twins that are not in the function yet, with their merges.
    unplaced: FxHashMap<Inst, Inst>,
    collapsed: Forwarding,
    /// The roots that are unknown, each with the instruction that is to blame.
    unknown: FxHashMap<Inst, Inst>,
    offsets: Option<Offsets>,
}

/// Why a reference may be something other than the start of an object.
pub(in crate::lower) enum Interior {
    At(i64),
    Somewhere,
    /// Nothing is known of what this instruction gives.
    Unknown(Inst),
}

impl Provenance {
    pub(in crate::lower) fn new(scope: &Scope, body: &mut Body, cfg: &Cfg) -> Self {
        // Most functions keep every address in a reference, and need no classes.
        Self::trace(scope, body, cfg, Classes::default())
            .or_else(|| Self::trace(scope, body, cfg, Classes::solve(scope, body, cfg, None)))
            .unwrap_or_default()
    }

    /// `None` if classes are needed and not given.
    fn trace(scope: &Scope, body: &mut Body, cfg: &Cfg, classes: Classes) -> Option<Self> {
        let mut this = Self {
            classes,
            derivations: vec![None; body.inst_count()],
            ..Self::default()
        };
        let (mut merges, mut choices) = (Vec::new(), Vec::new());
        for &block in cfg.order() {
            let mut next = body.first(block);
            while let Some(inst) = next {
                next = body.next(inst);
                if !this.has_exposures() && source::crosses_over(scope, body, inst) {
                    return None;
                }
                let source = if scope.is_reference(body.type_of(inst)) {
                    Source::of_reference(scope, body, &this.classes, inst)
                } else if this.class(body, inst).is_exposed() {
                    Source::of_exposed(scope, body, &this.classes, inst)
                } else {
                    continue;
                };
                match source {
                    Source::Base => {}
                    Source::Merge => merges.push(inst),
                    Source::Choice => choices.push(inst),
                    // A reference cannot be derived from a number that has no base.
                    Source::DerivedFrom(position)
                        if let parent = body.operands(inst)[position]
                            && !scope.is_reference(body.type_of(parent))
                            && let Some(cause) = this.unknown_behind(parent) =>
                    {
                        this.unknown.insert(inst, cause);
                    }
                    Source::DerivedFrom(position)
                        if !this.changes_object(scope, body, inst, position) =>
                    {
                        let root = this.root_in(scope, body, body.operands(inst)[position]);
                        let parent = Some(position as u32);
                        this.derivations[inst.index()] = Some(Derivation { root, parent });
                    }
                    // As a null, the frame is not reported even where it merges with an object.
                    Source::Stack => {
                        let (root, parent) = (null(scope, body), None);
                        this.derivations[inst.index()] = Some(Derivation { root, parent });
                    }
                    Source::DerivedFrom(_) | Source::Unknown => _ = this.unknown.insert(inst, inst),
                }
            }
        }
        choices.sort_unstable();
        this.settle_merges(scope, body, &merges, &choices);
        Some(this)
    }

    /// Whether an instruction is `q + (p - q)`, for a `p` that may be in another object.
    fn changes_object(&self, scope: &Scope, body: &Body, inst: Inst, position: usize) -> bool {
        let (true, &[left, right]) = (self.has_exposures(), body.operands(inst)) else {
            return false;
        };
        let (from, step) = if position == 0 {
            (left, right)
        } else {
            (right, left)
        };
        let Some(&[p, q]) = body
            .defined_by(step, Opcode::Sub)
            .map(|it| body.operands(it))
        else {
            return false;
        };
        let is_found = |cause| {
            body.call(scope.context, cause).is_some_and(|it| {
                (0..it.arguments().len()).any(|at| scope.passage(&it, at) == Passage::Found)
            })
        };
        let is_merge = |root: Value| {
            (root.as_inst())
                .is_some_and(|it| matches!(body.opcode(it), Opcode::Phi | Opcode::Select))
        };
        [p, q]
            .iter()
            .all(|&it| self.class(body, it) == Class::Address && !is_merge(self.root(it)))
            && self.root(q) == self.root(from)
            && self.root(p) != self.root(from)
            && !self.unknown_behind(p).is_some_and(is_found)
    }

    /// Whether any address is something other than a reference.
    pub(in crate::lower) fn has_exposures(&self) -> bool {
        self.classes.is_solved()
    }

    /// The class of a value that is no reference.
    #[inline]
    pub(in crate::lower) fn class(&self, body: &Body, value: impl Into<Value>) -> Class {
        self.classes.of(body, value)
    }

    /// Whether a value is a reference, or may be the whole address of an object.
    #[inline]
    pub(in crate::lower) fn is_address(&self, scope: &Scope, body: &Body, value: Value) -> bool {
        scope.is_reference(body.type_of(value)) || self.class(body, value).is_address()
    }

    /// Whether a value is an address in an object that is known, and is not its base.
    pub(in crate::lower) fn has_base(&mut self, scope: &Scope, body: &Body, value: Value) -> bool {
        self.is_derived(value)
            && self.is_address(scope, body, value)
            && self.unknown_behind(value).is_none()
            && !self.is_foreign(value)
    }

    #[inline]
    fn derivation(&self, value: Value) -> Option<Derivation> {
        *self.derivations.get(value.as_inst()?.index())?
    }

    /// The position of the operand from which an instruction derives its address.
    pub(in crate::lower) fn parent(&self, inst: Inst) -> Option<usize> {
        Some(self.derivation(inst.into())?.parent? as usize)
    }

    /// That operand, if the instruction leaves its address as it is.
    fn unchanged_from(&self, scope: &Scope, body: &Body, inst: Inst) -> Option<Value> {
        let position = self.parent(inst)?;
        (offsets::step(scope, body, inst, position) == Offset::BASE)
            .then(|| body.operands(inst)[position])
    }

    /// The base or the merge that a value comes from.
    #[inline]
    pub(in crate::lower) fn root(&self, value: Value) -> Value {
        self.derivation(value).map_or(value, |it| it.root)
    }

    /// The same, but a constant gives its global, and what is no address gives null.
    fn root_in(&self, scope: &Scope, body: &mut Body, value: Value) -> Value {
        let mut root = self.root(value);
        let has_twin = matches!(self.class(body, root), Class::Address | Class::Negated);
        if !scope.is_reference(body.type_of(root))
            && (!has_twin || self.unknown_behind(root).is_some())
        {
            return null(scope, body);
        }
        // In a derived space, a parameter or a constant belongs to nothing that this function reports.
        if root.as_inst().is_none() && scope.is_derived_type(body.type_of(root)) {
            return null(scope, body);
        }
        while is_offset_constant(scope, body, root) {
            let inner = body
                .constant(root)
                .map(|it| scope.context.constant(it).operands[0]);
            root = inner.map_or(root, |it| body.import(scope.context, it));
        }
        root
    }

    /// Whether a value is computed from a base, and so is none.
    #[inline]
    pub(in crate::lower) fn is_derived(&self, value: Value) -> bool {
        self.derivation(value).is_some()
            || value
                .as_inst()
                .is_some_and(|it| self.twins.contains_key(&it))
    }

    /// The instruction that makes a value unknown, if it is.
    #[inline]
    pub(in crate::lower) fn unknown_behind(&self, value: Value) -> Option<Inst> {
        match self.unknown.is_empty() {
            true => None,
            false => self.unknown.get(&self.root(value).as_inst()?).copied(),
        }
    }

    /// The base of a value, which may not be in the function yet.
    pub(in crate::lower) fn peek(&mut self, value: Value) -> Value {
        self.collapsed
            .resolve(self.twin_or_itself(self.root(value)))
    }

    /// Whether a value surely points into nothing that can move or be freed.
    pub(in crate::lower) fn is_foreign(&mut self, value: Value) -> bool {
        self.peek(value).is_constant() && self.unknown_behind(value).is_none()
    }

    /// [`Provenance::is_foreign`], for use while the provenance is borrowed.
    pub(in crate::lower) fn foreign_values(&mut self) -> impl Fn(Value) -> bool + use<> {
        let insts = (0..self.derivations.len()).map(Inst::from_index);
        let is_foreign: Vec<bool> = insts.map(|inst| self.is_foreign(inst.into())).collect();
        move |value| {
            value
                .as_inst()
                .is_some_and(|it| is_foreign.get(it.index()) == Some(&true))
        }
    }

    /// The base of a value, in the function and available wherever the value is. It may be of another
    /// address space, or a scalar where the value is a vector: see [`convert`].
    pub(in crate::lower) fn base_of(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        value: Value,
    ) -> Value {
        let root = self.root_in(scope, body, value);
        let base = self.peek(root);
        self.place(scope, body, base);
        base
    }

    pub(in crate::lower) fn offset(
        &mut self,
        scope: &Scope,
        body: &Body,
        cfg: &Cfg,
        value: Value,
    ) -> Offset {
        let offsets =
            (self.offsets.take()).unwrap_or_else(|| Offsets::solve(scope, body, cfg, self));
        let offset = offsets.of(scope, body, self, value);
        self.offsets = Some(offsets);
        offset
    }

    /// `None` for a reference that surely is a base, or foreign.
    #[inline]
    pub(in crate::lower) fn interior(
        &mut self,
        scope: &Scope,
        body: &Body,
        cfg: &Cfg,
        value: Value,
    ) -> Option<Interior> {
        if let Some(cause) = self.unknown_behind(value) {
            return Some(Interior::Unknown(cause));
        }
        // Most that leave are a base that a leaf has handed back, for which no offset need be solved.
        let same = |&value: &Value| self.unchanged_from(scope, body, value.as_inst()?);
        let origin = std::iter::successors(Some(value), same).take(4).last()?;
        if !self.is_derived(origin)
            && !origin.is_constant()
            && body.type_of(origin) == body.type_of(value)
        {
            return None;
        }
        if !self.is_derived(value) {
            return None;
        }
        match self.offset(scope, body, cfg, value) {
            offset if !offset.is_interior(scope, body.type_of(value)) => None,
            Offset::Exact(bytes) => Some(Interior::At(bytes)),
            _ => Some(Interior::Somewhere),
        }
    }
}

/// [`Provenance::base_of`], where there is no doing without it.
pub(in crate::lower) fn known_base(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    value: Value,
) -> Result<Value, Diagnostic> {
    let Some(cause) = provenance.unknown_behind(value) else {
        return Ok(provenance.base_of(scope, body, value));
    };
    let message = format!(
        "cannot tell which object {} points into",
        body.describe(cause)
    );
    let help = "compute the address from a single reference, best with `getelementptr`";
    Err(cannot_lower(body, cause, message).help(help))
}

fn null(scope: &Scope, body: &mut Body) -> Value {
    body.import(scope.context, scope.context.zero(scope.reference_type()))
}

fn is_offset_constant(scope: &Scope, body: &Body, value: Value) -> bool {
    let kind = body
        .constant(value)
        .map(|it| &scope.context.constant(it).kind);
    matches!(
        kind,
        Some(ConstantKind::Expression(Opcode::GetElementPtr, _))
    )
}

/// How many bytes a pointer lies past its base.
pub(in crate::lower) fn distance(
    scope: &Scope,
    builder: &mut Builder,
    base: Value,
    derived: Value,
) -> Value {
    let ty = builder.body().type_of(derived);
    let base = convert(scope, builder, base, ty);
    let [to, from] =
        [derived, base].map(|it| builder.cast(Opcode::PtrToInt, it, scope.address_type(ty)));
    let difference = builder.binary(Opcode::Sub, to, from);
    builder.named(difference, "offset")
}

/// The same bits as another type. One of the two is an integer.
pub(in crate::lower) fn reinterpret(builder: &mut Builder, value: Value, to: Type) -> Value {
    let (context, from) = (builder.context(), builder.body().type_of(value));
    match (context.address_space(from), context.address_space(to)) {
        _ if from == to => value,
        (Some(_), _) => builder.cast(Opcode::PtrToInt, value, to),
        (_, Some(_)) => builder.cast(Opcode::IntToPtr, value, to),
        _ => builder.cast(Opcode::BitCast, value, to),
    }
}

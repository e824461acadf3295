//! The class of each integer, floating-point number and unmanaged pointer of a function.
//!
//! An instruction earns a class other than unknown only from the rules here. Phis start as fixed and
//! can only climb, a few times each, and every cycle has a phi, so the analysis ends.

use std::collections::VecDeque;

use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Body, Call, ConstantKind, Inst, Opcode, Type, TypeKind, Value, attr};

use super::Class::{self, Address, Data, Fixed, Number, Scaled, Stack, Unknown};
use super::passage::Passage;
use crate::lower::scope::Scope;

/// Objects are aligned to this, so no move changes the bits below.
pub(super) const ALIGNMENT: i64 = 8;
/// The bits above those of an address, where tags may lie too.
const HIGH_BITS: i64 = -1 << 48;
/// A mask that clears this much leaves the address of a page, not one in the object.
const PAGE: i64 = 4096;

/// The bits that are no part of an object's address, other than the lowest.
pub(super) fn spare_bits(scope: &Scope) -> i64 {
    HIGH_BITS | scope.tag_bits as i64
}

#[derive(Default)]
pub(crate) struct Classes {
    /// By local index. Empty where no address is ever anything but a reference.
    of_locals: Vec<Class>,
    /// If set, this parameter is the only address, and references are followed like other values.
    assumed: Option<Value>,
}

impl Classes {
    pub(super) fn solve(scope: &Scope, body: &Body, cfg: &Cfg, assumed: Option<Value>) -> Self {
        let mut classes = Self {
            of_locals: vec![Fixed; body.local_count()],
            assumed,
        };
        let attributes = &scope.context.global(scope.function).attributes;
        for (position, param) in body.params().enumerate() {
            classes.of_locals[position] = match assumed {
                Some(assumed) if assumed == param => Address,
                None if scope.is_reference(body.type_of(param)) => Address,
                None if scope
                    .context
                    .has_attribute(attributes.param(position), attr::BYVAL) =>
                {
                    Stack
                }
                _ => Data,
            };
        }
        let (mut uses, mut pending) = (Vec::new(), VecDeque::new());
        for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            let class = Rules::new(scope, body, &classes).of_inst(inst);
            classes.set(body, inst, class);
            let inputs = body.operands(inst).iter().copied();
            let used = inputs
                .chain(unshifted(scope, body, inst))
                .filter_map(Value::as_inst);
            uses.extend(used.map(|used| (used.index() as u32, inst)));
            pending.extend((body.opcode(inst) == Opcode::Phi).then_some((inst, None)));
        }
        let users = Groups::new(body.inst_count(), &uses);
        while let Some((inst, changed)) = pending.pop_front() {
            let old = classes.of(body, inst);
            let class = match (body.opcode(inst), changed) {
                _ if assumed.is_none() && scope.is_reference(body.type_of(inst)) => continue,
                (Opcode::Phi, Some(input)) => old.or(classes.of(body, input)),
                _ => Rules::new(scope, body, &classes).of_inst(inst),
            };
            if class != old {
                classes.set(body, inst, class);
                pending.extend(users[inst.index()].iter().map(|&user| (user, Some(inst))));
            }
        }
        classes
    }

    fn set(&mut self, body: &Body, inst: Inst, class: Class) {
        self.of_locals[body.params().len() + inst.index()] = class;
    }

    pub(super) fn is_solved(&self) -> bool {
        !self.of_locals.is_empty()
    }

    #[inline]
    pub(crate) fn of(&self, body: &Body, value: impl Into<Value>) -> Class {
        let value = value.into();
        match body.local_index(value) {
            Some(index) => self.of_locals.get(index).copied().unwrap_or(Data),
            None if self.assumed.is_some() && value.is_constant() => Data,
            None => Fixed,
        }
    }
}

/// The value of an integer constant, or of a vector that repeats one.
pub(super) fn uniform_int(scope: &Scope, body: &Body, value: Value) -> Option<i64> {
    let (context, constant) = (scope.context, body.constant(value)?);
    let data = context.constant(constant);
    match (&data.kind, &*data.operands) {
        (ConstantKind::Int(number), _) => Some(*number),
        (ConstantKind::Zero, _) => Some(0),
        (ConstantKind::Aggregate | ConstantKind::Keyword(_), [first, rest @ ..]) => context
            .as_int(*first)
            .filter(|_| rest.iter().all(|it| it == first)),
        _ => None,
    }
}

/// What a shift or a product gives back, less some tag bits, if it undoes the step before it.
pub(in crate::lower) fn unshifted(scope: &Scope, body: &Body, outer: Inst) -> Option<Value> {
    let &[inner, amount] = body.operands(outer) else {
        return None;
    };
    let inner = inner.as_inst()?;
    let most = match (body.opcode(inner), body.opcode(outer)) {
        (Opcode::UDiv | Opcode::SDiv, Opcode::Mul) => {
            let fits = matches!(uniform_int(scope, body, amount)?, 2 | 4 | ALIGNMENT);
            return (fits && body.sides(inner).1 == amount).then(|| body.sides(inner).0);
        }
        (Opcode::Shl, Opcode::LShr | Opcode::AShr) => spare_bits(scope).leading_ones(),
        (Opcode::LShr | Opcode::AShr, Opcode::Shl) => {
            (spare_bits(scope) | (ALIGNMENT - 1)).trailing_ones()
        }
        _ => return None,
    };
    let fits = (0..=most.into()).contains(&uniform_int(scope, body, amount)?);
    (fits && body.sides(inner).1 == amount).then(|| body.sides(inner).0)
}

struct Rules<'a> {
    scope: &'a Scope<'a>,
    body: &'a Body,
    classes: &'a Classes,
}

impl<'a> Rules<'a> {
    fn new(scope: &'a Scope, body: &'a Body, classes: &'a Classes) -> Self {
        Self {
            scope,
            body,
            classes,
        }
    }

    fn of(&self, value: Value) -> Class {
        self.classes.of(self.body, value)
    }

    fn either(&self, values: &[Value]) -> Class {
        values.iter().map(|&it| self.of(it)).fold(Fixed, Class::or)
    }

    fn of_inst(&self, inst: Inst) -> Class {
        use Opcode::*;
        let (body, operands) = (self.body, self.body.operands(inst));
        let (ty, is_summary) = (body.type_of(inst), self.classes.assumed.is_some());
        match body.opcode(inst) {
            _ if !is_summary && self.scope.is_reference(ty) => Address,
            _ if self.scope.has_no_address(body, inst) => Fixed,
            _ if ty == Type::VOID || self.bits(ty).is_some_and(|it| it <= ALIGNMENT.ilog2()) => {
                Data
            }
            Alloca if !is_summary => Stack,
            Phi => self.either(operands).or(self.of(inst.into())),
            Select => self.either(body.arms(inst)),
            InsertElement | ShuffleVector => self.either(&operands[..2]),
            ExtractElement | Freeze => self.of(body.input(inst)),
            InsertValue
                if self.scope.is_reference(body.type_of(body.inserted(inst))) && !is_summary =>
            {
                self.of(body.input(inst)).or(Data)
            }
            InsertValue | ExtractValue => self.packed(self.either(operands).or(Data), ty),
            GetElementPtr => self.indexed(inst),
            ICmp | FCmp => Data,
            FNeg => self.of(body.input(inst)).mixed_with(Fixed),
            opcode if opcode.is_cast() => self.cast(opcode, body.input(inst), ty),
            opcode if opcode.is_binary() => {
                let (left, right) = body.sides(inst);
                self.binary(inst, left, right)
            }
            _ => body
                .call(self.scope.context, inst)
                .map_or(Data, |call| self.called(&call)),
        }
    }

    /// The width of a scalar, or of each lane.
    fn bits(&self, ty: Type) -> Option<u32> {
        let context = self.scope.context;
        match *context.type_kind(context.scalar_type(ty)) {
            TypeKind::Int(bits) => Some(bits),
            TypeKind::Float(kind) => Some(kind.bits()),
            TypeKind::Pointer(space) => Some(self.scope.layout.pointer_bits(space)),
            _ => None,
        }
    }

    fn fits_address(&self, ty: Type) -> bool {
        (self.bits(ty)).is_none_or(|bits| bits >= self.scope.layout.pointer_bits(0))
    }

    /// What is left of a class in a value of this type.
    fn packed(&self, class: Class, ty: Type) -> Class {
        match self.bits(ty) {
            _ if self.fits_address(ty) => class,
            Some(32..) => class.scaled(),
            _ => class.mixed_with(Fixed),
        }
    }

    fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Class {
        use Opcode::{FpExt, FpToSi, FpToUi, FpTrunc, SiToFp, UiToFp};
        let (class, lanes) = (self.of(value), |ty| self.scope.context.lane_count(ty));
        let keeps_lanes = lanes(self.body.type_of(value)) == lanes(to);
        match opcode {
            FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp => self.packed(class.or(Data), to),
            // No distance from a base leads back to the bits of a compressed reference.
            _ if class == Address && self.scope.is_compressed(self.body.type_of(value)) => Unknown,
            _ if !keeps_lanes => class.or(Data),
            _ => self.packed(class, to),
        }
    }

    fn indexed(&self, gep: Inst) -> Class {
        let context = self.scope.context;
        let unit = context.details(self.body.details(gep)).ty;
        let counts_bytes = unit == Some(Type::I8);
        self.body
            .gep_indices(gep)
            .iter()
            .fold(self.of(self.body.input(gep)), |address, &index| {
                match self.of(index) {
                    // A hash picks a place in a table, which stays right wherever objects go.
                    Number => address.plus(Data),
                    class if counts_bytes => address.plus(class),
                    class => address.plus(class.scaled()),
                }
            })
    }

    fn binary(&self, inst: Inst, left: Value, right: Value) -> Class {
        use Opcode::*;
        let (a, b) = (self.of(left), self.of(right));
        let constant = |value| uniform_int(self.scope, self.body, value);
        let (varying, fixed) = match (constant(left), constant(right)) {
            (Some(number), _) if matches!(self.body.opcode(inst), And | Or | Xor | Mul) => {
                (b, Some(number))
            }
            (_, number) => (a, number),
        };
        let spare = spare_bits(self.scope);
        let is_tag = |bits: i64| bits & !spare < 2 * ALIGNMENT;
        match (self.body.opcode(inst), fixed) {
            (Add, _) => a.plus(b),
            (Sub, _) => a.minus(b),
            _ if matches!(a, Fixed | Data) && matches!(b, Fixed | Data) => a.mixed_with(b),
            (And, Some(0..ALIGNMENT)) | (URem | SRem, Some(1 | 2 | 4 | ALIGNMENT)) => Data,
            (Xor | Mul, Some(-1)) => Fixed.minus(varying),
            (Mul, Some(1)) => varying,
            (And, Some(mask)) if (mask | spare) > -PAGE => varying,
            (And, Some(mask)) if mask & !spare > i32::MAX.into() => varying.scaled(),
            (And, None) if a.is_address() || b.is_address() => Scaled,
            (Or | Xor, Some(bits)) if is_tag(bits) || !varying.is_address() => varying,
            (Or, None) => a.plus(b),
            // Whoever has the other operand can take it out again.
            (Or | Xor, _) if a.or(b) == Unknown || varying.is_address() => match (a, b) {
                (Scaled | Number, _) | (_, Scaled | Number) => Number,
                _ => Unknown,
            },
            (Shl | LShr | AShr, _) | (UDiv | SDiv, Some(_)) if !b.is_exposed() => {
                let whole = unshifted(self.scope, self.body, inst);
                whole.map_or(a.scaled(), |whole| self.of(whole))
            }
            (Mul, Some(factor)) if factor.count_ones() == 1 => {
                let whole = unshifted(self.scope, self.body, inst);
                whole.map_or(varying.scaled(), |whole| self.of(whole))
            }
            _ => Number,
        }
    }

    fn called(&self, call: &Call) -> Class {
        let passed = call
            .arguments()
            .iter()
            .enumerate()
            .map(|(position, &argument)| {
                let class = self.of(argument);
                let passage = match class {
                    Fixed | Data => return (Passage::None, Fixed),
                    _ => self.scope.passage(call, position),
                };
                let class = match passage {
                    Passage::None => Fixed,
                    Passage::Same | Passage::Within => class,
                    Passage::Found if self.classes.assumed.is_none() => class,
                    Passage::Negated => Fixed.minus(class),
                    Passage::Scaled => class.scaled(),
                    Passage::Number => Number,
                    _ => class.or(Data),
                };
                (passage, class)
            });
        let mut passed = passed.filter(|&(_, class)| class != Fixed);
        let Some(first) = passed.next() else {
            return Data;
        };
        let is_term = |passage| matches!(passage, Passage::Within | Passage::Negated);
        let (_, class) = passed.fold(first, |(a, left), (b, right)| {
            match is_term(a) && is_term(b) {
                true => (Passage::Within, left.plus(right)),
                false => (Passage::Unknown, left.or(right).or(Data)),
            }
        });
        self.packed(class, self.body.type_of(call.inst()))
    }
}

//! What is known of the bits of a value, and what instructions make of that.

use tenure_core::ir::{Body, Inst, Opcode, Type, TypeKind, Value};
use tenure_core::strategy::Tags;

use crate::lower::analysis::provenance::constant_offset;
use crate::lower::scope::Scope;

/// The bits that are surely clear, and those that are surely set. Those past the width are clear.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Bits {
    pub(super) zero: u64,
    pub(super) one: u64,
}

/// The width of a scalar that fits a word.
pub(super) fn width(scope: &Scope, ty: Type) -> Option<u32> {
    let bits = match *scope.context.type_kind(ty) {
        TypeKind::Int(bits) => bits,
        TypeKind::Float(kind) => kind.bits(),
        TypeKind::Pointer(space) => scope.layout.pointer_bits(space),
        _ => return None,
    };
    (1..=64).contains(&bits).then_some(bits)
}

impl Bits {
    pub(super) fn exactly(value: u64) -> Self {
        Self::within(u64::MAX, value)
    }

    /// Only the bits of `mask` are known.
    pub(super) fn within(mask: u64, value: u64) -> Self {
        Self {
            zero: mask & !value,
            one: mask & value,
        }
    }

    pub(super) fn known(self) -> u64 {
        self.zero | self.one
    }

    pub(super) fn value(self) -> Option<u64> {
        (self.known() == u64::MAX).then_some(self.one)
    }

    /// What holds of one or the other.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            zero: self.zero & other.zero,
            one: self.one & other.one,
        }
    }

    /// What holds if both do.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            zero: self.zero | other.zero,
            one: self.one | other.one,
        }
    }

    pub(super) fn may_equal(self, other: Self) -> bool {
        self.zero & other.one | self.one & other.zero == 0
    }

    /// Whether no pointer has such bits. Those at the places in `excluded` are ruled out already.
    pub(super) fn rule_out(self, tags: Tags, excluded: u64) -> bool {
        let mut candidates = pointers(tags).enumerate();
        candidates.all(|(place, it)| excluded >> place & 1 == 1 || !self.may_equal(it))
    }

    /// Whether only a pointer has such bits.
    pub(super) fn prove_pointer(self, tags: Tags) -> bool {
        let telling = tags.mask | tags.immediate_bits;
        self.known() & telling == telling && !tags.is_immediate(self.one)
    }

    fn narrowed(self, width: u32) -> Self {
        let above = u64::MAX.checked_shl(width).unwrap_or(0);
        Self {
            zero: self.zero | above,
            one: self.one & !above,
        }
    }

    fn sign_extended(self, width: u32) -> Self {
        self.map(|it| ((it << (64 - width)) as i64 >> (64 - width)) as u64)
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self {
            zero: change(self.zero),
            one: change(self.one),
        }
    }

    fn inverted(self) -> Self {
        Self {
            zero: self.one,
            one: self.zero,
        }
    }

    /// A carry is known where the least and the greatest sum agree on it.
    fn plus(self, other: Self, carry: u64) -> Self {
        let carries = |a: u64, b: u64| a.wrapping_add(b).wrapping_add(carry) ^ a ^ b;
        let doubt = carries(self.one, other.one) ^ carries(!self.zero, !other.zero);
        let least = self.one.wrapping_add(other.one).wrapping_add(carry);
        Self::within(self.known() & other.known() & !doubt, least)
    }

    fn times(self, other: Self) -> Self {
        let zeros = self.zero.trailing_ones() + other.zero.trailing_ones();
        Self::within(!u64::MAX.checked_shl(zeros).unwrap_or(0), 0)
    }

    fn compare(self, predicate: &str, other: Self, width: u32) -> Option<bool> {
        let range = |bits: Self| {
            let bits = match predicate.starts_with('s') {
                true => bits
                    .plus(Self::exactly(1 << (width - 1)), 0)
                    .narrowed(width),
                false => bits,
            };
            (bits.one, !bits.zero)
        };
        let is_less = |(least, most): (u64, u64), (low, high): (u64, u64)| {
            (most < low || least >= high).then_some(most < low)
        };
        let is_equal = match self.may_equal(other) {
            true => self.value().and(other.value()).map(|_| true),
            false => Some(false),
        };
        match predicate.trim_start_matches(['s', 'u']) {
            "eq" => is_equal,
            "ne" => is_equal.map(|it| !it),
            "lt" => is_less(range(self), range(other)),
            "ge" => is_less(range(self), range(other)).map(|it| !it),
            "gt" => is_less(range(other), range(self)),
            "le" => is_less(range(other), range(self)).map(|it| !it),
            _ => None,
        }
    }

    pub(super) fn of_constant(scope: &Scope, body: &Body, value: Value) -> Self {
        let bits = body.constant(value).and_then(|it| scope.constant_bits(it));
        let (bits, width) = (bits.map(Self::exactly), width(scope, body.type_of(value)));
        bits.zip(width)
            .map_or(Self::default(), |(it, width)| it.narrowed(width))
    }

    /// The bits of a result, given those of the operands. It asks only for operands that bear on it.
    pub(super) fn of_inst(
        scope: &Scope,
        body: &Body,
        inst: Inst,
        of: &mut dyn FnMut(Value) -> Self,
    ) -> Self {
        let Some(width) = width(scope, body.type_of(inst)) else {
            return Self::default();
        };
        let bits = Self::compute(scope, body, inst, width, of);
        bits.unwrap_or_default().narrowed(width)
    }

    fn compute(
        scope: &Scope,
        body: &Body,
        inst: Inst,
        own_width: u32,
        of: &mut dyn FnMut(Value) -> Self,
    ) -> Option<Self> {
        use Opcode::*;
        let width_of = |value| width(scope, body.type_of(value));
        Some(
            match (operation(scope, body, inst)?, operands(body, inst)) {
                (SExt, &[from]) => of(from).sign_extended(width_of(from)?),
                (
                    Freeze | ZExt | Trunc | BitCast | PtrToInt | IntToPtr | AddrSpaceCast,
                    &[from, ..],
                ) => of(from),
                (GetElementPtr, &[from, ..])
                    if let Some(bytes) = constant_offset(scope, body, inst) =>
                {
                    of(from).plus(Self::exactly(bytes as u64), 0)
                }
                (Select, &[condition, then, otherwise]) => match of(condition).value() {
                    Some(0) => of(otherwise),
                    Some(_) => of(then),
                    None => of(then).or(of(otherwise)),
                },
                (ICmp, &[left, right]) => {
                    let predicate = &scope.context.details(body.details(inst)).operation;
                    Self::exactly(
                        of(left)
                            .compare(predicate, of(right), width_of(left)?)?
                            .into(),
                    )
                }
                (opcode @ (Shl | LShr | AShr), &[from, by]) => {
                    let by = of(by).value().filter(|&it| it < own_width.into())?;
                    let from = of(from);
                    match opcode {
                        Shl => from
                            .map(|it| it << by)
                            .and(Self::within(!(u64::MAX << by), 0)),
                        LShr => from.map(|it| it >> by).narrowed(64 - by as u32),
                        _ => from
                            .sign_extended(own_width)
                            .map(|it| (it as i64 >> by) as u64),
                    }
                }
                (opcode @ (URem | SRem), &[from, by]) => {
                    let low = of(by).value().filter(|it| it.is_power_of_two())? - 1;
                    let from = of(from);
                    let rest = Self::within(from.known() & low, from.one);
                    match opcode == URem || rest.zero == low {
                        true => rest.and(Self::within(!low, 0)),
                        false => rest,
                    }
                }
                (opcode @ (Add | Sub | Mul | And | Or | Xor), &[left, right]) => {
                    let (a, b) = (of(left), of(right));
                    match opcode {
                        Add => a.plus(b, 0),
                        Sub => a.plus(b.inverted(), 1),
                        Mul => a.times(b),
                        And => Self::within(a.zero | b.zero | a.one & b.one, a.one & b.one),
                        Or => Self::within(a.one | b.one | a.zero & b.zero, a.one | b.one),
                        _ => Self::within(a.known() & b.known(), a.one ^ b.one),
                    }
                }
                _ => return None,
            },
        )
    }
}

/// The bits of each kind of pointer.
pub(super) fn pointers(tags: Tags) -> impl Iterator<Item = Bits> {
    let telling = tags.mask | tags.immediate_bits;
    let listed = tags
        .pointer_tags
        .iter()
        .map(move |&it| Bits::within(telling, it));
    let any = Bits::within(tags.immediate_bits, 0);
    listed.chain(tags.pointer_tags.is_empty().then_some(any))
}

/// The opcode that does what an instruction does to its [`operands`]. `None` if it is not pure.
pub(super) fn operation(scope: &Scope, body: &Body, inst: Inst) -> Option<Opcode> {
    let Some(call) = body.call(scope.context, inst) else {
        let unit = scope.context.details(body.details(inst)).ty;
        return match (body.opcode(inst), body.operands(inst)) {
            (Opcode::GetElementPtr, &[_, index])
                if unit == Some(Type::I8) && body.type_of(index) == Type::I64 =>
            {
                Some(Opcode::Add)
            }
            _ if scope.recompresses(body, inst) => None,
            (opcode, _) => opcode.is_pure().then_some(opcode),
        };
    };
    let name = call.target_name()?;
    let known = [
        ("llvm.ptrmask.", Opcode::And),
        ("llvm.expect.", Opcode::Freeze),
    ];
    let found = known.iter().find(|it| name.starts_with(it.0.as_bytes()));
    found
        .map(|it| it.1)
        .filter(|_| body.opcode(inst) == Opcode::Call)
}

/// All but a callee.
pub(super) fn operands(body: &Body, inst: Inst) -> &[Value] {
    &body.operands(inst)[usize::from(body.opcode(inst).is_call())..]
}

/// The value whose very bits another has.
pub(super) fn original(scope: &Scope, body: &Body, value: Value) -> Value {
    use Opcode::{BitCast, Freeze, IntToPtr, PtrToInt};
    let inner = |&outer: &Value| {
        let is_copy =
            |&it: &Inst| matches!(body.opcode(it), BitCast | Freeze | IntToPtr | PtrToInt);
        let from = body.input(outer.as_inst().filter(is_copy)?);
        let [old, new] = [from, outer].map(|it| width(scope, body.type_of(it)));
        (old == new).then_some(from)
    };
    std::iter::successors(Some(value), inner)
        .take(8)
        .last()
        .unwrap_or(value)
}

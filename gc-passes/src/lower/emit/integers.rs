//! Integer arithmetic at compile time. Numbers have at most 64 bits, and are kept sign-extended.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{Body, Inst, Opcode, Symbol, TypeKind, Value};

use crate::lower::analysis::ssa::Forwarding;

/// The most instructions that one question looks at.
const FUEL: u32 = 256;

/// Simplifies what the instructions from `first` on compute of constants, as inlined code often does.
/// `llc` does not, across the branches that it makes of a condition.
pub(in crate::lower) fn simplify(context: &Context, body: &mut Body, first: usize) {
    let mut forwarding = Forwarding::default();
    for inst in Vec::from_iter(body.all_insts().filter(|it| it.index() >= first)) {
        // A mark tells later steps what the value is.
        if body
            .attachments(inst)
            .iter()
            .any(|it| it.kind != Symbol::DEBUG)
        {
            continue;
        }
        let mut get = |value| literal(context, body, forwarding.resolve(value));
        let number = compute(context, body, inst, &mut get);
        let mut choose = |one, other, neutral: i64| match get(one)? {
            number if number == neutral => Some(other),
            number => (number == !neutral).then_some(one),
        };
        let simpler = match (number, body.opcode(inst), body.operands(inst)) {
            (Some(number), ..) => {
                Some(body.import(context, context.int(body.type_of(inst), number)))
            }
            (_, Opcode::And, &[left, right]) => choose(left, right, -1).or(choose(right, left, -1)),
            (_, Opcode::Or, &[left, right]) => choose(left, right, 0).or(choose(right, left, 0)),
            _ => None,
        };
        if let Some(simpler) = simpler.filter(|&it| forwarding.resolve(it) != inst.into()) {
            forwarding.set(inst, simpler);
            body.remove(inst);
        }
    }
    forwarding.apply(body);
}

/// The value of an expression of constants.
pub(in crate::lower) fn fold(context: &Context, body: &Body, value: Value) -> Option<i64> {
    fn within(context: &Context, body: &Body, value: Value, fuel: &mut u32) -> Option<i64> {
        let Some(inst) = value.as_inst() else {
            return literal(context, body, value);
        };
        *fuel = fuel.checked_sub(1)?;
        compute(context, body, inst, &mut |it| {
            within(context, body, it, fuel)
        })
    }
    within(context, body, value, &mut { FUEL })
}

/// What a function returns, if the arguments that are known settle that and it only computes.
pub(in crate::lower) fn run(
    context: &Context,
    body: &Body,
    arguments: &[Option<i64>],
) -> Option<i64> {
    let mut known = FxHashMap::from_iter(body.params().zip(arguments.iter().copied()));
    let get = |known: &FxHashMap<_, _>, value| match known.get(&value) {
        Some(&number) => number,
        None => literal(context, body, value),
    };
    let mut next = body.first(body.entry()?);
    for _ in 0..FUEL {
        let inst = next?;
        let target = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Ret, &[result]) => return get(&known, result),
            (Opcode::Br, &[target]) => target,
            (Opcode::Br, &[condition, then, otherwise]) => match get(&known, condition)? {
                0 => otherwise,
                _ => then,
            },
            (opcode, _) => {
                let number = compute(context, body, inst, &mut |it| get(&known, it));
                let is_idle = opcode.is_pure() || opcode == Opcode::DebugRecord || number.is_some();
                next = body.next(inst).filter(|_| is_idle);
                known.insert(inst.into(), number);
                continue;
            }
        };
        let (from, target) = (body.block_of(inst)?, target.as_block()?);
        let arriving = body.phis(target).map(|phi| {
            let input = body.incoming(phi).find(|it| it.1 == from);
            (Value::from(phi), input.and_then(|it| get(&known, it.0)))
        });
        known.extend(Vec::from_iter(arriving));
        next = body.first_after_phis(target);
    }
    None
}

fn literal(context: &Context, body: &Body, value: Value) -> Option<i64> {
    let spare = spare_bits(context, body, value)?;
    Some(body.int(context, value)? << spare >> spare)
}

fn spare_bits(context: &Context, body: &Body, value: Value) -> Option<u32> {
    match *context.type_kind(body.type_of(value)) {
        TypeKind::Int(bits @ 1..=64) => Some(64 - bits),
        _ => None,
    }
}

fn compute(
    context: &Context,
    body: &Body,
    inst: Inst,
    get: &mut dyn FnMut(Value) -> Option<i64>,
) -> Option<i64> {
    use Opcode::*;
    let spare = spare_bits(context, body, inst.into())?;
    let mut unsigned = |value| {
        let spare = spare_bits(context, body, value)?;
        Some((get(value)? as u64) << spare >> spare)
    };
    let number = match (body.opcode(inst), body.operands(inst)) {
        (Trunc | SExt | Freeze, &[from]) => get(from)? as u64,
        (ZExt, &[from]) => unsigned(from)?,
        (Select, &[condition, then, otherwise]) => match unsigned(condition)? {
            0 => unsigned(otherwise)?,
            _ => unsigned(then)?,
        },
        (ICmp, &[left, right]) => {
            let relation = Relation::parse(&context.details(body.details(inst)).operation)?;
            u64::from(match relation.signed {
                true => relation.holds(get(left)?.into(), get(right)?.into()),
                false => relation.holds(unsigned(left)?.into(), unsigned(right)?.into()),
            })
        }
        (Call, &[_, left, right]) => match body.call(context, inst)?.target_name()? {
            name if name.starts_with(b"llvm.umax.") => unsigned(left)?.max(unsigned(right)?),
            name if name.starts_with(b"llvm.umin.") => unsigned(left)?.min(unsigned(right)?),
            _ => return None,
        },
        (opcode, &[left, right]) if opcode.is_binary() => {
            let (left, right) = (unsigned(left)?, unsigned(right)?);
            let is_shift = right < u64::from(64 - spare);
            match opcode {
                Add => left.wrapping_add(right),
                Sub => left.wrapping_sub(right),
                Mul => left.wrapping_mul(right),
                UDiv => left.checked_div(right)?,
                URem => left.checked_rem(right)?,
                And => left & right,
                Or => left | right,
                Xor => left ^ right,
                Shl if is_shift => left << right,
                LShr if is_shift => left >> right,
                AShr if is_shift => ((left as i64) << spare >> spare >> right) as u64,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((number as i64) << spare >> spare)
}

/// The predicate of an `icmp`, as the outcomes for which it holds.
#[derive(Debug, Clone, Copy)]
pub(in crate::lower) struct Relation {
    pub(in crate::lower) signed: bool,
    pub(in crate::lower) below: bool,
    pub(in crate::lower) equal: bool,
    pub(in crate::lower) above: bool,
}

impl Relation {
    pub(in crate::lower) fn parse(predicate: &str) -> Option<Self> {
        let (below, equal, above) = match predicate {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "slt" | "ult" => (true, false, false),
            "sle" | "ule" => (true, true, false),
            "sgt" | "ugt" => (false, false, true),
            "sge" | "uge" => (false, true, true),
            _ => return None,
        };
        Some(Self {
            signed: !predicate.starts_with('u'),
            below,
            equal,
            above,
        })
    }

    pub(in crate::lower) fn swapped(self) -> Self {
        Self {
            below: self.above,
            above: self.below,
            ..self
        }
    }

    pub(in crate::lower) fn negated(self) -> Self {
        Self {
            signed: self.signed,
            below: !self.below,
            equal: !self.equal,
            above: !self.above,
        }
    }

    pub(in crate::lower) fn holds(self, left: i128, right: i128) -> bool {
        match left.cmp(&right) {
            std::cmp::Ordering::Less => self.below,
            std::cmp::Ordering::Equal => self.equal,
            std::cmp::Ordering::Greater => self.above,
        }
    }
}

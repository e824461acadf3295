//! The number and the types of the operands of every instruction but a call.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::ir::{Body, ConstantKind, Details, GlobalId, Inst, Opcode, Type, TypeKind, Value};

use super::casts;
use super::sorts::shape;
use super::verdict::{Verdict, require, require_type};

/// `function` is the one that has this body, if any has.
pub(super) fn check(
    context: &Context,
    function: Option<GlobalId>,
    body: &Body,
    inst: Inst,
) -> Verdict {
    let checker = Checker {
        function,
        context,
        body,
        inst,
        opcode: body.opcode(inst),
        operands: body.operands(inst),
        result: body.type_of(inst),
    };
    use Opcode::*;
    match checker.opcode {
        Alloca | Load | Store | Fence | CmpXchg | AtomicRmw | VaArg => checker.memory(),
        GetElementPtr => checker.address(),
        ExtractElement | InsertElement | ShuffleVector => checker.vector(),
        ExtractValue | InsertValue => checker.aggregate(),
        Phi => checker.phi(),
        LandingPad => {
            let is_clause = |&it: &Value| {
                it.is_constant()
                    && matches!(
                        context.type_kind(body.type_of(it)),
                        TypeKind::Pointer(_) | TypeKind::Array { .. }
                    )
            };
            require(
                checker.operands.iter().all(is_clause),
                "a clause is a constant pointer or array",
            )
        }
        CatchPad | CleanupPad | DebugRecord => checker.require_values(checker.operands),
        opcode if opcode.is_terminator() => checker.terminator(),
        _ => checker.computation(),
    }
}

struct Checker<'a> {
    function: Option<GlobalId>,
    context: &'a Context,
    body: &'a Body,
    inst: Inst,
    opcode: Opcode,
    operands: &'a [Value],
    result: Type,
}

impl Checker<'_> {
    fn details(&self) -> &Details {
        self.context.details(self.body.details(self.inst))
    }

    fn ty(&self, value: Value) -> Type {
        self.body.type_of(value)
    }

    fn scalar(&self, ty: Type) -> &TypeKind {
        self.context.type_kind(self.context.scalar_type(ty))
    }

    fn is_int(&self, value: Value) -> bool {
        let ty = self.ty(value);
        matches!(ty, Type::I32 | Type::I64)
            || matches!(self.context.type_kind(ty), TypeKind::Int(_))
    }

    #[inline]
    fn expect(&self, what: &str, value: Value, wanted: Type) -> Verdict {
        require_type(self.context, what, self.ty(value), wanted)
    }

    #[inline]
    fn expect_result(&self, wanted: Type) -> Verdict {
        require_type(self.context, "the result", self.result, wanted)
    }

    #[inline]
    fn accept(&self, accepted: bool, ty: Type) -> Verdict {
        if accepted {
            return Ok(());
        }
        let (keyword, ty) = (self.opcode.keyword(), self.context.describe_type(ty));
        Err(format!("`{keyword}` cannot work on `{ty}`"))
    }

    fn malformed(&self) -> Verdict {
        let (keyword, count) = (self.opcode.keyword(), self.operands.len());
        Err(format!("`{keyword}` cannot have these {count} operands"))
    }

    fn require_values(&self, values: &[Value]) -> Verdict {
        let is_value = |&value| !matches!(self.ty(value), Type::VOID | Type::LABEL);
        require(values.iter().all(is_value), "an operand is not a value")
    }

    fn require_blocks(&self, values: &[Value]) -> Verdict {
        let are_blocks = values.iter().all(|value| value.as_block().is_some());
        require(are_blocks, "a branch target is not a block")
    }

    fn require_address(&self, address: Value) -> Verdict {
        let is_pointer = matches!(
            self.context.type_kind(self.ty(address)),
            TypeKind::Pointer(_)
        );
        require(is_pointer, "the address is not a pointer")
    }

    fn require_sized(&self, ty: Type) -> Verdict {
        self.accept(self.context.is_sized(ty), ty)
    }

    fn terminator(&self) -> Verdict {
        let returned = || {
            let function = self.function.map(|id| self.context.global(id).value_type);
            function
                .and_then(|ty| self.context.signature(ty))
                .map_or(Type::VOID, |signature| signature.result)
        };
        match (self.opcode, self.operands) {
            (Opcode::Ret, []) => require(returned() == Type::VOID, "this function returns a value"),
            (Opcode::Ret, &[value]) => {
                self.require_values(&[value])?;
                self.expect("the returned value", value, returned())
            }
            (Opcode::Br, [_]) => self.require_blocks(self.operands),
            (Opcode::Br, &[condition, then, otherwise]) => {
                self.expect("the condition", condition, Type::I1)?;
                self.require_blocks(&[then, otherwise])
            }
            (Opcode::Switch, [value, default, cases @ ..]) if cases.len() % 2 == 0 => {
                self.require_blocks(&[*default])?;
                self.switch(*value, cases)
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.require_address(*address)?;
                self.require_blocks(targets)
            }
            (Opcode::Resume, [_]) => self.require_values(self.operands),
            (Opcode::CatchSwitch, &[pad, _, ..])
            | (Opcode::CatchRet, &[pad, _])
            | (Opcode::CleanupRet, &[pad] | &[pad, _]) => {
                self.expect("the pad", pad, Type::TOKEN)?;
                self.require_blocks(&self.operands[1..])
            }
            (Opcode::Unreachable, []) => Ok(()),
            _ => self.malformed(),
        }
    }

    fn switch(&self, value: Value, cases: &[Value]) -> Verdict {
        self.accept(self.is_int(value), self.ty(value))?;
        let mut seen = FxHashSet::default();
        for case in cases.chunks_exact(2) {
            let constant = self
                .body
                .constant(case[0])
                .filter(|&it| {
                    matches!(
                        self.context.constant(it).kind,
                        ConstantKind::Int(_) | ConstantKind::Literal(_)
                    )
                })
                .ok_or("a case is not a constant number")?;
            self.expect("a case", case[0], self.ty(value))?;
            require(seen.insert(constant), "two cases have the same value")?;
            self.require_blocks(&case[1..])?;
        }
        Ok(())
    }

    fn computation(&self) -> Verdict {
        use Opcode::*;
        let is_float = |ty| matches!(self.scalar(ty), TypeKind::Float(_));
        let is_int = |ty| matches!(self.scalar(ty), TypeKind::Int(_));
        let result = self.result;
        match (self.opcode, self.operands) {
            (FNeg, [_]) | (FAdd | FSub | FMul | FDiv | FRem, [_, _]) => {
                self.uniform(is_float(result), self.operands)
            }
            (opcode, [_, _]) if opcode.is_binary() => self.uniform(is_int(result), self.operands),
            (opcode, &[value]) if opcode.is_cast() => {
                if casts::is_valid(self.context, opcode, self.ty(value), result) {
                    return Ok(());
                }
                let [from, to] = [self.ty(value), result].map(|ty| self.context.describe_type(ty));
                Err(format!(
                    "`{}` cannot convert `{from}` to `{to}`",
                    opcode.keyword()
                ))
            }
            (ICmp | FCmp, &[left, right]) => {
                let ty = self.ty(left);
                let is_ordinal = is_int(ty) || self.context.address_space(ty).is_some();
                self.accept(
                    if self.opcode == ICmp {
                        is_ordinal
                    } else {
                        is_float(ty)
                    },
                    ty,
                )?;
                self.expect("the second operand", right, ty)?;
                self.expect_result(self.context.with_lanes_of(ty, Type::I1))
            }
            (Select, &[condition, then, otherwise]) => {
                if self.ty(condition) != Type::I1 {
                    let lanes = self.context.with_lanes_of(result, Type::I1);
                    self.expect("the condition", condition, lanes)?;
                }
                self.uniform(self.context.is_sized(result), &[then, otherwise])
            }
            (Freeze, [_]) => self.uniform(self.context.is_sized(result), self.operands),
            _ => self.malformed(),
        }
    }

    /// Checks an instruction whose `operands` have the type of its result.
    fn uniform(&self, accepts_result: bool, operands: &[Value]) -> Verdict {
        self.accept(accepts_result, self.result)?;
        operands
            .iter()
            .try_for_each(|&operand| self.expect("an operand", operand, self.result))
    }

    fn phi(&self) -> Verdict {
        self.require_sized(self.result)?;
        for edge in self.operands.chunks(2) {
            let &[value, from] = edge else {
                return self.malformed();
            };
            self.expect("an incoming value", value, self.result)?;
            self.require_blocks(&[from])?;
        }
        Ok(())
    }

    fn memory(&self) -> Verdict {
        let (address, accessed) = match (self.opcode, self.operands) {
            (Opcode::Alloca, [] | [_]) => {
                let counts = self.operands.iter().all(|&count| self.is_int(count));
                require(counts, "the count is not an integer")?;
                (self.inst.into(), self.details().ty.unwrap_or(Type::VOID))
            }
            (Opcode::Load | Opcode::VaArg, &[address]) => (address, self.result),
            (Opcode::Store, &[value, address]) => (address, self.ty(value)),
            (Opcode::CmpXchg, &[address, expected, new]) => {
                let ty = self.ty(expected);
                let kind = self.context.type_kind(ty);
                self.accept(matches!(kind, TypeKind::Int(_) | TypeKind::Pointer(_)), ty)?;
                self.expect("the new value", new, ty)?;
                self.expect_result(self.context.struct_type(&[ty, Type::I1]))?;
                (address, ty)
            }
            (Opcode::AtomicRmw, &[address, value]) => {
                // The passes can add barriers only to an exchange of a reference.
                let is_pointer = self.context.address_space(self.result).is_some();
                let exchanges = !is_pointer || self.details().operation == "xchg";
                self.uniform(exchanges, &[value])?;
                (address, self.result)
            }
            (Opcode::Fence, []) => return Ok(()),
            _ => return self.malformed(),
        };
        self.require_address(address)?;
        self.require_sized(accessed)
    }

    fn address(&self) -> Verdict {
        let (Some(mut ty), [base, indices @ ..]) = (self.details().ty, self.operands) else {
            return self.malformed();
        };
        let mut wanted = self.ty(*base);
        self.accept(self.context.address_space(wanted).is_some(), wanted)?;
        for (depth, &index) in indices.iter().enumerate() {
            let index_type = self.ty(index);
            if !self.is_int(index) {
                let is_int = matches!(self.scalar(index_type), TypeKind::Int(_));
                require(is_int, "an index is not an integer")?;
                let lanes = shape(self.context, index_type);
                let agrees = shape(self.context, wanted).is_none_or(|held| Some(held) == lanes);
                require(agrees, "the vectors have different lengths")?;
                wanted = self
                    .context
                    .with_lanes_of(index_type, self.context.scalar_type(wanted));
            }
            match depth {
                0 => self.require_sized(ty)?,
                _ => ty = self.member(ty, index)?,
            }
        }
        self.expect_result(wanted)
    }

    fn member(&self, outer: Type, index: Value) -> Verdict<Type> {
        let member = match self.context.type_shape(outer) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ if self.context.scalar_type(self.ty(index)) != Type::I32
                && self.context.is_aggregate(outer) =>
            {
                return Err("an index into a struct must be an `i32`".into());
            }
            _ => self.body.constant(index).and_then(|index| {
                // Every lane of a vector index names the same field.
                let lane = *self
                    .context
                    .constant(index)
                    .operands
                    .first()
                    .unwrap_or(&index);
                let field = self
                    .context
                    .as_int(lane)
                    .or(self.context.is_zero(lane).then_some(0));
                self.context.member_type(outer, field?.try_into().ok()?)
            }),
        };
        member.ok_or_else(|| {
            format!(
                "an index names no member of `{}`",
                self.context.describe_type(outer)
            )
        })
    }

    fn vector(&self) -> Verdict {
        let Some(&vector) = self.operands.first() else {
            return self.malformed();
        };
        let (ty, element) = (self.ty(vector), self.context.scalar_type(self.ty(vector)));
        self.accept(ty != element, ty)?;
        match (self.opcode, &self.operands[1..]) {
            (Opcode::ExtractElement, &[index]) => {
                require(self.is_int(index), "the index is not an integer")?;
                self.expect_result(element)
            }
            (Opcode::InsertElement, &[value, index]) => {
                require(self.is_int(index), "the index is not an integer")?;
                self.expect("the element", value, element)?;
                self.expect_result(ty)
            }
            (Opcode::ShuffleVector, &[second, mask]) => {
                self.expect("the second vector", second, ty)?;
                self.shuffle_mask(mask, ty)?;
                self.expect_result(self.context.with_lanes_of(self.ty(mask), element))
            }
            _ => self.malformed(),
        }
    }

    fn shuffle_mask(&self, mask: Value, shuffled: Type) -> Verdict {
        let (context, ty) = (self.context, self.ty(mask));
        let is_indices = ty != Type::I32 && context.scalar_type(ty) == Type::I32;
        let mask = self.body.constant(mask).filter(|_| is_indices);
        let mask = mask.ok_or("the mask is not a constant vector of `i32`")?;
        let lanes = 0..2 * i64::from(context.lane_count(shuffled).unwrap_or(0));
        let picks = context.constant(mask).operands.iter();
        let mut picks = picks.filter_map(|&pick| context.as_int(pick));
        require(
            picks.all(|pick| lanes.contains(&pick)),
            "the mask names a lane that does not exist",
        )
    }

    fn aggregate(&self) -> Verdict {
        let path = &self.details().indices;
        let member = |aggregate| {
            let member = self.context.type_at_path(self.ty(aggregate), path);
            member
                .filter(|_| !path.is_empty())
                .ok_or("the indices name no member")
        };
        match (self.opcode, self.operands) {
            (Opcode::ExtractValue, &[aggregate]) => self.expect_result(member(aggregate)?),
            (Opcode::InsertValue, &[aggregate, value]) => {
                self.expect("the inserted value", value, member(aggregate)?)?;
                self.expect_result(self.ty(aggregate))
            }
            _ => self.malformed(),
        }
    }
}

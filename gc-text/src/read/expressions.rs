//! Constant expressions, and the types of operations.

use std::ops::RangeInclusive;

use tenure_core::ir::{Constant, ConstantKind, Details, Opcode, Type};

use super::error::Result;
use super::parser::Parser;

impl Parser<'_> {
    /// An opcode applied to constants. An alias may leave its type unsaid.
    pub(super) fn expression(&mut self, wanted: Option<Type>) -> Result<Constant> {
        let at = self.input.at;
        let (opcode, mut details) = self.expression_head()?;
        let mut operands = Vec::new();
        loop {
            if self.input.peek().is_ascii_digit() && !operands.is_empty() {
                details.indices.push(self.input.number()?);
            } else {
                // Until LLVM 18, `inrange` marks one operand. The details keep its position.
                if opcode == Opcode::GetElementPtr && self.input.eat_word("inrange") {
                    details.indices.push(operands.len() as u32);
                }
                operands.push(self.typed_constant()?);
            }
            if !self.input.eat(b',') {
                break;
            }
        }
        let ty = self.expression_type(at, opcode, &details, &operands)?;
        self.input.expect(b')')?;
        self.check_type(at, ty, wanted.unwrap_or(ty))?;
        // Casts between typed pointers vanish with the pointees.
        if opcode == Opcode::BitCast && self.context.constant(operands[0]).ty == ty {
            return Ok(operands[0]);
        }
        let kind = ConstantKind::Expression(opcode, self.context.intern_details(&details));
        Ok(self.context.intern_constant(ty, kind, &operands))
    }

    /// All of an expression before its first operand.
    fn expression_head(&mut self) -> Result<(Opcode, Box<Details>)> {
        let word = self.input.peek_word();
        let opcode = Opcode::from_keyword(word).filter(|&opcode| operand_counts(opcode).is_some());
        let opcode = opcode.ok_or_else(|| self.input.expected("a value"))?;
        self.input.advance(word.len());
        let mut details = Box::<Details>::default();
        if matches!(opcode, Opcode::ICmp | Opcode::FCmp) {
            details.operation = self.input.word("a predicate")?.into();
        }
        let start = self.input.at;
        while self.input.peek() != b'(' {
            if self.input.word("`(`")? == "inrange" {
                self.input.skip_arguments()?;
            }
        }
        details.flags = self.input.spelling_since(start);
        self.input.expect(b'(')?;
        if opcode == Opcode::GetElementPtr {
            details.ty = Some(self.member_type()?);
            self.input.expect(b',')?;
        }
        Ok((opcode, details))
    }

    fn expression_type(
        &mut self,
        at: usize,
        opcode: Opcode,
        details: &Details,
        operands: &[Constant],
    ) -> Result<Type> {
        let takes_indices = matches!(
            opcode,
            Opcode::GetElementPtr | Opcode::ExtractValue | Opcode::InsertValue
        );
        if !operand_counts(opcode).is_some_and(|counts| counts.contains(&operands.len()))
            || !(takes_indices || details.indices.is_empty())
        {
            let message = format!("`{}` has the wrong number of operands", opcode.keyword());
            return Err(self.input.syntax(at, message));
        }
        if opcode.is_cast() {
            self.input.expect_word("to")?;
            return self.value_type();
        }
        let types = operands.iter().map(|&held| self.context.constant(held).ty);
        self.result_type(at, opcode, &types.collect::<Vec<_>>(), &details.indices)
    }

    /// The type of an operation that is not a cast, on as many operands as it takes.
    pub(super) fn result_type(
        &self,
        at: usize,
        opcode: Opcode,
        operands: &[Type],
        path: &[u32],
    ) -> Result<Type> {
        let (context, first) = (self.context, operands[0]);
        let is_vector = |ty: &&Type| {
            !matches!(**ty, Type::I32 | Type::I64) && context.lane_count(**ty).is_some()
        };
        Ok(match opcode {
            Opcode::ICmp | Opcode::FCmp => context.with_lanes_of(first, Type::I1),
            Opcode::Select => operands[1],
            Opcode::ExtractElement => context.scalar_type(first),
            Opcode::ShuffleVector => context.with_lanes_of(operands[2], context.scalar_type(first)),
            Opcode::GetElementPtr => match operands.iter().find(is_vector) {
                Some(&shape) => context.with_lanes_of(shape, context.scalar_type(first)),
                None => first,
            },
            Opcode::ExtractValue | Opcode::InsertValue => {
                let member = context.type_at_path(first, path);
                let Some(member) = member.filter(|_| !path.is_empty()) else {
                    let first = context.describe_type(first);
                    let message = format!("`{first}` has no member at these indices");
                    return Err(self.input.mismatch(at, message));
                };
                if opcode == Opcode::ExtractValue {
                    member
                } else {
                    first
                }
            }
            _ => first,
        })
    }
}

/// How many operands an opcode takes; nothing if it cannot be applied to constants.
fn operand_counts(opcode: Opcode) -> Option<RangeInclusive<usize>> {
    match opcode {
        Opcode::GetElementPtr => Some(1..=usize::MAX),
        Opcode::FNeg | Opcode::ExtractValue => Some(1..=1),
        Opcode::ICmp | Opcode::FCmp | Opcode::ExtractElement | Opcode::InsertValue => Some(2..=2),
        Opcode::Select | Opcode::InsertElement | Opcode::ShuffleVector => Some(3..=3),
        _ if opcode.is_cast() => Some(1..=1),
        _ if opcode.is_binary() => Some(2..=2),
        _ => None,
    }
}

//! Terminators, other than calls, and the pads that exceptions reach.

use tenure_core::ir::{DetailsId, Opcode, Type, TypeKind};

use super::body::BodyParser;
use super::error::Result;
use super::parser::WrittenDetails;

impl BodyParser<'_> {
    pub(super) fn control(&mut self, opcode: Opcode) -> Result<(Type, DetailsId)> {
        match opcode {
            Opcode::Ret => match self.parser.ty()? {
                Type::VOID => {}
                ty => self.operand_of_type(ty)?,
            },
            Opcode::Br if self.parser.input.is_at_word("label") => self.target()?,
            Opcode::Br => {
                self.plain_operand()?;
                self.next_target()?;
                self.next_target()?;
            }
            Opcode::Switch => self.switch()?,
            Opcode::IndirectBr => {
                self.plain_operand()?;
                self.parser.input.expect(b',')?;
                self.target_list()?;
            }
            Opcode::Resume => drop(self.plain_operand()?),
            Opcode::CatchRet => {
                self.pad_after("from")?;
                self.parser.input.expect_word("to")?;
                self.target()?;
            }
            Opcode::CleanupRet => {
                self.pad_after("from")?;
                self.unwind_target()?;
            }
            Opcode::CatchSwitch => {
                self.pad_after("within")?;
                self.target_list()?;
                let has_target = self.unwind_target()?;
                return Ok((Type::TOKEN, self.flag_if(has_target, "unwind")));
            }
            Opcode::CatchPad | Opcode::CleanupPad => {
                self.pad_after("within")?;
                self.parser.input.expect(b'[')?;
                self.plain_arguments(b']')?;
                return Ok((Type::TOKEN, DetailsId::default()));
            }
            Opcode::LandingPad => return self.landing_pad(),
            _ => {}
        }
        Ok((Type::VOID, DetailsId::default()))
    }

    /// An operand that must not be taken for a successor.
    fn plain_operand(&mut self) -> Result<Type> {
        let at = self.parser.input.at;
        match self.operand()? {
            Type::LABEL => Err(self.parser.wrong_sort(at, Type::LABEL, "a value")),
            ty => Ok(ty),
        }
    }

    fn flag_if(&mut self, is_set: bool, flag: &'static str) -> DetailsId {
        self.parser.details(&WrittenDetails {
            flags: is_set.then_some(flag.as_bytes()),
            ..WrittenDetails::default()
        })
    }

    /// `label %name`.
    pub(super) fn target(&mut self) -> Result<()> {
        self.parser.input.expect_word("label")?;
        let block = self.local(Type::LABEL)?;
        self.operands.push(block);
        Ok(())
    }

    fn next_target(&mut self) -> Result<()> {
        self.parser.input.expect(b',')?;
        self.target()
    }

    pub(super) fn target_list(&mut self) -> Result<()> {
        self.parser.input.expect(b'[')?;
        let before = self.operands.len();
        while self
            .parser
            .input
            .next_item(self.operands.len() == before, b']')?
        {
            self.target()?;
        }
        Ok(())
    }

    /// Whether it unwinds to a block rather than to the caller.
    fn unwind_target(&mut self) -> Result<bool> {
        self.parser.input.expect_word("unwind")?;
        match self.parser.input.eat_word("to") {
            true => self.parser.input.expect_word("caller").map(|()| false),
            false => self.target().map(|()| true),
        }
    }

    fn pad_after(&mut self, word: &str) -> Result<()> {
        self.parser.input.expect_word(word)?;
        self.operand_of_type(Type::TOKEN)
    }

    fn switch(&mut self) -> Result<()> {
        self.plain_operand()?;
        self.next_target()?;
        self.parser.input.expect(b'[')?;
        while !self.parser.input.eat(b']') {
            self.plain_operand()?;
            self.next_target()?;
        }
        Ok(())
    }

    fn landing_pad(&mut self) -> Result<(Type, DetailsId)> {
        let ty = self.parser.value_type()?;
        let is_cleanup = self.parser.input.eat_word("cleanup");
        while let word @ ("catch" | "filter") = self.parser.input.peek_word() {
            self.parser.input.advance(word.len());
            let (at, clause) = (self.parser.input.at, self.plain_operand()?);
            let is_array = matches!(
                self.parser.context.type_kind(clause),
                TypeKind::Array { .. }
            );
            if is_array != (word == "filter") {
                let wanted = if is_array { "a pointer" } else { "an array" };
                return Err(self.parser.wrong_sort(at, clause, wanted));
            }
        }
        Ok((ty, self.flag_if(is_cleanup, "cleanup")))
    }
}

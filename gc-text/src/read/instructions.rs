//! Instructions that compute or touch memory. Each rule leaves its operands in
//! [`BodyParser::operands`], and checks only what it needs to know the result's type.

use smallvec::SmallVec;
use tenure_core::ir::{Details, DetailsId, Opcode, TailKind, Type};

use super::body::BodyParser;
use super::cursor::Cursor;
use super::error::{Error, Result};
use super::parser::WrittenDetails;
use super::types::is_type_word;
use super::verbatim::spelling;
use crate::spelling::is_name_byte;

/// Whether a comma comes next that does not lead to attachments; if so, passes it.
#[inline]
pub(super) fn eat_operand_comma(input: &mut Cursor) -> bool {
    let before = input.at;
    let found = input.eat(b',') && input.peek() != b'!';
    if !found {
        input.at = before;
    }
    found
}

#[cold]
fn not_an_instruction(input: &Cursor) -> Error {
    let is_label = input.peek_ahead(input.peek_run(is_name_byte).len()) == b':';
    if is_label || input.peek() == b'}' {
        return input.expected("an instruction that ends the block, such as `br` or `ret`");
    }
    if input.peek_word().is_empty() {
        return input.expected("an instruction");
    }
    if matches!(input.peek_word(), "define" | "declare") {
        return input.expected("`}` to end the function before");
    }
    let token = input.describe_token(input.at);
    input.syntax(
        input.at,
        format!("{token} is not an instruction that tenure knows"),
    )
}

impl<'a> BodyParser<'a> {
    /// The opcode, the type of the result, and the details.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<(Opcode, Type, DetailsId)> {
        let input = &mut self.parser.input;
        let word = input.peek_word();
        let Some(opcode) = Opcode::from_keyword(word) else {
            return self.instruction_without_opcode(word);
        };
        input.advance(word.len());
        let (ty, details) = match opcode {
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.call(opcode, None)?,
            Opcode::ExtractValue | Opcode::InsertValue => self.member_access(opcode)?,
            _ if opcode.is_terminator() || opcode.is_pad() => self.control(opcode)?,
            _ => {
                let mut written = WrittenDetails::default();
                let ty = self.operation(opcode, &mut written)?;
                (ty, self.parser.details(&written))
            }
        };
        Ok((opcode, ty, details))
    }

    fn instruction_without_opcode(&mut self, word: &str) -> Result<(Opcode, Type, DetailsId)> {
        let input = &mut self.parser.input;
        if let Some(tail) = TailKind::from_keyword(word) {
            input.advance(word.len());
            input.expect_word("call")?;
            let (ty, details) = self.call(Opcode::Call, Some(tail))?;
            return Ok((Opcode::Call, ty, details));
        }
        if !input.rest().starts_with(b"#dbg_") {
            return Err(not_an_instruction(input));
        }
        input.advance(1);
        let written = WrittenDetails {
            operation: Some(input.word("a debug record")?),
            ..WrittenDetails::default()
        };
        input.expect(b'(')?;
        while self
            .parser
            .input
            .next_item(self.operands.is_empty(), b')')?
        {
            let operand = self.metadata_operand()?;
            self.operands.push(operand);
        }
        let details = self.parser.details(&written);
        Ok((Opcode::DebugRecord, Type::VOID, details))
    }

    /// Reads a type and a value, and gives the type.
    #[inline]
    pub(super) fn operand(&mut self) -> Result<Type> {
        let ty = self.parser.value_type()?;
        self.operand_of_type(ty)?;
        Ok(ty)
    }

    #[inline]
    pub(super) fn operand_of_type(&mut self, ty: Type) -> Result<()> {
        let value = self.value(ty)?;
        self.operands.push(value);
        Ok(())
    }

    #[inline]
    fn next_operand(&mut self) -> Result<Type> {
        self.parser.input.expect(b',')?;
        self.operand()
    }

    /// Every word before the first type is a flag, but for a last one that names the operation.
    #[inline]
    fn flags(&mut self, opcode: Opcode, written: &mut WrittenDetails<'a>) -> Result<()> {
        let input = &mut self.parser.input;
        let has_operation = matches!(opcode, Opcode::ICmp | Opcode::FCmp | Opcode::AtomicRmw);
        let start = input.at;
        if !has_operation {
            // The commonest cases need no look at each word.
            let rest = input.rest().strip_prefix(b"inbounds ");
            if let [b'p', b't', b'r', b' ' | b',', ..] | [b'i', b'0'..=b'9', ..] | [b'%', ..] =
                rest.unwrap_or(input.rest())
            {
                if rest.is_some() {
                    input.at += "inbounds ".len();
                    written.flags = Some(input.since(start));
                }
                return Ok(());
            }
        }
        let mut last = (start, "");
        loop {
            let (at, word) = (input.at, input.peek_word());
            if word.is_empty() || is_type_word(word) {
                break;
            }

            input.advance(word.len());
            input.skip_arguments()?;
            // No type can follow, so this word was meant as one.
            if matches!(input.peek(), b',' | b'*' | b'0'..=b'9' | b'@') {
                return Err(input.moved_to(at).expected("a type"));
            }
            last = (at, word);
        }
        let mut flags = input.since(start);
        if has_operation {
            if last.1.is_empty() {
                return Err(input.expected("a predicate or an operation"));
            }
            flags = &flags[..last.0 - start];
            written.operation = Some(last.1);
        }
        written.flags = Some(flags).filter(|flags| !flags.is_empty());
        Ok(())
    }

    #[inline]
    fn operation(&mut self, opcode: Opcode, written: &mut WrittenDetails<'a>) -> Result<Type> {
        if opcode == Opcode::Fence {
            self.ordering(1, written)?;
            return Ok(Type::VOID);
        }
        let at = self.parser.input.at;
        self.flags(opcode, written)?;
        match opcode {
            Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.memory_access(opcode, written)
            }
            Opcode::Alloca => self.alloca(written),
            Opcode::Phi => self.phi(),
            Opcode::GetElementPtr => {
                written.ty = Some(self.parser.ty()?);
                let mut types = SmallVec::<[Type; 8]>::new();
                types.push(self.next_operand()?);
                while eat_operand_comma(&mut self.parser.input) {
                    types.push(self.operand()?);
                }
                self.parser.result_type(at, opcode, &types, &[])
            }
            Opcode::FNeg | Opcode::Freeze => self.operand(),
            Opcode::VaArg => {
                self.operand()?;
                self.parser.input.expect(b',')?;
                self.parser.value_type()
            }
            Opcode::ExtractElement => {
                let types = [self.operand()?, self.next_operand()?];
                self.parser.result_type(at, opcode, &types, &[])
            }
            Opcode::Select | Opcode::InsertElement | Opcode::ShuffleVector => {
                let types = [self.operand()?, self.next_operand()?, self.next_operand()?];
                self.parser.result_type(at, opcode, &types, &[])
            }
            _ if opcode.is_cast() => {
                self.operand()?;
                self.parser.input.expect_word("to")?;
                self.parser.value_type()
            }
            _ => {
                let ty = self.operand()?;
                self.parser.input.expect(b',')?;
                self.operand_of_type(ty)?;
                self.parser.result_type(at, opcode, &[ty, ty], &[])
            }
        }
    }

    fn memory_access(&mut self, opcode: Opcode, written: &mut WrittenDetails<'a>) -> Result<Type> {
        let first = match opcode {
            Opcode::Load => self.parser.value_type()?,
            _ => self.operand()?,
        };
        let second = self.next_operand()?;
        let ty = match opcode {
            Opcode::CmpXchg => {
                self.next_operand()?;
                self.ordering(2, written)?;
                self.parser.context.struct_type(&[second, Type::I1])
            }
            Opcode::AtomicRmw => {
                self.ordering(1, written)?;
                second
            }
            _ => {
                let flags = written.flags.unwrap_or_default();
                let mut flags = flags.split(|byte| !byte.is_ascii_alphabetic());
                if flags.any(|flag| flag == b"atomic") {
                    self.ordering(1, written)?;
                }
                if opcode == Opcode::Load {
                    first
                } else {
                    Type::VOID
                }
            }
        };
        if eat_operand_comma(&mut self.parser.input) {
            self.parser.input.expect_word("align")?;
            written.align = Some(self.parser.alignment()?);
        }
        Ok(ty)
    }

    /// An optional scope, and `count` orderings.
    fn ordering(&mut self, count: usize, written: &mut WrittenDetails<'a>) -> Result<()> {
        const ORDERINGS: [&str; 6] = [
            "unordered",
            "monotonic",
            "acquire",
            "release",
            "acq_rel",
            "seq_cst",
        ];
        let input = &mut self.parser.input;
        let start = input.at;
        if input.eat_word("syncscope") {
            input.skip_arguments()?;
        }
        for _ in 0..count {
            if !ORDERINGS.iter().any(|ordering| input.eat_word(ordering)) {
                return Err(input.expected("an ordering such as `seq_cst`"));
            }
        }
        written.ordering = Some(input.since(start));
        Ok(())
    }

    fn alloca(&mut self, written: &mut WrittenDetails<'a>) -> Result<Type> {
        written.ty = Some(self.parser.member_type()?);
        let mut space = None;
        while eat_operand_comma(&mut self.parser.input) {
            if self.parser.input.eat_word("align") {
                written.align = Some(self.parser.alignment()?);
            } else if self.parser.input.is_at_word("addrspace") || !self.operands.is_empty() {
                space = self.parser.address_space()?;
                space.ok_or_else(|| self.parser.input.expected("`align` or `addrspace`"))?;
            } else {
                self.operand()?;
            }
        }
        Ok(self.parser.pointer(space.unwrap_or(0)))
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.parser.value_type()?;
        let mut has_more = self.parser.input.peek() == b'[';
        while has_more {
            self.parser.input.expect(b'[')?;
            self.operand_of_type(ty)?;
            self.parser.input.expect(b',')?;
            let block = self.local(Type::LABEL)?;
            self.operands.push(block);
            self.parser.input.expect(b']')?;
            has_more = eat_operand_comma(&mut self.parser.input);
        }
        Ok(ty)
    }

    fn member_access(&mut self, opcode: Opcode) -> Result<(Type, DetailsId)> {
        let at = self.parser.input.at;
        let mut written = WrittenDetails::default();
        self.flags(opcode, &mut written)?;
        let aggregate = self.operand()?;
        if opcode == Opcode::InsertValue {
            self.next_operand()?;
        }
        let mut details = Details::default();
        details.flags = spelling(written.flags.unwrap_or_default());
        while eat_operand_comma(&mut self.parser.input) {
            details.indices.push(self.parser.input.number()?);
        }
        let ty = self
            .parser
            .result_type(at, opcode, &[aggregate], &details.indices)?;
        Ok((ty, self.parser.context.intern_details(&details)))
    }
}

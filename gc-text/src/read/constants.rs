//! Constants.

use tenure_core::ir::{Constant, ConstantKind, Opcode, Type, TypeKind};

use super::cursor::Name;
use super::error::{Error, Result};
use super::parser::{BlockUse, Parser};
use crate::spelling::{NUMBERED_BLOCK, is_word_byte};

/// Whether a constant can begin with this word.
pub(super) fn is_constant_word(word: &str) -> bool {
    match word {
        "null" | "true" | "false" | "none" | "undef" | "poison" | "zeroinitializer" | "c" => true,
        "asm" | "blockaddress" | "splat" | "ptrauth" | "no_cfi" | "dso_local_equivalent" => true,
        _ => is_hex_integer(word) || Opcode::from_keyword(word).is_some(),
    }
}

fn is_hex_integer(word: &str) -> bool {
    matches!(word.as_bytes(), [b'u' | b's', b'0', b'x', digits @ ..] if is_hex(digits))
}

fn is_hex(digits: &[u8]) -> bool {
    !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit)
}

fn is_float(text: &[u8]) -> bool {
    match text {
        [b'0', b'x', b'K' | b'L' | b'M' | b'H' | b'R', digits @ ..] | [b'0', b'x', digits @ ..] => {
            is_hex(digits)
        }
        _ => text.contains(&b'.') && str::from_utf8(text).is_ok_and(|t| t.parse::<f64>().is_ok()),
    }
}

/// The name by which `blockaddress` refers to a block.
pub(super) fn block_name(label: &Name) -> Vec<u8> {
    match label {
        Name::Number(number) => [NUMBERED_BLOCK, number.to_string().as_bytes()].concat(),
        Name::Text(text) => text.to_vec(),
    }
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Constant> {
        match self.input.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.number(ty),
            b'@' => self.global_address(Some(ty)),
            b'{' | b'[' | b'<' => self.nested(|parser| parser.aggregate(ty)),
            _ => match self.simple_constant(ty)? {
                Some(constant) => Ok(constant),
                None => self.nested(|parser| parser.compound_constant(ty)),
            },
        }
    }

    #[cold]
    fn not_of_type(&self, at: usize, ty: Type) -> Error {
        let (token, ty) = (
            self.input.describe_token(at),
            self.context.describe_type(ty),
        );
        let message = format!("{token} does not begin a constant of type `{ty}`");
        self.input.mismatch(at, message)
    }

    #[inline]
    fn integer(&mut self, ty: Type, value: i64) -> Constant {
        let cached = self.caches.integers.entry((ty, value));
        *cached.or_insert_with(|| self.context.int(ty, value))
    }

    fn number(&mut self, ty: Type) -> Result<Constant> {
        let at = self.input.at;
        let is_part = |byte| is_word_byte(byte) || matches!(byte, b'.' | b'+' | b'-');
        if let (Type::I32 | Type::I64, &[digit @ b'0'..=b'9', next, ..]) = (ty, self.input.rest())
            && !is_part(next)
        {
            self.input.advance(1);
            return Ok(self.integer(ty, (digit - b'0').into()));
        }
        let text = self.input.peek_run(is_part);
        self.input.advance(text.len());
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let is_integer = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
        match *self.context.type_kind(ty) {
            TypeKind::Int(..=64) if is_integer => {
                let append =
                    |n: i64, digit: &u8| n.wrapping_mul(10).wrapping_add((digit - b'0').into());
                let magnitude = digits.iter().fold(0, append);
                let sign = if digits.len() < text.len() { -1 } else { 1 };
                Ok(self.integer(ty, magnitude.wrapping_mul(sign)))
            }
            TypeKind::Int(_) if is_integer => Ok(match String::from_utf8_lossy(text).parse() {
                Ok(value) => self.integer(ty, value),
                Err(_) => self.literal(ty, text),
            }),
            TypeKind::Float(_) if is_float(text) => Ok(self.literal(ty, text)),
            _ => Err(self.not_of_type(at, ty)),
        }
    }

    fn literal(&self, ty: Type, text: &[u8]) -> Constant {
        let kind = ConstantKind::Literal(String::from_utf8_lossy(text).into());
        self.context.intern_constant(ty, kind, &[])
    }

    /// A constant that is one word.
    fn simple_constant(&mut self, ty: Type) -> Result<Option<Constant>> {
        let (at, word) = (self.input.at, self.input.peek_word());
        let constant = match (word, self.context.type_kind(ty)) {
            (_, TypeKind::Label | TypeKind::Metadata | TypeKind::Function(_)) => {
                return Err(self.not_of_type(at, ty));
            }
            ("true", TypeKind::Int(1)) => self.integer(ty, -1),
            ("false", TypeKind::Int(1)) => self.integer(ty, 0),
            ("null", TypeKind::Pointer(_)) | ("none", TypeKind::Token) | ("zeroinitializer", _) => {
                let cached = self.caches.zeros.entry(ty);
                *cached.or_insert_with(|| self.context.zero(ty))
            }
            ("poison", _) => self.context.poison(ty),
            ("undef", _) => self.context.intern_constant(ty, ConstantKind::Undef, &[]),
            ("true" | "false" | "null" | "none", _) => return Err(self.not_of_type(at, ty)),
            (_, &TypeKind::Int(bits)) if is_hex_integer(word) => {
                let digits = word.strip_prefix("u0x");
                let value = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                match value
                    .map(u64::cast_signed)
                    .filter(|&it| it >= 0 || bits <= 64)
                {
                    Some(value) => self.integer(ty, value),
                    None => self.literal(ty, word.as_bytes()),
                }
            }
            _ => return Ok(None),
        };
        self.input.advance(word.len());
        Ok(Some(constant))
    }

    /// `@name`. While headers are read only its type matters, and `poison` stands in.
    pub(super) fn global_address(&mut self, wanted: Option<Type>) -> Result<Constant> {
        let at = self.input.at;
        let name = self.input.name_after(b'@')?;
        let Some(globals) = &self.scope.globals else {
            return Ok(self.context.poison(wanted.unwrap_or(Type::PTR)));
        };
        let &(address, ty) = globals.get(&name).ok_or_else(|| self.input.undefined(at))?;
        self.check_type(at, ty, wanted.unwrap_or(ty))?;
        Ok(address)
    }

    fn aggregate(&mut self, ty: Type) -> Result<Constant> {
        let at = self.input.at;
        let (open, close, len): (&[u8], &[u8], u64) = match self.context.type_shape(ty) {
            TypeKind::Struct { fields, packed } if *packed => (b"<{", b"}>", fields.len() as u64),
            TypeKind::Struct { fields, .. } => (b"{", b"}", fields.len() as u64),
            TypeKind::Array { len, .. } => (b"[", b"]", *len),
            TypeKind::Vector { len, scalable, .. } if !scalable => (b"<", b">", (*len).into()),
            _ => return Err(self.not_of_type(at, ty)),
        };
        if !open.iter().all(|&bracket| self.input.eat(bracket)) {
            return Err(self.not_of_type(at, ty));
        }
        let mut members = Vec::new();
        while self.input.next_item(members.is_empty(), close[0])? {
            let (at, found) = (self.input.at, self.ty()?);
            let wanted = match self.context.type_kind(ty) {
                TypeKind::Vector { element, .. } => Some(*element),
                _ => self.context.member_type(ty, members.len() as u64),
            };
            self.check_type(at, found, wanted.unwrap_or(found))?;
            members.push(self.constant(found)?);
        }
        if let Some(&bracket) = close.get(1) {
            self.input.expect(bracket)?;
        }
        self.check_length(at, members.len(), len)?;
        Ok(self.context.aggregate(ty, &members))
    }

    fn check_length(&self, at: usize, found: usize, wanted: u64) -> Result<()> {
        if found as u64 == wanted {
            return Ok(());
        }
        let message = format!("this has {found} members, but its type has {wanted}");
        Err(self.input.mismatch(at, message))
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Constant> {
        let (at, word) = (self.input.at, self.input.peek_word());
        if Opcode::from_keyword(word).is_some() {
            return self.expression(Some(ty));
        }
        if !is_constant_word(word) {
            return Err(self.input.expected("a value"));
        }
        self.input.advance(word.len());
        let is_pointer = matches!(self.context.type_kind(ty), TypeKind::Pointer(_));
        let operands = match word {
            "c" => return self.byte_string(at, ty),
            "asm" if is_pointer => return self.inline_assembly(ty),
            "blockaddress" => return self.block_address(ty),
            "no_cfi" | "dso_local_equivalent" => vec![self.global_address(Some(ty))?],
            "ptrauth" if is_pointer => {
                self.input.expect(b'(')?;
                self.list(b')', Self::typed_constant)?
            }
            "splat" if self.context.lane_count(ty).is_some() => vec![self.splat_lane(ty)?],
            _ => return Err(self.not_of_type(at, ty)),
        };
        let kind = ConstantKind::Keyword(word.into());
        Ok(self.context.intern_constant(ty, kind, &operands))
    }

    fn splat_lane(&mut self, vector: Type) -> Result<Constant> {
        self.input.expect(b'(')?;
        let (at, ty) = (self.input.at, self.ty()?);
        self.check_type(at, ty, self.context.scalar_type(vector))?;
        let lane = self.constant(ty)?;
        self.input.expect(b')')?;
        Ok(lane)
    }

    fn byte_string(&mut self, at: usize, ty: Type) -> Result<Constant> {
        let bytes = self.input.string()?;
        match *self.context.type_kind(ty) {
            TypeKind::Array { len, element } if element == Type::I8 => {
                self.check_length(at, bytes.len(), len)?;
            }
            _ => return Err(self.not_of_type(at, ty)),
        }
        let kind = ConstantKind::Bytes(bytes.into());
        Ok(self.context.intern_constant(ty, kind, &[]))
    }

    fn inline_assembly(&mut self, ty: Type) -> Result<Constant> {
        let start = self.input.at;
        while self.input.peek() != b'"' {
            self.input.word("a string")?;
        }
        self.input.string()?;
        self.input.expect(b',')?;
        self.input.string()?;
        let text = self.input.spelling_since(start);
        let kind = ConstantKind::InlineAsm(text.as_bytes().into());
        Ok(self.context.intern_constant(ty, kind, &[]))
    }

    fn block_address(&mut self, ty: Type) -> Result<Constant> {
        self.input.expect(b'(')?;
        let address = self.global_address(Some(ty))?;
        self.input.expect(b',')?;
        let at = self.input.at;
        let label = match self.input.name_after(b'%')? {
            Name::Number(number) => Name::Number(number),
            Name::Text(text) => Name::Text(text.into_owned().into()),
        };
        self.input.expect(b')')?;
        let kind = ConstantKind::BlockAddress(block_name(&label).into());
        if let Some(function) = self.context.as_global(address) {
            self.block_uses.push(BlockUse {
                function,
                label,
                at,
            });
        }
        Ok(self.context.intern_constant(ty, kind, &[address]))
    }
}

//! Types. A typed pointer is read as `ptr`.

use tenure_core::ir::{FloatKind, Signature, Type, TypeKind};

use super::error::Result;
use super::limits;
use super::parser::Parser;
use crate::spelling::default_address_space;

/// Whether a type can begin with this word.
#[inline]
pub(super) fn is_type_word(word: &str) -> bool {
    match word.as_bytes() {
        [b'i', b'0'..=b'9', ..] | b"ptr" | b"void" | b"label" | b"metadata" | b"token" => true,
        b"target" | b"x86_amx" | b"x86_mmx" => true,
        _ => FloatKind::from_keyword(word).is_some(),
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let (at, mark) = (self.input.at, self.type_uses.mark());
        let ty = match self.common_type() {
            Some((ty, len)) => {
                self.input.advance(len);
                ty
            }
            None => self.other_type()?,
        };
        match self.input.peek() {
            b'*' | b'(' => self.type_suffixes(at, mark, ty),
            b'a' if self.input.is_at_word("addrspace") => self.type_suffixes(at, mark, ty),
            _ => Ok(ty),
        }
    }

    /// The type that comes next and its length, if it is one of the commonest in its usual spelling.
    #[inline(always)]
    fn common_type(&mut self) -> Option<(Type, usize)> {
        const POINTER: &[u8] = b"ptr addrspace(";
        let window = self.input.rest().first_chunk::<{ POINTER.len() + 3 }>()?;
        let digit = |byte: u8| u32::from(byte - b'0');
        if let Some(space) = window.strip_prefix(POINTER) {
            let (space, len) = match *space {
                [ones @ b'0'..=b'9', b')', _] => (digit(ones), 2),
                [tens @ b'0'..=b'9', ones @ b'0'..=b'9', b')'] => {
                    (10 * digit(tens) + digit(ones), 3)
                }
                _ => return None,
            };
            return Some((self.pointer(space), POINTER.len() + len));
        }
        match window.first_chunk()? {
            b"i64 " => Some((Type::I64, 3)),
            b"i32 " => Some((Type::I32, 3)),
            b"ptr " if matches!(window[4], b'%' | b'@') => Some((Type::PTR, 3)),
            _ => None,
        }
    }

    /// A type that a value can have.
    #[inline]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        match self.ty()? {
            Type::VOID => Err(self.wrong_sort(at, Type::VOID, "the type of a value")),
            ty => Ok(ty),
        }
    }

    fn type_suffixes(&mut self, at: usize, mark: usize, mut ty: Type) -> Result<Type> {
        loop {
            if self.input.eat(b'(') {
                ty = self.nested(|parser| parser.function_type(at, ty))?;
            } else if self.input.peek() == b'*' || self.input.is_at_word("addrspace") {
                if [Type::VOID, Type::LABEL].contains(&ty) {
                    return Err(self.wrong_sort(at, ty, "a type that can be pointed to"));
                }
                let space = self.address_space()?;
                self.input.expect(b'*')?;
                self.type_uses.forget_since(mark);
                ty = self.pointer(space.unwrap_or(0));
            } else {
                return Ok(ty);
            }
        }
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<Type> {
        let word = self.input.peek_word();
        let ty = match word {
            "" if self.input.peek() == b'%' => return self.named_type(),
            "" | "target" => return self.nested(Self::compound_type),
            "ptr" => {
                self.input.advance(word.len());
                let space = self.address_space()?;
                return Ok(self.pointer(space.unwrap_or(0)));
            }
            "void" => Type::VOID,
            "i1" => Type::I1,
            "i8" => Type::I8,
            "i16" => Type::I16,
            "i32" => Type::I32,
            "i64" => Type::I64,
            "label" => Type::LABEL,
            "metadata" => Type::METADATA,
            "token" => Type::TOKEN,
            _ => self.context.intern_type(&self.rare_type(word)?),
        };
        self.input.advance(word.len());
        Ok(ty)
    }

    fn rare_type(&self, word: &str) -> Result<TypeKind> {
        if let Some(kind) = FloatKind::from_keyword(word) {
            return Ok(TypeKind::Float(kind));
        }
        let bits = word.strip_prefix('i');
        match bits.filter(|bits| bits.bytes().all(|byte| byte.is_ascii_digit())) {
            _ if !is_type_word(word) => Err(self.input.expected("a type")),
            None if word.starts_with('i') => Err(self.input.expected("a type")),
            None => Ok(TypeKind::Keyword(word.into())),
            Some(bits) => match bits.parse() {
                Ok(bits @ 1..=limits::INTEGER_BITS) => Ok(TypeKind::Int(bits)),
                _ => {
                    let message = format!("an integer has 1 to {} bits", limits::INTEGER_BITS);
                    Err(self.input.limit(self.input.at, message))
                }
            },
        }
    }

    fn compound_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        let kind = if self.input.eat(b'{') {
            self.struct_type(false)
        } else if self.input.eat(b'[') {
            self.array_type()
        } else if self.input.eat(b'<') {
            self.angled_type()
        } else if self.input.eat_word("target") {
            self.target_type()
        } else {
            Err(self.input.expected("a type"))
        };
        self.intern_type(at, &kind?)
    }

    /// Names can nest a type more deeply than its text does.
    pub(super) fn intern_type(&self, at: usize, kind: &TypeKind) -> Result<Type> {
        let ty = self.context.intern_type(kind);
        match self.context.type_depth(ty) <= limits::NESTING {
            true => Ok(ty),
            false => Err(self.too_deep(at)),
        }
    }

    /// The type of something in memory.
    pub(super) fn member_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        let ty = self.ty()?;
        match self.context.type_kind(ty) {
            TypeKind::Void
            | TypeKind::Label
            | TypeKind::Metadata
            | TypeKind::Token
            | TypeKind::Function(_) => Err(self.wrong_sort(at, ty, "a type that memory can hold")),
            _ => Ok(ty),
        }
    }

    fn struct_type(&mut self, packed: bool) -> Result<TypeKind> {
        let fields = self.list(b'}', Self::member_type)?.into();
        Ok(TypeKind::Struct { fields, packed })
    }

    fn array_type(&mut self) -> Result<TypeKind> {
        let len = self.input.number_up_to(u64::MAX)?;
        self.input.expect_word("x")?;
        let element = self.member_type()?;
        self.input.expect(b']')?;
        Ok(TypeKind::Array { len, element })
    }

    fn angled_type(&mut self) -> Result<TypeKind> {
        let kind = match self.input.eat(b'{') {
            true => self.struct_type(true)?,
            false => self.vector_type()?,
        };
        self.input.expect(b'>')?;
        Ok(kind)
    }

    fn vector_type(&mut self) -> Result<TypeKind> {
        let scalable = self.input.eat_word("vscale");
        if scalable {
            self.input.expect_word("x")?;
        }
        let at = self.input.at;
        let len = self.input.number()?;
        if len == 0 {
            return Err(self.input.syntax(at, "a vector needs at least one lane"));
        }
        self.input.expect_word("x")?;
        let at = self.input.at;
        let element = self.member_type()?;
        if self.context.is_aggregate(element) || self.context.lane_count(element).is_some() {
            return Err(self.wrong_sort(at, element, "a scalar"));
        }
        Ok(TypeKind::Vector {
            len,
            scalable,
            element,
        })
    }

    fn target_type(&mut self) -> Result<TypeKind> {
        self.input.expect(b'(')?;
        let name = self.input.string()?.into();
        let (mut types, mut numbers) = (Vec::new(), Vec::new());
        while self.input.next_item(false, b')')? {
            match numbers.is_empty() && !self.input.peek().is_ascii_digit() {
                true => types.push(self.ty()?),
                false => numbers.push(self.input.number()?),
            }
        }
        Ok(TypeKind::Target {
            name,
            types: types.into(),
            numbers: numbers.into(),
        })
    }

    fn function_type(&mut self, at: usize, result: Type) -> Result<Type> {
        let mut params = Vec::new();
        let mut variadic = false;
        while !variadic && self.input.next_item(params.is_empty(), b')')? {
            variadic = self.input.eat_ellipsis();
            match variadic {
                true => self.input.expect(b')')?,
                false => params.push(self.value_type()?),
            }
        }
        self.signature_type(at, result, &params, variadic)
    }

    pub(super) fn signature_type(
        &self,
        at: usize,
        result: Type,
        params: &[Type],
        variadic: bool,
    ) -> Result<Type> {
        if result == Type::LABEL || self.context.signature(result).is_some() {
            return Err(self.wrong_sort(at, result, "the type of a result"));
        }
        let signature = Signature {
            result,
            params: params.into(),
            variadic,
        };
        self.intern_type(at, &TypeKind::Function(signature))
    }

    #[inline]
    pub(super) fn pointer(&mut self, space: u32) -> Type {
        match self.caches.last_pointer {
            _ if space == 0 => Type::PTR,
            Some((last, ty)) if last == space => ty,
            _ => {
                let ty = self.context.pointer_type(space);
                self.caches.last_pointer = Some((space, ty));
                ty
            }
        }
    }

    /// `addrspace(N)`, if that comes next.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.input.eat_word("addrspace") {
            return Ok(None);
        }
        self.input.expect(b'(')?;
        let space = match self.input.peek() {
            b'"' => self.symbolic_address_space()?,
            _ => self.input.number_up_to(limits::ADDRESS_SPACE.into())? as u32,
        };
        self.input.expect(b')')?;
        Ok(Some(space))
    }

    #[cold]
    fn symbolic_address_space(&mut self) -> Result<u32> {
        let before = self.input;
        let layout = self.module.data_layout.as_deref();
        match *self.input.string()? {
            [letter @ (b'A' | b'G' | b'P')] => Ok(default_address_space(layout, letter)),
            _ => Err(before.expected(r#"a number, "A", "G" or "P""#)),
        }
    }
}

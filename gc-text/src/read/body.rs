//! The body of a function: its blocks, and the names of its values.
//!
//! A value or a block that is used before its definition is created at that use, and filled in and
//! placed later, so that nothing needs patching.

use std::borrow::Cow;
use std::mem;

use tenure_core::ir::{
    Attachment, Block, Body, Constant, ConstantKind, Details, DetailsId, Inst, LocalName, Metadata,
    Opcode, TailKind, Type, Value, ValueKind,
};

use super::cursor::Name;
use super::error::Result;
use super::limits;
use super::locals::Locals;
use super::parser::{Parser, WrittenDetails};
use crate::spelling::{NUMBERED_BLOCK, leading_name};

/// A call of an intrinsic that the file does not declare.
pub(super) struct UndeclaredCall {
    pub(super) name: Vec<u8>,
    pub(super) ty: Type,
    pub(super) at: usize,
    /// What the body calls until the intrinsic is declared.
    pub(super) stand_in: Constant,
}

/// A body, and what only the whole module can settle about it.
pub(super) struct ParsedBody {
    pub(super) body: Box<Body>,
    /// In order of number.
    pub(super) numbered_blocks: Vec<(u32, Block)>,
    pub(super) undeclared: Vec<UndeclaredCall>,
}

/// The call before. Relocates and debug intrinsics come in runs that differ only in their arguments.
#[derive(Clone, Copy)]
pub(super) struct LastCall<'a> {
    pub(super) kind: (Opcode, Option<TailKind>),
    /// Its text, up to and including the `(` of the arguments.
    pub(super) head: &'a [u8],
    pub(super) written_type: Type,
    pub(super) callee: Value,
    /// Its details, if it has neither bundles nor attributes on arguments.
    pub(super) plain_details: Option<DetailsId>,
}

/// Reads one body after another, reusing its buffers.
pub(super) struct BodyParser<'a> {
    pub(super) parser: Parser<'a>,
    pub(super) body: Body,
    /// Those of the instruction being read.
    pub(super) operands: Vec<Value>,
    pub(super) call_details: Details,
    pub(super) last_call: Option<LastCall<'a>>,
    pub(super) undeclared: Vec<UndeclaredCall>,
    attachments: Vec<Attachment>,
    locals: Locals<'a>,
    /// Each value or block that was used before its definition, and where.
    early_uses: Vec<(Value, usize)>,
    next_number: u64,
    numbered_blocks: Vec<(u32, Block)>,
}

impl<'a> BodyParser<'a> {
    pub(super) fn new(mut parser: Parser<'a>) -> Self {
        parser.caches.reserve_for_bodies();
        Self {
            locals: Locals::new(parser.input.file),
            parser,
            body: Body::new(&[]),
            operands: Vec::new(),
            call_details: Details::default(),
            last_call: None,
            undeclared: Vec::new(),
            attachments: Vec::new(),
            early_uses: Vec::new(),
            next_number: 0,
            numbered_blocks: Vec::new(),
        }
    }

    /// `{ ... }`.
    pub(super) fn body(&mut self, params: &[Type], names: &[Option<u32>]) -> Result<ParsedBody> {
        self.begin(params, names)?;
        self.parser.input.expect(b'{')?;
        loop {
            self.block()?;
            while self.parser.input.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            }
            if self.parser.input.eat(b'}') {
                break;
            }
        }
        let mut early_uses = self.early_uses.iter();
        if let Some(&(_, at)) = early_uses.find(|(value, _)| !self.is_defined(*value)) {
            return Err(self.parser.input.undefined(at));
        }
        Ok(ParsedBody {
            body: Box::new(self.body.take_compact()),
            numbered_blocks: mem::take(&mut self.numbered_blocks),
            undeclared: mem::take(&mut self.undeclared),
        })
    }

    fn begin(&mut self, params: &[Type], names: &[Option<u32>]) -> Result<()> {
        self.body.reset(params);
        self.locals.clear();
        self.last_call = None;
        self.early_uses.clear();
        self.undeclared.clear();
        self.numbered_blocks.clear();
        self.next_number = 0;
        for (position, name_at) in names.iter().enumerate() {
            let at = name_at.map_or(self.parser.input.at, |at| at as usize);
            let written = name_at.map(|_| self.parser.input.moved_to(at).name_after(b'%'));
            let name = self.name_or_number(at, written.transpose()?)?;
            let param = Value::param(position);
            self.body.set_name(param, LocalName::Exact(name.text()));
            if self
                .locals
                .get_or_create(&name, || (param, params[position]))
                .0
                != param
            {
                return Err(self.parser.input.redefined(at, None));
            }
        }
        Ok(())
    }

    fn skip_use_list_order(&mut self) -> Result<()> {
        self.typed_value()?;
        self.parser.input.expect(b',')?;
        self.parser.input.expect(b'{')?;
        self.parser
            .list(b'}', |parser| parser.input.number())
            .map(drop)
    }

    fn is_defined(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(inst) => self.body.block_of(inst).is_some(),
            ValueKind::Block(block) => self.body.contains_block(block),
            ValueKind::Param(_) | ValueKind::Constant(_) => true,
        }
    }

    /// What a definition is known by: its name, or else the next number.
    #[inline(always)]
    fn name_or_number(&mut self, at: usize, written: Option<Name<'a>>) -> Result<Name<'a>> {
        let input = &self.parser.input;
        let number = match written {
            Some(Name::Text(text)) if text.starts_with(NUMBERED_BLOCK) => {
                return Err(input.limit(at, r"a local name cannot begin with `\FF\FF`"));
            }
            Some(Name::Text(text)) if !text.is_empty() => return Ok(Name::Text(text)),
            Some(Name::Number(number)) if u64::from(number) < self.next_number => {
                let least = self.next_number;
                let message = format!("numbers must rise, so this one must be {least} or more");
                return Err(input.redefinition(at, message));
            }
            Some(Name::Number(number)) => number,
            _ => u32::try_from(self.next_number)
                .map_err(|_| input.limit(at, format!("values are numbered up to {}", u32::MAX)))?,
        };
        self.next_number = u64::from(number) + 1;
        Ok(Name::Number(number))
    }

    fn label(&mut self) -> Result<Option<Name<'a>>> {
        let mut input = self.parser.input;
        let name = match leading_name(input.rest()) {
            [] if input.peek() == b'"' => input.quoted_name()?,
            text if text.is_empty() || input.peek_ahead(text.len()) != b':' => return Ok(None),
            text if text.iter().all(u8::is_ascii_digit) => Name::Number(input.number()?),
            text => {
                input.advance(text.len());
                Name::Text(Cow::Borrowed(text))
            }
        };
        input.expect(b':')?;
        self.parser.input = input;
        Ok(Some(name))
    }

    fn block(&mut self) -> Result<()> {
        let at = self.parser.input.at;
        let label = self.label()?;
        let name = self.name_or_number(at, label)?;
        let create = || (self.body.create_block().into(), Type::LABEL);
        let (value, _) = self.locals.get_or_create(&name, create);
        if self.is_defined(value) {
            return Err(self.parser.input.redefined(at, None));
        }
        let Some(block) = value.as_block() else {
            return self.check_early_use(value, Type::LABEL);
        };
        self.body.append_block(block);
        match name {
            Name::Number(number) => self.numbered_blocks.push((number, block)),
            Name::Text(text) => self.body.set_name(block, LocalName::Exact(&text)),
        }
        while !self.statement(block)?.is_terminator() {}
        Ok(())
    }

    /// An instruction with its name and its metadata.
    fn statement(&mut self, block: Block) -> Result<Opcode> {
        let at = self.parser.input.at;
        let mut name = None;
        if self.parser.input.peek() == b'%' {
            name = Some(self.parser.input.name_after(b'%')?);
            self.parser.input.expect(b'=')?;
        }
        self.operands.clear();
        let (opcode, ty, details) = self.instruction()?;
        let inst = match (ty, name) {
            (Type::VOID, None) => self.body.create_inst(opcode, ty, details, &self.operands),
            (Type::VOID, Some(_)) => {
                let message = "this instruction has no result, so it cannot have a name";
                return Err(self.parser.input.mismatch(at, message));
            }
            (_, name) => self.define(at, name, opcode, ty, details)?,
        };
        self.body.append(block, inst);
        self.body.set_location(inst, self.parser.input.location(at));
        if self.parser.input.peek() == b',' {
            self.attach_metadata(at, inst)?;
        }
        Ok(opcode)
    }

    #[inline]
    fn define(
        &mut self,
        at: usize,
        written: Option<Name<'a>>,
        opcode: Opcode,
        ty: Type,
        details: DetailsId,
    ) -> Result<Inst> {
        if ty == Type::LABEL || ty == Type::METADATA {
            return Err(self.parser.wrong_sort(at, ty, "the type of a result"));
        }
        let name = self.name_or_number(at, written)?;
        let mut created = None;
        let (early, _) = self.locals.get_or_create(&name, || {
            let inst = self.body.create_inst(opcode, ty, details, &self.operands);
            created = Some(inst);
            (inst.into(), ty)
        });
        if let Some(inst) = created {
            self.body.set_name(inst, LocalName::Exact(name.text()));
            return Ok(inst);
        }
        let inst = early.as_inst();
        if !self.is_defined(early) {
            self.check_early_use(early, ty)?;
        }
        let Some(inst) = inst.filter(|_| !self.is_defined(early)) else {
            let first = inst.and_then(|inst| self.body.location(inst));
            return Err(self.parser.input.redefined(at, first));
        };
        self.body
            .redefine(inst, opcode, ty, details, &self.operands);
        self.body.set_name(inst, LocalName::Exact(name.text()));
        Ok(inst)
    }

    /// Blames the first use of a value if its definition has another type.
    fn check_early_use(&self, value: Value, defined: Type) -> Result<()> {
        let used = self.body.type_of(value);
        if used == defined {
            return Ok(());
        }
        let first = self.early_uses.iter().find(|(held, _)| *held == value);
        let at = first.map_or(self.parser.input.at, |&(_, at)| at);
        self.parser.check_type(at, defined, used)
    }

    fn attach_metadata(&mut self, at: usize, inst: Inst) -> Result<()> {
        self.attachments.clear();
        while self.parser.input.eat(b',') {
            self.attachments.push(self.parser.attachment()?);
        }
        if self.attachments.len() > limits::ATTACHMENTS {
            let message = format!(
                "an instruction can have {} attachments",
                limits::ATTACHMENTS
            );
            return Err(self.parser.input.limit(at, message));
        }
        self.body.set_attachments(inst, &self.attachments);
        Ok(())
    }

    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.parser.value_type()?;
        self.value(ty)
    }

    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.parser.input.peek() == b'%' && ty != Type::METADATA {
            return self.local(ty);
        }
        let constant = self.parser.constant(ty)?;
        Ok(self.body.import(self.parser.context, constant))
    }

    pub(super) fn local(&mut self, ty: Type) -> Result<Value> {
        match self.locals.leading(self.parser.input.rest()) {
            Some((len, value, found)) if found == ty => {
                self.parser.input.advance(len);
                Ok(value)
            }
            _ => self.any_local(ty),
        }
    }

    #[inline(never)]
    fn any_local(&mut self, ty: Type) -> Result<Value> {
        let at = self.parser.input.at;
        let name = self.parser.input.name_after(b'%')?;
        let (value, found) = self.locals.get_or_create(&name, || {
            let value = placeholder(&mut self.body, ty);
            self.early_uses.push((value, at));
            (value, ty)
        });
        self.parser.check_type(at, found, ty)?;
        Ok(value)
    }

    /// An argument of a call or a pad, which alone can be metadata.
    #[inline]
    pub(super) fn argument(&mut self, ty: Type) -> Result<Value> {
        match ty {
            Type::METADATA => self.metadata_operand(),
            _ => self.value(ty),
        }
    }

    pub(super) fn metadata_operand(&mut self) -> Result<Value> {
        let metadata = if self.parser.input.eat_word("!DIArgList") {
            self.parser.input.expect(b'(')?;
            let mut values = Vec::new();
            while self.parser.input.next_item(values.is_empty(), b')')? {
                values.push(self.typed_value()?);
            }
            return Ok(self.wrap_as_metadata("DIArgList", &values));
        } else if self.parser.input.peek() == b'!' {
            self.parser.metadata()?
        } else {
            let ty = self.parser.value_type()?;
            if self.parser.input.peek() == b'%' {
                let value = self.value(ty)?;
                return Ok(self.wrap_as_metadata("", &[value]));
            }
            Metadata::Constant(self.parser.constant(ty)?)
        };
        let context = self.parser.context;
        let kind = ConstantKind::Metadata(Box::new(metadata));
        let constant = context.intern_constant(Type::METADATA, kind, &[]);
        Ok(self.body.import(context, constant))
    }

    fn wrap_as_metadata(&mut self, operation: &'static str, values: &[Value]) -> Value {
        let details = self.parser.details(&WrittenDetails {
            operation: Some(operation).filter(|word| !word.is_empty()),
            ..WrittenDetails::default()
        });
        let opcode = Opcode::MetadataValue;
        self.body
            .create_inst(opcode, Type::METADATA, details, values)
            .into()
    }
}

/// Stands for a value or a block that is used before its definition.
fn placeholder(body: &mut Body, ty: Type) -> Value {
    let details = DetailsId::default();
    match ty {
        Type::LABEL => body.create_block().into(),
        _ => body.create_inst(Opcode::Freeze, ty, details, &[]).into(),
    }
}

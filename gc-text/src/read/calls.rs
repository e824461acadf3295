//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;
use tenure_core::ir::{Bundle, ConstantKind, DetailsId, Opcode, TailKind, Type, Value};

use super::attributes::continues_call;
use super::body::{BodyParser, LastCall, UndeclaredCall};
use super::cursor::Name;
use super::error::Result;
use super::globals::set_param;
use super::intrinsic_names::may_be_intrinsic;
use super::verbatim::spelling;

impl<'a> BodyParser<'a> {
    pub(super) fn call(
        &mut self,
        opcode: Opcode,
        tail: Option<TailKind>,
    ) -> Result<(Type, DetailsId)> {
        let (start, kind) = (self.parser.input.at, (opcode, tail));
        let repeats =
            |last: &LastCall| last.kind == kind && self.parser.input.rest().starts_with(last.head);
        let repeated = self.last_call.filter(repeats);
        let (written_type, undeclared) = match repeated {
            Some(last) => {
                self.parser.input.at += last.head.len() - 1;
                self.operands.push(last.callee);
                (last.written_type, None)
            }
            None => self.head(opcode, tail)?,
        };
        let list_at = self.parser.input.at;
        let (function_type, result) = self.arguments(start, written_type, tail)?;
        if let Some((at, name)) = &undeclared {
            self.operands[0] = self.stand_in(*at, name.text(), function_type);
        }
        let attributes = self.parser.function_attributes(continues_call)?;
        self.bundles()?;
        if opcode != Opcode::Call {
            self.call_targets(start, opcode)?;
        }

        let details = &mut self.call_details;
        let is_plain = details.call.bundles.is_empty() && details.call.attributes.params.is_empty();
        let is_alike = is_plain
            && details.ty == Some(function_type)
            && details.call.attributes.function == attributes;
        (details.ty, details.call.attributes.function) = (Some(function_type), attributes);
        let known = repeated
            .and_then(|last| last.plain_details)
            .filter(|_| is_alike);
        let details = known.unwrap_or_else(|| self.parser.context.intern_details(details));
        self.last_call = undeclared.is_none().then(|| LastCall {
            kind,
            head: &self.parser.input.file[start..=list_at],
            written_type,
            callee: self.operands[0],
            plain_details: is_plain.then_some(details),
        });
        Ok((result, details))
    }

    /// All that comes before the arguments. Gives the type as written, and the place and name of
    /// the callee if that is an undeclared intrinsic.
    fn head(
        &mut self,
        opcode: Opcode,
        tail: Option<TailKind>,
    ) -> Result<(Type, Option<(usize, Name<'a>)>)> {
        let (parser, details) = (&mut self.parser, &mut self.call_details);
        details.call.tail = tail;
        details.flags = spelling(parser.call_flags());
        details.call.convention = parser.convention()?;
        details.call.attributes.result = parser.result_attributes()?;
        let space = parser.address_space()?;
        let written_type = parser.ty()?;
        let callee_at = parser.input.at;
        let undeclared = self.callee(opcode, space)?;
        Ok((written_type, undeclared.map(|name| (callee_at, name))))
    }

    fn call_targets(&mut self, at: usize, opcode: Opcode) -> Result<()> {
        if self.operands.iter().any(|held| held.as_block().is_some()) {
            let message = "a call that ends a block cannot take a label as an argument";
            return Err(self.parser.input.mismatch(at, message));
        }
        self.parser.input.expect_word("to")?;
        self.target()?;
        if opcode == Opcode::CallBr {
            return self.target_list();
        }
        self.parser.input.expect_word("unwind")?;
        self.target()
    }

    /// Reads the first operand. If that is an undeclared intrinsic, gives its name.
    fn callee(&mut self, opcode: Opcode, space: Option<u32>) -> Result<Option<Name<'a>>> {
        let mut after = self.parser.input;
        if after.rest().starts_with(b"@llvm.") || after.rest().starts_with(b"@\"llvm.") {
            let name = after.name_after(b'@')?;
            let globals = self.parser.scope.globals.as_ref();
            if !globals.is_some_and(|globals| globals.contains_key(&name))
                && may_be_intrinsic(name.text())
            {
                self.parser.input = after;
                self.operands.push(Value::param(0));
                return Ok(Some(name));
            }
        }
        let default = match opcode {
            Opcode::CallBr => 0,
            _ => self.parser.scope.code_space,
        };
        let ty = self.parser.pointer(space.unwrap_or(default));
        self.operand_of_type(ty).map(|()| None)
    }

    /// Declaring an intrinsic here would let the threads' timing choose among the types of its calls.
    fn stand_in(&mut self, at: usize, name: &[u8], ty: Type) -> Value {
        let context = self.parser.context;
        let pointer = self.parser.pointer(self.parser.scope.code_space);
        let kind = ConstantKind::Bytes(name.into());
        let stand_in = context.intern_constant(pointer, kind, &[context.poison(ty)]);
        self.undeclared.push(UndeclaredCall {
            name: name.into(),
            ty,
            at,
            stand_in,
        });
        self.body.import(context, stand_in)
    }

    /// Gives the function type and its result. The call may have written either.
    fn arguments(
        &mut self,
        type_at: usize,
        written: Type,
        tail: Option<TailKind>,
    ) -> Result<(Type, Type)> {
        let signature = self.parser.context.signature(written);
        let mut types = SmallVec::<[Type; 8]>::new();
        self.call_details.call.attributes.params.clear();
        let list_at = self.parser.input.at;
        self.parser.input.expect(b'(')?;
        while self.parser.input.next_item(types.is_empty(), b')')? {
            // The printer restores this wherever LLVM requires it.
            if tail == Some(TailKind::MustTail) && self.parser.input.eat_ellipsis() {
                self.parser.input.expect(b')')?;
                break;
            }
            let (at, ty) = (self.parser.input.at, self.parser.value_type()?);
            if let Some(&wanted) = signature.and_then(|s| s.params.get(types.len())) {
                self.parser.check_type(at, ty, wanted)?;
            }
            if ty != Type::METADATA {
                let sets = &mut self.call_details.call.attributes.params;
                set_param(sets, types.len(), self.parser.param_attributes()?);
            }
            let argument = self.argument(ty)?;
            self.operands.push(argument);
            types.push(ty);
        }
        let Some(signature) = signature else {
            return Ok((self.implied_type(type_at, written, types)?, written));
        };
        let (given, fixed) = (types.len(), signature.params.len());
        if given < fixed || (given > fixed && !signature.variadic) {
            let message = format!("this call has {given} arguments, but its type has {fixed}");
            return Err(self.parser.input.mismatch(list_at, message));
        }
        Ok((written, signature.result))
    }

    /// The function type of a call that gives only its result.
    fn implied_type(
        &mut self,
        at: usize,
        result: Type,
        mut types: SmallVec<[Type; 8]>,
    ) -> Result<Type> {
        let count = types.len();
        types.push(result);
        if let Some(&ty) = self.parser.caches.signatures.get(&types) {
            return Ok(ty);
        }
        let ty = self
            .parser
            .signature_type(at, result, &types[..count], false)?;
        self.parser.caches.signatures.insert(types, ty);
        Ok(ty)
    }

    fn bundles(&mut self) -> Result<()> {
        self.call_details.call.bundles.clear();
        if !self.parser.input.eat(b'[') {
            return Ok(());
        }
        let mut is_first = true;
        while self.parser.input.next_item(is_first, b']')? {
            let tag = self.parser.input.string()?.into();
            self.parser.input.expect(b'(')?;
            let len = self.plain_arguments(b')')?;
            self.call_details.call.bundles.push(Bundle { tag, len });
            is_first = false;
        }
        Ok(())
    }

    /// Arguments without attributes, up to and including `close`. Gives their number.
    pub(super) fn plain_arguments(&mut self, close: u8) -> Result<u32> {
        let mut count = 0;
        while self.parser.input.next_item(count == 0, close)? {
            let ty = self.parser.value_type()?;
            let argument = self.argument(ty)?;
            self.operands.push(argument);
            count += 1;
        }
        Ok(count)
    }
}

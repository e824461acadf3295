//! `(either T)`: the odd number `2n + 1`, or a reference. The code is plain arithmetic on the bits, and
//! one key tells tenure what they mean.

use tenure::ir::{Opcode, Type, Value};

use crate::expression::{Function, Typed};
use crate::syntax::{Form, Result};
use crate::types::{Kind, reference};

pub(crate) const ENCODING: &str = "space.1.immediate-bits = 1";

impl<'a> Function<'_, 'a> {
    pub(crate) fn small(&mut self, object: &Form, number: &Form<'a>) -> Result<Typed> {
        let kind = self.program.records.kind(object)?.or_integer(object)?;
        let (number, (one, _)) = (self.expect(number, &Kind::Int)?, self.int(1));
        let doubled = self.builder.binary(Opcode::Shl, number, one);
        let bits = self.builder.binary(Opcode::Or, doubled, one);
        Ok((self.value_of(bits), kind))
    }

    pub(crate) fn big(&mut self, object: &Form<'a>) -> Result<Typed> {
        let (value, kind) = self.expression(object)?;
        Ok((value, kind.or_integer(object)?))
    }

    pub(crate) fn is_small(&mut self, form: &Form<'a>) -> Result<Typed> {
        let (value, _) = self.either(form)?;
        let is_odd = self.has_tag(value, 1);
        Ok((
            self.builder.cast(Opcode::ZExt, is_odd, Type::I64),
            Kind::Int,
        ))
    }

    /// `right` may allocate while the bits of `left` wait in an integer, which is right since they are tested.
    pub(crate) fn add_small(&mut self, left: &Form<'a>, right: &Form<'a>) -> Result<Typed> {
        let (left, object) = self.either(left)?;
        let (left, kind) = (self.bits_of_small(left), Kind::Either(object.into()));
        let right = self.expect(right, &kind)?;
        let (right, (one, _)) = (self.bits_of_small(right), self.int(1));
        let sum = self.builder.binary(Opcode::Add, left, right);
        let bits = self.builder.binary(Opcode::Sub, sum, one);
        Ok((self.value_of(bits), kind))
    }

    pub(crate) fn as_int(&mut self, form: &Form<'a>) -> Result<Typed> {
        let (value, _) = self.either(form)?;
        let (bits, (one, _)) = (self.bits_of_small(value), self.int(1));
        Ok((self.builder.binary(Opcode::AShr, bits, one), Kind::Int))
    }

    pub(crate) fn as_object(&mut self, form: &Form<'a>) -> Result<Typed> {
        let (value, object) = self.either(form)?;
        let is_even = self.has_tag(value, 0);
        self.require(is_even);
        Ok((value, object))
    }

    /// The value, and the type of the object that it may be.
    fn either(&mut self, form: &Form<'a>) -> Result<Typed> {
        match self.expression(form)? {
            (value, Kind::Either(object)) => Ok((value, *object)),
            (_, found) => Err(form.mistake(format!("expected `(either T)`, found {found}"))),
        }
    }

    fn has_tag(&mut self, value: Value, tag: i64) -> Value {
        let (bits, (one, _), (tag, _)) = (
            self.builder.cast(Opcode::PtrToInt, value, Type::I64),
            self.int(1),
            self.int(tag),
        );
        let low = self.builder.binary(Opcode::And, bits, one);
        self.builder.icmp("eq", low, tag)
    }

    fn bits_of_small(&mut self, value: Value) -> Value {
        let is_odd = self.has_tag(value, 1);
        self.require(is_odd);
        self.builder.cast(Opcode::PtrToInt, value, Type::I64)
    }

    fn value_of(&mut self, bits: Value) -> Value {
        self.builder
            .cast(Opcode::IntToPtr, bits, reference(self.program.context))
    }
}

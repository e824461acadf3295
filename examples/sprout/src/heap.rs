//! Records, arrays and closures. A closure is the pair `(environment, code)`.

use tenure::ir::{GlobalId, Opcode, Type, Value};

use crate::expression::{Function, Typed};
use crate::layout::{LENGTH_SHIFT, Shape, WORD};
use crate::syntax::{Form, Result};
use crate::types::{Kind, Signature, reference};

const LONGEST_ARRAY: i64 = 1 << 28;

impl<'a> Function<'_, 'a> {
    fn allocate(&mut self, header: Value, bytes: Value) -> Value {
        let result = reference(self.program.context);
        self.call_external("tenure_new", result, &[header, bytes])
    }

    pub(crate) fn field_address(&mut self, object: Value, position: usize) -> Value {
        self.builder.offset(object, (1 + position as i64) * WORD)
    }

    pub(crate) fn object(&mut self, fields: &[Typed]) -> Value {
        let shape = Shape::Fields(fields.iter().map(|it| it.1 != Kind::Int).collect());
        let (header, _) = self.int(self.program.shapes.number(shape));
        let (bytes, _) = self.int((1 + fields.len() as i64) * WORD);
        let object = self.allocate(header, bytes);
        for (position, &(value, _)) in fields.iter().enumerate() {
            let address = self.field_address(object, position);
            self.builder.store(value, address);
        }
        object
    }

    pub(crate) fn load_field(&mut self, object: Value, position: usize, kind: &Kind) -> Typed {
        let address = self.field_address(object, position);
        let ty = kind.lower(self.program.context);
        (self.builder.load(ty, address), kind.clone())
    }

    /// The environment and the code of a closure.
    pub(crate) fn open_pair(&mut self, pair: Value) -> (Value, Value) {
        self.require_object(pair);
        let [environment, code] = [0, 1].map(|position| self.field_address(pair, position));
        let ty = reference(self.program.context);
        (
            self.builder.load(ty, environment),
            self.builder.load(Type::PTR, code),
        )
    }

    /// Stops the program unless `condition` holds.
    pub(crate) fn require(&mut self, condition: Value) {
        let [passed, failed] = ["passed", "failed"].map(|name| self.builder.block(name));
        self.builder.branch(condition, passed, failed);
        let trap = self.program.external("llvm.trap", Type::VOID, &[]);
        self.builder.at_end(failed).call(trap, &[]);
        self.builder.unreachable();
        self.builder.at_end(passed);
    }

    pub(crate) fn require_object(&mut self, object: Value) {
        let null = self.builder.zero(reference(self.program.context));
        let exists = self.builder.icmp("ne", object, null);
        self.require(exists);
    }

    /// Loads from `address`, or stores `value` there. The address lives across whatever `value`
    /// allocates, and tenure moves it with its object.
    fn access(&mut self, address: Value, kind: Kind, value: Option<&Form<'a>>) -> Result<Typed> {
        let Some(value) = value else {
            let ty = kind.lower(self.program.context);
            return Ok((self.builder.load(ty, address), kind));
        };
        let value = self.expect(value, &kind)?;
        self.builder.store(value, address);
        Ok(self.int(0))
    }

    pub(crate) fn new_record(&mut self, name: &Form, values: &[Form<'a>]) -> Result<Typed> {
        let fields = self.program.records.0.get(name.word);
        let fields = fields.ok_or_else(|| name.mistake("expected the name of a record"))?;
        let kinds: Vec<_> = fields.iter().map(|(_, kind)| kind.clone()).collect();
        let values = self.expect_all(name, values, &kinds)?;
        let fields: Vec<_> = values.into_iter().zip(kinds).collect();
        Ok((self.object(&fields), Kind::Record(name.word.into())))
    }

    pub(crate) fn field(
        &mut self,
        record: &Form<'a>,
        field: &Form,
        value: Option<&Form<'a>>,
    ) -> Result<Typed> {
        let (object, Kind::Record(name)) = self.expression(record)? else {
            return Err(record.mistake("expected a record"));
        };
        let fields = &self.program.records.0[name.as_str()];
        let position = fields.iter().position(|(held, _)| *held == field.word);
        let position =
            position.ok_or_else(|| field.mistake(format!("expected a field of {name}")))?;
        self.require_object(object);
        let address = self.field_address(object, position);
        self.access(address, fields[position].1.clone(), value)
    }

    pub(crate) fn new_array(&mut self, element: &Form, length: &Form<'a>) -> Result<Typed> {
        let element = self.program.records.kind(element)?;
        let length = self.expect(length, &Kind::Int)?;
        let shape = self
            .program
            .shapes
            .number(Shape::Elements(element != Kind::Int));
        let [longest, shape, shift, word] =
            [LONGEST_ARRAY, shape, LENGTH_SHIFT, WORD].map(|it| self.int(it).0);
        let fits = self.builder.icmp("ule", length, longest);
        self.require(fits);
        let high_half = self.builder.binary(Opcode::Shl, length, shift);
        let header = self.builder.binary(Opcode::Or, high_half, shape);
        let elements = self.builder.binary(Opcode::Mul, length, word);
        let bytes = self.builder.binary(Opcode::Add, elements, word);
        Ok((self.allocate(header, bytes), Kind::Array(element.into())))
    }

    /// The elements of an array, their number and their type.
    pub(crate) fn open_array(&mut self, array: &Form<'a>) -> Result<(Value, Value, Kind)> {
        let (object, Kind::Array(element)) = self.expression(array)? else {
            return Err(array.mistake("expected an array"));
        };
        self.require_object(object);
        let (header, (shift, _)) = (self.builder.load(Type::I64, object), self.int(LENGTH_SHIFT));
        let length = self.builder.binary(Opcode::LShr, header, shift);
        Ok((self.field_address(object, 0), length, *element))
    }

    pub(crate) fn element(
        &mut self,
        array: &Form<'a>,
        index: &Form<'a>,
        value: Option<&Form<'a>>,
    ) -> Result<Typed> {
        let (elements, length, kind) = self.open_array(array)?;
        let index = self.expect(index, &Kind::Int)?;
        let inside = self.builder.icmp("ult", index, length);
        self.require(inside);
        let address = self.builder.gep(Type::I64, elements, &[index]);
        self.access(address, kind, value)
    }

    pub(crate) fn closure(&mut self, code: GlobalId, of: Signature, captures: &[Typed]) -> Typed {
        let kind = Kind::Function(of.into());
        let environment = match captures {
            [] => self.builder.zero(reference(self.program.context)),
            _ => self.object(captures),
        };
        let code = self.builder.address_of(code);
        let pair = self.object(&[(environment, kind.clone()), (code, Kind::Int)]);
        (pair, kind)
    }

    /// The code of a closure, its environment and its signature.
    pub(crate) fn open_closure(&mut self, callee: &Form<'a>) -> Result<(Value, Value, Signature)> {
        let (pair, Kind::Function(signature)) = self.expression(callee)? else {
            return Err(callee.mistake("expected a function"));
        };
        let (environment, code) = self.open_pair(pair);
        Ok((code, environment, *signature))
    }
}

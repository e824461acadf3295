//! Records, arrays and closures. An object is its references, then its other words.
//!
//! An array is the pair `(elements, length)`, and a closure the pair `(environment, code)`.

use tenure::ir::{GlobalId, Opcode, Type, Value};

use crate::expression::{Function, Typed};
use crate::syntax::{Form, Result};
use crate::types::{Kind, Signature, reference};

const LONGEST_ARRAY: i64 = 1 << 28;

/// The word of an object that holds the field at `position`.
fn word_of<'k>(kinds: impl Iterator<Item = &'k Kind>, position: usize) -> i64 {
    let mut order: Vec<_> = kinds.map(|kind| *kind == Kind::Int).zip(0..).collect();
    order.sort_unstable();
    order.iter().take_while(|&&(_, at)| at != position).count() as i64
}

impl<'a> Function<'_, 'a> {
    fn allocate(&mut self, references: Value, words: Value) -> Value {
        let result = reference(self.program.context);
        let allocator = self
            .program
            .external("tenure_alloc", result, &[Type::I64; 2]);
        let (word_size, _) = self.int(8);
        let bytes = self.builder.binary(Opcode::Mul, words, word_size);
        self.builder.call(allocator, &[references, bytes])
    }

    pub(crate) fn word_address(&mut self, object: Value, word: i64) -> Value {
        let (index, _) = self.int(word);
        self.builder.gep(Type::I64, object, &[index])
    }

    pub(crate) fn object(&mut self, fields: &[Typed]) -> Value {
        let kinds = || fields.iter().map(|(_, kind)| kind);
        let words = kinds().filter(|&kind| *kind == Kind::Int).count() as i64;
        let (references, words) = (self.int(fields.len() as i64 - words).0, self.int(words).0);
        let object = self.allocate(references, words);
        for (position, &(value, _)) in fields.iter().enumerate() {
            let address = self.word_address(object, word_of(kinds(), position));
            self.builder.store(value, address);
        }
        object
    }

    pub(crate) fn load_field(&mut self, object: Value, of: &[(&str, Kind)], at: usize) -> Typed {
        let address = self.word_address(object, word_of(of.iter().map(|(_, kind)| kind), at));
        let kind = of[at].1.clone();
        (
            self.builder.load(kind.lower(self.program.context), address),
            kind,
        )
    }

    /// The reference and the word of an array or a closure.
    fn open_pair(&mut self, pair: Value, word: Type) -> (Value, Value) {
        self.require_object(pair);
        let first = self.builder.load(reference(self.program.context), pair);
        let address = self.word_address(pair, 1);
        (first, self.builder.load(word, address))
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
        let word = word_of(fields.iter().map(|(_, kind)| kind), position);
        let address = self.word_address(object, word);
        self.access(address, fields[position].1.clone(), value)
    }

    pub(crate) fn new_array(&mut self, element: &Form, length: &Form<'a>) -> Result<Typed> {
        let element = self.program.records.kind(element)?;
        let length = self.expect(length, &Kind::Int)?;
        let (none, longest) = (self.int(0).0, self.int(LONGEST_ARRAY).0);
        let fits = self.builder.icmp("ule", length, longest);
        self.require(fits);
        let elements = match element {
            Kind::Int => self.allocate(none, length),
            _ => self.allocate(length, none),
        };
        let kind = Kind::Array(element.into());
        let pair = self.object(&[(elements, kind.clone()), (length, Kind::Int)]);
        Ok((pair, kind))
    }

    /// The elements of an array, their number and their type.
    pub(crate) fn open_array(&mut self, array: &Form<'a>) -> Result<(Value, Value, Kind)> {
        let (pair, Kind::Array(element)) = self.expression(array)? else {
            return Err(array.mistake("expected an array"));
        };
        let (elements, length) = self.open_pair(pair, Type::I64);
        Ok((elements, length, *element))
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
        let (environment, code) = self.open_pair(pair, Type::PTR);
        Ok((code, environment, *signature))
    }
}

//! Expressions: checked and compiled in one walk. Variables are allocas, which tenure promotes.

use tenure::ir::{Body, Builder, GlobalId, Opcode, Type, Value};

use crate::generator::Yields;
use crate::program::Program;
use crate::syntax::{Form, Result};
use crate::types::{Bindings, Kind, Signature, reference};

/// A value with its Sprout type.
pub(crate) type Typed = (Value, Kind);

#[derive(Clone)]
struct Variable<'a> {
    name: &'a str,
    kind: Kind,
    slot: Value,
    /// A closure has a copy, so assigning it would not do what it seems to.
    captured: bool,
}

/// The compiler of one function.
pub(crate) struct Function<'f, 'a> {
    pub(crate) program: &'f Program<'a>,
    pub(crate) builder: Builder<'f>,
    scope: Vec<Variable<'a>>,
    /// Present in a generator.
    pub(crate) yields: Option<Yields>,
}

impl<'f, 'a> Function<'f, 'a> {
    /// Starts in the entry block of an empty function.
    pub(crate) fn new(program: &'f Program<'a>, mut builder: Builder<'f>) -> Self {
        let entry = builder.block("entry");
        builder.at_end(entry);
        Self {
            program,
            builder,
            scope: Vec::new(),
            yields: None,
        }
    }

    pub(crate) fn define(
        program: &Program<'a>,
        function: GlobalId,
        captures: &[(&'a str, Kind)],
        params: &Bindings<'a>,
        result: &Kind,
        (form, code): (&Form, &[Form<'a>]),
    ) -> Result<()> {
        let signature = Signature::new(params, result.clone());
        let mut body = Body::new(&signature.param_types(program.context));
        let mut this = Function::new(program, Builder::new(program.context, &mut body));
        for (position, (name, kind)) in captures.iter().enumerate() {
            let value = this.load_field(Value::param(0), position, kind);
            this.bind(name, value, true);
        }
        for (position, (name, kind)) in (1..).zip(params) {
            this.bind(name, (Value::param(position), kind.clone()), false);
        }
        let value = check(code.last().unwrap_or(form), this.sequence(code)?, result)?;
        this.builder.ret(Some(value));
        program.bodies.borrow_mut().push((function, body));
        Ok(())
    }

    pub(crate) fn bind(&mut self, name: &'a str, (value, kind): Typed, captured: bool) {
        let slot = self.builder.local(kind.lower(self.program.context));
        self.builder.named(slot, name);
        self.builder.store(value, slot);
        self.scope.push(Variable {
            name,
            kind,
            slot,
            captured,
        });
    }

    fn variable(&self, name: &str) -> Option<Variable<'a>> {
        self.scope.iter().rfind(|held| held.name == name).cloned()
    }

    pub(crate) fn int(&mut self, value: i64) -> Typed {
        (self.builder.int(Type::I64, value), Kind::Int)
    }

    /// The value of the last form. Variables that the forms declare end with them.
    pub(crate) fn sequence(&mut self, forms: &[Form<'a>]) -> Result<Typed> {
        let (outer, mut last) = (self.scope.len(), self.int(0));
        for form in forms {
            last = match form.split() {
                ("let", [name, value]) if !name.word.is_empty() => {
                    let value = self.expression(value)?;
                    self.bind(name.word, value, false);
                    self.int(0)
                }
                _ => self.expression(form)?,
            };
        }
        self.scope.truncate(outer);
        Ok(last)
    }

    pub(crate) fn expect(&mut self, form: &Form<'a>, kind: &Kind) -> Result<Value> {
        check(form, self.expression(form)?, kind)
    }

    pub(crate) fn expression(&mut self, form: &Form<'a>) -> Result<Typed> {
        let context = self.program.context;
        match form.split() {
            _ if !form.word.is_empty() => self.word(form),
            ("do", forms) => self.sequence(forms),
            ("if", [test, then, otherwise]) => self.conditional(test, then, otherwise),
            ("while", [test, code @ ..]) => self.repeat(test, code),
            ("set", [name, value]) => self.assign(name, value),
            ("lambda", [params, result, code @ ..]) => self.lambda(form, params, result, code),
            ("generator", [element, code @ ..]) => self.generator(element, code),
            ("yield", [value]) => self.yield_value(form, value),
            ("next", [generator]) => self.advance(generator),
            ("current", [generator]) => self.current(generator),
            ("weak", [object]) => self.weak(object),
            ("target", [weak]) => self.target(weak),
            ("finalize", [object, action]) => self.finalize(object, action),
            ("run-finalizers", []) => Ok((
                self.call_external("tenure_run_finalizers", Type::I64, &[]),
                Kind::Int,
            )),
            ("small", [object, number]) => self.small(object, number),
            ("big", [object]) => self.big(object),
            ("small?", [value]) => self.is_small(value),
            ("small+", [left, right]) => self.add_small(left, right),
            ("as-int", [value]) => self.as_int(value),
            ("as-object", [value]) => self.as_object(value),
            ("new", [record, values @ ..]) => self.new_record(record, values),
            ("get", [record, field]) => self.field(record, field, None),
            ("put", [record, field, value]) => self.field(record, field, Some(value)),
            ("array", [element, length]) => self.new_array(element, length),
            ("at", [array, index]) => self.element(array, index, None),
            ("set-at", [array, index, value]) => self.element(array, index, Some(value)),
            ("length", [array]) => Ok((self.open_array(array)?.1, Kind::Int)),
            ("null", [kind]) => {
                let kind = self.program.records.kind(kind)?;
                Ok((self.builder.zero(kind.lower(context)), kind))
            }
            ("null?", [value]) => {
                let (value, kind) = self.expression(value)?;
                let null = self.builder.zero(kind.lower(context));
                Ok(self.compare("eq", value, null))
            }
            ("print", [value]) => {
                let value = self.expect(value, &Kind::Int)?;
                self.call_external("tenure_print", Type::VOID, &[value]);
                Ok(self.int(0))
            }
            ("collections", []) => Ok((
                self.call_external("tenure_collections", Type::I64, &[]),
                Kind::Int,
            )),
            ("live-objects", []) => {
                self.call_external("tenure_collect", Type::VOID, &[]);
                Ok((
                    self.call_external("tenure_live_objects", Type::I64, &[]),
                    Kind::Int,
                ))
            }
            (operator @ ("+" | "-" | "*" | "&" | ">>" | "<" | "="), [left, right]) => {
                self.arithmetic(operator, left, right)
            }
            _ => self.call(form),
        }
    }

    fn word(&mut self, form: &Form<'a>) -> Result<Typed> {
        if let Ok(number) = form.word.parse() {
            Ok(self.int(number))
        } else if let Some(variable) = self.variable(form.word) {
            Ok(self.read(&variable))
        } else if let Some((function, signature)) = self.program.functions.get(form.word) {
            Ok(self.closure(*function, signature.clone(), &[]))
        } else {
            Err(form.mistake(format!("`{}` is not defined", form.word.escape_debug())))
        }
    }

    fn read(&mut self, variable: &Variable) -> Typed {
        let ty = variable.kind.lower(self.program.context);
        (self.builder.load(ty, variable.slot), variable.kind.clone())
    }

    fn assign(&mut self, name: &Form, value: &Form<'a>) -> Result<Typed> {
        let variable = self.variable(name.word).filter(|found| !found.captured);
        let variable =
            variable.ok_or_else(|| name.mistake("expected a variable of this function"))?;
        let value = self.expect(value, &variable.kind)?;
        self.builder.store(value, variable.slot);
        Ok(self.int(0))
    }

    fn arithmetic(&mut self, operator: &str, left: &Form<'a>, right: &Form<'a>) -> Result<Typed> {
        let left = self.expect(left, &Kind::Int)?;
        let mut right = self.expect(right, &Kind::Int)?;
        let opcode = match operator {
            "<" => return Ok(self.compare("slt", left, right)),
            "=" => return Ok(self.compare("eq", left, right)),
            "+" => Opcode::Add,
            "-" => Opcode::Sub,
            "*" => Opcode::Mul,
            "&" => Opcode::And,
            _ => {
                let (widest, _) = self.int(63);
                right = self.builder.binary(Opcode::And, right, widest);
                Opcode::LShr
            }
        };
        Ok((self.builder.binary(opcode, left, right), Kind::Int))
    }

    pub(crate) fn compare(&mut self, predicate: &str, left: Value, right: Value) -> Typed {
        let holds = self.builder.icmp(predicate, left, right);
        (self.builder.cast(Opcode::ZExt, holds, Type::I64), Kind::Int)
    }

    fn condition(&mut self, test: &Form<'a>) -> Result<Value> {
        let (value, (zero, _)) = (self.expect(test, &Kind::Int)?, self.int(0));
        Ok(self.builder.icmp("ne", value, zero))
    }

    fn conditional(&mut self, test: &Form<'a>, yes: &Form<'a>, no: &Form<'a>) -> Result<Typed> {
        let [then, otherwise, done] = ["then", "else", "done"].map(|name| self.builder.block(name));
        let holds = self.condition(test)?;
        self.builder.branch(holds, then, otherwise);

        self.builder.at_end(then);
        let (value, kind) = self.expression(yes)?;
        let result = self.builder.local(kind.lower(self.program.context));
        self.builder.store(value, result);
        self.builder.jump(done);

        self.builder.at_end(otherwise);
        let value = self.expect(no, &kind)?;
        self.builder.store(value, result);
        self.builder.jump(done);

        let ty = kind.lower(self.program.context);
        Ok((self.builder.at_end(done).load(ty, result), kind))
    }

    fn repeat(&mut self, test: &Form<'a>, code: &[Form<'a>]) -> Result<Typed> {
        let [head, again, done] = ["while", "again", "done"].map(|name| self.builder.block(name));
        self.builder.jump(head);
        self.builder.at_end(head);
        let holds = self.condition(test)?;
        self.builder.branch(holds, again, done);
        self.builder.at_end(again);
        self.sequence(code)?;
        self.builder.jump(head);
        self.builder.at_end(done);
        Ok(self.int(0))
    }

    /// The variables that the code mentions, and their values now.
    pub(crate) fn captures(&mut self, code: &[Form]) -> (Bindings<'a>, Vec<Typed>) {
        let mut captured = self.scope.clone();
        captured.retain(|variable| code.iter().any(|form| form.mentions(variable.name)));
        let capture = |it: &Variable<'a>| ((it.name, it.kind.clone()), self.read(it));
        captured.iter().map(capture).unzip()
    }

    fn lambda(
        &mut self,
        form: &Form,
        params: &Form<'a>,
        result: &Form,
        code: &[Form<'a>],
    ) -> Result<Typed> {
        let program = self.program;
        let params = program.records.bindings(&params.items)?;
        let signature = Signature::new(&params, program.records.kind(result)?);
        let (captures, values) = self.captures(code);
        let function = program.declare_lambda(&signature);
        Function::define(
            program,
            function,
            &captures,
            &params,
            &signature.result,
            (form, code),
        )?;
        Ok(self.closure(function, signature, &values))
    }

    /// Calls a function of the runtime, or an intrinsic.
    pub(crate) fn call_external(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let types = arguments.iter().map(|&it| self.builder.body().type_of(it));
        let function = self.program.external(name, result, &Vec::from_iter(types));
        self.builder.call(function, arguments)
    }

    fn call(&mut self, form: &Form<'a>) -> Result<Typed> {
        let context = self.program.context;
        let [callee, arguments @ ..] = form.items.as_slice() else {
            return Err(form.mistake("expected an expression"));
        };
        let named = self.program.functions.get(callee.word);
        let (code, environment, signature) = match named {
            Some((function, signature)) if self.variable(callee.word).is_none() => {
                let environment = self.builder.zero(reference(context));
                (
                    self.builder.address_of(*function),
                    environment,
                    signature.clone(),
                )
            }
            _ => self.open_closure(callee)?,
        };
        let mut values = vec![environment];
        values.extend(self.expect_all(form, arguments, &signature.params)?);
        let result = self
            .builder
            .call_indirect(signature.lower(context), code, &values);
        Ok((result, signature.result))
    }

    pub(crate) fn expect_all(
        &mut self,
        blamed: &Form,
        forms: &[Form<'a>],
        kinds: &[Kind],
    ) -> Result<Vec<Value>> {
        if forms.len() != kinds.len() {
            return Err(blamed.mistake(format!("expected {} values", kinds.len())));
        }
        let pairs = forms.iter().zip(kinds);
        pairs.map(|(form, kind)| self.expect(form, kind)).collect()
    }
}

fn check(form: &Form, (value, found): Typed, expected: &Kind) -> Result<Value> {
    match found == *expected {
        true => Ok(value),
        false => Err(form.mistake(format!("expected {expected}, found {found}"))),
    }
}

//! Generators, as LLVM's coroutines. A generator is the pair `(current value, handle)`, and owns the
//! coroutine's frame: one that nothing refers to is collected with all that it holds.

use tenure::ir::{Block, Body, Builder, GlobalId, Type, Value};

use crate::expression::{Function, Typed};
use crate::program::Program;
use crate::syntax::{Form, Result};
use crate::types::{Bindings, Kind, reference};

/// The generator is the first parameter of its coroutine. Copies of variables follow.
const OWNER: usize = 0;

/// What `yield` needs to know of the function that it is in.
#[derive(Clone)]
pub(crate) struct Yields {
    kind: Kind,
    /// Where control goes back to whoever ran the coroutine.
    leave: Block,
}

impl<'a> Function<'_, 'a> {
    pub(crate) fn generator(&mut self, element: &Form, code: &[Form<'a>]) -> Result<Typed> {
        let element = self.program.records.kind(element)?;
        let (captures, values) = self.captures(code);
        let coroutine = Function::define_coroutine(self.program, &captures, &element, code)?;
        let nothing = self.builder.zero(element.lower(self.program.context));
        let no_handle = self.int(0);
        let owner = self.object(&[(nothing, element.clone()), no_handle]);
        let arguments = [owner].into_iter().chain(values.iter().map(|it| it.0));
        self.builder.call(coroutine, &Vec::from_iter(arguments));
        Ok((owner, Kind::Generator(element.into())))
    }

    fn define_coroutine(
        program: &Program<'a>,
        captures: &Bindings<'a>,
        element: &Kind,
        code: &[Form<'a>],
    ) -> Result<GlobalId> {
        let context = program.context;
        let captured = captures.iter().map(|(_, kind)| kind.lower(context));
        let params = Vec::from_iter([reference(context)].into_iter().chain(captured));
        let mut body = Body::new(&params);
        let mut this = Function::new(program, Builder::new(context, &mut body));
        let handle = this.make_frame();
        for (position, (name, kind)) in (1..).zip(captures) {
            this.bind(name, (Value::param(position), kind.clone()), true);
        }
        let (kind, leave) = (element.clone(), this.builder.block("leave"));
        this.yields = Some(Yields { kind, leave });
        this.suspend(leave, false);
        this.sequence(code)?;
        this.suspend(leave, true);
        this.builder.unreachable();

        this.builder.at_end(leave);
        let unwinds = this.builder.zero(Type::I1);
        // Each LLVM upgrades this old form to its own.
        this.call_external("llvm.coro.end", Type::I1, &[handle, unwinds]);
        this.builder.ret(None);
        Ok(program.add_coroutine(&params, body))
    }

    /// Allocates the frame and gives it to the generator. Returns the handle.
    fn make_frame(&mut self) -> Value {
        let program = self.program;
        let malloc = program.external("malloc", Type::PTR, &[Type::I64]);
        let params = [reference(program.context), Type::PTR, Type::PTR];
        let own_frame = program.external("tenure_own_frame", Type::VOID, &params);
        // Nothing may collect until the frame has its owner.
        program.leaves.borrow_mut().extend([malloc, own_frame]);

        let [alignment, null] = [Type::I32, Type::PTR].map(|ty| self.builder.zero(ty));
        let id = self.call_external("llvm.coro.id", Type::TOKEN, &[alignment, null, null, null]);
        let size = self.call_external("llvm.coro.size.i64", Type::I64, &[]);
        let memory = self.builder.call(malloc, &[size]);
        let exists = self.builder.icmp("ne", memory, null);
        self.require(exists);
        let handle = self.call_external("llvm.coro.begin", Type::PTR, &[id, memory]);
        let roots = self.call_external("tenure.frame_roots", Type::PTR, &[]);
        let owner = Value::param(OWNER);
        self.builder.call(own_frame, &[owner, roots, memory]);
        let address = self.field_address(owner, 1);
        self.builder.store(handle, address);
        handle
    }

    /// Nothing destroys a generator's coroutine, so it is either resumed or left.
    fn suspend(&mut self, leave: Block, is_final: bool) {
        let save = self.builder.zero(Type::TOKEN);
        let is_final = self.builder.int(Type::I1, is_final.into());
        let how = self.call_external("llvm.coro.suspend", Type::I8, &[save, is_final]);
        let (zero, resumed) = (self.builder.zero(Type::I8), self.builder.block("resumed"));
        let is_resumed = self.builder.icmp("eq", how, zero);
        self.builder.branch(is_resumed, resumed, leave);
        self.builder.at_end(resumed);
    }

    pub(crate) fn yield_value(&mut self, form: &Form, value: &Form<'a>) -> Result<Typed> {
        let yields = self.yields.clone();
        let Yields { kind, leave } =
            yields.ok_or_else(|| form.mistake("only a generator can yield"))?;
        let value = self.expect(value, &kind)?;
        let address = self.field_address(Value::param(OWNER), 0);
        self.builder.store(value, address);
        self.suspend(leave, false);
        Ok(self.int(0))
    }

    fn open_generator(&mut self, form: &Form<'a>) -> Result<(Value, Kind)> {
        let (owner, Kind::Generator(element)) = self.expression(form)? else {
            return Err(form.mistake("expected a generator"));
        };
        self.require_object(owner);
        Ok((owner, *element))
    }

    /// Runs a generator up to its next `yield`, and says whether there was one.
    pub(crate) fn advance(&mut self, generator: &Form<'a>) -> Result<Typed> {
        let (owner, _) = self.open_generator(generator)?;
        let address = self.field_address(owner, 1);
        let (handle, null) = (
            self.builder.load(Type::PTR, address),
            self.builder.zero(Type::PTR),
        );
        let is_idle = self.builder.icmp("ne", handle, null);
        self.require(is_idle);
        let [resume, done] = ["resume", "done"].map(|name| self.builder.block(name));
        let has_ended = self.call_external("llvm.coro.done", Type::I1, &[handle]);
        self.builder.branch(has_ended, done, resume);

        // It has no handle while it runs. Putting that back also keeps it alive until then.
        self.builder.at_end(resume).store(null, address);
        self.call_external("llvm.coro.resume", Type::VOID, &[handle]);
        self.builder.store(handle, address);
        self.builder.jump(done);

        self.builder.at_end(done);
        let has_ended = self.call_external("llvm.coro.done", Type::I1, &[handle]);
        let no = self.builder.zero(Type::I1);
        Ok(self.compare("eq", has_ended, no))
    }

    pub(crate) fn current(&mut self, generator: &Form<'a>) -> Result<Typed> {
        let (owner, element) = self.open_generator(generator)?;
        Ok(self.load_field(owner, 0, &element))
    }
}

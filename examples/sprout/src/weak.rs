//! Weak references and finalizers. A `(weak T)` is an object of one word, which the collector looks after.

use tenure::ir::{Body, Builder, GlobalId, Type, Value};

use crate::expression::{Function, Typed};
use crate::layout::WORD;
use crate::program::Program;
use crate::syntax::{Form, Result};
use crate::types::{Kind, Signature, reference};

impl<'a> Function<'_, 'a> {
    pub(crate) fn weak(&mut self, form: &Form<'a>) -> Result<Typed> {
        let (target, kind) = self.expression(form)?;
        let kind = Kind::Weak(kind.object(form)?.into());
        let (empty, (offset, _)) = (self.int(0), self.int(WORD));
        let owner = self.object(&[empty]);
        self.call_external("tenure_set_weak", Type::VOID, &[owner, offset, target]);
        Ok((owner, kind))
    }

    pub(crate) fn target(&mut self, form: &Form<'a>) -> Result<Typed> {
        let (owner, Kind::Weak(kind)) = self.expression(form)? else {
            return Err(form.mistake("expected a weak reference"));
        };
        self.require_object(owner);
        let (result, (offset, _)) = (reference(self.program.context), self.int(WORD));
        Ok((
            self.call_external("tenure_get_weak", result, &[owner, offset]),
            *kind,
        ))
    }

    /// A handle keeps the closure until it has run.
    pub(crate) fn finalize(&mut self, form: &Form<'a>, action: &Form<'a>) -> Result<Typed> {
        let (object, kind) = self.expression(form)?;
        let (params, result) = (vec![kind.object(form)?], Kind::Int);
        let closure = self.expect(action, &Kind::Function(Signature { params, result }.into()))?;
        self.require_object(object);
        let handle = self.call_external("tenure_handle_new", Type::PTR, &[closure]);
        let finalizer = *self
            .program
            .finalizer
            .get_or_init(|| define_finalizer(self.program));
        let finalizer = self.builder.address_of(finalizer);
        self.call_external(
            "tenure_add_finalizer",
            Type::VOID,
            &[object, finalizer, handle],
        );
        Ok(self.int(0))
    }
}

/// The `TenureFinalizer` that calls the closure in a handle.
fn define_finalizer(program: &Program) -> GlobalId {
    let (context, object) = (program.context, reference(program.context));
    let mut body = Body::new(&[object, Type::PTR]);
    let mut this = Function::new(program, Builder::new(context, &mut body));
    let closure = this.call_external("tenure_handle_get", object, &[Value::param(1)]);
    this.call_external("tenure_handle_free", Type::VOID, &[Value::param(1)]);
    let (environment, code) = this.open_pair(closure);
    let signature = context.function_type(Type::I64, &[object, object]);
    this.builder
        .call_indirect(signature, code, &[environment, Value::param(0)]);
    this.builder.ret(None);
    let function = program.external("finalizer", Type::VOID, &[object, Type::PTR]);
    program.bodies.borrow_mut().push((function, body));
    function
}

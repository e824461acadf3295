//! Calls the strategy's hooks around each access that moves a reference into or out of the heap.

mod access;
mod elision;
mod fields;
mod pass;

pub(crate) use pass::ElideBarriers;
use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{
    Attribute, Body, Builder, DetailsId, Global, Inst, Intrinsic, ModuleId, Opcode, Symbol, Type,
    Value,
};
use tenure_core::strategy::{Barriers, Elision};

pub(super) use self::access::Access;
use self::access::Kind;
use self::elision::Elider;
use self::fields::{Field, fields};
use super::intrinsics::resize;
use super::prepare::leaves;
use super::provenance::{Provenance, convert, known_base};
use super::scope::{Scope, cannot_lower};
use super::ssa::Forwarding;

/// One barrier that an access called for.
pub(super) struct Decision {
    pub(super) access: Inst,
    /// The key that names its hook.
    pub(super) kind: &'static str,
    pub(super) elided: Option<Elision>,
}

/// The barriers of a module that have a body, and make no use of the object.
pub(super) fn hooks_without_object(context: &Context, module: ModuleId) -> FxHashSet<String> {
    let strategies = context.strategies_used(module).into_iter();
    let strategies = strategies.filter_map(|name| context.strategy(name).ok());
    let hooks: FxHashSet<_> = strategies
        .flat_map(|it| it.spec().barriers.hooks())
        .collect();
    let ignores_object = |name: &&str| {
        let body = context
            .find_global(module, name)
            .and_then(|it| context.global(it).body());
        body.is_some_and(|body| {
            body.all_insts()
                .all(|it| !body.operands(it).contains(&Value::param(0)))
        })
    };
    hooks
        .into_iter()
        .filter(ignores_object)
        .map(str::to_owned)
        .collect()
}

/// Whether the module can have an access that needs a barrier or is spelt as an intrinsic.
fn has_work(scope: &Scope) -> bool {
    scope.has_barriers()
        || ["llvm.gcread", "llvm.gcwrite"]
            .iter()
            .any(|name| scope.context.find_global(scope.module, name).is_some())
}

/// Also turns `llvm.gcread` and `llvm.gcwrite` into plain accesses. `None` if nothing has changed.
pub(super) fn insert_barriers(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
) -> Result<Option<Vec<Decision>>, Diagnostic> {
    if !has_work(scope) {
        return Ok(None);
    }
    let is_heap = |address: Value| {
        let is_raw = || provenance.class(body, address).is_address();
        scope.is_reference(body.type_of(address)) || is_raw()
    };
    let accesses = body
        .all_insts()
        .filter_map(|inst| Access::through(scope, body, inst, is_heap));
    let accesses: Vec<Access> = accesses.collect();
    for access in accesses
        .iter()
        .filter(|access| access.named_object.is_some())
    {
        let (opcode, operands) = match access.kind {
            Kind::Store(value) => (Opcode::Store, vec![value, access.address]),
            _ => (Opcode::Load, vec![access.address]),
        };
        body.redefine(
            access.inst,
            opcode,
            body.type_of(access.inst),
            DetailsId::default(),
            &operands,
        );
    }
    if accesses.is_empty() || scope.strategy.is_hook(scope.name()) {
        return Ok((!accesses.is_empty()).then(Vec::new));
    }
    let mut inserter = Inserter {
        scope,
        hooks: &scope.strategy.spec().barriers,
        elider: Elider::new(scope, body, false),
        provenance,
        body,
        forwarding: Forwarding::default(),
        decisions: Vec::new(),
    };
    for access in accesses {
        inserter.instrument(access)?;
    }
    inserter.forwarding.apply(inserter.body);
    Ok(Some(inserter.decisions))
}

struct Inserter<'a> {
    scope: &'a Scope<'a>,
    hooks: &'a Barriers,
    body: &'a mut Body,
    provenance: &'a mut Provenance,
    elider: Elider,
    forwarding: Forwarding,
    decisions: Vec<Decision>,
}

impl Inserter<'_> {
    fn instrument(&mut self, access: Access) -> Result<(), Diagnostic> {
        if !access.is_watched(self.scope) {
            return Ok(());
        }
        let object = match access.named_object {
            Some(object) => object,
            None => known_base(self.scope, self.body, self.provenance, access.address)?,
        };
        // A null base stands for the frame.
        if access.named_object.is_none() && self.is_null(object) {
            return Ok(());
        }
        let (inst, moved) = match access.kind {
            Kind::Copy(size) => {
                self.copy(access, object, size);
                return Ok(());
            }
            Kind::CopyOut => {
                let help = "load the references one by one";
                self.refuse_copy(
                    access,
                    "this copy out of managed memory has no read barrier",
                    help,
                );
                return Ok(());
            }
            Kind::Opaque { .. } => {
                let error = cannot_lower(
                    self.body,
                    access.inst,
                    "this intrinsic moves references in a way that cannot have barriers",
                );
                return Err(
                    error.help("load and store them one by one, or vectorise after lowering")
                );
            }
            Kind::Load => (access.inst, access.inst.into()),
            Kind::Store(value) | Kind::Swap(value) | Kind::CompareAndSwap(value) => {
                (access.inst, value)
            }
        };
        let leaves = leaves(self.scope, self.body, self.body.type_of(moved), inst.into())?;
        let fields = fields(self.scope, self.body, &leaves, inst)?;
        let Some(next) = self.body.next(inst) else {
            return Ok(());
        };
        // The copy does the access, and users of the original get what the read barrier returns.
        let done = if access.reads() {
            self.detach(inst)
        } else {
            inst
        };
        if access.writes() {
            for field in &fields {
                self.write(access, done, next, object, field, moved);
            }
        }
        if access.reads() {
            let result = self.read(access, done, next, object, &fields);
            self.forwarding.set(inst, result);
        }
        Ok(())
    }

    fn is_null(&self, value: Value) -> bool {
        self.body
            .constant(value)
            .is_some_and(|it| self.scope.context.is_zero(it))
    }

    /// Replaces an instruction with a copy that nothing uses yet. What the front end said of the result
    /// holds only after the read barrier, so the copy does not say it.
    fn detach(&mut self, inst: Inst) -> Inst {
        let body = &mut *self.body;
        const OF_RESULT: [&[u8]; 6] = [
            b"align",
            b"dereferenceable",
            b"dereferenceable_or_null",
            b"nonnull",
            b"noundef",
            b"range",
        ];
        let (operands, mut attachments) = (
            body.operands(inst).to_vec(),
            body.attachments(inst).to_vec(),
        );
        attachments.retain(|it| !OF_RESULT.contains(&self.scope.context.symbol_text(it.kind)));
        let copy = body.create_inst(
            body.opcode(inst),
            body.type_of(inst),
            body.details(inst),
            &operands,
        );
        body.insert_before(copy, inst);
        body.inherit_position(copy, inst, Symbol::DEBUG);
        body.set_attachments(copy, &attachments);
        body.name_after(copy, inst);
        body.remove(inst);
        copy
    }

    /// Records a decision, and returns whether the barrier stays.
    fn decide(&mut self, access: Access, kind: &'static str, elided: Option<Elision>) -> bool {
        self.decisions.push(Decision {
            access: access.inst,
            kind,
            elided,
        });
        elided.is_none()
    }

    fn write(
        &mut self,
        access: Access,
        done: Inst,
        next: Inst,
        object: Value,
        field: &Field,
        stored: Value,
    ) {
        let (scope, hooks) = (self.scope, self.hooks);
        let mut builder = scope.before(self.body, done);
        let (slot, mut value) = (
            field.address(&mut builder, access.address),
            field.get(&mut builder, stored),
        );
        if let Some(hook) = &hooks.pre_write
            && self.decide(
                access,
                "pre-write",
                self.elider.before_write(access.inst, object),
            )
        {
            call_hook(
                scope,
                &mut scope.before(self.body, done),
                hook,
                [object, slot, value],
                false,
            );
        }
        let elided = self
            .elider
            .after_write(access.inst, object, self.is_null(value));
        if let Some(hook) = &hooks.post_write
            && self.decide(access, "post-write", elided)
        {
            let mut builder = scope.before(self.body, done);
            builder.at(next);
            if let Kind::CompareAndSwap(_) = access.kind {
                let [found, stored] =
                    [0, 1].map(|index| builder.extract_value(done.into(), &[index]));
                value = builder.select(stored, value, found);
            }
            call_hook(scope, &mut builder, hook, [object, slot, value], false);
        }
    }

    /// Returns the result of the access, with each reference as the hook gives it.
    fn read(
        &mut self,
        access: Access,
        done: Inst,
        next: Inst,
        object: Value,
        fields: &[Field],
    ) -> Value {
        let (scope, mut result) = (self.scope, Value::from(done));
        let Some(hook) = &self.hooks.read else {
            return result;
        };
        self.decide(access, "read", None);
        let mut builder = scope.before(self.body, done);
        if let Kind::CompareAndSwap(new) = access.kind {
            // A barrier that mends the slot must do so before its bits are compared.
            let ty = builder.body().type_of(new);
            let old = builder.inst(Opcode::Load, ty, relaxed_load(scope, ty), &[access.address]);
            call_hook(
                scope,
                &mut builder,
                hook,
                [object, access.address, old.into()],
                true,
            );
            let found = builder.at(next).extract_value(result, &[0]);
            let found = call_hook(
                scope,
                &mut builder,
                hook,
                [object, access.address, found],
                true,
            );
            return builder.insert_value(result, found, &[0]);
        }
        builder.at(next);
        for field in fields {
            let (slot, loaded) = (
                field.address(&mut builder, access.address),
                field.get(&mut builder, done.into()),
            );
            let usable = call_hook(scope, &mut builder, hook, [object, slot, loaded], true);
            result = field.set(&mut builder, result, usable);
        }
        builder.body().name_after(result, done);
        result
    }

    fn copy(&mut self, access: Access, object: Value, size: Value) {
        let elided = self.elider.before_write(access.inst, object);
        match &self.hooks.copy {
            Some(hook) if self.decide(access, "copy", elided) => {
                let mut builder = self.scope.before(self.body, access.inst);
                let size = resize(&mut builder, Opcode::ZExt, size, Type::I64);
                call_hook(
                    self.scope,
                    &mut builder,
                    hook,
                    [object, access.address, size],
                    false,
                );
            }
            None if elided.is_none() && !self.needs_no_barrier(access) => {
                let verb = match self.body.intrinsic(self.scope.context, access.inst) {
                    Some(Intrinsic::Memset) => "fill of",
                    _ => "copy into",
                };
                let help =
                    "store the references one by one, or give the strategy a `barriers.copy` hook";
                self.refuse_copy(
                    access,
                    &format!("this {verb} managed memory has no write barrier"),
                    help,
                );
            }
            _ => {}
        }
    }

    /// Whether it fills with nulls, which need only the post-write barrier that the strategy waives.
    fn needs_no_barrier(&self, access: Access) -> bool {
        let (context, operands) = (self.scope.context, self.body.operands(access.inst));
        self.body.intrinsic(context, access.inst) == Some(Intrinsic::Memset)
            && self.hooks.pre_write.is_none()
            && self
                .elider
                .after_write(access.inst, access.address, self.is_null(operands[2]))
                .is_some()
    }

    fn refuse_copy(&self, access: Access, message: &str, help: &str) {
        let finding =
            Diagnostic::error("copy-without-barrier", message).at_inst(self.body, access.inst);
        (self.scope).report(finding.help(format!(
            "{help}; if the bytes hold none, mark the call `!tenure.data`"
        )));
    }
}

fn relaxed_load(scope: &Scope, ty: Type) -> DetailsId {
    scope.context.edit_details(DetailsId::default(), |details| {
        details.flags = "atomic".into();
        details.ordering = "monotonic".into();
        details.align = Some(scope.layout.size_of(scope.context, ty));
    })
}

/// Calls a hook, declaring it if need be, with each pointer cast to the type that it takes.
fn call_hook(
    scope: &Scope,
    builder: &mut Builder,
    name: &str,
    mut arguments: [Value; 3],
    returns: bool,
) -> Value {
    let (context, reference) = (scope.context, scope.reference_type());
    let value_type = builder.body().type_of(arguments[2]);
    let hook = context.require_global(scope.module, name.as_bytes(), || {
        let last = context
            .address_space(value_type)
            .map_or(value_type, |_| reference);
        let result = if returns { reference } else { Type::VOID };
        let mut hook = Global::function(
            name,
            context.function_type(result, &[reference, reference, last]),
        );
        hook.attributes.function = context.attribute_set(&[Attribute::text(Attribute::LEAF, "")]);
        hook
    });
    let signature = context.signature(context.global(hook).value_type);
    for (argument, &ty) in arguments
        .iter_mut()
        .zip(signature.iter().flat_map(|it| &it.params))
    {
        if context.address_space(ty).is_some() {
            *argument = convert(builder, *argument, ty);
        }
    }
    let result = builder.call(hook, &arguments);
    if let Some(call) = result.as_inst().filter(|_| !context.is_marked_leaf(hook)) {
        let details = crate::calls::marked_as_leaf(context, builder.body().details(call));
        builder.body().set_details(call, details);
    }
    if returns {
        convert(builder, result, value_type)
    } else {
        result
    }
}

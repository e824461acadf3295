//! The keys under `barriers`.

mod copies;

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, convert, marked_as_leaf};
use tenure_core::ir::{Attribute, Builder, Call, Global, ModuleId, Type, Value};
use tenure_core::strategy::{
    Access, Accesses, Barriers, Elision, Operation, Optimization, Place, Scope, StrategySpec,
    Watched,
};

pub(super) struct HookBarriers(#[expect(dead_code, reason = "it only takes room")] pub(super) u8);

impl Accesses for HookBarriers {
    fn watched(&self, spec: &StrategySpec) -> Watched {
        let (hooks, mut watched) = (&spec.barriers, Watched::default());
        let swaps = hooks.exchange.is_some() || hooks.compare_exchange.is_some();
        watched.reads = hooks.read.is_some() || hooks.load.is_some();
        watched.overwrites = hooks.pre_write.is_some() || hooks.store.is_some();
        watched.writes = watched.overwrites || hooks.post_write.is_some() || swaps;
        watched.copies = hooks.copy.is_some() || hooks.copy_from.is_some();
        watched.globals = hooks.globals;
        watched
    }

    fn emit(
        &self,
        scope: &Scope,
        builder: &mut Builder,
        access: &Access,
    ) -> Result<Option<Value>, Diagnostic> {
        let object = object_in(scope, builder, access.place);
        let hooks = &scope.strategy.spec().barriers;
        let mut site = Site {
            scope,
            builder,
            access,
            hooks,
            object,
        };
        match access.operation {
            Operation::Load => {
                let loaded = site.perform(&hooks.load, "load", &[]);
                Ok(loaded.map(|it| site.read(it)))
            }
            Operation::Store(value) => {
                site.before_write(value);
                site.perform(&hooks.store, "store", &[value]);
                site.after_write(value, |_| value);
                Ok(None)
            }
            Operation::Exchange(value) => {
                site.require(&hooks.exchange, "exchange")?;
                site.before_write(value);
                let old = site.perform(&hooks.exchange, "exchange", &[value]);
                site.after_write(value, |_| value);
                Ok(old.map(|it| site.read(it)))
            }
            Operation::CompareExchange { expected, new } => site.compare_exchange(expected, new),
            Operation::Copy {
                source,
                from,
                bytes,
            } => Ok(site.copy(Some((source, from)), bytes)),
            Operation::Fill { bytes, .. } => Ok(site.copy(None, bytes)),
        }
    }

    fn needs_object(&self, context: &Context, module: ModuleId, spec: &StrategySpec) -> bool {
        let needs_object = |name| {
            let hook = context.find_global(module, name);
            hook.and_then(|it| context.global(it).body())
                .is_none_or(|body| {
                    let mut insts = body.all_insts();
                    insts.any(|it| body.operands(it).contains(&Value::param(0)))
                })
        };
        spec.barriers.copy_from.is_some() || spec.barriers.hooks().any(needs_object)
    }

    fn is_needless(&self, scope: &Scope, call: &Call, fresh: Option<Value>) -> bool {
        let (hooks, &[object, _, value]) = (&scope.strategy.spec().barriers, call.arguments())
        else {
            return false;
        };
        let calls = |hook: &Option<String>| {
            hook.as_ref()
                .is_some_and(|it| call.target_name() == Some(it.as_bytes()))
        };
        let is_fresh = fresh == Some(object) && allows(scope, Elision::FreshObject);
        let stores_null = || {
            let stored = call.body().constant(value);
            stored.is_some_and(|it| scope.context.is_zero(it)) && allows(scope, Elision::NullValue)
        };
        match calls(&hooks.pre_write) || calls(&hooks.copy) {
            true => is_fresh,
            false => calls(&hooks.post_write) && (is_fresh || stores_null()),
        }
    }
}

fn allows(scope: &Scope, reason: Elision) -> bool {
    let elision = Optimization::ElideBarrier(reason);
    scope
        .strategy
        .allows(elision, scope.context, scope.function)
}

fn object_in(scope: &Scope, builder: &mut Builder, place: Place) -> Value {
    match place {
        Place::Object(object) => object,
        _ => builder.zero(scope.reference_type()),
    }
}

struct Site<'a, 'b> {
    scope: &'a Scope<'a>,
    builder: &'a mut Builder<'b>,
    access: &'a Access,
    hooks: &'a Barriers,
    object: Value,
}

impl Site<'_, '_> {
    /// Records a decision, and returns whether the barrier stays.
    fn decide(&self, kind: &'static str, elided: Option<Elision>) -> bool {
        self.scope.note_barrier(self.access.inst, kind, elided);
        elided.is_none()
    }

    fn freshness(&self) -> Option<Elision> {
        let fresh = Some(Elision::FreshObject);
        fresh.filter(|&it| self.access.is_initializing && allows(self.scope, it))
    }

    /// Why the object needs no barrier around this store.
    fn exemption(&self) -> Option<Elision> {
        let repeated = Some(Elision::RepeatedObject);
        let repeated = repeated.filter(|&it| self.access.is_repeated && allows(self.scope, it));
        self.freshness().or(repeated)
    }

    fn nullness(&mut self, value: Value) -> Option<Elision> {
        let constant = self.builder.body().constant(value);
        let is_null = constant.is_some_and(|it| self.scope.context.is_zero(it));
        Some(Elision::NullValue).filter(|&it| is_null && allows(self.scope, it))
    }

    fn before_write(&mut self, value: Value) {
        let Some(hook) = &self.hooks.pre_write else {
            return;
        };
        match &self.hooks.copy {
            // The slot may hold garbage, and only the hook for ranges knows which bytes are references.
            Some(copy) if self.access.place == Place::Elsewhere => {
                self.decide("copy", None);
                let ty = self.builder.body().type_of(value);
                let size = self.scope.layout.size_of(self.scope.context, ty);
                let bytes = self.builder.int(Type::I64, size as i64);
                self.call(copy, &[bytes], None);
            }
            _ if self.decide("pre-write", self.exemption()) => _ = self.call(hook, &[value], None),
            _ => {}
        }
    }

    /// `held` gives what the slot has now.
    fn after_write(&mut self, value: Value, held: impl FnOnce(&mut Builder) -> Value) {
        let is_immediate = self.scope.is_immediate(self.builder.body(), value);
        let immediate =
            Some(Elision::Immediate).filter(|&it| is_immediate && allows(self.scope, it));
        let elided = self.exemption().or(self.nullness(value)).or(immediate);
        if let Some(hook) = &self.hooks.post_write
            && self.decide("post-write", elided)
        {
            let held = held(self.builder);
            self.call(hook, &[held], None);
        }
    }

    fn read(&mut self, loaded: Value) -> Value {
        if self.hooks.read.is_some() {
            self.decide("read", None);
        }
        self.usable(loaded)
    }

    fn usable(&mut self, loaded: Value) -> Value {
        let ty = self.builder.body().type_of(loaded);
        let hook = self.hooks.read.as_ref();
        hook.map_or(loaded, |hook| self.call(hook, &[loaded], Some(ty)))
    }

    /// Where hooks load or store, a plain exchange would see or leave a slot in the wrong form.
    fn require(&mut self, hook: &Option<String>, key: &str) -> Result<(), Diagnostic> {
        if hook.is_some() || self.hooks.load.is_none() && self.hooks.store.is_none() {
            return Ok(());
        }
        let message =
            "hooks replace this strategy's loads or stores, and none replaces this access";
        let error = cannot_lower(self.builder.body(), self.access.inst, message);
        Err(error.help(format!("give the strategy a `barriers.{key}` hook")))
    }

    /// Does the access, or has the hook do it.
    fn perform(
        &mut self,
        hook: &Option<String>,
        kind: &'static str,
        values: &[Value],
    ) -> Option<Value> {
        let Some(hook) = hook else {
            return self.access.perform(self.builder);
        };
        self.decide(kind, None);
        let (body, inst) = (self.builder.body(), self.access.inst);
        let result = match self.access.operation {
            Operation::Store(_) => None,
            _ => Some(body.type_of(values.first().copied().unwrap_or(inst.into()))),
        };
        let ordering = &self.scope.context.details(body.details(inst)).ordering;
        // The hook is not told the ordering, so fences give it.
        let is_ordered = ["acq", "release", "seq_cst"]
            .iter()
            .any(|it| ordering.contains(it));
        self.fence(is_ordered);
        let given = self.call(hook, values, result);
        self.fence(is_ordered);
        result.map(|_| given)
    }

    fn fence(&mut self, is_needed: bool) {
        if is_needed {
            self.builder.fence("seq_cst");
        }
    }

    fn compare_exchange(
        &mut self,
        expected: Value,
        new: Value,
    ) -> Result<Option<Value>, Diagnostic> {
        let (hooks, ty) = (self.hooks, self.builder.body().type_of(new));
        self.require(&hooks.compare_exchange, "compare-exchange")?;
        self.before_write(new);
        if hooks.read.is_some() && hooks.compare_exchange.is_none() {
            // A barrier that mends the slot must do so before its bits are compared.
            let old = self.builder.load(ty, self.access.address);
            let size = self.scope.layout.size_of(self.scope.context, ty);
            self.builder.make_atomic(old, "monotonic", size);
            self.usable(old);
        }
        let values = [expected, new];
        let Some(mut outcome) = self.perform(&hooks.compare_exchange, "compare-exchange", &values)
        else {
            return Ok(None);
        };
        if hooks.compare_exchange.is_some() {
            let stored = self.builder.icmp("eq", outcome, expected);
            let pair = self.builder.body().type_of(self.access.inst);
            let empty = self.builder.zero(pair);
            let found = self.builder.insert_value(empty, outcome, &[0]);
            outcome = self.builder.insert_value(found, stored, &[1]);
        }
        self.after_write(new, |builder| {
            let [found, stored] = [0, 1].map(|index| builder.extract_value(outcome, &[index]));
            builder.select(stored, new, found)
        });
        if hooks.read.is_some() {
            let found = self.builder.extract_value(outcome, &[0]);
            let found = self.read(found);
            outcome = self.builder.insert_value(outcome, found, &[0]);
        }
        Ok(Some(outcome))
    }

    /// Calls a hook with the object, the slot and `rest`, each pointer cast to the type that it takes.
    fn call(&mut self, name: &str, rest: &[Value], result: Option<Type>) -> Value {
        let (scope, builder) = (self.scope, &mut *self.builder);
        let (context, reference) = (scope.context, scope.reference_type());
        let mut arguments = [&[self.object, self.access.address], rest].concat();
        let hook = context.require_global(scope.module, name.as_bytes(), || {
            let types = arguments.iter().map(|&it| builder.body().type_of(it));
            let params =
                Vec::from_iter(types.map(|ty| context.address_space(ty).map_or(ty, |_| reference)));
            let result = result.map_or(Type::VOID, |_| reference);
            let mut hook = Global::function(name, context.function_type(result, &params));
            hook.attributes.function =
                context.attribute_set(&[Attribute::text(Attribute::LEAF, "")]);
            hook
        });
        let signature = context.signature(context.global(hook).value_type);
        let params = signature.iter().flat_map(|it| &it.params);
        for (argument, &ty) in arguments.iter_mut().zip(params) {
            if context.address_space(ty).is_some() {
                *argument = convert(scope, builder, *argument, ty);
            }
        }
        let given = builder.call(hook, &arguments);
        if let Some(call) = given.as_inst().filter(|_| !context.is_marked_leaf(hook)) {
            let details = marked_as_leaf(context, builder.body().details(call));
            builder.body().set_details(call, details);
        }
        result.map_or(given, |ty| convert(scope, builder, given, ty))
    }
}

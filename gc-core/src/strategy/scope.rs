//! What every seam knows of the function at hand.

use std::cell::{Cell, RefCell};

use super::{Compressed, Decision, Elision, Encoding, GcStrategy, Reference, Tags};
use crate::Context;
use crate::analysis::{DataLayout, Target};
use crate::diagnostic::Diagnostic;
use crate::ir::{
    Attachment, Body, Builder, Constant, ConstantKind, Global, GlobalId, Inst, ModuleId, Opcode,
    TailKind, Type, Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Data,
    Reference,
    DerivedReference,
    AggregateOfReferences,
}

type TypeFacts = (Type, Contents, Option<u32>);

/// A function that is being lowered. Functions are lowered in parallel, so its body comes apart.
pub struct Scope<'a> {
    /// Its context.
    pub context: &'a Context,
    /// Its module.
    pub module: ModuleId,
    /// The function.
    pub function: GlobalId,
    /// Its strategy.
    pub strategy: &'a dyn GcStrategy,
    /// The sizes of types.
    pub layout: &'a DataLayout,
    /// The machine.
    pub target: Target,
    /// Sets it apart from the module's other functions, for the names of new globals.
    pub number: usize,
    findings: RefCell<Vec<Diagnostic>>,
    decisions: RefCell<Vec<Decision>>,
    /// Every step asks about the type of every value, so recent answers are kept.
    recent_types: [Cell<TypeFacts>; 32],
}

impl<'a> Scope<'a> {
    #[doc(hidden)]
    pub fn new(
        context: &'a Context,
        function: GlobalId,
        strategy: &'a dyn GcStrategy,
        layout: &'a DataLayout,
        target: Target,
    ) -> Self {
        Self {
            context,
            module: context.module_of(function),
            function,
            strategy,
            layout,
            target,
            number: 0,
            findings: RefCell::default(),
            decisions: RefCell::default(),
            recent_types: std::array::from_fn(|_| Cell::new((Type::VOID, Contents::Data, None))),
        }
    }

    /// Notes a finding after which lowering can go on.
    pub fn report(&self, finding: Diagnostic) {
        self.findings.borrow_mut().push(finding);
    }

    #[doc(hidden)]
    pub fn take_findings(&self) -> Vec<Diagnostic> {
        self.findings.take()
    }

    /// Tells `tenure explain` and the statistics that an access has a barrier, or why that is elided.
    pub fn note_barrier(&self, access: Inst, kind: &'static str, elided: Option<Elision>) {
        self.decisions.borrow_mut().push(Decision {
            access,
            kind,
            elided,
        });
    }

    #[doc(hidden)]
    pub fn take_decisions(&self) -> Vec<Decision> {
        self.decisions.take()
    }

    #[inline]
    fn facts(&self, ty: Type) -> TypeFacts {
        let recent = &self.recent_types[ty.index() % self.recent_types.len()];
        if recent.get().0 != ty {
            recent.set(self.work_out(ty));
        }
        recent.get()
    }

    fn work_out(&self, ty: Type) -> TypeFacts {
        let contents = match self.reference(ty).map(|it| it.encoding) {
            Some(Encoding::Derived) => Contents::DerivedReference,
            Some(_) => Contents::Reference,
            None if self.strategy.holds_references(self.context, ty) => {
                Contents::AggregateOfReferences
            }
            None => Contents::Data,
        };
        let mut spaces = self.context.address_spaces_in(ty).iter().copied();
        let unlisted = spaces
            .find(|&space| self.strategy.is_unlisted(space) && !self.target.owns_space(space));
        (ty, contents, unlisted)
    }

    /// What a reference is like, or each lane of a vector of them. `None` for any other type.
    pub fn reference(&self, ty: Type) -> Option<Reference> {
        let space = self.context.address_space(ty)?;
        Some(Reference {
            space,
            bits: self.layout.pointer_bits(space),
            encoding: self.strategy.encoding(space)?,
        })
    }

    /// Whether `ty` is a reference or a vector of them.
    #[inline]
    pub fn is_reference(&self, ty: Type) -> bool {
        matches!(
            self.facts(ty).1,
            Contents::Reference | Contents::DerivedReference
        )
    }

    /// Whether it is that, in a space that is never a root.
    #[doc(hidden)]
    #[inline]
    pub fn is_derived_type(&self, ty: Type) -> bool {
        self.facts(ty).1 == Contents::DerivedReference
    }

    /// Whether a value of type `ty` is or contains a reference.
    #[inline]
    pub fn holds_references(&self, ty: Type) -> bool {
        self.facts(ty).1 != Contents::Data
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_aggregate_of_references(&self, ty: Type) -> bool {
        self.facts(ty).1 == Contents::AggregateOfReferences
    }

    /// An address space in `ty` of which neither the strategy nor the target says anything.
    #[doc(hidden)]
    #[inline]
    pub fn unlisted_space(&self, ty: Type) -> Option<u32> {
        self.facts(ty).2
    }

    /// The tags of a reference, or of each lane of a vector of them.
    #[doc(hidden)]
    pub fn tags(&self, ty: Type) -> Option<Tags<'a>> {
        self.strategy.tags(self.context.address_space(ty)?)
    }

    /// Whether `ty` is a compressed reference or a vector of them.
    #[doc(hidden)]
    pub fn is_compressed(&self, ty: Type) -> bool {
        let space = self.context.address_space(ty);
        space.is_some_and(|it| self.strategy.compression(it).is_some())
    }

    /// The size of the strategy's smallest reference.
    #[doc(hidden)]
    pub fn least_reference_size(&self) -> u64 {
        match self.strategy.compresses() {
            true => Compressed::BYTES,
            false => self.layout.size_of(self.context, Type::PTR),
        }
    }

    /// Whether a reference is known to be no object.
    pub fn is_immediate(&self, body: &Body, value: Value) -> bool {
        if let Some(inst) = value.as_inst() {
            return body.has_metadata(self.context, inst, Attachment::IMMEDIATE);
        }
        let bits = body.constant(value).and_then(|it| self.constant_bits(it));
        let tags = self.tags(body.type_of(value));
        tags.zip(bits)
            .is_some_and(|(tags, it)| tags.is_immediate(it))
    }

    /// The bits of an integer, or of a pointer that is made of one.
    #[doc(hidden)]
    pub fn constant_bits(&self, constant: Constant) -> Option<u64> {
        let (context, data) = (self.context, self.context.constant(constant));
        let number = match (&data.kind, &*data.operands) {
            (ConstantKind::Zero, _) => 0,
            (ConstantKind::Expression(Opcode::IntToPtr, _), &[bits])
                if context.constant(bits).ty == Type::I64 =>
            {
                context.as_int(bits)?
            }
            (&ConstantKind::Expression(Opcode::GetElementPtr, details), &[start, bits])
                if context.is_zero(start) && context.details(details).ty == Some(Type::I8) =>
            {
                context.as_int(bits)?
            }
            _ => context.as_int(constant)?,
        };
        Some(number as u64)
    }

    /// The type of the strategy's plainest reference.
    pub fn reference_type(&self) -> Type {
        self.context.pointer_type(self.strategy.plain_space())
    }

    /// The integer, or vector of integers, as wide as a pointer or a vector of pointers.
    #[doc(hidden)]
    pub fn address_type(&self, pointer: Type) -> Type {
        let space = self.context.address_space(pointer).unwrap_or_default();
        let scalar = self.context.int_type(self.layout.pointer_bits(space));
        self.context.with_lanes_of(pointer, scalar)
    }

    /// Whether this is a call during which the function's own references must be findable. After a
    /// `musttail` call it has none.
    #[inline]
    pub fn is_safepoint(&self, body: &Body, inst: Inst) -> bool {
        body.call(self.context, inst).is_some_and(|call| {
            call.details().tail != Some(TailKind::MustTail) && self.strategy.may_collect(&call)
        })
    }

    /// A builder that writes before an instruction.
    pub fn before<'b>(&self, body: &'b mut Body, inst: Inst) -> Builder<'b>
    where
        'a: 'b,
    {
        Builder::before(self.context, body, inst)
    }

    /// The function of this name, declared if the module lacks it.
    pub fn declare(&self, name: &str, ty: Type) -> GlobalId {
        self.context.declare_function(self.module, name, ty)
    }

    /// The address of the variable of this name, which is declared if the module lacks it.
    pub fn variable(&self, builder: &mut Builder, name: &str, ty: Type) -> Value {
        let create = || Global::variable(name, ty, None);
        let global = (self.context).require_global(self.module, name.as_bytes(), create);
        builder.address_of(global)
    }

    /// Writes code that fills so many bytes with zeros.
    pub fn clear(&self, builder: &mut Builder, address: Value, bytes: u64) {
        let bytes = builder.int(Type::I64, bytes as i64);
        crate::emit::zero_memory(self, builder, address, bytes);
    }

    /// Writes a call of the function of this name, which is declared to fit if the module lacks it.
    pub fn call(
        &self,
        builder: &mut Builder,
        name: &str,
        result: Type,
        arguments: &[Value],
    ) -> Value {
        let types = Vec::from_iter(arguments.iter().map(|&it| builder.body().type_of(it)));
        let function = self.declare(name, self.context.function_type(result, &types));
        builder.call(function, arguments)
    }
}

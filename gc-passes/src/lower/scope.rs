//! What every step of lowering knows of the function at hand.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::{Callees, Cfg, DataLayout, StackMemory, Target};
use tenure_core::diagnostic::{Diagnostic, Location};
use tenure_core::ir::{
    Attachment, Body, Builder, Global, GlobalId, Inst, Intrinsic, MetadataNode, ModuleId, Opcode,
    TailKind, Type, Value,
};
use tenure_core::strategy::{GcStrategy, Managed};

use super::provenance::Leaves;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Data,
    Reference,
    AggregateOfReferences,
}

/// What is known of the whole module.
pub(super) struct Shared {
    pub(super) layout: DataLayout,
    target: Target,
    pub(super) base_mark: Attachment,
    pub(super) data_mark: Attachment,
    pub(super) has_own_intrinsics: bool,
    /// Whether it declares an intrinsic that `llc` cannot compile as it is.
    pub(super) has_expandable_intrinsics: bool,
    /// The rest is empty until the plan is made.
    pub(super) callees: Callees,
    pub(super) leaves: Leaves,
    /// The barriers that make no use of their first parameter.
    pub(super) ignore_object: FxHashSet<String>,
}

impl Shared {
    pub(super) fn new(context: &Context, module: ModuleId) -> Self {
        use Intrinsic::*;
        let globals = context.module(module).globals().iter();
        let declared: FxHashSet<_> = globals
            .filter_map(|&it| context.global(it).intrinsic())
            .collect();
        let declares = |some: &[Intrinsic]| some.iter().any(|it| declared.contains(it));
        let node = context.add_node(MetadataNode::default());
        let mark = |kind| Attachment {
            kind: context.symbol(kind),
            node,
        };
        Self {
            layout: DataLayout::of(context.module(module)),
            target: Target::of(context.module(module)),
            base_mark: mark(Attachment::BASE),
            data_mark: mark(Attachment::DATA),
            has_own_intrinsics: declares(&[Address, Base, KeepAlive]),
            has_expandable_intrinsics: declares(&[
                PointerBase,
                PointerOffset,
                AtomicMemcpy,
                AtomicMemmove,
                Deoptimize,
            ]),
            callees: Callees::default(),
            leaves: Leaves::default(),
            ignore_object: FxHashSet::default(),
        }
    }
}

pub(super) struct Scope<'a> {
    pub(super) context: &'a Context,
    pub(super) module: ModuleId,
    pub(super) function: GlobalId,
    pub(super) strategy: &'a dyn GcStrategy,
    pub(super) layout: &'a DataLayout,
    pub(super) target: Target,
    pub(super) shared: &'a Shared,
    findings: RefCell<Vec<Diagnostic>>,
    /// Every step asks about the type of every value, so recent answers are kept.
    recent_types: [Cell<(Type, Contents, Option<u32>)>; 32],
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        context: &'a Context,
        function: GlobalId,
        strategy: &'a dyn GcStrategy,
        shared: &'a Shared,
    ) -> Self {
        Self {
            context,
            module: context.module_of(function),
            function,
            strategy,
            layout: &shared.layout,
            target: shared.target,
            shared,
            findings: RefCell::default(),
            recent_types: std::array::from_fn(|_| Cell::new((Type::VOID, Contents::Data, None))),
        }
    }

    pub(super) fn name(&self) -> &'a [u8] {
        self.context.global(self.function).name()
    }

    /// Notes a finding after which lowering can go on.
    pub(super) fn report(&self, finding: Diagnostic) {
        self.findings.borrow_mut().push(finding);
    }

    pub(super) fn into_findings(self) -> Vec<Diagnostic> {
        self.findings.into_inner()
    }

    /// Where the input defines a value: for a parameter, at the `define`.
    pub(super) fn definition(&self, body: &Body, value: Value) -> Option<Location> {
        let whole = self.context.global(self.function).location;
        value.as_inst().map_or(whole, |inst| body.location(inst))
    }

    #[inline]
    fn facts(&self, ty: Type) -> (Type, Contents, Option<u32>) {
        let recent = &self.recent_types[ty.index() % self.recent_types.len()];
        if recent.get().0 != ty {
            recent.set(self.work_out(ty));
        }
        recent.get()
    }

    fn work_out(&self, ty: Type) -> (Type, Contents, Option<u32>) {
        let contents = match self.strategy.holds_references(self.context, ty) {
            false => Contents::Data,
            true if self.context.is_aggregate(ty) => Contents::AggregateOfReferences,
            true => Contents::Reference,
        };
        let unlisted = self
            .context
            .address_spaces_in(ty)
            .iter()
            .copied()
            .find(|&space| {
                self.strategy.is_managed_pointer(space) == Managed::No
                    && !self.target.owns_space(space)
                    && !self.strategy.spec().unmanaged_spaces.contains(&space)
            });
        (ty, contents, unlisted)
    }

    #[inline]
    fn contents(&self, ty: Type) -> Contents {
        self.facts(ty).1
    }

    /// An address space in `ty` of which neither the strategy nor the target says anything.
    #[inline]
    pub(super) fn unlisted_space(&self, ty: Type) -> Option<u32> {
        self.facts(ty).2
    }

    pub(super) fn has_barriers(&self) -> bool {
        self.strategy.spec().barriers.hooks().next().is_some()
    }

    /// Whether a store of a reference into the heap has a barrier.
    pub(super) fn watches_writes(&self) -> bool {
        let barriers = &self.strategy.spec().barriers;
        barriers.pre_write.is_some() || barriers.post_write.is_some()
    }

    /// Whether `ty` is a reference or a vector of them.
    #[inline]
    pub(super) fn is_reference(&self, ty: Type) -> bool {
        self.contents(ty) == Contents::Reference
    }

    #[inline]
    pub(super) fn holds_references(&self, ty: Type) -> bool {
        self.contents(ty) != Contents::Data
    }

    #[inline]
    pub(super) fn is_aggregate_of_references(&self, ty: Type) -> bool {
        self.contents(ty) == Contents::AggregateOfReferences
    }

    /// The type of the strategy's plainest reference.
    pub(super) fn reference_type(&self) -> Type {
        let spaces = &self.strategy.spec().address_spaces;
        self.context
            .pointer_type(spaces.first().copied().unwrap_or_default())
    }

    /// The integer, or vector of integers, as wide as a pointer or a vector of pointers.
    pub(super) fn address_type(&self, pointer: Type) -> Type {
        let space = self.context.address_space(pointer).unwrap_or_default();
        let scalar = self.context.int_type(self.layout.pointer_bits(space));
        self.context.with_lanes_of(pointer, scalar)
    }

    /// Whether this is a call during which the function's own references must be findable. After a
    /// `musttail` call it has none.
    #[inline]
    pub(super) fn is_safepoint(&self, body: &Body, inst: Inst) -> bool {
        body.call(self.context, inst).is_some_and(|call| {
            call.details().tail != Some(TailKind::MustTail) && self.strategy.may_collect(&call)
        })
    }

    /// Whether the plan, which overrules a mark on the call of a function that collects, may make an
    /// instruction a safepoint.
    pub(super) fn may_become_safepoint(&self, body: &Body, inst: Inst) -> bool {
        let callee = || body.call(self.context, inst)?.target();
        self.is_safepoint(body, inst)
            || callee().is_some_and(|it| !self.context.global(it).is_declaration())
    }

    pub(super) fn before<'b>(&self, body: &'b mut Body, inst: Inst) -> Builder<'b>
    where
        'a: 'b,
    {
        Builder::before(self.context, body, inst)
    }

    pub(super) fn returns_twice(&self, body: &Body, inst: Inst) -> bool {
        let call = body.call(self.context, inst);
        call.is_some_and(|call| call.returns_twice())
    }

    pub(super) fn stack_memory(&self, body: &Body, cfg: &Cfg) -> StackMemory {
        StackMemory::with_callees(
            self.context,
            self.layout,
            self.strategy,
            self.function,
            body,
            cfg,
            &self.shared.callees,
        )
    }

    /// The function of this name, declared if the module lacks it.
    pub(super) fn declare(&self, name: &str, ty: Type) -> GlobalId {
        let create = || Global::function(name, ty);
        self.context
            .require_global(self.module, name.as_bytes(), create)
    }
}

/// The first instruction that can use `value`, so that code can go before it. There is none for a
/// phi beside a `catchswitch`, or for a `callbr`. An `invoke` must have its normal edge to itself.
pub(super) fn after_definition(body: &Body, value: Value) -> Option<Inst> {
    let Some(inst) = value.as_inst() else {
        return first_after_allocas(body);
    };
    let block = match body.opcode(inst) {
        Opcode::Phi => body.block_of(inst)?,
        Opcode::Invoke => body.successors(body.block_of(inst)?).next()?,
        _ => return body.next(inst),
    };
    let first = body.first_after_phis(block)?;
    match body.opcode(first).is_pad() {
        true => body.next(first),
        false => Some(first),
    }
}

/// Where code goes that is to run first in a function.
pub(super) fn first_after_allocas(body: &Body) -> Option<Inst> {
    body.insts(body.entry()?)
        .find(|&inst| !is_static_alloca(body, inst))
}

pub(super) fn is_static_alloca(body: &Body, inst: Inst) -> bool {
    body.opcode(inst) == Opcode::Alloca
        && body.block_of(inst) == body.entry()
        && body.operands(inst).iter().all(|count| count.is_constant())
}

/// Adds stack memory to the frame.
pub(super) fn entry_alloca(builder: &mut Builder, ty: Type, name: &str) -> Value {
    let alloca = builder.alloca(ty);
    let body = builder.body();
    let first = body.entry().and_then(|entry| body.first(entry));
    if let Some((alloca, first)) = alloca.as_inst().zip(first).filter(|(a, b)| a != b) {
        body.insert_before(alloca, first);
    }
    builder.named(alloca, name)
}

/// Valid IR for which there is no correct lowering.
pub(super) fn cannot_lower(
    body: &Body,
    value: impl Into<Value>,
    message: impl Into<String>,
) -> Diagnostic {
    let error = Diagnostic::error("cannot-lower", message);
    match value.into().as_inst() {
        Some(inst) => error.at_inst(body, inst),
        None => error,
    }
}

/// The error for a value that [`after_definition`] has no place for.
pub(super) fn no_place_after(body: &Body, value: Value) -> Diagnostic {
    let name = body.describe(value);
    let message = format!("{name} holds a reference, and no code can follow its definition");
    cannot_lower(body, value, message).help("pass the reference through an `alloca` instead")
}

//! What every step of lowering knows of the function at hand, beyond what the seams do.

use std::ops::Deref;

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::{Callees, Cfg, DataLayout, StackMemory, Target};
use tenure_core::diagnostic::{Diagnostic, Location};
use tenure_core::emit::cannot_lower;
use tenure_core::ir::{
    Attachment, Body, GlobalId, Inst, Intrinsic, MetadataNode, ModuleId, Opcode, Value,
};
use tenure_core::strategy::{self, GcName, GcStrategy, Watched};

use super::plugin_passes::FormCheck;
use crate::lower::analysis::provenance::Leaves;

/// What is known of the whole module.
pub(super) struct Shared {
    pub(super) layout: DataLayout,
    target: Target,
    pub(super) base_mark: Attachment,
    pub(super) data_mark: Attachment,
    pub(super) kept_mark: Attachment,
    pub(super) has_frame_roots: bool,
    pub(super) immediate_mark: Attachment,
    pub(super) has_own_intrinsics: bool,
    /// Whether it declares an intrinsic that `llc` cannot compile as it is.
    pub(super) has_expandable_intrinsics: bool,
    pub(super) form_check: Option<FormCheck>,
    /// The rest is empty until the plan is made.
    pub(super) callees: Callees,
    pub(super) leaves: Leaves,
    /// The strategies whose barriers make no use of the object.
    pub(super) ignore_object: FxHashSet<GcName>,
    /// The listed allocators that are seen to leave the tag to their callers.
    pub(super) bare_allocators: FxHashSet<GlobalId>,
}

impl Shared {
    pub(super) fn new(context: &Context, module: ModuleId) -> Self {
        use Intrinsic::*;
        let globals = context.module(module).globals().iter();
        let declared: FxHashSet<_> = globals
            .filter_map(|&it| context.global(it).intrinsic())
            .collect();
        // A plugin's pass may declare any.
        let has_passes = has_passes(context, module);
        let declares =
            |some: &[Intrinsic]| has_passes || some.iter().any(|it| declared.contains(it));
        let node = context.add_node(MetadataNode::default());
        let mark = |kind| Attachment {
            kind: context.symbol(kind),
            node,
        };
        Self {
            layout: DataLayout::with_references(context, module),
            target: Target::of(context.module(module)),
            base_mark: mark(Attachment::BASE),
            data_mark: mark(Attachment::DATA),
            kept_mark: mark(Attachment::KEPT),
            has_frame_roots: declares(&[FrameRoots]),
            immediate_mark: mark(Attachment::IMMEDIATE),
            has_own_intrinsics: declares(&[Address, Base, Immediate, KeepAlive]),
            has_expandable_intrinsics: declares(&[
                PointerBase,
                PointerOffset,
                AtomicMemcpy,
                AtomicMemmove,
                Deoptimize,
            ]),
            form_check: None,
            callees: Callees::default(),
            leaves: Leaves::default(),
            ignore_object: FxHashSet::default(),
            bare_allocators: FxHashSet::default(),
        }
    }
}

pub(super) fn has_passes(context: &Context, module: ModuleId) -> bool {
    let mut names = context.strategies_used(module).into_iter();
    names.any(|name| {
        context
            .strategy(name)
            .is_ok_and(|it| !it.passes().is_empty())
    })
}

pub(super) struct Scope<'a> {
    public: strategy::Scope<'a>,
    pub(super) shared: &'a Shared,
    pub(super) watched: Watched,
    /// The bits that tell anything in any space. None, unless the strategy has tags.
    pub(super) tag_bits: u64,
}

impl<'a> Deref for Scope<'a> {
    type Target = strategy::Scope<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.public
    }
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        context: &'a Context,
        function: GlobalId,
        strategy: &'a dyn GcStrategy,
        shared: &'a Shared,
    ) -> Self {
        Self {
            public: strategy::Scope::new(
                context,
                function,
                strategy,
                &shared.layout,
                shared.target,
            ),
            shared,
            watched: strategy.watched(),
            tag_bits: strategy.tag_bits(),
        }
    }

    pub(super) fn numbered(mut self, number: usize) -> Self {
        self.public.number = number;
        self
    }

    pub(super) fn name(&self) -> &'a [u8] {
        self.context.global(self.function).name()
    }

    pub(super) fn is_coroutine(&self) -> bool {
        tenure_core::analysis::coroutine::is_unsplit(self.context, self.function)
    }

    /// Where the input defines a value: for a parameter, at the `define`.
    pub(super) fn definition(&self, body: &Body, value: Value) -> Option<Location> {
        let whole = self.context.global(self.function).location;
        value.as_inst().map_or(whole, |inst| body.location(inst))
    }

    /// Whether the plan, which overrules a mark on the call of a function that collects, may make an
    /// instruction a safepoint.
    pub(super) fn may_become_safepoint(&self, body: &Body, inst: Inst) -> bool {
        let callee = || body.call(self.context, inst)?.target();
        self.is_safepoint(body, inst)
            || callee().is_some_and(|it| !self.context.global(it).is_declaration())
    }

    /// Whether an instruction is marked as giving an immediate, or a number made of one.
    #[inline]
    pub(super) fn has_no_address(&self, body: &Body, inst: Inst) -> bool {
        body.attachment(inst, self.shared.immediate_mark.kind)
            .is_some()
    }

    /// Whether an instruction compresses or expands a reference.
    pub(super) fn recompresses(&self, body: &Body, inst: Inst) -> bool {
        body.opcode(inst) == Opcode::AddrSpaceCast
            && [body.input(inst), inst.into()]
                .iter()
                .any(|&it| self.is_compressed(body.type_of(it)))
    }

    pub(super) fn attach_once(&self, body: &mut Body, inst: Inst, mark: Attachment) {
        if body.attachment(inst, mark.kind).is_none() {
            self.before(body, inst).attach(inst, mark);
        }
    }

    pub(super) fn allocations(&self, body: &Body) -> Vec<Inst> {
        crate::calls::allocations(self.context, body, self.strategy)
    }

    pub(super) fn returns_twice(&self, body: &Body, inst: Inst) -> bool {
        let call = body.call(self.context, inst);
        call.is_some_and(|call| call.returns_twice())
    }

    /// Whether a reference stays alive, while it is an argument, by the caller's doing.
    pub(super) fn caller_keeps(&self, body: &Body, value: Value) -> bool {
        let space = self.context.address_space(body.type_of(value));
        // A coroutine outlives its call.
        space.is_some_and(|space| self.strategy.caller_keeps(space)) && !self.is_coroutine()
    }

    pub(super) fn stack_memory(&self, body: &Body, cfg: &Cfg) -> StackMemory {
        let callees = &self.shared.callees;
        StackMemory::with_callees(
            self.context,
            self.layout,
            self.strategy,
            self.function,
            body,
            cfg,
            callees,
        )
    }
}

/// The error for a value that `after_definition` has no place for.
pub(super) fn no_place_after(body: &Body, value: Value) -> Diagnostic {
    let name = body.describe(value);
    let message = format!("{name} holds a reference, and no code can follow its definition");
    cannot_lower(body, value, message).help("pass the reference through an `alloca` instead")
}

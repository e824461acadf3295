//! A private copy of a function's body, made ready to be inlined any number of times.

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::emit::{is_static_alloca, marked_as_leaf};
use tenure_core::ir::{Block, Body, Call, ConstantKind, GlobalId, Inst, Opcode, TailKind, attr};

use crate::calls::is_debug;
use crate::edit::{remove_unreachable_blocks, retain_attachments};

/// Metadata that speaks of one activation or one loop, and would be false of two copies.
const PRIVATE_METADATA: &[&[u8]] = &[
    b"alias.scope",
    b"noalias",
    b"llvm.loop",
    b"llvm.access.group",
    b"DIAssignID",
    b"callsite",
    b"memprof",
];

/// The beginnings of the names of intrinsics that depend on the frame that calls them.
const FRAME_INTRINSICS: &[&[u8]] = &[
    b"llvm.addressofreturnaddress",
    b"llvm.coro.",
    b"llvm.eh.",
    b"llvm.experimental.convergence.",
    b"llvm.experimental.deoptimize",
    b"llvm.experimental.gc.statepoint",
    b"llvm.experimental.guard",
    b"llvm.frameaddress",
    b"llvm.gcroot",
    b"llvm.icall.branch.funnel",
    b"llvm.localescape",
    b"llvm.returnaddress",
    b"llvm.sponentry",
];

/// Parameter attributes that tie an argument to the call's own stack area or register.
const FRAME_PARAMETERS: &[&str] = &[attr::INALLOCA, attr::PREALLOCATED, attr::SWIFTERROR];

pub(crate) struct Callee {
    pub(super) function: GlobalId,
    pub(super) body: Body,
    /// Its reachable blocks, in the order of the layout.
    pub(super) blocks: Vec<Block>,
    /// How many instructions it has.
    pub(super) size: usize,
    /// Whether copies keep their own source lines, rather than take that of the call.
    pub(super) keeps_lines: bool,
}

impl Callee {
    /// Prepares `body`, which is that of `function`, or says what keeps it from being inlined.
    pub(super) fn new(
        context: &Context,
        function: GlobalId,
        mut body: Body,
    ) -> Result<Self, &'static str> {
        let cfg = Cfg::new(&body);
        remove_unreachable_blocks(context, &mut body, &cfg);
        if let Some(obstacle) = obstacle(context, function, &body) {
            return Err(obstacle);
        }
        for inst in body.all_insts().collect::<Vec<_>>() {
            detach_from_frame(context, &mut body, inst);
        }
        let blocks: Vec<_> = body.blocks().filter(|&at| cfg.is_reachable(at)).collect();
        Ok(Self {
            function,
            size: body.all_insts().count(),
            body,
            blocks,
            keeps_lines: false,
        })
    }

    /// One whose copies keep their own source lines.
    pub(crate) fn with_lines(context: &Context, function: GlobalId, body: &Body) -> Option<Self> {
        let mut callee = Self::new(context, function, body.clone()).ok()?;
        callee.keeps_lines = true;
        Some(callee)
    }

    /// Marks each of its calls as a leaf, once for all copies.
    pub(super) fn mark_calls_as_leaves(&mut self, context: &Context) {
        for inst in self.body.all_insts().collect::<Vec<_>>() {
            let call = self.body.call(context, inst);
            if call.is_some_and(|call| call.could_collect()) {
                let details = marked_as_leaf(context, self.body.details(inst));
                self.body.set_details(inst, details);
            }
        }
    }

    /// Whether the body can stand in for this call of it.
    pub(crate) fn fits(&self, call: &Call) -> bool {
        call.function_type() == call.context().global(self.function).value_type
            && call.body().opcode(call.inst()) != Opcode::CallBr
            && call
                .text_attribute(attr::STATEPOINT_NUM_PATCH_BYTES)
                .is_none()
            && call
                .bundles()
                .all(|(tag, _)| matches!(tag, b"deopt" | b"funclet"))
    }
}

fn obstacle(context: &Context, function: GlobalId, body: &Body) -> Option<&'static str> {
    let global = context.global(function);
    let signature = context.signature(global.value_type);
    let pins_argument =
        |&set| (FRAME_PARAMETERS.iter()).any(|name| context.has_attribute(set, name));
    let is_block_address = |constant| {
        matches!(
            context.constant(constant).kind,
            ConstantKind::BlockAddress(_)
        )
    };
    if signature.is_none_or(|signature| signature.variadic) {
        Some("it is variadic")
    } else if context.is_naked(function) || global.attributes.params.iter().any(pins_argument) {
        Some("it depends on its own frame")
    } else if body.constants().any(is_block_address) {
        Some("it takes the address of a block")
    } else {
        body.all_insts()
            .find_map(|inst| obstacle_at(context, body, inst))
    }
}

fn obstacle_at(context: &Context, body: &Body, inst: Inst) -> Option<&'static str> {
    match body.opcode(inst) {
        Opcode::Invoke | Opcode::Resume => Some("it handles exceptions"),
        Opcode::IndirectBr | Opcode::CallBr => Some("it takes the address of a block"),
        Opcode::Alloca => (!is_static_alloca(body, inst)).then_some("its frame has no fixed size"),
        _ => {
            let call = body.call(context, inst)?;
            let name = call.target_name().unwrap_or_default();
            let needs_frame = call.details().tail == Some(TailKind::MustTail)
                || call.details().tail == Some(TailKind::Tail)
                    && call.details().convention.ends_with("tailcc")
                || call.has_attribute(attr::RETURNS_TWICE)
                || FRAME_INTRINSICS.iter().any(|stem| name.starts_with(stem));
            needs_frame.then_some("it depends on its own frame")
        }
    }
}

/// Drops what holds only in the function's own frame: variables' debug info, scoped metadata, and
/// `tail`, which promises that the callee does not touch the caller's stack memory.
fn detach_from_frame(context: &Context, body: &mut Body, inst: Inst) {
    if is_debug(context, body, inst) {
        return body.remove(inst);
    }
    if context.details(body.details(inst)).call.tail == Some(TailKind::Tail) {
        let details = context.edit_details(body.details(inst), |details| details.call.tail = None);
        body.set_details(inst, details);
    }
    retain_attachments(body, inst, |it| {
        !PRIVATE_METADATA.contains(&context.symbol_text(it.kind))
    });
}

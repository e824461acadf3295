//! The roots of a coroutine that LLVM has yet to split.
//!
//! The split moves memory off the stack, where no stack map or shadow chain can follow. So a coroutine
//! has neither, whatever its back end. It keeps its references in memory, and hands the addresses to
//! the hooks under `off-heap`: those in its frame while that exists, and those on the stack while its
//! ramp runs.

mod frame;
mod locals;
mod phases;
mod ramp;
mod registered;

use tenure_core::analysis::Cfg;
use tenure_core::analysis::coroutine::{Step, Ways};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, first_after_allocas};
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Type, Value, attr};
use tenure_core::strategy::RootSpace;

use self::phases::Phases;
use self::ramp::Ramp;
use self::registered::Registered;
use super::Outcome;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::prepare::is_funclet_pad;
use crate::lower::prepare::tail_calls::drop_markers;
use crate::lower::scope::Scope;

/// The function at hand.
struct Coroutine<'a> {
    scope: &'a Scope<'a>,
    cfg: &'a Cfg,
    safepoints: &'a Safepoints,
    /// Its `llvm.coro.begin`.
    begin: Inst,
    /// Code before this runs first of all.
    start: Inst,
    /// Code before this runs as soon as the frame exists.
    after_begin: Inst,
    /// Code before this runs next.
    after_set_up: Inst,
}

/// The call that makes the function's frame, if it is a coroutine.
pub(in crate::lower) fn begin_of(scope: &Scope, body: &Body) -> Result<Option<Inst>, Diagnostic> {
    let context = scope.context;
    let mut insts = body.all_insts().take_while(|_| scope.is_coroutine());
    let begin = insts.find(|&it| Step::of(context, body, it) == Some(Step::Begin));
    let may_ask = begin.is_none() && scope.shared.has_frame_roots;
    match body
        .all_insts()
        .take_while(|_| may_ask)
        .find(|&it| frame::asks_for_table(scope, body, it))
    {
        Some(call) => Err(
            cannot_lower(body, call, "only a coroutine has a frame with roots")
                .help("call it right after `llvm.coro.begin`"),
        ),
        None => Ok(begin),
    }
}

/// Whether a local that the front end lacks may get a reference of some type before an instruction.
/// In a coroutine it must lie in the frame, and that must be reported in any case.
pub(in crate::lower) fn may_add_local<'a>(
    scope: &'a Scope<'a>,
    body: &Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
) -> impl Fn(Inst, Type) -> bool + use<'a> {
    let phases = scope
        .is_coroutine()
        .then(|| Phases::new(scope, body, cfg, safepoints));
    let has_hooks = scope.strategy.off_heap_hooks().is_some();
    let reports = |it| {
        frame::asks_for_table(scope, body, it)
            || has_hooks && Step::of(scope.context, body, it) == Some(Step::Free)
    };
    let is_reported = phases.is_some() && body.all_insts().any(reports);
    move |inst, ty| {
        let is_plain = scope.context.address_space(ty) == Some(scope.strategy.plain_space());
        phases
            .as_ref()
            .is_none_or(|it| is_reported && is_plain && it.of(inst).has_frame())
    }
}

/// As for `lower_roots`.
pub(in crate::lower) fn lower(
    scope: &Scope,
    body: &mut Body,
    begin: Inst,
    cfg: &Cfg,
    safepoints: &Safepoints,
    is_root: impl Fn(&Body, Value) -> bool,
) -> Result<Outcome, Diagnostic> {
    let (start, after_begin) =
        first_after_allocas(body)
            .zip(body.next(begin))
            .ok_or_else(|| {
                cannot_lower(body, begin, "no code can follow this").help("make it a `call`")
            })?;
    let places = [start, after_begin, after_begin].map(|next| placeholder(scope, body, next));
    let [start, after_begin, after_set_up] = places;
    let coroutine = Coroutine {
        scope,
        cfg,
        safepoints,
        begin,
        start,
        after_begin,
        after_set_up,
    };
    coroutine.check(body)?;
    let mut outcome = Outcome {
        safepoints: safepoints.all().len(),
        ..Outcome::default()
    };
    let (mut in_frame, mut ramp) = (Registered::default(), Ramp::default());
    if scope.strategy.roots().is_conservative() {
        frame::add_whole(&coroutine, body, &mut in_frame);
    } else {
        let crossing = Liveness::new(body, cfg, safepoints, |it| is_root(body, it))?;
        super::check(scope, body, safepoints, &crossing)?;
        for &value in &crossing.values {
            let space = scope.context.address_space(body.type_of(value));
            coroutine.check_encoding(
                body,
                value,
                space.and_then(|it| scope.strategy.root_space(it)),
            )?;
        }
        locals::sort(&coroutine, body, &mut in_frame, &mut ramp)?;
        outcome.slots = ramp.take_values(&coroutine, body, &crossing)?;
        outcome.slots += frame::spill(&coroutine, body, is_root, &mut in_frame)?;
    }
    drop_markers(scope, body, safepoints.all());
    ramp.drop_unseen(&coroutine, body);
    frame::publish(&coroutine, body, &in_frame)?;
    outcome.needs_personality = ramp.publish(&coroutine, body)?;
    places.into_iter().for_each(|it| body.remove(it));
    Ok(outcome)
}

/// An instruction that only marks a place.
fn placeholder(scope: &Scope, body: &mut Body, next: Inst) -> Inst {
    let mut builder = scope.before(body, next);
    let nothing = builder.zero(Type::I1);
    builder.inst(Opcode::Freeze, Type::I1, Default::default(), &[nothing])
}

impl<'a> Coroutine<'a> {
    fn steps(&self, body: &Body, step: Step) -> Vec<Inst> {
        let is_step = |&it: &Inst| Step::of(self.scope.context, body, it) == Some(step);
        body.all_insts().filter(is_step).collect()
    }

    fn phases(&self, body: &Body) -> Phases {
        Phases::new(self.scope, body, self.cfg, self.safepoints)
    }

    fn check(&self, body: &Body) -> Result<(), Diagnostic> {
        let context = self.scope.context;
        for inst in body.all_insts() {
            let Some(call) = body.call(context, inst) else {
                continue;
            };
            let step = Step::of(context, body, inst);
            let wants_statepoint = call
                .bundles()
                .any(|(tag, _)| matches!(tag, b"deopt" | b"gc-transition"))
                || call
                    .text_attribute(attr::STATEPOINT_NUM_PATCH_BYTES)
                    .is_some();
            let (message, help) = match step {
                Some(Step::Begin) if inst != self.begin => (
                    "this coroutine has a frame already",
                    "call `llvm.coro.begin` once",
                ),
                Some(Step::Suspend) if !self.safepoints.contains(inst) => (
                    "a suspension is a safepoint, but this one counts as a leaf",
                    "do not mark or list `llvm.coro.suspend` as a leaf",
                ),
                Some(Step::Suspend) if Ways::of(context, body, inst).is_none() => (
                    "cannot tell where the coroutine goes on after this suspension",
                    "end the block with a `switch` on its result",
                ),
                _ if call.intrinsic() == Some(Intrinsic::GcRoot) => (
                    "`llc` cannot report a root that is declared in a coroutine",
                    "give the slot a managed pointer type instead",
                ),
                _ if wants_statepoint => (
                    "this call needs a statepoint, and a coroutine has none",
                    "make it from a function of its own",
                ),
                _ => continue,
            };
            return Err(cannot_lower(body, inst, message).help(help));
        }
        Ok(())
    }

    /// The hooks are not told what kind of reference a slot holds.
    fn check_encoding(
        &self,
        body: &Body,
        value: Value,
        space: Option<RootSpace>,
    ) -> Result<(), Diagnostic> {
        let plain = self.scope.strategy.plain_space();
        match space.map(|it| it.number).filter(|&it| it != plain) {
            Some(space) => {
                let name = body.describe(value);
                let message = format!(
                    "a coroutine cannot keep {name}: references in address space {space} are not encoded like those in {plain}"
                );
                let help = format!("keep it as a reference in address space {plain}");
                Err(cannot_lower(body, value, message).help(help))
            }
            None => Ok(()),
        }
    }

    /// The hooks that add and remove roots.
    fn hooks(&self, body: &Body) -> Result<(&'a str, &'a str), Diagnostic> {
        if let Some(pad) = body.all_insts().find(|&it| is_funclet_pad(body.opcode(it))) {
            let message = "a coroutine that holds references cannot have funclets";
            return Err(cannot_lower(body, pad, message).help("use landing pads"));
        }
        self.scope.strategy.off_heap_hooks().ok_or_else(|| {
            let message =
                "this coroutine holds references, and its strategy has no way to report them";
            cannot_lower(body, self.begin, message).help("set `off-heap.add` and `off-heap.remove`")
        })
    }
}

//! The roots `statepoint` and `stack-slots`, which a collector finds by LLVM's stack map.

mod call_shape;
mod calls;
mod folding;
mod integers;
mod mapped_code;
mod other_spaces;
mod parts;
mod run_list;
mod slot_array;
mod wrapper;

use std::cell::LazyCell;

use tenure_core::Context;
use tenure_core::analysis::Target;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{announce_stack_map, require_unwind_tables};
use tenure_core::ir::{Body, GlobalId, Inst, Intrinsic, ModuleId, Opcode, Type, Value};
use tenure_core::strategy::{BackEnd, Live, Optimization, Reading, Relocator, Scope, StrategySpec};

use self::calls::{Memo, Statepoints};
use self::folding::Opaque;
use self::other_spaces::{admit_other_spaces, may_abort_jit};
use self::run_list::RunList;
pub(crate) use self::{call_shape::DEFAULT_ID, wrapper::add_wrapper};
use super::frame_anchors;

#[derive(PartialEq)]
pub(super) enum Statepoint {
    /// With `gc.relocate`, where that is cheap and `llc` is known to get it right, and else in slots.
    Relocating,
    InSlots,
}

impl BackEnd for Statepoint {
    fn reading(&self) -> Reading {
        Reading::StackMap
    }

    fn takes_declared_roots(&self) -> bool {
        *self == Self::InSlots
    }

    fn emit(&self, scope: &Scope, body: &mut Body, live: &mut dyn Live) -> Result<(), Diagnostic> {
        if live.safepoints().is_empty() {
            return Ok(());
        }
        let cached = live.swap_cache(None).and_then(|it| it.downcast().ok());
        let mut memo: Box<Memo> = cached.unwrap_or_default();
        let mut runs = RunList::new(scope, body, live);
        let wants_relocates = *self == Self::Relocating && prefers_relocates(scope, body, live);
        if wants_relocates && relocates(scope, body, live) {
            live.relocate(body, &mut Statepoints::new(scope, &mut memo, runs))?;
        } else {
            if wants_relocates {
                live.note_fallback();
            }
            slot_array::spill(scope, body, live, &mut runs)?;
            let mut statepoints = Statepoints::new(scope, &mut memo, runs);
            for &call in live.safepoints() {
                statepoints.wrap(body, call, &[])?;
            }
        }
        live.swap_cache(Some(memo));
        Ok(())
    }

    fn gc_clause(&self, _: &StrategySpec, given: &[u8]) -> Option<&'static str> {
        Some(match given {
            b"coreclr" => "coreclr",
            _ => "statepoint-example",
        })
    }

    fn finish(&self, context: &mut Context, module: ModuleId, functions: &[GlobalId]) {
        frame_anchors::anchor_frames(context, module, functions);
        require_unwind_tables(context, functions);
        mapped_code::forbid_inlining(context, module, functions);
        declare_statepoint_first(context, module);
        admit_other_spaces(context, module, functions);
    }

    fn prepare_for_linker(&self, context: &mut Context, module: ModuleId, functions: &[GlobalId]) {
        if Target::of(context.module(module)).is_elf {
            mapped_code::bind_to_map(context, module, functions);
            announce_stack_map(context.module_mut(module));
        }
    }
}

/// For each access through a reference, `llc` searches the module's functions from the first until it
/// meets this declaration. At the end, that takes time quadratic in the size of the module.
fn declare_statepoint_first(context: &mut Context, module: ModuleId) {
    let mut globals = context.module(module).globals().iter().copied();
    let is_statepoint = |&it: &_| context.global(it).intrinsic() == Some(Intrinsic::Statepoint);
    if let Some(statepoint) = globals.find(is_statepoint) {
        context.put_first(statepoint);
    }
}

/// `llc` reloads every relocate, and slots need a reload only for a use. That makes no difference to a
/// function whose values cross about one safepoint each, and relocates leave an optimiser more freedom.
fn prefers_relocates(scope: &Scope, body: &Body, live: &dyn Live) -> bool {
    let (relocates, values) = (live.set_sizes().0, live.values());
    scope.strategy.spec().prefer_relocates
        || relocates <= 2.max(values.len() + values.len() / 2)
            && !may_abort_jit(scope, body, values)
}

fn relocates(scope: &Scope, body: &Body, live: &dyn Live) -> bool {
    let (strategy, skip) = (scope.strategy, Optimization::SkipRelocation);
    let moves = || !strategy.allows(skip, scope.context, scope.function);
    live.values().is_empty()
        || moves() && !strategy.mixes_encodings() && can_relocate(scope, body, live)
}

/// More relocates at one safepoint than this take `llc` too long, whatever the average.
const MOST_RELOCATES: usize = 4096;

/// Whether `llc` is known to relocate every live value rightly, and in reasonable time.
fn can_relocate(scope: &Scope, body: &Body, live: &dyn Live) -> bool {
    let limit = scope.strategy.spec().relocate_limit as usize;
    let ((total, most), cfg) = (live.set_sizes(), live.cfg());
    let is_few = total <= limit.saturating_mul(live.safepoints().len()) && most <= MOST_RELOCATES;
    let opaque = LazyCell::new(|| Opaque::find(scope, body, cfg));
    // A vector is spilled even if it is constant.
    let may_fold = |&value: &Value| {
        scope.context.lane_count(body.type_of(value)).is_none() && !opaque.contains(value)
    };
    let can_unwind = |&call: &Inst| {
        let unwind = body
            .call(scope.context, call)
            .and_then(|it| it.invoke_targets())
            .map(|it| it.1);
        unwind.is_none_or(|unwind| {
            let live = live.live_in(unwind);
            let is_token =
                |pad| body.opcode(pad) == Opcode::LandingPad && body.type_of(pad) == Type::TOKEN;
            live.is_empty()
                || body.first(unwind).is_some_and(is_token) && !live.iter().any(may_fold)
        })
    };
    // `llc` spills a vector whole, which it cannot do at every length.
    let is_spillable = |&value: &Value| {
        scope
            .context
            .lane_count(body.type_of(value))
            .is_none_or(|it| it > 1 && it.is_power_of_two())
    };
    let mut invokes = live
        .safepoints()
        .iter()
        .filter(|&&it| body.opcode(it) == Opcode::Invoke);
    is_few && invokes.all(can_unwind) && live.values().iter().all(is_spillable)
}

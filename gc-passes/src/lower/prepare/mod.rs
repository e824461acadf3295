//! Brings a function to the form that the later stages rely on: every reference, and every address made
//! from one, is a defined SSA value of its own or lies in memory, and an `invoke` has room for code on
//! its edges.

mod aggregates;
mod atomics;
mod copies;
mod coroutine;
mod dead_code;
mod edges;
mod exposure;
mod features;
mod promote;
pub(super) mod tags;
pub(super) mod tail_calls;
mod undefined;
mod unmanaged;

pub(super) use atomics::{is_integer_atomic, retype_atomics};
pub(super) use copies::{BulkCopy, moves_only_data, telling_words, unindexed};
pub(super) use dead_code::remove_dead_references;
pub(super) use edges::retype_token_pads;
pub(super) use features::Features;
use rustc_hash::FxHashSet;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Opcode, TypeKind};
pub(super) use undefined::define_shuffle;
pub(super) use unmanaged::expand_in_unmanaged;

use super::compressed;
use super::scope::Scope;
use crate::edit::remove_unreachable_blocks;
use crate::lower::emit::intrinsics;

pub(super) fn is_funclet_pad(opcode: Opcode) -> bool {
    opcode.is_pad() && opcode != Opcode::LandingPad
}

/// Returns what the result has.
pub(super) fn prepare(scope: &Scope, body: &mut Body) -> Result<Features, Diagnostic> {
    if scope.shared.has_own_intrinsics {
        intrinsics::uninvoke_own(scope, body);
        for inst in Vec::from_iter(body.all_insts()) {
            tags::expand_immediate(scope, body, inst);
        }
    }
    if scope.tag_bits != 0 {
        retype_atomics(scope, body);
        tags::spell_out_puns(scope, body);
    }
    if scope.is_coroutine() {
        coroutine::prepare(scope, body);
    }
    let mut cfg = Cfg::new(body);
    remove_unreachable_blocks(scope.context, body, &cfg);
    let mut features = Features::of(scope, body);
    if features.atomics && retype_atomics(scope, body) {
        features = Features::of(scope, body);
    }
    if features.copies && scope.watched.any() {
        copies::type_copies(scope, body, &cfg);
    }
    let exposed = match features.casts {
        true => exposure::find_exposed(scope, body),
        false => FxHashSet::default(),
    };
    // Promotion could put phis in funclet pads, whose edges have no room for a reload.
    if features.allocas && !features.funclets {
        // Any integer may be a tag, or the outcome of a test.
        let tells_tags =
            |ty| scope.tag_bits != 0 && matches!(scope.context.type_kind(ty), TypeKind::Int(_));
        let is_wanted = |slot, ty| {
            exposed.contains(&slot) || scope.unlisted_space(ty).is_some() || tells_tags(ty)
        };
        promote::promote_slots(scope, body, &cfg, is_wanted)?;
        features.allocas = body
            .all_insts()
            .any(|inst| body.opcode(inst) == Opcode::Alloca);
    }
    if features.casts {
        exposure::spell_out(scope, body, |value| exposed.contains(&value));
    }
    undefined::define_constants(scope, body);
    if features.shuffles {
        undefined::define_shuffles(scope, body);
    }
    if features.invokes && edges::isolate_invoke_edges(scope, body, &cfg) {
        cfg = Cfg::new(body);
    }
    if features.aggregates {
        aggregates::split_aggregates(scope, body, &cfg)?;
    }
    let has_immediates = || body.all_insts().any(|it| scope.has_no_address(body, it));
    if scope.tag_bits != 0 || features.casts && has_immediates() {
        tags::mark(scope, body, &cfg);
    }
    if scope.strategy.compresses() {
        compressed::prepare(scope, body, &cfg);
    }
    Ok(features)
}

/// Promotes every slot that can be.
pub(super) fn promote_all(scope: &Scope, body: &mut Body) -> Result<Cfg, Diagnostic> {
    let cfg = Cfg::new(body);
    remove_unreachable_blocks(scope.context, body, &cfg);
    promote::promote_slots(scope, body, &cfg, |_, _| true).map(|()| cfg)
}

/// For a copy of a body that is only looked at.
pub(super) fn prepare_for_summary(scope: &Scope, body: &mut Body) -> Result<Cfg, Diagnostic> {
    let cfg = promote_all(scope, body)?;
    exposure::spell_out(scope, body, |_| true);
    Ok(cfg)
}

/// Hooks are prepared by themselves, but one that was invoked leaves invokes that share a pad.
pub(super) fn mend_after_inlining(scope: &Scope, body: &mut Body) -> Cfg {
    let cfg = Cfg::new(body);
    undefined::define_constants(scope, body);
    match edges::isolate_invoke_edges(scope, body, &cfg) {
        true => Cfg::new(body),
        false => cfg,
    }
}

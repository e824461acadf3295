//! Where nothing moves, an object needs no root of its own while something else keeps it alive.
//!
//! The work is all done by *holds*: uses of a base that stretch its live range, and that go once the
//! roots are placed.

mod holds;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::{Cfg, Groups};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{Anchors, entry_alloca, keep_alive};
use tenure_core::ir::{Body, Inst, Opcode, Value};
use tenure_core::strategy::Owner;

pub(in crate::lower) use self::holds::{hold_arguments, hold_preserved};
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::operands::needed_before;
use crate::lower::analysis::provenance::Provenance;
use crate::lower::scope::{Scope, no_place_after};

/// The bases that need no slot.
#[derive(Default)]
pub(in crate::lower) struct Owners {
    /// Kept by the caller, or for ever.
    outside: FxHashSet<Value>,
    /// Each with the base of an object that holds it.
    within: FxHashMap<Value, Value>,
    /// In stack memory of their own.
    pinned: FxHashSet<Value>,
}

impl Owners {
    /// Asks the strategy, while the metadata that it may go by is still there.
    pub(in crate::lower) fn ask(
        scope: &Scope,
        body: &mut Body,
        provenance: &mut Provenance,
    ) -> Self {
        let mut owners = Self::default();
        let is_kept = |&param: &Value| scope.caller_keeps(body, param);
        owners.outside.extend(body.params().filter(is_kept));
        for inst in Vec::from_iter(body.all_insts()) {
            let (value, ty) = (Value::from(inst), body.type_of(inst));
            if !scope.is_reference(ty) || provenance.is_derived(value) {
                continue;
            }
            let whole = body
                .defined_by(value, Opcode::ExtractValue)
                .map(|it| body.input(it));
            let is_argument =
                whole.is_some_and(|it| it.as_inst().is_none()) && scope.caller_keeps(body, value);
            match scope.strategy.owner(scope.context, body, inst) {
                _ if is_argument => _ = owners.outside.insert(value),
                Owner::Outside => _ = owners.outside.insert(value),
                Owner::Object(address)
                    if scope.is_reference(body.type_of(address))
                        && provenance.unknown_behind(address).is_none() =>
                {
                    let base = provenance.base_of(scope, body, address);
                    // A null base stands for the frame, whose contents change.
                    if !base.is_constant() && base != value {
                        // A merge of bases may have no other use yet.
                        keep_alive(&mut scope.before(body, inst), base);
                        owners.within.insert(value, base);
                    }
                }
                _ => {}
            }
        }
        owners
    }

    pub(in crate::lower) fn keep(&self, value: Value) -> bool {
        self.outside.contains(&value)
            || self.within.contains_key(&value)
            || self.pinned.contains(&value)
    }

    /// Turns each use of an owned base into a hold of its owner. It comes after every other hold.
    pub(in crate::lower) fn settle(&mut self, scope: &Scope, body: &mut Body, cfg: &Cfg) {
        if self.outside.is_empty() && self.within.is_empty() {
            return;
        }
        let insts = Vec::from_iter(cfg.order().iter().flat_map(|&block| body.insts(block)));
        self.spread_outside(scope, body, &insts);
        for &inst in &insts {
            // An owner dominates what it owns, so its own is settled by now.
            let further = self
                .within
                .get(&inst.into())
                .and_then(|it| self.within.get(it));
            if let Some(&owner) = further {
                self.within.insert(inst.into(), owner);
            }
            for position in 0..body.operands(inst).len() {
                if let Some(mut owner) = self.within.get(&body.operands(inst)[position]).copied() {
                    // The operand of a phi may come from further down.
                    while let Some(&further) = self.within.get(&owner) {
                        owner = further;
                    }
                    let anchor = needed_before(body, inst, position);
                    keep_alive(&mut scope.before(body, anchor), owner);
                }
            }
            let is_source = matches!(
                body.opcode(inst),
                Opcode::Load | Opcode::Call | Opcode::Invoke
            );
            if is_source && self.keep(inst.into()) {
                scope
                    .before(body, inst)
                    .attach(inst, scope.shared.kept_mark);
            }
        }
    }

    /// Assumes it of every merge and of all that is owned, then takes it back wherever a source lacks it.
    fn spread_outside(&mut self, scope: &Scope, body: &Body, insts: &[Inst]) {
        let (mut flows, mut lacking) = (Vec::new(), Vec::new());
        for &inst in insts
            .iter()
            .filter(|&&it| scope.is_reference(body.type_of(it)))
        {
            let sources = match (self.within.get(&inst.into()), body.opcode(inst)) {
                _ if self.outside.contains(&inst.into()) => continue,
                (Some(owner), _) => std::slice::from_ref(owner),
                (None, Opcode::Phi) => body.operands(inst),
                (None, Opcode::Select) => body.arms(inst),
                (None, _) => {
                    lacking.push(inst.into());
                    continue;
                }
            };
            let places = sources.iter().filter_map(|&it| body.local_index(it));
            flows.extend(places.map(|place| (place as u32, Value::from(inst))));
            self.outside.insert(inst.into());
        }
        lacking.extend(body.params().filter(|it| !self.outside.contains(it)));
        let users = Groups::new(body.local_count(), &flows);
        while let Some(place) = lacking.pop().and_then(|it| body.local_index(it)) {
            lacking.extend(users[place].iter().filter(|it| self.outside.remove(it)));
        }
        self.within.retain(|value, _| !self.outside.contains(value));
    }

    /// `longjmp` may come back from anywhere, so what is live across a `setjmp` stays reported.
    pub(in crate::lower) fn pin_across_setjmp(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        cfg: &Cfg,
        is_base: impl Fn(&Body, Value) -> bool,
    ) -> Result<(), Diagnostic> {
        let calls = Safepoints::find(body, |inst| scope.returns_twice(body, inst));
        let liveness = Liveness::new(body, cfg, &calls, |it| is_base(body, it) && !self.keep(it))?;
        let mut anchors = Anchors::default();
        for value in liveness.values {
            let anchor = anchors.after(body, value);
            let (ty, anchor) = (
                body.type_of(value),
                anchor.ok_or_else(|| no_place_after(body, value))?,
            );
            let mut builder = scope.before(body, anchor);
            let slot = entry_alloca(&mut builder, ty, "pinned");
            builder.store(value, slot);
            self.pinned.insert(value);
        }
        Ok(())
    }
}

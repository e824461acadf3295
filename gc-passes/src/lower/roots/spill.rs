//! Keeps references in their slots across safepoints, with few stores and reloads.
//!
//! A live variable always has a current copy, or is stored in its slot, or both. A safepoint needs it
//! stored and ends its copy; a use needs a copy. One walk in reverse postorder adds what is missing.
//! Each block decides how it wants its variables, and its edges get their code afterwards.

mod advice;
mod dead_slots;
mod edges;

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};

use self::advice::Advice;
use self::dead_slots::DeadSlots;
use self::edges::Edges;
use super::heat::Heat;
use super::slots::{Release, Slots};
use crate::lower::analysis::liveness::{LiveSet, Liveness, Safepoints};
use crate::lower::analysis::ssa::Variable;
use crate::lower::scope::{Scope, no_place_after};

pub(super) struct Spiller<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) cfg: &'a Cfg,
    pub(super) safepoints: &'a Safepoints,
    pub(super) liveness: &'a Liveness,
    pub(super) heat: &'a Heat,
    pub(super) slots: &'a Slots,
    /// The address of each slot.
    pub(super) addresses: &'a [Value],
    pub(super) start: Inst,
    pub(super) reloads: bool,
    /// Whether each value is stored where it is made, and reloaded only where it is used.
    pub(super) is_eager: bool,
    /// Whether every safepoint reports every slot. All of them then hold null when `start` is reached.
    pub(super) reports_all: bool,
}

#[derive(Clone, Copy)]
struct Whereabouts {
    copy: Option<Value>,
    is_stored: bool,
}

struct Walk<'a> {
    spiller: &'a Spiller<'a>,
    advice: Advice,
    /// For each variable, a copy and the stretch between safepoints during which it is right.
    copies: Vec<(u32, Value)>,
    stretch: u32,
    /// The live variables that are not in their slots.
    unstored: LiveSet,
    /// Those of them to store as soon as there is room.
    due: Vec<Variable>,
    dead: Option<DeadSlots<'a>>,
    edges: Edges,
}

impl Spiller<'_> {
    pub(super) fn spill(&self, body: &mut Body) -> Result<(), Diagnostic> {
        let values = &self.liveness.values;
        let has_no_place = |value: &&Value| {
            let end = value.as_inst().and_then(|it| body.last(body.block_of(it)?));
            body.defined_by(**value, Opcode::CallBr).is_some()
                || end.is_some_and(|it| body.opcode(it).is_pad())
        };
        if let Some(&value) = values.iter().find(has_no_place) {
            return Err(no_place_after(body, value));
        }
        let mut walk = Walk {
            spiller: self,
            advice: Advice::new(self, body),
            copies: values.iter().map(|&value| (0, value)).collect(),
            stretch: 0,
            unstored: LiveSet::new(values.len()),
            due: Vec::new(),
            dead: self.reports_all.then(|| DeadSlots::new(self, body)),
            edges: Edges::new(body),
        };
        for &block in self.cfg.order() {
            walk.enter(body, block);
            walk.block(body, block);
            walk.leave(block);
        }
        if self.reloads {
            walk.connect(body);
        }
        Ok(())
    }

    fn share_slot(&self, one: Option<Variable>, other: Option<Variable>) -> bool {
        let slots = |variable| &self.slots.of[variable as usize];
        one.zip(other)
            .is_some_and(|(one, other)| slots(one) == slots(other))
    }

    fn store(&self, body: &mut Body, value: Value, variable: Variable, anchor: Inst) {
        let lanes = self.scope.context.lane_count(body.type_of(value));
        let mut builder = self.scope.before(body, anchor);
        for (lane, &slot) in (0..).zip(&self.slots.of[variable as usize]) {
            let scalar = lanes.map_or(value, |_| builder.extract_lane(value, lane));
            builder.store(scalar, self.addresses[slot as usize]);
        }
    }

    fn reload(&self, body: &mut Body, variable: Variable, anchor: Inst) -> Value {
        let original = self.liveness.values[variable as usize];
        let (context, ty) = (self.scope.context, body.type_of(original));
        let mut builder = self.scope.before(body, anchor);
        let slots = self.slots.of[variable as usize].iter();
        let mut addresses = slots.map(|&slot| self.addresses[slot as usize]);
        let whole = match context.lane_count(ty) {
            None if let Some(address) = addresses.next() => builder.load(ty, address),
            _ => (0..)
                .zip(addresses)
                .fold(builder.zero(ty), |whole, (lane, address)| {
                    let scalar = builder.load(context.scalar_type(ty), address);
                    builder.insert_lane(whole, scalar, lane)
                }),
        };
        body.name_after(whole, original);
        whole
    }
}

impl Walk<'_> {
    fn whereabouts(&self, variable: Variable) -> Whereabouts {
        let (stretch, copy) = self.copies[variable as usize];
        Whereabouts {
            copy: (stretch == self.stretch || !self.spiller.reloads).then_some(copy),
            is_stored: !self.unstored.contains(variable),
        }
    }

    fn set(&mut self, block: Block, variable: Variable, now: Whereabouts) {
        if let Some(copy) = now.copy {
            self.copies[variable as usize] = (self.stretch, copy);
        }
        if !now.is_stored {
            self.unstored.insert(variable);
            let is_due = self.advice.stored_in[variable as usize] == Some(block);
            self.due.extend(is_due.then_some(variable));
        }
        self.dead.iter_mut().for_each(|dead| dead.take(variable));
    }

    fn enter(&mut self, body: &mut Body, block: Block) {
        let Spiller {
            cfg,
            liveness,
            reloads,
            ..
        } = *self.spiller;
        self.stretch += 1;
        self.unstored.clear();
        self.dead.iter_mut().for_each(|dead| dead.enter(block));
        let sources = cfg.predecessors(block);
        let is_call = |&from: &Block| {
            body.last(from)
                .is_some_and(|it| self.spiller.safepoints.contains(it))
        };
        let is_pad = body
            .first_after_phis(block)
            .is_some_and(|it| body.opcode(it).is_pad())
            || sources.len() > 1 && sources.iter().any(is_call);
        for &variable in liveness.live_in[block.index()].iter().filter(|_| reloads) {
            let now = self.arrive(body, block, variable, is_pad);
            self.set(block, variable, now);
        }
        // The result of an `invoke` is first known here.
        if let &[from] = sources
            && let Some(variable) = body.last(from).and_then(|it| liveness.variable(it))
            && !is_pad
            && self.advice.stored_in[variable as usize] == Some(from)
        {
            self.unstored.insert(variable);
            self.due.push(variable);
        }
        let params = body.params().filter(|_| Some(block) == body.entry());
        for variable in params.filter_map(|it| liveness.variable(it)) {
            self.define(body, block, variable);
        }
    }

    fn block(&mut self, body: &mut Body, block: Block) {
        let Spiller {
            safepoints,
            liveness,
            slots,
            start,
            ..
        } = *self.spiller;
        let mut ending = &slots.releases[block.index()];
        let mut has_frame = Some(block) != body.entry();
        let mut next = body.first(block);
        while let Some(inst) = next {
            next = body.next(inst);
            let (opcode, is_safepoint) = (body.opcode(inst), safepoints.contains(inst));
            has_frame |= inst == start;
            if !self.due.is_empty() && has_frame && opcode != Opcode::Phi && !opcode.is_pad() {
                let mut due = std::mem::take(&mut self.due);
                due.drain(..).for_each(|it| self.store(body, it, inst));
                self.due = due;
            }
            if opcode != Opcode::Phi {
                liveness.replace_uses(body, inst, |body, it| self.refresh(body, it, inst));
            }
            self.release(&mut ending, inst, false);
            while let Some(&variable) = self.unstored.members().last().filter(|_| is_safepoint) {
                self.store(body, variable, inst);
            }
            if let Some(dead) = &mut self.dead
                && (is_safepoint || next.is_none() && dead.must_settle(body, block, inst))
            {
                dead.null(body, inst);
            }
            self.release(&mut ending, inst, true);
            self.stretch += u32::from(is_safepoint);
            if let Some(variable) = liveness.variable(inst) {
                self.define(body, block, variable);
            }
        }
        self.due.clear();
        self.dead.iter_mut().for_each(|dead| dead.leave(block));
    }

    fn store(&mut self, body: &mut Body, variable: Variable, anchor: Inst) {
        if self.unstored.contains(variable) {
            self.unstored.remove(variable);
            self.spiller
                .store(body, self.copies[variable as usize].1, variable, anchor);
        }
    }

    #[inline(always)]
    fn release(&mut self, ending: &mut &[Release], inst: Inst, is_after: bool) {
        while let Some(variable) = Release::take(ending, inst, is_after) {
            self.unstored.remove(variable);
            self.dead.iter_mut().for_each(|dead| dead.release(variable));
        }
    }

    fn define(&mut self, body: &Body, block: Block, variable: Variable) {
        let value = self.spiller.liveness.values[variable as usize];
        let now = match body.defined_by(value, Opcode::Phi) {
            Some(phi) if !self.spiller.is_eager => self.merge(body, block, phi, variable),
            _ => Whereabouts {
                copy: Some(value),
                is_stored: false,
            },
        };
        self.set(block, variable, now);
    }

    /// A current copy for `user`, which is reloaded if there is none.
    fn refresh(&mut self, body: &mut Body, variable: Variable, user: Inst) -> Value {
        let copy = self.whereabouts(variable).copy;
        let copy = copy.unwrap_or_else(|| self.spiller.reload(body, variable, user));
        self.copies[variable as usize] = (self.stretch, copy);
        copy
    }
}

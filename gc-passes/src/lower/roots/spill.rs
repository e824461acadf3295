//! Keeps references in their slots: a store after each definition, a reload before the first use
//! after a safepoint, and a null before a safepoint in each slot whose value has died.

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::Anchors;
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};

use super::slots::{Release, Slots};
use crate::lower::liveness::{LiveSet, Liveness, Safepoints};
use crate::lower::scope::{Scope, no_place_after};
use crate::lower::ssa::Variable;

/// Dead slots are nulled at the end of a block when more than this many would be carried on.
const MOST_CARRIED: usize = 32;

pub(super) struct Spiller<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) cfg: &'a Cfg,
    pub(super) safepoints: &'a Safepoints,
    pub(super) liveness: &'a Liveness,
    pub(super) slots: &'a Slots,
    /// The address of each slot. All of them hold null when `start` is reached.
    pub(super) addresses: &'a [Value],
    pub(super) start: Inst,
    pub(super) reloads: bool,
}

/// What changes during the walk.
struct State {
    /// For each variable, a copy and the stretch between safepoints during which it is right.
    copies: Vec<(u32, Value)>,
    stretch: u32,
    /// The slots that may hold a dead reference.
    dead: LiveSet,
    /// For each block, those that it leaves to its successors.
    carried: Vec<Vec<u32>>,
}

impl Spiller<'_> {
    pub(super) fn spill(&self, body: &mut Body) -> Result<(), Diagnostic> {
        let mut state = State {
            copies: self
                .liveness
                .values
                .iter()
                .map(|&value| (0, value))
                .collect(),
            stretch: 0,
            dead: LiveSet::new(self.slots.kinds.len()),
            carried: vec![Vec::new(); body.block_count()],
        };
        for &block in self.cfg.order() {
            self.spill_block(body, block, &mut state);
        }
        let mut anchors = Anchors::default();
        // Last, so that the walk does not take these for uses.
        for (value, slots) in self.liveness.values.iter().zip(&self.slots.of) {
            let anchor = value
                .as_inst()
                .map_or(Some(self.start), |_| anchors.after(body, *value));
            let mut builder = self
                .scope
                .before(body, anchor.ok_or_else(|| no_place_after(body, *value))?);
            let lanes = self
                .scope
                .context
                .lane_count(builder.body().type_of(*value));
            for (lane, &slot) in (0..).zip(slots) {
                let scalar = lanes.map_or(*value, |_| builder.extract_lane(*value, lane));
                builder.store(scalar, self.addresses[slot as usize]);
            }
        }
        Ok(())
    }

    fn slots_of(&self, variables: &[Variable]) -> impl Iterator<Item = u32> {
        variables
            .iter()
            .flat_map(|&it| &self.slots.of[it as usize])
            .copied()
    }

    fn spill_block(&self, body: &mut Body, block: Block, state: &mut State) {
        state.stretch += 1;
        state.dead.clear();
        for from in self.cfg.predecessors(block).iter().map(|from| from.index()) {
            let held = self.slots_of(&self.slots.live_out[from]);
            for slot in held.chain(state.carried[from].iter().copied()) {
                state.dead.insert(slot);
            }
        }
        self.slots_of(&self.liveness.live_in[block.index()])
            .for_each(|slot| state.dead.remove(slot));
        for param in body.params().filter(|_| Some(block) == body.entry()) {
            self.define(body, param, state);
        }
        let mut ending = &self.slots.releases[block.index()];
        let mut next = body.first(block);
        while let Some(inst) = next {
            next = body.next(inst);
            if body.opcode(inst) != Opcode::Phi {
                (0..body.operands(inst).len())
                    .for_each(|it| self.refresh(body, inst, it, inst, state));
            }
            for &(phi, position) in self.liveness.edge_uses[block.index()]
                .iter()
                .take_while(|_| next.is_none())
            {
                self.refresh(body, phi, position as usize, inst, state);
            }
            self.release(&mut ending, inst, false, state);
            if self.safepoints.contains(inst)
                || next.is_none() && self.must_settle(body, block, inst, state)
            {
                self.null_dead_slots(body, inst, state);
            }
            self.release(&mut ending, inst, true, state);
            state.stretch += u32::from(self.safepoints.contains(inst));
            self.define(body, inst.into(), state);
        }
        state.carried[block.index()] = state.dead.members().to_vec();
    }

    fn release(&self, ending: &mut &[Release], inst: Inst, is_after: bool, state: &mut State) {
        while let [next, rest @ ..] = *ending
            && (next.inst, next.is_after) == (inst, is_after)
        {
            self.slots_of(&[next.variable])
                .for_each(|slot| _ = state.dead.insert(slot));
            *ending = rest;
        }
    }

    /// A loop header has been walked already, so nothing can be carried to it.
    fn must_settle(&self, body: &Body, block: Block, terminator: Inst, state: &State) -> bool {
        let is_behind = |next| self.cfg.position(next) <= self.cfg.position(block);
        let is_crowded = state.dead.members().len() > MOST_CARRIED;
        !body.opcode(terminator).is_pad()
            && body
                .successors(block)
                .any(|next| is_crowded || is_behind(next))
    }

    fn null_dead_slots(&self, body: &mut Body, anchor: Inst, state: &mut State) {
        let mut builder = self.scope.before(body, anchor);
        for &slot in state.dead.members() {
            let null = builder.zero(
                self.scope
                    .context
                    .pointer_type(self.slots.kinds[slot as usize].space),
            );
            builder.store(null, self.addresses[slot as usize]);
        }
        state.dead.clear();
    }

    fn define(&self, body: &Body, value: Value, state: &mut State) {
        if let Some(variable) = self.liveness.variable(body, value) {
            state.copies[variable as usize] = (state.stretch, value);
            self.slots_of(&[variable])
                .for_each(|slot| state.dead.remove(slot));
        }
    }

    /// Makes an operand a current copy, reloaded before `anchor` if there is none.
    fn refresh(
        &self,
        body: &mut Body,
        user: Inst,
        position: usize,
        anchor: Inst,
        state: &mut State,
    ) {
        let original = body.operands(user)[position];
        let Some(variable) = self
            .liveness
            .variable(body, original)
            .filter(|_| self.reloads)
        else {
            return;
        };
        let copy = &mut state.copies[variable as usize];
        if copy.0 != state.stretch {
            let (context, ty) = (self.scope.context, body.type_of(original));
            let mut builder = self.scope.before(body, anchor);
            let mut whole = builder.zero(ty);
            for (lane, slot) in (0..).zip(self.slots_of(&[variable])) {
                let scalar = builder.load(context.scalar_type(ty), self.addresses[slot as usize]);
                whole = context
                    .lane_count(ty)
                    .map_or(scalar, |_| builder.insert_lane(whole, scalar, lane));
            }
            body.name_after(whole, original);
            *copy = (state.stretch, whole);
        }
        body.operands_mut(user)[position] = copy.1;
    }
}

//! Gives frame slots to the references that are live across safepoints.
//!
//! Two SSA values are live together only if one is live where the other is defined. So a walk in
//! dominance order, which takes any free slot at each definition, needs no interference graph.
//! A phi and its inputs take the same slot where they can, so that nothing is copied on their edges.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Body, Inst, Opcode};
use tenure_core::strategy::Reference;

use crate::lower::analysis::liveness::{Event, LiveSet, Liveness, Safepoints};
use crate::lower::analysis::ssa::Variable;
use crate::lower::scope::Scope;

#[derive(Clone, Copy)]
pub(super) struct Release {
    inst: Inst,
    variable: Variable,
    /// Whether the slot is needed during the instruction, and not just for its operand.
    is_after: bool,
}

impl Release {
    /// Takes the first of `ending`, if it is due at this moment, and returns its variable.
    #[inline]
    pub(super) fn take(ending: &mut &[Self], inst: Inst, is_after: bool) -> Option<Variable> {
        let (next, rest) = ending.split_first()?;
        ((next.inst, next.is_after) == (inst, is_after)).then(|| {
            *ending = rest;
            next.variable
        })
    }
}

pub(super) struct Slots {
    /// For each variable, a slot for each lane.
    pub(super) of: Vec<SmallVec<[u32; 1]>>,
    pub(super) kinds: Vec<Reference>,
    /// For each block, in order, where a variable gives up its slot.
    pub(super) releases: Groups<Release>,
    /// For each block, in order, what is live at its end.
    pub(super) live_out: Groups<Variable>,
    /// Each safepoint, with a bit for each slot that is in use during it, unless they are wide.
    pub(super) in_use: Vec<(Inst, u64)>,
}

impl Slots {
    pub(super) fn assign(
        scope: &Scope,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        liveness: &Liveness,
        reloads: bool,
    ) -> Self {
        let mut releases = Vec::with_capacity(2 * liveness.values.len());
        let (mut live_out, mut ended) = (Vec::with_capacity(4 * body.block_count()), Vec::new());
        let mut live = LiveSet::new(liveness.values.len());
        for &block in cfg.order() {
            let key = block.index() as u32;
            liveness.live_out(body, block, &mut live);
            let first = live_out.len();
            live_out.extend(live.members().iter().map(|&variable| (key, variable)));
            live_out[first..].sort_unstable();
            let release = |inst, is_after| {
                move |variable| {
                    (
                        key,
                        Release {
                            inst,
                            variable,
                            is_after,
                        },
                    )
                }
            };
            liveness.walk_back(body, block, safepoints, &mut live, |event, _| match event {
                Event::LastUse(inst, variable) if reloads => {
                    releases.push(release(inst, false)(variable))
                }
                // What is never reloaded needs its slot only until its last safepoint.
                Event::LastUse(_, variable) => ended.push(variable),
                Event::Safepoint(inst) => releases.extend(ended.drain(..).map(release(inst, true))),
            });
            if let Some(first) = body.first(block) {
                releases.extend(ended.drain(..).map(release(first, false)));
            }
        }
        releases.reverse();
        let releases = Groups::new(body.block_count(), &releases);
        let mut of = vec![SmallVec::new(); liveness.values.len()];
        let mut pool = Pool::default();
        let mut kin = Kin::new(body, liveness);
        let mut in_use = Vec::with_capacity(safepoints.all().len());
        for &block in cfg.order() {
            pool.enter_block(
                liveness.live_in[block.index()]
                    .iter()
                    .flat_map(|&it| &of[it as usize]),
            );
            let (mut ending, first) = (&releases[block.index()], in_use.len());
            let params = body.params().filter(|_| Some(block) == body.entry());
            for variable in params.filter_map(|it| liveness.variable(it)) {
                of[variable as usize] = kin.choose(scope, body, liveness, &of, &mut pool, variable);
            }
            for inst in body.insts(block) {
                let mut release = |pool: &mut Pool, is_after| {
                    while let Some(dead) = Release::take(&mut ending, inst, is_after) {
                        of[dead as usize]
                            .iter()
                            .for_each(|&slot| pool.release(slot));
                    }
                };
                release(&mut pool, false);
                if safepoints.contains(inst) {
                    in_use.push((inst, pool.first_taken));
                    release(&mut pool, true);
                }
                if let Some(variable) = liveness.variable(inst) {
                    of[variable as usize] =
                        kin.choose(scope, body, liveness, &of, &mut pool, variable);
                }
            }
            in_use[first..].reverse();
        }
        Self {
            of,
            kinds: pool.kinds,
            releases,
            live_out: Groups::new(body.block_count(), &live_out),
            in_use,
        }
    }

    /// Whether a word has too few bits to tell which slots are in use.
    pub(super) fn is_wide(&self) -> bool {
        self.kinds.len() > u64::BITS as usize
    }
}

/// The variables that phis join.
struct Kin {
    /// For each variable, the first phi that takes it.
    heirs: Vec<Option<Variable>>,
    /// For each phi, its own slot, or else the one that its first input got.
    slots: Vec<Option<u32>>,
}

impl Kin {
    fn new(body: &Body, liveness: &Liveness) -> Self {
        let mut heirs = vec![None; liveness.values.len()];
        for (phi, &value) in (0..).zip(&liveness.values) {
            let inputs = body
                .defined_by(value, Opcode::Phi)
                .map(|it| body.incoming(it));
            for input in inputs
                .into_iter()
                .flatten()
                .filter_map(|it| liveness.variable(it.0))
            {
                heirs[input as usize].get_or_insert(phi);
            }
        }
        Self {
            slots: vec![None; heirs.len()],
            heirs,
        }
    }

    /// Takes a slot for each lane of a variable that is being defined.
    fn choose(
        &mut self,
        scope: &Scope,
        body: &Body,
        liveness: &Liveness,
        of: &[SmallVec<[u32; 1]>],
        pool: &mut Pool,
        variable: Variable,
    ) -> SmallVec<[u32; 1]> {
        let ty = body.type_of(liveness.values[variable as usize]);
        let Some(kind) = scope.reference(ty) else {
            return SmallVec::new();
        };
        let slots: SmallVec<_> = match scope.context.lane_count(ty) {
            None | Some(1) => {
                let liked = self
                    .liked(body, liveness, of, variable)
                    .find(|&it| pool.claim(it, kind));
                [liked.unwrap_or_else(|| pool.take(kind))].into()
            }
            Some(lanes) => (0..lanes).map(|_| pool.take(kind)).collect(),
        };
        self.note(variable, slots.first().copied());
        slots
    }

    /// The slots that would save a variable a copy, best first.
    fn liked(
        &self,
        body: &Body,
        liveness: &Liveness,
        of: &[SmallVec<[u32; 1]>],
        variable: Variable,
    ) -> impl Iterator<Item = u32> {
        let phi = body.defined_by(liveness.values[variable as usize], Opcode::Phi);
        let inputs = phi.into_iter().flat_map(|it| body.incoming(it));
        let inputs = inputs.filter_map(|it| of[liveness.variable(it.0)? as usize].first().copied());
        let heir = self.heirs[variable as usize].and_then(|it| self.slots[it as usize]);
        inputs.chain(heir)
    }

    fn note(&mut self, variable: Variable, slot: Option<u32>) {
        self.slots[variable as usize] = slot;
        if let Some(heir) = self.heirs[variable as usize] {
            self.slots[heir as usize] = self.slots[heir as usize].or(slot);
        }
    }
}

/// The free slots during a walk through one block. The lowest goes first, so those in use stay close.
#[derive(Default)]
struct Pool {
    kinds: Vec<Reference>,
    /// For each slot, the visit during which it is taken.
    taken: Vec<u32>,
    visit: u32,
    /// A bit for each of the first 64 slots that is taken.
    first_taken: u64,
    shelves: SmallVec<[Shelf; 1]>,
}

/// The slots of one kind.
struct Shelf {
    kind: Reference,
    all: Vec<u32>,
    /// So many have been looked at during this visit.
    searched: usize,
    /// Some may have been taken again.
    released: BinaryHeap<Reverse<u32>>,
}

impl Pool {
    fn enter_block<'a>(&mut self, held: impl Iterator<Item = &'a u32>) {
        self.visit += 1;
        for shelf in &mut self.shelves {
            shelf.searched = 0;
            shelf.released.clear();
        }
        self.first_taken = 0;
        held.for_each(|&slot| self.occupy(slot));
    }

    fn occupy(&mut self, slot: u32) {
        self.taken[slot as usize] = self.visit;
        self.first_taken |= 1u64.unbounded_shl(slot);
    }

    fn shelf_of(&mut self, kind: Reference) -> usize {
        let known = self.shelves.iter().position(|it| it.kind == kind);
        known.unwrap_or_else(|| {
            self.shelves.push(Shelf {
                kind,
                all: Vec::new(),
                searched: 0,
                released: BinaryHeap::new(),
            });
            self.shelves.len() - 1
        })
    }

    fn release(&mut self, slot: u32) {
        self.taken[slot as usize] = 0;
        self.first_taken &= !1u64.unbounded_shl(slot);
        let shelf = self.shelf_of(self.kinds[slot as usize]);
        self.shelves[shelf].released.push(Reverse(slot));
    }

    /// Takes a slot if it is free and of this kind.
    fn claim(&mut self, slot: u32, kind: Reference) -> bool {
        let is_free = self.kinds[slot as usize] == kind && self.taken[slot as usize] != self.visit;
        if is_free {
            self.occupy(slot);
        }
        is_free
    }

    fn take(&mut self, kind: Reference) -> u32 {
        let place = self.shelf_of(kind);
        loop {
            let shelf = &mut self.shelves[place];
            let slot = shelf.released.pop().map_or_else(
                || {
                    if shelf.searched == shelf.all.len() {
                        shelf.all.push(self.kinds.len() as u32);
                        self.kinds.push(kind);
                        self.taken.push(0);
                    }
                    shelf.searched += 1;
                    shelf.all[shelf.searched - 1]
                },
                |Reverse(slot)| slot,
            );
            if self.claim(slot, kind) {
                return slot;
            }
        }
    }
}

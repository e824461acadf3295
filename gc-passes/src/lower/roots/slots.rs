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

use crate::lower::liveness::{Event, LiveSet, Liveness, Safepoints};
use crate::lower::scope::Scope;
use crate::lower::ssa::Variable;

#[derive(Clone, Copy)]
pub(super) struct Release {
    pub(super) inst: Inst,
    pub(super) variable: Variable,
    /// Whether the slot is needed during the instruction, and not just for its operand.
    pub(super) is_after: bool,
}

pub(super) struct Slots {
    /// For each variable, a slot for each lane.
    pub(super) of: Vec<SmallVec<[u32; 1]>>,
    pub(super) kinds: Vec<Reference>,
    /// For each block, in order, where a variable gives up its slot.
    pub(super) releases: Groups<Release>,
    /// For each block, in order, what is live at its end.
    pub(super) live_out: Groups<Variable>,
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
        let (mut releases, mut live_out, mut ended) = (Vec::new(), Vec::new(), Vec::new());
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
        for &block in cfg.order() {
            pool.enter_block(
                liveness.live_in[block.index()]
                    .iter()
                    .flat_map(|&it| &of[it as usize]),
            );
            let mut ending = releases[block.index()].iter().peekable();
            let params = body.params().filter(|_| Some(block) == body.entry());
            for value in params.chain(body.insts(block).map(Into::into)) {
                while let Some(dead) = ending.next_if(|it| value == it.inst.into()) {
                    of[dead.variable as usize]
                        .iter()
                        .for_each(|&slot| pool.release(slot));
                }
                if let Some(variable) = liveness.variable(body, value)
                    && let Some(kind) = scope.reference(body.type_of(value))
                {
                    let lanes = scope.context.lane_count(body.type_of(value)).unwrap_or(1);
                    let liked = kin
                        .liked(body, liveness, &of, variable)
                        .find(|&it| lanes == 1 && pool.claim(it, kind));
                    of[variable as usize] = match liked {
                        Some(slot) => [slot].into(),
                        None => (0..lanes).map(|_| pool.take(kind)).collect(),
                    };
                    kin.note(variable, of[variable as usize].first().copied());
                }
            }
        }
        Self {
            of,
            kinds: pool.kinds,
            releases,
            live_out: Groups::new(body.block_count(), &live_out),
        }
    }

    /// Whether a word has too few bits to tell which slots are in use.
    pub(super) fn is_wide(&self) -> bool {
        self.kinds.len() > u64::BITS as usize
    }

    /// Each safepoint, with a bit for each slot that is in use during it. They must not be wide.
    pub(super) fn in_use(
        &self,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        liveness: &Liveness,
    ) -> Vec<(Inst, u64)> {
        let (mut found, mut live) = (Vec::new(), LiveSet::new(liveness.values.len()));
        for &block in cfg.order().iter().filter(|&&it| safepoints.any_in(it)) {
            liveness.live_out(body, block, &mut live);
            liveness.walk_back(body, block, safepoints, &mut live, |event, live| {
                if let Event::Safepoint(inst) = event {
                    let slots = live.members().iter().flat_map(|&it| &self.of[it as usize]);
                    found.push((inst, slots.fold(0, |bits, slot| bits | 1 << slot)));
                }
            });
        }
        found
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
                .filter_map(|it| liveness.variable(body, it.0))
            {
                heirs[input as usize].get_or_insert(phi);
            }
        }
        Self {
            slots: vec![None; heirs.len()],
            heirs,
        }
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
        let inputs =
            inputs.filter_map(|it| of[liveness.variable(body, it.0)? as usize].first().copied());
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
        held.for_each(|&slot| self.taken[slot as usize] = self.visit);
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
        let shelf = self.shelf_of(self.kinds[slot as usize]);
        self.shelves[shelf].released.push(Reverse(slot));
    }

    /// Takes a slot if it is free and of this kind.
    fn claim(&mut self, slot: u32, kind: Reference) -> bool {
        self.kinds[slot as usize] == kind
            && std::mem::replace(&mut self.taken[slot as usize], self.visit) != self.visit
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

//! Gives frame slots to the references that are live across safepoints.
//!
//! Two SSA values are live together only if one is live where the other is defined. So a walk in
//! dominance order, which takes any free slot at each definition, needs no interference graph.

use smallvec::SmallVec;
use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Body, Inst};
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
    /// For each block, what is live at its end.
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
            live_out.extend(live.members().iter().map(|&variable| (key, variable)));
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
                    of[variable as usize] = (0..lanes).map(|_| pool.take(kind)).collect();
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
}

/// The free slots during a walk through one block.
#[derive(Default)]
struct Pool {
    kinds: Vec<Reference>,
    /// For each slot, the last visit that found it taken.
    held_on_entry: Vec<u32>,
    visit: u32,
    shelves: SmallVec<[Shelf; 1]>,
}

/// The slots of one kind.
struct Shelf {
    kind: Reference,
    all: Vec<u32>,
    /// So many have been looked at during this visit.
    searched: usize,
    released: Vec<u32>,
}

impl Pool {
    fn enter_block<'a>(&mut self, held: impl Iterator<Item = &'a u32>) {
        self.visit += 1;
        for shelf in &mut self.shelves {
            shelf.searched = 0;
            shelf.released.clear();
        }
        held.for_each(|&slot| self.held_on_entry[slot as usize] = self.visit);
    }

    fn shelf_of(&mut self, kind: Reference) -> usize {
        let known = self.shelves.iter().position(|it| it.kind == kind);
        known.unwrap_or_else(|| {
            self.shelves.push(Shelf {
                kind,
                all: Vec::new(),
                searched: 0,
                released: Vec::new(),
            });
            self.shelves.len() - 1
        })
    }

    fn release(&mut self, slot: u32) {
        let shelf = self.shelf_of(self.kinds[slot as usize]);
        self.shelves[shelf].released.push(slot);
    }

    fn take(&mut self, kind: Reference) -> u32 {
        let shelf = self.shelf_of(kind);
        let shelf = &mut self.shelves[shelf];
        shelf.released.pop().unwrap_or_else(|| {
            let is_held = |&slot: &u32| self.held_on_entry[slot as usize] == self.visit;
            while shelf.all.get(shelf.searched).is_some_and(is_held) {
                shelf.searched += 1;
            }
            if shelf.searched == shelf.all.len() {
                shelf.all.push(self.kinds.len() as u32);
                self.kinds.push(kind);
                self.held_on_entry.push(0);
            }
            shelf.searched += 1;
            shelf.all[shelf.searched - 1]
        })
    }
}

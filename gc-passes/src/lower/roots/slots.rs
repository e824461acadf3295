//! Gives frame slots to the references that are live across safepoints.
//!
//! Two SSA values are live together only if one is live where the other is defined. So a walk in
//! dominance order, which takes any free slot at each definition, needs no interference graph.

use smallvec::SmallVec;
use tenure_core::Context;
use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Body, Inst};

use crate::lower::liveness::{Event, LiveSet, Liveness, Safepoints};
use crate::lower::ssa::Variable;

pub(super) struct Slots {
    /// For each variable, a slot for each lane.
    pub(super) of: Vec<SmallVec<[u32; 1]>>,
    pub(super) count: usize,
    /// For each block, in order, the instructions that use a variable for the last time.
    pub(super) last_uses: Groups<(Inst, Variable)>,
    /// For each block, what is live at its end.
    pub(super) live_out: Groups<Variable>,
}

impl Slots {
    pub(super) fn assign(
        context: &Context,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        liveness: &Liveness,
    ) -> Self {
        let (mut last_uses, mut live_out) = (Vec::new(), Vec::new());
        let mut live = LiveSet::new(liveness.values.len());
        for &block in cfg.order() {
            let key = block.index() as u32;
            liveness.live_out(body, block, &mut live);
            live_out.extend(live.members().iter().map(|&variable| (key, variable)));
            liveness.walk_back(body, block, safepoints, &mut live, |event, _| {
                if let Event::LastUse(inst, variable) = event {
                    last_uses.push((key, (inst, variable)));
                }
            });
        }
        last_uses.reverse();
        let last_uses = Groups::new(body.block_count(), &last_uses);
        let mut of = vec![SmallVec::new(); liveness.values.len()];
        let mut pool = Pool::default();
        for &block in cfg.order() {
            pool.enter_block(
                liveness.live_in[block.index()]
                    .iter()
                    .flat_map(|&it| &of[it as usize]),
            );
            let mut ending = last_uses[block.index()].iter().peekable();
            let params = body.params().filter(|_| Some(block) == body.entry());
            for value in params.chain(body.insts(block).map(Into::into)) {
                while let Some(&(_, dead)) = ending.next_if(|&&(user, _)| value == user.into()) {
                    pool.released.extend_from_slice(&of[dead as usize]);
                }
                if let Some(variable) = liveness.variable(body, value) {
                    let lanes = context.lane_count(body.type_of(value)).unwrap_or(1);
                    of[variable as usize] = (0..lanes).map(|_| pool.take()).collect();
                }
            }
        }
        Self {
            of,
            count: pool.held_on_entry.len(),
            last_uses,
            live_out: Groups::new(body.block_count(), &live_out),
        }
    }
}

/// The free slots during a walk through one block.
#[derive(Default)]
struct Pool {
    /// For each slot, the last visit that found it taken.
    held_on_entry: Vec<u32>,
    visit: u32,
    /// The slots below this have been looked at during this visit.
    searched: usize,
    released: Vec<u32>,
}

impl Pool {
    fn enter_block<'a>(&mut self, held: impl Iterator<Item = &'a u32>) {
        self.visit += 1;
        self.searched = 0;
        self.released.clear();
        held.for_each(|&slot| self.held_on_entry[slot as usize] = self.visit);
    }

    fn take(&mut self) -> u32 {
        self.released.pop().unwrap_or_else(|| {
            while self.held_on_entry.get(self.searched) == Some(&self.visit) {
                self.searched += 1;
            }
            self.searched += 1;
            if self.searched > self.held_on_entry.len() {
                self.held_on_entry.push(0);
            }
            self.searched as u32 - 1
        })
    }
}

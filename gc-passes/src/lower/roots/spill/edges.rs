//! Where each variable is at the start of a block, and the code on the edges that puts it there.

use smallvec::SmallVec;
use tenure_core::ir::{Block, Body, DetailsId, Inst, Opcode, Value};

use super::{Spiller, Walk, Whereabouts};
use crate::lower::analysis::ssa::{Forwarding, Variable};
use crate::lower::roots::heat::Collects;

/// What a block expects of all its predecessors.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    variable: Variable,
    is_stored: bool,
    /// A new phi, which takes a copy from each.
    phi: Option<Inst>,
}

/// What is known of the edges between blocks.
pub(super) struct Edges {
    /// Parallel to the lists of `Slots::live_out`, with where each begins.
    exits: Vec<Whereabouts>,
    starts: Vec<Option<usize>>,
    demands: Vec<(Block, Demand)>,
    /// The function's own phis whose inputs arrive in their slot, and whether they are phis no more.
    stored_phis: Vec<(Inst, Variable, bool)>,
}

impl Edges {
    pub(super) fn new(body: &Body) -> Self {
        Self {
            exits: Vec::with_capacity(4 * body.block_count()),
            starts: vec![None; body.block_count()],
            demands: Vec::new(),
            stored_phis: Vec::new(),
        }
    }

    /// `None` until the block has been walked.
    fn place(&self, spiller: &Spiller, from: Block, variable: Variable) -> Option<usize> {
        let start = self.starts[from.index()]?;
        Some(
            start
                + spiller.slots.live_out[from.index()]
                    .binary_search(&variable)
                    .ok()?,
        )
    }
}

impl Walk<'_> {
    fn at_exit(&self, from: Block, variable: Variable) -> Option<Whereabouts> {
        Some(self.edges.exits[self.edges.place(self.spiller, from, variable)?])
    }

    pub(super) fn leave(&mut self, block: Block) {
        self.edges.starts[block.index()] = Some(self.edges.exits.len());
        for &variable in &self.spiller.slots.live_out[block.index()] {
            self.edges.exits.push(self.whereabouts(variable));
        }
    }

    /// Decides where a variable is that is live into a block. `is_pad` means that no edge to it has
    /// room for a reload.
    pub(super) fn arrive(
        &mut self,
        body: &mut Body,
        block: Block,
        variable: Variable,
        is_pad: bool,
    ) -> Whereabouts {
        let Spiller { cfg, heat, .. } = *self.spiller;
        // Most blocks have one way in, which leaves nothing to settle but whether to keep the copy.
        if let &[from] = cfg.predecessors(block)
            && !is_pad
            && let Some(Whereabouts { copy, is_stored }) = self.at_exit(from, variable)
            && (is_stored || copy.is_some())
        {
            let copy = copy.filter(|_| !is_stored || self.advice.is_wanted(block, variable));
            return Whereabouts { copy, is_stored };
        }
        let (mut all_stored, mut hot_have_copies) = (true, true);
        let (mut first, mut is_same) = (None, !heat.is_header(block));
        for &from in cfg.predecessors(block) {
            if let Some(exit) = self.at_exit(from, variable) {
                all_stored &= exit.is_stored;
                hot_have_copies &=
                    exit.copy.is_some() || heat.is_cold(from) && !heat.is_cold(block);
                is_same &= *first.get_or_insert(exit.copy) == exit.copy;
            }
        }
        let is_wanted = || self.advice.is_wanted(block, variable);
        let (is_stored, needs_copy) = match heat.of_loop(block).filter(|_| heat.is_header(block)) {
            _ if is_pad => (true, false),
            Some(Collects::Often) => (true, false),
            Some(Collects::Rarely) => (true, is_wanted()),
            Some(Collects::Never) => (all_stored, !all_stored || is_wanted()),
            None => (all_stored, !all_stored || hot_have_copies && is_wanted()),
        };
        let shared = first.flatten().filter(|_| is_same && needs_copy);
        let phi = (needs_copy && shared.is_none()).then(|| {
            let model = self.spiller.liveness.values[variable as usize];
            let phi = body.create_inst(Opcode::Phi, body.type_of(model), DetailsId::default(), &[]);
            body.name_after(phi, model);
            phi
        });
        if phi.is_some() || is_stored && (!all_stored || heat.is_header(block)) {
            self.edges.demands.push((
                block,
                Demand {
                    variable,
                    is_stored,
                    phi,
                },
            ));
        }
        Whereabouts {
            copy: shared.or(phi.map(Value::from)),
            is_stored,
        }
    }

    /// The same for a phi. It starts in its slot if enough of its inputs are in that slot anyway.
    pub(super) fn merge(
        &mut self,
        body: &Body,
        block: Block,
        phi: Inst,
        variable: Variable,
    ) -> Whereabouts {
        let Spiller { liveness, heat, .. } = *self.spiller;
        let (mut free, mut stores) = (0, 0);
        let (mut is_possible, mut hot_have_copies) = (true, true);
        for (input, from) in body.incoming(phi) {
            let input = liveness.variable(input);
            let exit = input.and_then(|it| self.at_exit(from, it));
            let shares = self.spiller.share_slot(input, Some(variable));
            // On another edge, the slot may have another use.
            is_possible &= shares || body.successors(from).nth(1).is_none();
            if !heat.is_cold(from) || heat.is_cold(block) {
                let will_be_stored =
                    || input.is_some_and(|it| self.advice.stored_in[it as usize].is_some());
                match shares && exit.map_or_else(will_be_stored, |it| it.is_stored) {
                    true => free += 1,
                    false => stores += 1,
                }
                hot_have_copies &= exit.is_none_or(|it| it.copy.is_some());
            }
        }
        let is_header = heat.is_header(block);
        let is_tight = is_header && heat.of_loop(block) != Some(Collects::Often);
        let is_stored = is_possible && !is_tight && free > 0 && stores <= 2 * free;
        let stays =
            !is_stored || !is_header && hot_have_copies && self.advice.is_wanted(block, variable);
        if is_stored {
            self.edges.stored_phis.push((phi, variable, !stays));
        }
        Whereabouts {
            copy: stays.then_some(phi.into()),
            is_stored,
        }
    }

    /// A copy at the end of a block, which is reloaded there if there is none.
    fn copy_at_exit(&mut self, body: &mut Body, from: Block, value: Value) -> Value {
        let variable = self.spiller.liveness.variable(value);
        let place = variable.and_then(|it| self.edges.place(self.spiller, from, it));
        let (Some(variable), Some(place), Some(end)) = (variable, place, body.last(from)) else {
            return value;
        };
        let copy = &mut self.edges.exits[place].copy;
        *copy.get_or_insert_with(|| self.spiller.reload(body, variable, end))
    }

    fn store_at_exit(&mut self, body: &mut Body, from: Block, variable: Variable) {
        if let Some(place) = self.edges.place(self.spiller, from, variable)
            && let Whereabouts {
                copy: Some(copy),
                is_stored: is_stored @ false,
            } = &mut self.edges.exits[place]
            && let Some(end) = body.last(from)
        {
            *is_stored = true;
            self.spiller.store(body, *copy, variable, end);
        }
    }

    /// Writes the code of all edges, at the end of the blocks that they leave.
    pub(super) fn connect(mut self, body: &mut Body) {
        let Spiller { cfg, liveness, .. } = *self.spiller;
        let mut phis = Vec::new();
        for (
            block,
            Demand {
                variable,
                is_stored,
                phi,
            },
        ) in std::mem::take(&mut self.edges.demands)
        {
            let mut operands = SmallVec::<[Value; 8]>::new();
            for &from in cfg.predecessors(block) {
                if is_stored {
                    self.store_at_exit(body, from, variable);
                }
                if phi.is_some() {
                    let copy = self.copy_at_exit(body, from, liveness.values[variable as usize]);
                    operands.extend([copy, from.into()]);
                }
            }
            phis.extend(
                phi.inspect(|&it| body.set_operands(it, &operands))
                    .map(|it| (it, block)),
            );
        }

        // A phi's slot may still hold the input of another, so these stores come after all reloads.
        let mut moves = Vec::new();
        for (phi, variable, is_gone) in std::mem::take(&mut self.edges.stored_phis) {
            for (input, from) in Vec::from_iter(body.incoming(phi)) {
                match liveness.variable(input) {
                    Some(input) if self.spiller.share_slot(Some(input), Some(variable)) => {
                        self.store_at_exit(body, from, input);
                    }
                    _ => moves.push((self.copy_at_exit(body, from, input), variable, from)),
                }
            }
            if is_gone {
                body.remove(phi);
            }
        }
        for &from in cfg.order() {
            for &(phi, position) in &liveness.edge_uses[from.index()] {
                if body.block_of(phi).is_some() {
                    let input = body.operands(phi)[position as usize];
                    body.operands_mut(phi)[position as usize] =
                        self.copy_at_exit(body, from, input);
                }
            }
        }
        for (value, variable, from) in moves {
            if let Some(end) = body.last(from) {
                self.spiller.store(body, value, variable, end);
            }
        }

        let mut forwarding = Forwarding::default();
        forwarding.collapse(body, phis.iter().map(|&(phi, _)| phi));
        for &(phi, block) in phis.iter().rev() {
            if let Some(first) = body.first(block).filter(|_| !forwarding.is_forwarded(phi)) {
                body.insert_before(phi, first);
            }
        }
        forwarding.apply(body);
    }
}

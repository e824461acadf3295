//! Which SSA values are live at safepoints.

use std::cell::Cell;

use tenure_core::analysis::{Cfg, Groups};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, Inst, Opcode, Value};

use super::ssa::{Mentions, Variable};

/// The safepoints of a function. An instruction that is created later is none.
pub(super) struct Safepoints {
    marks: Vec<Cell<bool>>,
    in_block: Vec<bool>,
    all: Vec<Inst>,
}

impl Safepoints {
    pub(super) fn find(body: &Body, is_safepoint: impl Fn(Inst) -> bool) -> Self {
        let all: Vec<Inst> = body
            .all_insts()
            .filter(|&inst| is_safepoint(inst))
            .collect();
        let marks = vec![Cell::new(false); body.inst_count()];
        let mut in_block = vec![false; body.block_count()];
        for (inst, block) in all.iter().filter_map(|&it| Some((it, body.block_of(it)?))) {
            marks[inst.index()].set(true);
            in_block[block.index()] = true;
        }
        Self {
            marks,
            in_block,
            all,
        }
    }

    #[inline]
    pub(super) fn contains(&self, inst: Inst) -> bool {
        self.marks.get(inst.index()).is_some_and(Cell::get)
    }

    /// For a call that has become the result of its statepoint.
    pub(super) fn forget(&self, inst: Inst) {
        self.marks[inst.index()].set(false);
    }

    pub(super) fn any_in(&self, block: Block) -> bool {
        self.in_block.get(block.index()) == Some(&true)
    }

    pub(super) fn all(&self) -> &[Inst] {
        &self.all
    }
}

/// A set of variables that is cleared and listed in time proportional to its members.
pub(super) struct LiveSet {
    members: Vec<Variable>,
    places: Vec<u32>,
}

impl LiveSet {
    pub(super) fn new(variables: usize) -> Self {
        Self {
            members: Vec::new(),
            places: vec![0; variables],
        }
    }

    #[inline]
    pub(super) fn contains(&self, variable: Variable) -> bool {
        self.members.get(self.places[variable as usize] as usize) == Some(&variable)
    }

    /// Returns whether it is new.
    #[inline]
    pub(super) fn insert(&mut self, variable: Variable) -> bool {
        let is_new = !self.contains(variable);
        if is_new {
            self.places[variable as usize] = self.members.len() as u32;
            self.members.push(variable);
        }
        is_new
    }

    #[inline]
    pub(super) fn remove(&mut self, variable: Variable) {
        if self.contains(variable) {
            let place = self.places[variable as usize];
            self.members.swap_remove(place as usize);
            if let Some(&moved) = self.members.get(place as usize) {
                self.places[moved as usize] = place;
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.members.clear();
    }

    pub(super) fn members(&self) -> &[Variable] {
        &self.members
    }
}

/// What a walk backwards through a block meets.
pub(super) enum Event {
    /// A safepoint, with the set as it is during the call.
    Safepoint(Inst),
    /// The last use of a variable. A use by a phi is not reported.
    LastUse(Inst, Variable),
}

const UNTRACKED: Variable = Variable::MAX;

/// The live ranges of the values that are live across a safepoint. Those are its variables.
pub(super) struct Liveness {
    /// By local index.
    variables: Vec<Variable>,
    pub(super) values: Vec<Value>,
    pub(super) live_in: Groups<Variable>,
    /// For each block, the operands of phis that take a variable from it: each phi and position.
    pub(super) edge_uses: Groups<(Inst, u32)>,
    /// The number of live variables, summed over the safepoints, and its greatest value.
    pub(super) total_live: usize,
    pub(super) most_live: usize,
}

impl Liveness {
    pub(super) fn empty(body: &Body) -> Self {
        Self {
            variables: Vec::new(),
            values: Vec::new(),
            live_in: Groups::new(body.block_count(), &[]),
            edge_uses: Groups::new(body.block_count(), &[]),
            total_live: 0,
            most_live: 0,
        }
    }

    /// Considers the values that `is_tracked` picks.
    pub(super) fn new(
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        is_tracked: impl Fn(Value) -> bool,
    ) -> Result<Self, Diagnostic> {
        let insts = cfg.order().iter().flat_map(|&block| body.insts(block));
        let locals = body.params().chain(insts.map(Value::from));
        let mut values = Vec::with_capacity(body.local_count() / 2);
        locals
            .filter(|&value| is_tracked(value))
            .for_each(|value| values.push(value));
        let mut liveness = Self {
            variables: vec![UNTRACKED; body.local_count()],
            values,
            ..Self::empty(body)
        };
        if !liveness.values.is_empty() {
            liveness.number_values(body);
            liveness.find_ranges(body, cfg)?;
            let crossing = liveness.find_crossing(body, cfg, safepoints);
            liveness.retain(body, cfg, &crossing);
        }
        Ok(liveness)
    }

    fn number_values(&mut self, body: &Body) {
        self.variables.fill(UNTRACKED);
        let places = self
            .values
            .iter()
            .filter_map(|&value| body.local_index(value));
        for (variable, place) in (0..).zip(places) {
            self.variables[place] = variable;
        }
    }

    #[inline]
    pub(super) fn variable(&self, body: &Body, value: impl Into<Value>) -> Option<Variable> {
        let variable = *self.variables.get(body.local_index(value.into())?)?;
        (variable != UNTRACKED).then_some(variable)
    }

    fn find_ranges(&mut self, body: &Body, cfg: &Cfg) -> Result<(), Diagnostic> {
        let home = |value: &Value| value.as_inst().map_or(body.entry(), |it| body.block_of(it));
        let mut mentions = Mentions {
            definitions: (0..).zip(self.values.iter().filter_map(home)).collect(),
            exposed_uses: Vec::with_capacity(body.local_count()),
        };
        let mut edge_uses = Vec::new();
        for &block in cfg.order() {
            for inst in body.insts(block) {
                let operands = body.operands(inst);
                for (position, &operand) in operands.iter().enumerate() {
                    let Some(variable) = self.variable(body, operand) else {
                        continue;
                    };
                    let mut used_in = block;
                    if body.opcode(inst) == Opcode::Phi {
                        used_in = operands[position + 1].as_block().unwrap_or(block);
                        edge_uses.push((used_in.index() as u32, (inst, position as u32)));
                    }
                    if mentions.definitions[variable as usize].1 != used_in {
                        mentions.exposed_uses.push((variable, used_in));
                    }
                }
            }
        }
        self.edge_uses = Groups::new(body.block_count(), &edge_uses);
        self.live_in = mentions.live_ins(cfg, body.block_count(), self.values.len())?;
        Ok(())
    }

    fn find_crossing(&mut self, body: &Body, cfg: &Cfg, safepoints: &Safepoints) -> Vec<bool> {
        let mut crossing = vec![false; self.values.len()];
        let (mut total, mut most) = (0, 0);
        self.visit_crossings(body, cfg, safepoints, |_, fresh, live| {
            fresh.for_each(|variable| crossing[variable as usize] = true);
            (total, most) = (total + live, most.max(live));
        });
        (self.total_live, self.most_live) = (total, most);
        crossing
    }

    /// Visits each safepoint with the variables that are live there and not at the next in its block,
    /// which keeps this linear, and with how many are live in all.
    pub(super) fn visit_crossings(
        &self,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        mut visit: impl FnMut(Inst, &mut dyn Iterator<Item = Variable>, usize),
    ) {
        let (mut live, mut unmarked) = (LiveSet::new(self.values.len()), Vec::new());
        for &block in cfg.order().iter().filter(|&&it| safepoints.any_in(it)) {
            self.live_out(body, block, &mut live);
            unmarked.clear();
            unmarked.extend_from_slice(live.members());
            self.walk_back(
                body,
                block,
                safepoints,
                &mut live,
                |event, live| match event {
                    Event::LastUse(_, variable) => unmarked.push(variable),
                    Event::Safepoint(inst) => {
                        let mut fresh = unmarked.drain(..).filter(|&it| live.contains(it));
                        visit(inst, &mut fresh, live.members().len());
                    }
                },
            );
        }
    }

    fn retain(&mut self, body: &Body, cfg: &Cfg, kept: &[bool]) {
        let all = std::mem::take(&mut self.values);
        let marked = all.iter().zip(kept);
        self.values = marked
            .filter_map(|(&value, &keep)| keep.then_some(value))
            .collect();
        self.number_values(body);
        let (mut live_in, mut edge_uses) = (Vec::new(), Vec::new());
        for block in cfg.order().iter().map(|block| block.index()) {
            let renumbered = self.live_in[block].iter();
            let renumbered = renumbered.filter_map(|&old| self.variable(body, all[old as usize]));
            live_in.extend(renumbered.map(|variable| (block as u32, variable)));
            let uses = self.edge_uses[block].iter();
            let uses = uses.filter(|&&edge_use| self.used_on_edge(body, edge_use).is_some());
            edge_uses.extend(uses.map(|&edge_use| (block as u32, edge_use)));
        }
        self.live_in = Groups::new(body.block_count(), &live_in);
        self.edge_uses = Groups::new(body.block_count(), &edge_uses);
    }

    pub(super) fn used_on_edge(
        &self,
        body: &Body,
        (phi, position): (Inst, u32),
    ) -> Option<Variable> {
        self.variable(body, body.operands(phi)[position as usize])
    }

    /// Fills `live` with what is live at the end of a block.
    pub(super) fn live_out(&self, body: &Body, block: Block, live: &mut LiveSet) {
        live.clear();
        let onward = body
            .successors(block)
            .flat_map(|next| &self.live_in[next.index()]);
        let edge_uses = self.edge_uses[block.index()].iter();
        let merged = edge_uses.filter_map(|&edge_use| self.used_on_edge(body, edge_use));
        onward
            .copied()
            .chain(merged)
            .for_each(|variable| _ = live.insert(variable));
    }

    /// Takes `live` from the end of a block to its start.
    pub(super) fn walk_back(
        &self,
        body: &Body,
        block: Block,
        safepoints: &Safepoints,
        live: &mut LiveSet,
        mut visit: impl FnMut(Event, &LiveSet),
    ) {
        for inst in body.insts_backwards(block) {
            if let Some(defined) = self.variable(body, inst) {
                live.remove(defined);
            }
            if safepoints.contains(inst) {
                visit(Event::Safepoint(inst), live);
            }
            if body.opcode(inst) != Opcode::Phi {
                for used in body
                    .operands(inst)
                    .iter()
                    .filter_map(|&it| self.variable(body, it))
                {
                    if live.insert(used) {
                        visit(Event::LastUse(inst, used), live);
                    }
                }
            }
        }
    }

    /// Visits each safepoint with the values that are live during it.
    pub(super) fn each_set(
        &self,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        visit: &mut dyn FnMut(Inst, &[Value]),
    ) {
        let mut live = LiveSet::new(self.values.len());
        for &block in cfg.order().iter().filter(|&&it| safepoints.any_in(it)) {
            self.live_out(body, block, &mut live);
            self.walk_back(body, block, safepoints, &mut live, |event, live| {
                if let Event::Safepoint(inst) = event {
                    let values = live.members().iter().map(|&it| self.values[it as usize]);
                    visit(inst, &Vec::from_iter(values));
                }
            });
        }
    }

    /// Each of its values, with a safepoint that it is live across, for a message.
    pub(super) fn first_crossings(
        &self,
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
    ) -> Vec<(Value, Inst)> {
        let mut crossed = vec![None; self.values.len()];
        self.visit_crossings(body, cfg, safepoints, |safepoint, fresh, _| {
            fresh.for_each(|variable| _ = crossed[variable as usize].get_or_insert(safepoint));
        });
        let values = self.values.iter().zip(crossed);
        values
            .filter_map(|(&value, safepoint)| Some((value, safepoint?)))
            .collect()
    }
}

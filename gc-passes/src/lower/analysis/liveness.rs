//! Which SSA values are live at safepoints.

mod live_set;
mod safepoints;

use tenure_core::analysis::{Cfg, Groups};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Block, Body, Inst, Opcode, Places, Value};

pub(in crate::lower) use self::live_set::LiveSet;
pub(in crate::lower) use self::safepoints::Safepoints;
use super::ssa::{Mentions, Variable};

/// What a walk backwards through a block meets.
pub(in crate::lower) enum Event {
    /// A safepoint, with the set as it is during the call.
    Safepoint(Inst),
    /// The last use of a variable. A use by a phi is not reported.
    LastUse(Inst, Variable),
}

const UNTRACKED: Variable = Variable::MAX;

/// The live ranges of the values that are live across a safepoint. Those are its variables.
pub(in crate::lower) struct Liveness {
    places: Places,
    /// By place, and then one more that is untracked.
    variables: Vec<Variable>,
    pub(in crate::lower) values: Vec<Value>,
    pub(in crate::lower) live_in: Groups<Variable>,
    /// For each block, the operands of phis that take a variable from it: each phi and position.
    pub(in crate::lower) edge_uses: Groups<(Inst, u32)>,
    /// Each safepoint with the variables that are live there and not at the next in its block, which
    /// keeps this linear.
    pub(in crate::lower) crossings: Vec<(Inst, Variable)>,
    /// The number of live variables, summed over the safepoints, and its greatest value.
    pub(in crate::lower) total_live: usize,
    pub(in crate::lower) most_live: usize,
}

impl Liveness {
    pub(in crate::lower) fn empty(body: &Body) -> Self {
        Self {
            places: Places::default(),
            variables: vec![UNTRACKED],
            crossings: Vec::new(),
            values: Vec::new(),
            live_in: Groups::new(body.block_count(), &[]),
            edge_uses: Groups::new(body.block_count(), &[]),
            total_live: 0,
            most_live: 0,
        }
    }

    /// Considers the values that `is_tracked` picks.
    pub(in crate::lower) fn new(
        body: &Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        is_tracked: impl Fn(Value) -> bool,
    ) -> Result<Self, Diagnostic> {
        let mut values = Vec::with_capacity(body.local_count() / 2);
        values.extend(body.params().filter(|&it| is_tracked(it)));
        for &block in cfg.order() {
            for value in body.insts(block).map(Value::from) {
                if is_tracked(value) {
                    values.push(value);
                }
            }
        }
        let mut liveness = Self::empty(body);
        if !values.is_empty() {
            liveness.places = Places::of_locals(body);
            liveness.track(values);
            liveness.find_ranges(body, cfg)?;
            liveness.find_crossings(body, cfg, safepoints);
            liveness.retain_crossing(body);
        }
        Ok(liveness)
    }

    fn track(&mut self, values: Vec<Value>) {
        self.variables.clear();
        self.variables.resize(self.places.count() + 1, UNTRACKED);
        for (variable, &value) in (0..).zip(&values) {
            self.variables[self.places.of(value)] = variable;
        }
        self.values = values;
    }

    #[inline]
    pub(in crate::lower) fn variable(&self, value: impl Into<Value>) -> Option<Variable> {
        let variable = self.variables[self.places.of(value.into()).min(self.places.count())];
        (variable != UNTRACKED).then_some(variable)
    }

    /// Passes each operand of `user` that is a variable through `replacement`, which may add code.
    #[inline]
    pub(in crate::lower) fn replace_uses(
        &self,
        body: &mut Body,
        user: Inst,
        mut replacement: impl FnMut(&mut Body, Variable) -> Value,
    ) {
        let mut unseen = 0;
        while let Some((position, variable)) = (unseen..)
            .zip(&body.operands(user)[unseen..])
            .find_map(|(position, &it)| Some((position, self.variable(it)?)))
        {
            body.operands_mut(user)[position] = replacement(body, variable);
            unseen = position + 1;
        }
    }

    /// The same for the operands that phis take from a block.
    pub(in crate::lower) fn replace_edge_uses(
        &self,
        body: &mut Body,
        block: Block,
        mut replacement: impl FnMut(&mut Body, Variable) -> Value,
    ) {
        for &edge_use @ (phi, position) in &self.edge_uses[block.index()] {
            if let Some(variable) = self.used_on_edge(body, edge_use) {
                body.operands_mut(phi)[position as usize] = replacement(body, variable);
            }
        }
    }

    fn find_ranges(&mut self, body: &Body, cfg: &Cfg) -> Result<(), Diagnostic> {
        let home = |value: &Value| value.as_inst().map_or(body.entry(), |it| body.block_of(it));
        let mut mentions = Mentions {
            definitions: Vec::with_capacity(self.values.len()),
            exposed_uses: Vec::with_capacity(body.local_count()),
        };
        let homes = self.values.iter().filter_map(home);
        mentions.definitions.extend((0..).zip(homes));
        let mut edge_uses = Vec::new();
        for &block in cfg.order() {
            for inst in body.insts(block) {
                let operands = body.operands(inst);
                for (position, &operand) in operands.iter().enumerate() {
                    let Some(variable) = self.variable(operand) else {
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

    fn find_crossings(&mut self, body: &Body, cfg: &Cfg, safepoints: &Safepoints) {
        let (mut live, mut unmarked) = (LiveSet::new(self.values.len()), Vec::new());
        let (mut crossings, mut total, mut most) = (Vec::with_capacity(self.values.len()), 0, 0);
        for &block in cfg.order().iter().filter(|&&it| safepoints.any_in(it)) {
            self.live_out(body, block, &mut live);
            unmarked.clear();
            unmarked.extend_from_slice(live.members());
            let visit = |event, live: &LiveSet| match event {
                Event::LastUse(_, variable) => unmarked.push(variable),
                Event::Safepoint(inst) => {
                    let fresh = unmarked.drain(..).filter(|&it| live.contains(it));
                    fresh.for_each(|variable| crossings.push((inst, variable)));
                    total += live.members().len();
                    most = live.members().len().max(most);
                }
            };
            self.walk_back(body, block, safepoints, &mut live, visit);
        }
        (self.crossings, self.total_live, self.most_live) = (crossings, total, most);
    }

    /// Forgets the values that cross no safepoint, and numbers the others anew.
    fn retain_crossing(&mut self, body: &Body) {
        let mut numbers = vec![None; self.values.len()];
        for &(_, variable) in &self.crossings {
            numbers[variable as usize] = Some(variable);
        }
        let mut values = Vec::with_capacity(numbers.len());
        for number in numbers.iter_mut().flatten() {
            values.push(self.values[*number as usize]);
            *number = values.len() as Variable - 1;
        }
        self.track(values);
        for (_, variable) in &mut self.crossings {
            *variable = numbers[*variable as usize].unwrap_or(UNTRACKED);
        }
        self.live_in.filter_map(|old| numbers[old as usize]);
        let mut edge_uses = std::mem::replace(&mut self.edge_uses, Groups::new(0, &[]));
        edge_uses.filter_map(|it| self.used_on_edge(body, it).and(Some(it)));
        self.edge_uses = edge_uses;
    }

    pub(in crate::lower) fn used_on_edge(
        &self,
        body: &Body,
        (phi, position): (Inst, u32),
    ) -> Option<Variable> {
        self.variable(body.operands(phi)[position as usize])
    }

    /// Fills `live` with what is live at the end of a block.
    pub(in crate::lower) fn live_out(&self, body: &Body, block: Block, live: &mut LiveSet) {
        live.clear();
        for next in body.successors(block) {
            for &variable in &self.live_in[next.index()] {
                live.insert(variable);
            }
        }
        for &edge_use in &self.edge_uses[block.index()] {
            if let Some(variable) = self.used_on_edge(body, edge_use) {
                live.insert(variable);
            }
        }
    }

    /// Takes `live` from the end of a block to its start.
    pub(in crate::lower) fn walk_back(
        &self,
        body: &Body,
        block: Block,
        safepoints: &Safepoints,
        live: &mut LiveSet,
        mut visit: impl FnMut(Event, &LiveSet),
    ) {
        for inst in body.insts_backwards(block) {
            if let Some(defined) = self.variable(inst) {
                live.remove(defined);
            }
            if safepoints.contains(inst) {
                visit(Event::Safepoint(inst), live);
            }
            if body.opcode(inst) != Opcode::Phi {
                for used in body
                    .operands(inst)
                    .iter()
                    .filter_map(|&it| self.variable(it))
                {
                    if live.insert(used) {
                        visit(Event::LastUse(inst, used), live);
                    }
                }
            }
        }
    }

    /// Visits each safepoint with the values that are live during it.
    pub(in crate::lower) fn each_set(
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
    pub(in crate::lower) fn first_crossings(&self) -> Vec<(Value, Inst)> {
        let mut crossed = vec![None; self.values.len()];
        for &(safepoint, variable) in &self.crossings {
            crossed[variable as usize].get_or_insert(safepoint);
        }
        let values = self.values.iter().zip(crossed);
        values
            .filter_map(|(&value, safepoint)| Some((value, safepoint?)))
            .collect()
    }
}

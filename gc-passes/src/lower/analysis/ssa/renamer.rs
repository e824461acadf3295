//! Gives each variable its current SSA value while a pass walks the blocks in reverse postorder.
//!
//! A phi is made where the values that arrive differ or are not all known yet. At the end, those
//! that turn out to merge one value are dropped.

use std::ops::{Index, IndexMut};

use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Block, Body, DetailsId, Inst, Opcode, Value};

use super::{Forwarding, Variable};

/// What has arrived at a block.
#[derive(Clone, Copy)]
struct Arrivals {
    /// Where its rows begin in `Renamer::rows`.
    start: usize,
    count: usize,
}

pub(crate) struct Renamer<'a> {
    cfg: &'a Cfg,
    live_in: &'a Groups<Variable>,
    current: Vec<Value>,
    /// For each variable, a value whose type and name its phis take.
    models: &'a [Value],
    arrivals: Vec<Arrivals>,
    /// One row for each edge: the block that it leaves, then the value of each live variable.
    rows: Vec<Value>,
    /// Each with its block and its column.
    phis: Vec<(Inst, Block, usize)>,
}

impl<'a> Renamer<'a> {
    /// Each variable starts as its model.
    pub(crate) fn new(
        body: &Body,
        cfg: &'a Cfg,
        live_in: &'a Groups<Variable>,
        models: &'a [Value],
    ) -> Self {
        let mut arrivals = vec![Arrivals { start: 0, count: 0 }; body.block_count()];
        let mut size = 0;
        for &block in cfg.order() {
            arrivals[block.index()].start = size;
            size += cfg.predecessors(block).len() * (1 + live_in[block.index()].len());
        }
        Self {
            cfg,
            live_in,
            current: models.to_vec(),
            models,
            arrivals,
            rows: vec![Value::param(0); size],
            phis: Vec::new(),
        }
    }

    fn column(&self, block: Block, column: usize) -> impl Iterator<Item = Value> {
        let Arrivals { start, count } = self.arrivals[block.index()];
        let width = 1 + self.live_in[block.index()].len();
        (0..count).map(move |row| self.rows[start + row * width + column])
    }

    pub(crate) fn enter(&mut self, body: &mut Body, block: Block) {
        let edges = self.cfg.predecessors(block).len();
        let complete = self.arrivals[block.index()].count == edges;
        for (column, &variable) in (1..).zip(&self.live_in[block.index()]) {
            let Some(first) = self.column(block, column).next() else {
                return;
            };
            self[variable] = if complete && self.column(block, column).all(|it| it == first) {
                first
            } else {
                let model = self.models[variable as usize];
                let phi =
                    body.create_inst(Opcode::Phi, body.type_of(model), DetailsId::default(), &[]);
                body.name_after(phi, model);
                self.phis.push((phi, block, column));
                phi.into()
            };
        }
    }

    /// Sends the current values along one edge.
    pub(crate) fn follow(&mut self, from: Block, to: Block) {
        let live = &self.live_in[to.index()];
        let arrivals = &mut self.arrivals[to.index()];
        let row = &mut self.rows[arrivals.start + arrivals.count * (1 + live.len())..];
        arrivals.count += 1;
        row[0] = from.into();
        for (cell, &variable) in row[1..].iter_mut().zip(live) {
            *cell = self.current[variable as usize];
        }
    }

    /// Sends the current values along every edge that leaves a block.
    pub(crate) fn leave(&mut self, body: &Body, block: Block) {
        for successor in body.successors(block) {
            self.follow(block, successor);
        }
    }

    /// Places the phis that are needed, and applies `forwarding` too.
    pub(crate) fn finish(self, body: &mut Body, mut forwarding: Forwarding) {
        let mut operands = Vec::new();
        for &(phi, block, column) in &self.phis {
            let edges = self.column(block, column).zip(self.column(block, 0));
            operands.clear();
            operands.extend(edges.flat_map(|(value, from)| [value, from]));
            body.set_operands(phi, &operands);
        }
        forwarding.collapse(body, self.phis.iter().map(|&(phi, ..)| phi));
        for &(phi, block, _) in self.phis.iter().rev() {
            if let Some(first) = body.first(block).filter(|_| !forwarding.is_forwarded(phi)) {
                body.insert_before(phi, first);
            }
        }
        forwarding.apply(body);
    }
}

impl Index<Variable> for Renamer<'_> {
    type Output = Value;

    fn index(&self, variable: Variable) -> &Value {
        &self.current[variable as usize]
    }
}

impl IndexMut<Variable> for Renamer<'_> {
    fn index_mut(&mut self, variable: Variable) -> &mut Value {
        &mut self.current[variable as usize]
    }
}

//! Inlining: of a strategy's hooks during lowering, of small functions in the pass `inline`, and of base cases.
//!
//! Each block with calls to inline is emptied from its first such call, and written again with
//! copies of the callees in their place. Phis and uses of results are mended in one sweep at the
//! end, so the time is linear however many calls share a block or a successor.

mod base_cases;
mod callee;
mod copy;
mod hooks;
mod pass;
mod positions;

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::emit::belongs_in_entry;
use tenure_core::ir::{Attachment, Block, Body, Builder, GlobalId, Inst, Value};

use crate::edit::remove_unreachable_blocks;
pub use base_cases::inline_base_cases;
pub(crate) use callee::Callee;
pub(crate) use hooks::Hooks;
pub(crate) use pass::{Inline, rounds};

/// A call to inline, which [`Callee::fits`].
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    call: Inst,
    callee: &'a Callee,
    /// Whether the calls that it brings in are to be marked as leaves.
    leaf: bool,
    /// The metadata that marks its result as a base, if it is to be one.
    base_mark: Option<Attachment>,
}

impl<'a> Site<'a> {
    pub(crate) fn new(call: Inst, callee: &'a Callee) -> Self {
        Self {
            call,
            callee,
            leaf: false,
            base_mark: None,
        }
    }
}

/// Replaces calls by the bodies of their callees. `sites` must be in the order of the layout.
pub(crate) fn inline_calls(context: &Context, caller: GlobalId, body: &mut Body, sites: &[Site]) {
    let Some(entry) = body.entry().filter(|_| !sites.is_empty()) else {
        return;
    };
    let first_copy = body.inst_count();
    let mut inliner = Inliner {
        context,
        caller,
        body,
        entry,
        current: entry,
        allocas: Vec::new(),
        results: FxHashMap::default(),
        exits: FxHashMap::default(),
        throwers: FxHashMap::default(),
        may_strand_blocks: false,
    };
    let mut rest = sites;
    while let Some(first) = rest.first() {
        rest = inliner.rewrite_block(first.call, rest);
    }
    inliner.finish(first_copy);
}

struct Inliner<'a> {
    context: &'a Context,
    caller: GlobalId,
    body: &'a mut Body,
    entry: Block,
    /// The block that is being written.
    current: Block,
    /// New allocas, which belong at the top of the entry block.
    allocas: Vec<Inst>,
    /// What stands for the result of each inlined call. Chains end, for none is ever closed.
    results: FxHashMap<Value, Value>,
    /// For each block that was split, the part that now has its terminator.
    exits: FxHashMap<Block, Block>,
    /// For each inlined `invoke`, by its block and its pad: the blocks that unwind there instead.
    throwers: FxHashMap<(Block, Block), Vec<Block>>,
    may_strand_blocks: bool,
}

impl Inliner<'_> {
    /// Inlines the sites in the block of `first`, and returns the others.
    fn rewrite_block<'s, 'c>(&mut self, first: Inst, mut sites: &'s [Site<'c>]) -> &'s [Site<'c>] {
        let Some(block) = self.body.block_of(first) else {
            return &sites[1..];
        };
        let tail: Vec<_> = std::iter::successors(Some(first), |&at| self.body.next(at)).collect();
        for &inst in &tail {
            self.body.remove(inst);
        }
        self.current = block;
        for inst in tail {
            match sites {
                [site, rest @ ..] if site.call == inst => {
                    self.inline(site, block);
                    sites = rest;
                }
                _ => self.put_back(inst, block),
            }
        }
        if self.current != block {
            self.exits.insert(block, self.current);
        }
        sites
    }

    fn put_back(&mut self, inst: Inst, block: Block) {
        let left_entry = block == self.entry && self.current != block;
        match self.body.last(block) {
            Some(last) if left_entry && belongs_in_entry(self.context, self.body, inst) => {
                self.body.insert_before(inst, last);
            }
            _ => self.body.append(self.current, inst),
        }
    }

    /// A builder at the end of the current block, with the position of `call`.
    fn builder(&mut self, call: Inst) -> Builder<'_> {
        let mut builder = Builder::new(self.context, self.body);
        builder.on_behalf_of(call).at_end(self.current);
        builder
    }

    fn replace_result(&mut self, call: Inst, value: Value) {
        let mut value = resolve(&mut self.results, value);
        if value == call.into() {
            // Only unreachable code can pass a call its own result.
            let poison = self.context.poison(self.body.type_of(call));
            value = self.body.import(self.context, poison);
        }
        self.results.insert(call.into(), value);
    }

    fn finish(mut self, first_copy: usize) {
        if let Some(first) = self.body.first(self.entry) {
            for &alloca in &self.allocas {
                self.body.insert_before(alloca, first);
            }
        }
        if !(self.exits.is_empty() && self.throwers.is_empty()) {
            let phis = self.body.blocks().flat_map(|block| self.body.phis(block));
            let phis: Vec<_> = phis.filter(|phi| phi.index() < first_copy).collect();
            phis.into_iter().for_each(|phi| self.mend_phi(phi));
        }
        if !self.results.is_empty() {
            let results = &mut self.results;
            self.body.replace_values(|value| resolve(results, value));
        }
        if self.may_strand_blocks {
            remove_unreachable_blocks(self.context, self.body, &Cfg::new(self.body));
        }
    }

    fn mend_phi(&mut self, phi: Inst) {
        let Some(block) = self.body.block_of(phi) else {
            return;
        };
        let mut operands = Vec::new();
        for (value, from) in self.body.incoming(phi) {
            let exit = [*self.exits.get(&from).unwrap_or(&from)];
            let sources = self.throwers.get(&(from, block)).map_or(&exit[..], |v| v);
            operands.extend(sources.iter().flat_map(|&source| [value, source.into()]));
        }
        self.body.set_operands(phi, &operands);
    }
}

/// Follows replacements to their end, shortening the chain on the way.
fn resolve(results: &mut FxHashMap<Value, Value>, mut value: Value) -> Value {
    while let Some(&next) = results.get(&value) {
        if let Some(&further) = results.get(&next) {
            results.insert(value, further);
        }
        value = next;
    }
    value
}

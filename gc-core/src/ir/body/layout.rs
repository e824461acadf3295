//! Where instructions and blocks sit: linked lists, so that any insertion takes constant time.

use std::iter::successors;

use super::{BlockRecord, Body, NONE};
use crate::ir::{Block, Inst, Opcode};

fn inst_at(link: u32) -> Option<Inst> {
    (link != NONE).then_some(Inst(link))
}

fn block_at(link: u32) -> Option<Block> {
    (link != NONE).then_some(Block(link))
}

impl Body {
    /// Creates an empty block that is not in the function yet.
    #[doc(hidden)]
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockRecord {
            name: Default::default(),
            first: NONE,
            last: NONE,
            previous: NONE,
            next: NONE,
            placed: false,
        });
        Block::from_index(self.blocks.len() - 1)
    }

    /// Puts a block at the end of the function.
    #[doc(hidden)]
    pub fn append_block(&mut self, block: Block) {
        self.remove_block(block);
        self.link_block(block, self.last_block, NONE);
    }

    /// Puts a block after another.
    #[doc(hidden)]
    pub fn insert_block_after(&mut self, block: Block, anchor: Block) {
        self.remove_block(block);
        self.link_block(block, anchor.0, self.blocks[anchor.index()].next);
    }

    fn link_block(&mut self, block: Block, previous: u32, next: u32) {
        self.blocks[block.index()].placed = true;
        self.join_blocks(previous, block.0);
        self.join_blocks(block.0, next);
    }

    fn join_blocks(&mut self, earlier: u32, later: u32) {
        match earlier {
            NONE => self.first_block = later,
            _ => self.blocks[earlier as usize].next = later,
        }
        match later {
            NONE => self.last_block = earlier,
            _ => self.blocks[later as usize].previous = earlier,
        }
    }

    /// Takes a block out of the function. Its instructions stay in it.
    #[doc(hidden)]
    pub fn remove_block(&mut self, block: Block) {
        let record = &mut self.blocks[block.index()];
        if std::mem::take(&mut record.placed) {
            let (previous, next) = (record.previous, record.next);
            self.join_blocks(previous, next);
        }
    }

    /// Whether a block is in the function.
    #[doc(hidden)]
    pub fn contains_block(&self, block: Block) -> bool {
        self.blocks[block.index()].placed
    }

    /// The first block.
    #[doc(hidden)]
    pub fn entry(&self) -> Option<Block> {
        block_at(self.first_block)
    }

    /// The blocks of the function, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(self.entry(), |block| {
            block_at(self.blocks[block.index()].next)
        })
    }

    /// Puts an instruction at the end of a block, taking it from where it was.
    #[inline]
    #[doc(hidden)]
    pub fn append(&mut self, block: Block, inst: Inst) {
        self.remove(inst);
        self.link(inst, block.0, self.blocks[block.index()].last, NONE);
    }

    /// Puts an instruction before one that is in a block, taking it from where it was.
    #[inline]
    #[doc(hidden)]
    pub fn insert_before(&mut self, inst: Inst, anchor: Inst) {
        self.remove(inst);
        let record = &self.insts[anchor.index()];
        self.link(inst, record.block, record.previous, anchor.0);
    }

    #[inline]
    fn link(&mut self, inst: Inst, block: u32, previous: u32, next: u32) {
        self.insts[inst.index()].block = block;
        self.join(block, previous, inst.0);
        self.join(block, inst.0, next);
    }

    #[inline]
    fn join(&mut self, block: u32, earlier: u32, later: u32) {
        match earlier {
            NONE => self.blocks[block as usize].first = later,
            _ => self.insts[earlier as usize].next = later,
        }
        match later {
            NONE => self.blocks[block as usize].last = earlier,
            _ => self.insts[later as usize].previous = earlier,
        }
    }

    /// Takes an instruction out of its block. Debug info that names it then prints as `poison`.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        let record = &mut self.insts[inst.index()];
        let (block, previous, next) = (record.block, record.previous, record.next);
        if block != NONE {
            (record.block, record.previous, record.next) = (NONE, NONE, NONE);
            self.join(block, previous, next);
        }
    }

    /// The block that an instruction is in.
    #[inline]
    #[doc(hidden)]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        block_at(self.insts[inst.index()].block)
    }

    /// The first instruction of a block.
    #[inline]
    #[doc(hidden)]
    pub fn first(&self, block: Block) -> Option<Inst> {
        inst_at(self.blocks[block.index()].first)
    }

    /// The last instruction of a block: its terminator, once it is complete.
    #[inline]
    #[doc(hidden)]
    pub fn last(&self, block: Block) -> Option<Inst> {
        inst_at(self.blocks[block.index()].last)
    }

    /// The next instruction in the same block.
    #[inline]
    #[doc(hidden)]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        inst_at(self.insts[inst.index()].next)
    }

    /// The previous instruction in the same block.
    #[inline]
    #[doc(hidden)]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        inst_at(self.insts[inst.index()].previous)
    }

    /// The instructions of a block, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first(block), |&inst| self.next(inst))
    }

    /// The instructions of a block, last first.
    #[inline]
    #[doc(hidden)]
    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.last(block), |&inst| self.previous(inst))
    }

    /// The instructions of all blocks, in order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        // Every pass has such a loop, and `flat_map` makes a slow one.
        let (mut block, mut next) = (self.first_block, NONE);
        std::iter::from_fn(move || {
            while next == NONE {
                let record = self.blocks.get(block as usize)?;
                (block, next) = (record.next, record.first);
            }
            let following = self.insts[next as usize].next;
            Some(Inst(std::mem::replace(&mut next, following)))
        })
    }

    /// The phis that begin a block.
    #[doc(hidden)]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block)
            .take_while(|&inst| self.opcode(inst) == Opcode::Phi)
    }

    /// The first instruction of a block that is not a phi.
    #[doc(hidden)]
    pub fn first_after_phis(&self, block: Block) -> Option<Inst> {
        self.insts(block)
            .find(|&inst| self.opcode(inst) != Opcode::Phi)
    }

    /// The blocks that a block's terminator names, once for each time that it names them.
    #[inline(always)]
    #[doc(hidden)]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let terminator = self
            .last(block)
            .filter(|&last| self.opcode(last).is_terminator());
        let operands = terminator.map_or(&[][..], |last| self.operands(last));
        operands.iter().filter_map(|operand| operand.as_block())
    }
}

//! What the dataflow analyses know facts about.

use tenure_core::ir::Inst;

use crate::function::Function;

/// An instruction, or the contents of some bytes at one point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(pub(super) u32);

impl From<Inst> for Node {
    fn from(inst: Inst) -> Self {
        Self(inst.index() as u32)
    }
}

impl Node {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn as_inst(self, function: &Function) -> Option<Inst> {
        (self.index() < function.body.inst_count()).then(|| Inst::from_index(self.index()))
    }
}

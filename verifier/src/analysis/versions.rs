//! Some bytes of a stack object in SSA form: the places where their contents change.

use std::ops::Range;

use tenure_core::ir::{Block, Inst, Opcode};

use super::Subject;

#[derive(Debug, Clone, Copy)]
pub(super) enum Version {
    /// What the caller passed.
    Argument,
    /// Nothing yet.
    Allocated,
    /// A write, and whether it surely replaces all the bytes.
    Written(Inst, bool),
    /// One of the versions that reach the start of this block.
    Merged(Block),
}

/// A block's place in a preorder of the dominator tree, and the position of an instruction in it.
type Point = (u32, u32);

pub(super) struct Versions {
    pub(super) all: Vec<Version>,
    /// In order, each point with the version that is current from there on.
    changes: Vec<(Point, usize)>,
}

impl Versions {
    pub(super) fn new(subject: &Subject, object: usize, bytes: Range<u64>) -> Self {
        let memory = &subject.accesses().objects()[object];
        let end = bytes.end.min(memory.size.unwrap_or(u64::MAX));
        let writes = subject
            .accesses()
            .writes(object, bytes.clone())
            .map(|write| {
                let covers =
                    write.is_exact && write.bytes.start <= bytes.start && end <= write.bytes.end;
                let may_fail = subject.body.opcode(write.inst) == Opcode::CmpXchg;
                (
                    write.inst,
                    Version::Written(write.inst, covers && !may_fail),
                )
            });
        let birth = memory
            .address
            .as_inst()
            .map(|alloca| (alloca, Version::Allocated));
        let after = |(inst, version)| (subject.block(inst), subject.position(inst) + 1, version);
        let mut placed: Vec<_> = writes.chain(birth).map(after).collect();
        let mut frontiers = subject.frontiers();
        let merges = frontiers.merges(placed.iter().map(|&(block, ..)| block));
        placed.extend(
            merges
                .into_iter()
                .map(|block| (block, 0, Version::Merged(block))),
        );
        placed.sort_by_key(|&(block, position, _)| (frontiers.subtree(block).start, position));

        let first = birth.map_or(Version::Argument, |(_, version)| version);
        let mut versions = Self {
            all: vec![first],
            changes: vec![((0, 0), 0)],
        };
        // The versions that dominate the point reached, each with the place where that ends.
        let mut open = vec![(0, u32::MAX)];
        for (block, position, version) in placed {
            let subtree = frontiers.subtree(block);
            versions.close(&mut open, subtree.start);
            open.push((versions.all.len(), subtree.end));
            versions
                .changes
                .push(((subtree.start, position), versions.all.len()));
            versions.all.push(version);
        }
        versions.close(&mut open, u32::MAX - 1);
        versions
    }

    fn close(&mut self, open: &mut Vec<(usize, u32)>, place: u32) {
        while let [.., (outer, _), (_, end)] = open[..]
            && end <= place
        {
            self.changes.push(((end, 0), outer));
            open.pop();
        }
    }

    /// The version that is current before a position of a block, which may be the one past its end.
    pub(super) fn before(&self, subject: &Subject, block: Block, position: u32) -> usize {
        let point = (subject.frontiers().subtree(block).start, position);
        self.changes[self.changes.partition_point(|&(from, _)| from <= point) - 1].1
    }
}

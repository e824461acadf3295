//! Which writes to stack memory reach which reads, and past which safepoints.
//!
//! The graph for some bytes is built backwards from their reads, and stops at each write that covers
//! them. So it is no larger than their live range.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::ir::{Inst, Opcode};

use super::{Subject, Worklist};
use crate::function::Function;

/// An instruction, or the contents of some bytes at one point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(u32);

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

#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    /// Its other end.
    pub(crate) node: Node,
    /// A safepoint that lies on the way.
    pub(crate) safepoint: Option<Inst>,
}

type Links = SmallVec<[Link; 2]>;

/// A read that sees what was written before a safepoint.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Loss {
    /// `None` for what the caller passed.
    pub(crate) write: Option<Inst>,
    pub(crate) safepoint: Inst,
}

pub(crate) struct MemoryFlow<'a> {
    subject: &'a Subject<'a>,
    inputs: FxHashMap<Node, Links>,
    users: FxHashMap<Node, Links>,
    /// The positions of the nodes that are not instructions.
    positions: Vec<u32>,
    /// The writes in the graph, in the order in which they joined it.
    writes: Vec<Inst>,
    /// The contents of `byval` parameters on entry.
    arguments: Vec<Node>,
}

impl<'a> MemoryFlow<'a> {
    pub(crate) fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            inputs: FxHashMap::default(),
            users: FxHashMap::default(),
            positions: Vec::new(),
            writes: Vec::new(),
            arguments: Vec::new(),
        }
    }

    pub(crate) fn inputs(&self, node: Node) -> &[Link] {
        self.inputs.get(&node).map_or(&[], |links| links)
    }

    pub(crate) fn position(&self, node: Node) -> u32 {
        match node.as_inst(self.subject) {
            Some(inst) => self.subject.position(inst),
            None => self.positions[node.index() - self.subject.body.inst_count()],
        }
    }

    /// Adds the nodes that depend on `node`, through memory or as operands.
    pub(crate) fn revisit_users(&self, node: Node, worklist: &mut Worklist) {
        let of_result = node
            .as_inst(self.subject)
            .map_or(&[][..], |inst| self.subject.users(inst));
        let of_memory = self
            .users
            .get(&node)
            .into_iter()
            .flatten()
            .map(|link| link.node);
        for user in of_memory.chain(of_result.iter().map(|&user| user.into())) {
            worklist.push(user, self.position(user));
        }
    }

    fn create(&mut self, position: u32) -> Node {
        self.positions.push(position);
        Node((self.subject.body.inst_count() + self.positions.len() - 1) as u32)
    }

    fn link(&mut self, from: Node, to: Node, safepoint: Option<Inst>) {
        self.inputs.entry(to).or_default().push(Link {
            node: from,
            safepoint,
        });
        self.users.entry(from).or_default().push(Link {
            node: to,
            safepoint,
        });
    }

    /// Links each `load` and copy that reads an object to the writes that it may see.
    pub(crate) fn add_object(
        &mut self,
        object: usize,
        safepoint_in: impl Fn(Range<u32>) -> Option<Inst>,
    ) {
        let reads = self.subject.accesses().reads(object).iter();
        let mut reads: Vec<_> = reads
            .filter(|read| read.kind != super::Kind::CalleeRead)
            .collect();
        reads.sort_by_key(|read| (read.bytes.start, read.bytes.end));
        for alike in reads.chunk_by(|a, b| a.bytes == b.bytes) {
            let insts = alike.iter().map(|read| read.inst);
            self.add(object, alike[0].bytes.clone(), insts, &safepoint_in);
        }
    }

    /// Links `reads` of some bytes of an object to the writes that they may see.
    pub(crate) fn add(
        &mut self,
        object: usize,
        bytes: Range<u64>,
        reads: impl Iterator<Item = Inst>,
        safepoint_in: impl Fn(Range<u32>) -> Option<Inst>,
    ) {
        let subject = self.subject;
        let writes = self.writes_to(object, bytes);
        let alloca = subject.accesses().objects()[object].address.as_inst();
        let birth = alloca.map(|alloca| subject.position(alloca));
        // The contents at the start of a block, or after a write, by the position that comes next.
        let mut contents = FxHashMap::default();
        let before = |inst| (subject.block(inst), subject.position(inst));
        let mut pending: Vec<_> = reads.map(|read| (Node::from(read), before(read))).collect();
        while let Some((reader, (block, end))) = pending.pop() {
            let start = subject.span(block).start;
            let earlier = &writes[..writes.partition_point(|&(position, _)| position < end)];
            let write = earlier
                .last()
                .copied()
                .filter(|&(position, _)| position >= start);
            let since = write.map_or(start, |(position, _)| position + 1);
            if birth.is_some_and(|birth| (since..end).contains(&birth)) {
                continue;
            }
            let known = self.positions.len();
            let key = (since, write.is_some());
            let node = *contents.entry(key).or_insert_with(|| self.create(since));
            self.link(node, reader, safepoint_in(since..end));
            match write {
                _ if self.positions.len() == known => {}
                Some((position, covers)) => {
                    let inst = subject.insts[position as usize];
                    self.link(inst.into(), node, None);
                    self.writes.push(inst);
                    if !covers {
                        // The write may be a safepoint itself, which the old contents then cross.
                        let old = self.create(position);
                        self.link(old, node, safepoint_in(position..position + 1));
                        pending.push((old, (block, position)));
                    }
                }
                None if start == 0 => self.arguments.push(node),
                None => {
                    let edges = subject.cfg.predecessors(block).iter();
                    pending.extend(edges.map(|&from| (node, (from, subject.span(from).end))));
                }
            }
        }
    }

    /// The position of each write to some bytes, in order, and whether it surely replaces them all.
    fn writes_to(&self, object: usize, bytes: Range<u64>) -> Vec<(u32, bool)> {
        let subject = self.subject;
        let size = subject.accesses().objects()[object].size;
        let end = bytes.end.min(size.unwrap_or(u64::MAX));
        let writes = subject
            .accesses()
            .writes(object, bytes.clone())
            .map(|write| {
                let covers =
                    write.is_exact && write.bytes.start <= bytes.start && end <= write.bytes.end;
                let may_fail = subject.body.opcode(write.inst) == Opcode::CmpXchg;
                (subject.position(write.inst), covers && !may_fail)
            });
        let mut writes: Vec<_> = writes.collect();
        writes.sort_unstable();
        writes
    }

    /// The reads that may see, past a safepoint, what a write that `matters` left. A copy that
    /// `relays` writes what it read.
    pub(crate) fn losses(
        &self,
        matters: impl Fn(Option<Inst>) -> bool,
        relays: impl Fn(Inst) -> bool,
    ) -> Vec<(Inst, Loss)> {
        let writes = self.writes.iter().map(|&write| (write.into(), Some(write)));
        let sources = writes.chain(self.arguments.iter().map(|&node| (node, None)));
        let sources = sources.filter(|&(_, write)| matters(write));
        let mut pending: Vec<(Node, _, Option<Inst>)> =
            sources.map(|(node, write)| (node, write, None)).collect();
        let mut has_crossed = FxHashMap::default();
        let mut losses = Vec::new();
        while let Some((node, write, crossed)) = pending.pop() {
            for &Link {
                node: user,
                safepoint,
            } in self.users.get(&node).into_iter().flatten()
            {
                let crossed = crossed.or(safepoint);
                if has_crossed
                    .get(&user)
                    .is_some_and(|&known| known || crossed.is_none())
                {
                    continue;
                }
                has_crossed.insert(user, crossed.is_some());
                let read = user.as_inst(self.subject);
                losses.extend(read.zip(crossed.map(|safepoint| Loss { write, safepoint })));
                if read.is_none_or(&relays) {
                    pending.push((user, write, crossed));
                }
            }
        }
        losses
    }
}

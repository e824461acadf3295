//! Which writes to stack memory reach which reads, and past which safepoints.
//!
//! The graph for some bytes is built backwards from their reads, over their versions in SSA form, and
//! stops at each write that covers them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::ir::Inst;

use super::epochs::Epoch;
use super::versions::{Version, Versions};
use super::{Access, Epochs, Kind, Node, Subject, Worklist};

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
    /// Those of the safepoints that matter.
    epochs: &'a Epochs,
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
    pub(crate) fn new(subject: &'a Subject<'a>, epochs: &'a Epochs) -> Self {
        Self {
            subject,
            epochs,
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

    fn position(&self, node: Node) -> u32 {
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
    pub(crate) fn add_object(&mut self, object: usize) {
        let reads = self.subject.accesses().reads(object).iter();
        let mut reads: Vec<_> = reads.filter(|read| read.kind != Kind::CalleeRead).collect();
        reads.sort_by_key(|read| (read.bytes.start, read.bytes.end));
        for alike in reads.chunk_by(|a, b| a.bytes == b.bytes) {
            self.add(object, alike[0].bytes.clone(), alike.iter().copied());
        }
    }

    /// Links `reads` of some bytes of an object to the writes that they may see.
    pub(crate) fn add(
        &mut self,
        object: usize,
        bytes: Range<u64>,
        reads: impl Iterator<Item = &'a Access>,
    ) {
        let (subject, epochs) = (self.subject, self.epochs);
        let before = |inst| epochs.of_use(inst, inst);
        let after = |inst: Inst| epochs.of_definition(inst);
        let versions = Versions::new(subject, object, bytes);
        let seen_by = |inst| versions.before(subject, subject.block(inst), subject.position(inst));
        let mut nodes = vec![None; versions.all.len()];
        // A callee that is lent the memory may collect first and read it afterwards.
        let when = |read: &Access| match read.kind == Kind::CalleeRead && !read.is_exact {
            true => after(read.inst),
            false => before(read.inst),
        };
        let reads = reads.map(|read| (seen_by(read.inst), Node::from(read.inst), when(read)));
        let mut pending: Vec<_> = reads.collect();
        while let Some((index, reader, now)) = pending.pop() {
            let version = versions.all[index];
            let (position, then) = match version {
                Version::Allocated => continue,
                Version::Argument => (0, Epoch::default()),
                Version::Written(write, _) => (subject.position(write), after(write)),
                Version::Merged(block) => {
                    let start = subject.span(block).start;
                    (start, before(subject.insts[start as usize]))
                }
            };
            let is_new = nodes[index].is_none();
            let node = *nodes[index].get_or_insert_with(|| self.create(position));
            self.link(node, reader, epochs.separating(then, now));
            match version {
                Version::Argument if is_new => self.arguments.push(node),
                Version::Written(write, covers) if is_new => {
                    self.link(write.into(), node, None);
                    self.writes.push(write);
                    // The write may be a safepoint itself, which the old contents then cross.
                    pending.extend((!covers).then(|| (seen_by(write), node, then)));
                }
                Version::Merged(block) if is_new => {
                    pending.extend(subject.cfg.predecessors(block).iter().map(|&from| {
                        let sent = versions.before(subject, from, subject.span(from).end);
                        (sent, node, after(subject.terminator(from)))
                    }));
                }
                _ => {}
            }
        }
    }

    /// The reads that may see, past a safepoint, what a write that `matters` left.
    pub(crate) fn losses(&self, matters: impl Fn(Option<Inst>) -> bool) -> Vec<(Inst, Loss)> {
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
                if read.is_none() {
                    pending.push((user, write, crossed));
                }
            }
        }
        losses
    }
}

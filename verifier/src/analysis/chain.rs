//! Which shadow frames are linked into `llvm_gc_root_chain` at each point of a function.
//!
//! Inlining leaves several frames in one function, and an optimiser passes the head of the chain
//! around in values. So this follows what the head is, and what each frame holds as its caller.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use tenure_core::ir::{Constant, GlobalId, Inst, Opcode, Type, Value};

use super::Subject;

pub(super) const CHAIN: &str = "llvm_gc_root_chain";
/// Returns the address of the calling thread's chain.
const ACCESSOR: &str = "tenure_root_chain";

/// The frames that a pointer may name: stack objects, or `None` for one of a caller's.
type Heads = SmallVec<[Option<usize>; 2]>;

/// Returns whether `heads` grew. A few are enough to show that paths disagree.
fn join(heads: &mut Heads, more: &[Option<usize>]) -> bool {
    const MOST: usize = 8;
    let known = heads.len();
    for head in more {
        if heads.len() < MOST && !heads.contains(head) {
            heads.push(*head);
        }
    }
    heads.len() > known
}

pub(super) struct Chain<'a> {
    subject: &'a Subject<'a>,
    variable: Constant,
    accessor: Option<GlobalId>,
    /// The stores to the chain, in the order of their positions, each with what it makes the head.
    stores: Vec<(Inst, Heads)>,
    on_entry: Vec<Heads>,
    values: FxHashMap<Value, Heads>,
    callers: FxHashMap<usize, Heads>,
}

impl<'a> Chain<'a> {
    /// `None` if the module has no chain, or the function never writes it.
    pub(super) fn new(subject: &'a Subject<'a>) -> Option<Self> {
        let mut chain = Self {
            subject,
            variable: (subject.context).address_of(subject.survey.find_global(CHAIN)?),
            accessor: subject.survey.find_global(ACCESSOR),
            stores: Vec::new(),
            on_entry: Vec::new(),
            values: FxHashMap::default(),
            callers: FxHashMap::default(),
        };
        let mut insts = subject.insts.iter();
        insts.find(|&&inst| chain.head_stored_by(inst).is_some())?;
        chain.on_entry = vec![Heads::new(); subject.body.block_count()];
        chain.on_entry[subject.cfg.order()[0].index()].push(None);
        while chain.sweep() {}
        Some(chain)
    }

    fn head_stored_by(&self, inst: Inst) -> Option<Value> {
        let body = self.subject.body;
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Store, &[head, address]) if self.is_chain(address, 0) => Some(head),
            _ => None,
        }
    }

    fn is_chain(&self, address: Value, depth: u32) -> bool {
        const MAX_DEPTH: u32 = 4;
        let (subject, body) = (self.subject, self.subject.body);
        let Some(inst) = address.as_inst() else {
            return body.constant(address) == Some(self.variable);
        };
        let is_source = |source| depth < MAX_DEPTH && self.is_chain(source, depth + 1);
        match body.opcode(inst) {
            Opcode::Phi => body.incoming(inst).take(1).any(|it| is_source(it.0)),
            // That intrinsic is `llvm.threadlocal.address`.
            Opcode::Call if subject.intrinsic(inst).is_some() => {
                body.operands(inst).get(1).copied().is_some_and(is_source)
            }
            Opcode::Call => subject
                .call(inst)
                .is_some_and(|call| match call.arguments() {
                    // Assembly that goes through the variable's TLS descriptor.
                    &[variable] if call.is_inline_asm() => is_source(variable),
                    _ => call.target().is_some_and(|it| Some(it) == self.accessor),
                }),
            _ => false,
        }
    }

    /// The stack objects that begin at an address.
    fn starting_at(&self, address: Value) -> impl Iterator<Item = usize> + use<'a> {
        let targets = self.subject.accesses().memory.targets(address);
        targets.filter_map(|(object, offset)| (offset == Some(0)).then_some(object))
    }

    fn heads_of(&self, value: Value) -> Heads {
        let known = self.values.get(&value).cloned();
        known.unwrap_or_else(|| self.starting_at(value).map(Some).collect())
    }

    /// Goes through the function once. Returns whether anything new was found.
    fn sweep(&mut self) -> bool {
        let (subject, body) = (self.subject, self.subject.body);
        let mut grew = false;
        self.stores.clear();
        for &block in subject.cfg.order() {
            let mut head = self.on_entry[block.index()].clone();
            for inst in body.insts(block) {
                let Some(stored) = self.head_stored_by(inst) else {
                    grew |= self.follow(inst, &head);
                    continue;
                };
                head = self.heads_of(stored);
                if head.is_empty() {
                    head = smallvec![None];
                }
                self.stores.push((inst, head.clone()));
            }
            for next in body.successors(block) {
                grew |= join(&mut self.on_entry[next.index()], &head);
            }
        }
        grew
    }

    /// Notes the frames that an instruction reads, merges, or stores as the caller of another.
    fn follow(&mut self, inst: Inst, head: &Heads) -> bool {
        let body = self.subject.body;
        let mut found = Heads::new();
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Store, &[caller, address]) if body.type_of(caller) == Type::PTR => {
                let heads = self.heads_of(caller);
                return self.starting_at(address).fold(false, |grew, frame| {
                    join(self.callers.entry(frame).or_default(), &heads) | grew
                });
            }
            _ if body.type_of(inst) != Type::PTR => {}
            (Opcode::Load, &[address]) if self.is_chain(address, 0) => found.clone_from(head),
            (Opcode::Load, &[address]) => {
                for frame in self.starting_at(address) {
                    join(&mut found, self.callers.get(&frame).map_or(&[], |it| it));
                }
            }
            (Opcode::Phi | Opcode::Select, sources) => {
                for &source in sources {
                    join(&mut found, &self.heads_of(source));
                }
            }
            _ => {}
        }
        !found.is_empty() && join(self.values.entry(inst.into()).or_default(), &found)
    }

    fn heads_before(&self, inst: Inst) -> &Heads {
        let subject = self.subject;
        let (block, position) = (subject.block(inst), subject.position(inst));
        let earlier = (self.stores).partition_point(|it| subject.position(it.0) < position);
        match self.stores[..earlier].last() {
            Some((store, heads)) if subject.block(*store) == block => heads,
            _ => &self.on_entry[block.index()],
        }
    }

    /// A store that links a frame which may still be the newest before `inst`.
    pub(super) fn left_linked(&self, inst: Inst) -> Option<Inst> {
        let frame = self.heads_before(inst).iter().find(|it| it.is_some())?;
        let mut stores = self.stores.iter();
        Some(stores.find(|(_, heads)| heads.contains(frame))?.0)
    }

    /// The loads of a frame's caller that become the head.
    pub(super) fn unlinks(&self, frame: usize) -> impl Iterator<Item = Inst> {
        let body = self.subject.body;
        let heads = self
            .stores
            .iter()
            .filter_map(|it| self.head_stored_by(it.0));
        let loads = heads.filter_map(|head| body.defined_by(head, Opcode::Load));
        // An optimiser merges the loads from several frames into one, of which nothing is sure.
        let is_merged = move |address| body.defined_by(address, Opcode::Alloca).is_none();
        loads.filter(move |&load| {
            let address = body.accessed(load);
            !is_merged(address) && self.starting_at(address).any(|it| it == frame)
        })
    }

    /// The frames that are linked on every path to `inst`.
    pub(super) fn linked_before(&self, inst: Inst) -> SmallVec<[usize; 2]> {
        let with_callers = |&head: &Option<usize>| -> SmallVec<_> {
            let caller = |frame: &usize| match self.callers.get(frame)?[..] {
                [only] => only,
                _ => None,
            };
            // A faulty frame may be its own caller.
            let frames = std::iter::successors(head, caller);
            frames.take(self.callers.len() + 1).collect()
        };
        let chains = self.heads_before(inst).iter().map(with_callers);
        let common = chains.reduce(|mut common, other| {
            common.retain(|frame| other.contains(frame));
            common
        });
        common.unwrap_or_default()
    }
}

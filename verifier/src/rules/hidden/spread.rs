//! Which values carry the bits of an object's address without being references.
//!
//! Merges of values and of memory only gain taint, a safepoint crossed or a vaguer form, and every
//! cycle has a merge, so the analysis ends.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::Groups;
use tenure_core::ir::{Attachment, Inst, Intrinsic, Opcode, TypeKind, Value};

use super::taint::{Form, Taint, either, same_age, sum};
use crate::analysis::{Epochs, MemoryFlow, Node, Staleness, Subject, Worklist};

/// A mask this wide clears the tag in the top bits of an address, and keeps the rest.
const WIDE_MASK: i64 = (1 << 47) - 8;

pub(super) fn is_source(subject: &Subject, inst: Inst) -> bool {
    use Opcode::{AddrSpaceCast, PtrToAddr, PtrToInt};
    matches!(
        subject.body.opcode(inst),
        PtrToInt | PtrToAddr | AddrSpaceCast
    ) && !subject.holds(inst)
        && {
            let from = subject.body.input(inst);
            subject.holds(from) && !subject.is_static(from)
        }
}

/// The index of each store outside the stack, with each load of the same pointer that it dominates.
fn find_reloads(subject: &Subject) -> Vec<(u32, Inst)> {
    let (mut latest, mut reloads) = (FxHashMap::default(), Vec::new());
    for &inst in &subject.insts {
        match (subject.body.opcode(inst), subject.body.operands(inst)) {
            (Opcode::Store, &[_, address])
                if subject.accesses().memory.targets(address).next().is_none() =>
            {
                latest.insert(address, inst);
            }
            (Opcode::Load, [address]) => {
                let store = latest
                    .get(address)
                    .filter(|&&store| subject.dominates(store, inst));
                reloads.extend(store.map(|store| (store.index() as u32, inst)));
            }
            _ => {}
        }
    }
    reloads
}

pub(super) struct Taints<'a> {
    subject: &'a Subject<'a>,
    epochs: &'a Epochs,
    flow: MemoryFlow<'a>,
    /// The stack objects that are in the flow.
    followed: FxHashSet<usize>,
    /// The store that each load outside the stack reads, where that is plain.
    latest_stores: FxHashMap<Inst, Inst>,
    of_nodes: FxHashMap<Node, Taint>,
    staleness: OnceCell<Option<Staleness<'a>>>,
}

impl<'a> Taints<'a> {
    pub(super) fn solve(subject: &'a Subject<'a>, epochs: &'a Epochs, sources: &[Inst]) -> Self {
        let reloads = find_reloads(subject);
        let readers = Groups::new(subject.body.inst_count(), &reloads);
        let latest_stores = reloads
            .iter()
            .map(|&(store, load)| (load, Inst::from_index(store as usize)));
        let mut taints = Self {
            latest_stores: latest_stores.collect(),
            subject,
            epochs,
            flow: MemoryFlow::new(subject, epochs),
            followed: FxHashSet::default(),
            of_nodes: FxHashMap::default(),
            staleness: OnceCell::new(),
        };
        let mut worklist = Worklist::default();
        for &source in sources {
            worklist.push(source, subject.position(source));
        }
        while let Some(node) = worklist.pop() {
            let taint = taints.evaluate(node);
            let old = match taint {
                Some(taint) => taints.of_nodes.insert(node, taint),
                None => taints.of_nodes.remove(&node),
            };
            if old != taint {
                taints.follow_write(node);
                taints.flow.revisit_users(node, &mut worklist);
                for &load in node
                    .as_inst(subject)
                    .map_or(&[][..], |store| &readers[store.index()])
                {
                    worklist.push(load, subject.position(load));
                }
            }
        }
        taints
    }

    /// The taint of a value where `user` reads it.
    pub(super) fn seen(&self, value: Value, user: Inst, reader: Inst) -> Option<Taint> {
        let taint = self.of_nodes.get(&value.as_inst()?.into())?;
        Some(taint.past(self.epochs.between(value, user, reader)))
    }

    /// Stack memory joins the graph when taint is first written to it.
    fn follow_write(&mut self, node: Node) {
        let subject = self.subject;
        let is_write =
            |&inst: &Inst| subject.body.opcode(inst) == Opcode::Store || self.is_copy(inst);
        let Some(write) = node.as_inst(subject).filter(is_write) else {
            return;
        };
        let destination = match subject.body.opcode(write) {
            Opcode::Store => subject.body.accessed(write),
            _ => subject.body.argument(write, 0),
        };
        for (object, _) in subject.accesses().memory.targets(destination) {
            if self.followed.insert(object) {
                self.flow.add_object(object);
            }
        }
    }

    fn is_copy(&self, inst: Inst) -> bool {
        matches!(
            self.subject.intrinsic(inst),
            Some(Intrinsic::Memcpy | Intrinsic::Memmove)
        )
    }

    fn evaluate(&self, node: Node) -> Option<Taint> {
        let (subject, body) = (self.subject, self.subject.body);
        let held = |node| self.of_nodes.get(&node).copied();
        let stored = || {
            let links = self.flow.inputs(node).iter();
            links
                .map(|link| Some(held(link.node)?.past(link.safepoint)))
                .fold(held(node), either)
        };
        let Some(inst) = node.as_inst(subject) else {
            return stored();
        };
        if body.has_metadata(subject.context, inst, Attachment::IMMEDIATE) {
            return None;
        }
        if is_source(subject, inst) {
            return Some(Taint {
                form: Form::Address,
                source: inst,
                crossed: None,
                conversion: None,
            });
        }
        let input = |place: usize| self.seen(body.operands(inst)[place], inst, inst);
        match body.opcode(inst) {
            Opcode::Phi => {
                let inputs = subject
                    .incoming(inst)
                    .map(|(value, sender)| self.seen(value, inst, sender));
                inputs.fold(held(node), either)
            }
            Opcode::Select => either(input(1), input(2)),
            Opcode::GetElementPtr => self.address(inst),
            _ if subject.is_reference(inst) => None,
            Opcode::Load => either(stored(), self.reloaded(inst)),
            Opcode::Call if self.is_copy(inst) => stored(),
            Opcode::IntToPtr => input(0).map(|taint| {
                let is_late = taint.crossed.is_some() && taint.form == Form::Address;
                Taint {
                    conversion: taint.conversion.or(is_late.then_some(inst)),
                    ..taint
                }
            }),
            Opcode::ExtractValue => match subject.inserted_member(inst) {
                Some(member) => self.seen(member, inst, inst).filter(|_| input(0).is_some()),
                None => input(0),
            },
            Opcode::InsertValue | Opcode::InsertElement | Opcode::ShuffleVector => {
                either(input(0), input(1))
            }
            Opcode::Trunc if self.is_narrow(inst) => None,
            Opcode::Store | Opcode::Freeze | Opcode::FNeg | Opcode::ExtractElement => input(0),
            opcode if opcode.is_cast() => input(0),
            opcode if opcode.is_binary() => self.arithmetic(inst, input(0), input(1)),
            _ => match subject.intrinsic(inst)? {
                Intrinsic::SameObject => input(1),
                Intrinsic::Other if self.keeps_bits(inst) => (1..body.operands(inst).len())
                    .map(input)
                    .fold(None, either)
                    .map(Taint::scrambled),
                _ => None,
            },
        }
    }

    /// Outside the stack, only an address itself is followed, and only from the latest store to the
    /// very same pointer. A hash that is kept in memory is meant to outlive a move.
    fn reloaded(&self, load: Inst) -> Option<Taint> {
        let store = *self.latest_stores.get(&load)?;
        let taint = self
            .of_nodes
            .get(&store.into())
            .filter(|taint| taint.form == Form::Address)?;
        Some(taint.past(self.epochs.between(store.into(), load, load)))
    }

    /// Whether an intrinsic may give back an address that goes in. A count of bits cannot.
    fn keeps_bits(&self, inst: Inst) -> bool {
        let name = self.subject.call(inst).and_then(|call| call.target_name());
        !name.is_some_and(|name| {
            name.starts_with(b"llvm.ct") || name.ends_with(b"mul.with.overflow.i64")
        })
    }

    /// Whether the newer of two addresses is taken from a stale reference, as when an optimiser sinks
    /// one half of a distance past a safepoint. The rule for stale references judges that.
    fn only_seem_apart(&self, a: Taint, b: Taint) -> bool {
        let newer = if a.crossed.is_none() { a } else { b };
        let staleness = || {
            self.staleness
                .get_or_init(|| Staleness::new(self.subject, self.epochs))
        };
        !same_age(a, b)
            && staleness()
                .as_ref()
                .is_some_and(|it| it.converts_stale(newer.source))
    }

    fn is_narrow(&self, inst: Inst) -> bool {
        let ty = self
            .subject
            .context
            .type_kind(self.subject.body.type_of(inst));
        matches!(*ty, TypeKind::Int(bits) if bits < i32::BITS)
    }

    /// An index into an object is part of a reference, which the collector updates. An index from a
    /// constant is not, since nothing that is derived from a constant is relocated.
    fn address(&self, gep: Inst) -> Option<Taint> {
        let operands = self.subject.body.operands(gep);
        let is_tracked = self.subject.holds(gep) && !self.subject.body.input(gep).is_constant();
        let parts = if is_tracked { &operands[..1] } else { operands };
        let mut taints = parts.iter().map(|&part| self.seen(part, gep, gep));
        let base = taints.next().flatten();
        let is_null = self
            .subject
            .body
            .constant(self.subject.body.input(gep))
            .is_some_and(|base| self.subject.context.is_zero(base));
        let indexed = taints.fold(base, sum);
        // An index that is scaled or added to a table no longer gives the object's own address.
        if base.is_none() && !is_null {
            indexed.map(Taint::scrambled)
        } else {
            indexed
        }
    }

    fn arithmetic(&self, inst: Inst, left: Option<Taint>, right: Option<Taint>) -> Option<Taint> {
        let body = self.subject.body;
        let constant = body
            .operands(inst)
            .iter()
            .find_map(|&operand| self.subject.int(operand));
        let is_scrambled = |taint: Taint| taint.form == Form::Scrambled;
        match (body.opcode(inst), constant) {
            (Opcode::Add | Opcode::FAdd, _) => sum(left, right),
            (Opcode::Sub, _)
                if left
                    .zip(right)
                    .is_some_and(|(a, b)| is_scrambled(a) && is_scrambled(b) && same_age(a, b)) =>
            {
                None
            }
            (Opcode::Sub, _)
                if left
                    .zip(right)
                    .is_some_and(|(a, b)| self.only_seem_apart(a, b)) =>
            {
                None
            }
            (Opcode::Sub | Opcode::FSub, _) => sum(left, right.map(Taint::negated)),
            // What is left is a tag, a length or a hash.
            (Opcode::And, Some(0..=0x7FFF_FFFF)) | (Opcode::URem | Opcode::SRem, _) => None,
            (Opcode::And, None) if left.into_iter().chain(right).all(is_scrambled) => None,
            (Opcode::Xor, None) if left.into_iter().chain(right).any(is_scrambled) => None,
            (Opcode::Xor | Opcode::Mul, Some(-1)) => left.or(right).map(Taint::negated),
            (Opcode::Mul, _) if constant.is_none_or(|factor| factor.count_ones() != 1) => None,
            (Opcode::Or, None) => sum(left, right),
            (Opcode::And, Some(..0 | WIDE_MASK..)) | (Opcode::Or | Opcode::Xor, Some(_)) => {
                left.or(right)
            }
            _ => either(left, right).map(Taint::scrambled),
        }
    }
}

//! Which values carry the bits of an object's address without being references.
//!
//! Merges of values and of memory only gain taint, a safepoint crossed or a vaguer form, and every
//! cycle has a merge, so the analysis ends.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::{Inst, Intrinsic, Opcode, TypeKind, Value};

use crate::analysis::{Epochs, MemoryFlow, Node, Subject, Worklist};

/// Objects are aligned to this, so moving one keeps the bits below it.
const ALIGNMENT: i64 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// The address, give or take an offset or a tag.
    Address,
    /// The same, negated: adding an address leaves a distance, which a move does not change.
    Negated,
    /// Any other function of it.
    Scrambled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Taint {
    pub(super) form: Form,
    /// The cast out of the managed space.
    pub(super) source: Inst,
    /// A safepoint since then.
    pub(super) crossed: Option<Inst>,
    /// The first `inttoptr` since that safepoint.
    pub(super) conversion: Option<Inst>,
}

impl Taint {
    fn scrambled(self) -> Self {
        Self {
            form: Form::Scrambled,
            ..self
        }
    }

    fn negated(self) -> Self {
        let form = match self.form {
            Form::Address => Form::Negated,
            Form::Negated => Form::Address,
            Form::Scrambled => Form::Scrambled,
        };
        Self { form, ..self }
    }

    fn past(self, safepoint: Option<Inst>) -> Self {
        Self {
            crossed: self.crossed.or(safepoint),
            ..self
        }
    }
}

/// The taint of a value that may be either.
fn either(a: Option<Taint>, b: Option<Taint>) -> Option<Taint> {
    let Some((a, b)) = a.zip(b) else {
        return a.or(b);
    };
    let worse = if a.crossed.is_none() && b.crossed.is_some() {
        b
    } else {
        a
    };
    Some(if a.form == b.form {
        worse
    } else {
        worse.scrambled()
    })
}

fn sum(a: Option<Taint>, b: Option<Taint>) -> Option<Taint> {
    match (a, b) {
        (Some(x), Some(y))
            if x.form != Form::Scrambled && x.form == y.negated().form && same_age(x, y) =>
        {
            None
        }
        (Some(_), Some(_)) => either(a, b).map(Taint::scrambled),
        _ => a.or(b),
    }
}

fn same_age(a: Taint, b: Taint) -> bool {
    a.crossed.is_some() == b.crossed.is_some()
}

pub(super) fn is_source(subject: &Subject, inst: Inst) -> bool {
    use Opcode::{AddrSpaceCast, PtrToAddr, PtrToInt};
    matches!(
        subject.body.opcode(inst),
        PtrToInt | PtrToAddr | AddrSpaceCast
    ) && !subject.holds(inst)
        && {
            let from = subject.body.operands(inst)[0];
            subject.holds(from) && !subject.is_static(from)
        }
}

pub(super) struct Taints<'a> {
    subject: &'a Subject<'a>,
    epochs: &'a Epochs,
    flow: MemoryFlow<'a>,
    /// The stack objects that are in the flow.
    followed: FxHashSet<usize>,
    of_nodes: FxHashMap<Node, Taint>,
}

impl<'a> Taints<'a> {
    pub(super) fn solve(subject: &'a Subject<'a>, epochs: &'a Epochs, sources: &[Inst]) -> Self {
        let mut taints = Self {
            subject,
            epochs,
            flow: MemoryFlow::new(subject, Some(epochs)),
            followed: FxHashSet::default(),
            of_nodes: FxHashMap::default(),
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
        for (object, _) in subject
            .accesses()
            .memory
            .targets(subject.body.operands(write)[1])
        {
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
            Opcode::Load => stored(),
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
                Intrinsic::Other => (1..body.operands(inst).len())
                    .map(input)
                    .fold(None, either)
                    .map(Taint::scrambled),
                _ => None,
            },
        }
    }

    fn is_narrow(&self, inst: Inst) -> bool {
        let ty = self
            .subject
            .context
            .type_kind(self.subject.body.type_of(inst));
        matches!(*ty, TypeKind::Int(bits) if bits <= ALIGNMENT.ilog2())
    }

    /// An index into an object is part of a reference, which the collector updates. An index from a
    /// constant is not, since nothing that is derived from a constant is relocated.
    fn address(&self, gep: Inst) -> Option<Taint> {
        let operands = self.subject.body.operands(gep);
        let is_tracked = self.subject.holds(gep) && !operands[0].is_constant();
        let parts = if is_tracked { &operands[..1] } else { operands };
        let mut taints = parts.iter().map(|&part| self.seen(part, gep, gep));
        let base = taints.next().flatten();
        let is_null = self
            .subject
            .body
            .constant(operands[0])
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
            (Opcode::Sub | Opcode::FSub, _) => sum(left, right.map(Taint::negated)),
            (Opcode::And, Some(0..ALIGNMENT)) | (Opcode::URem, Some(1 | 2 | 4 | ALIGNMENT)) => None,
            (Opcode::Xor | Opcode::Mul, Some(-1)) => left.or(right).map(Taint::negated),
            (Opcode::And, Some(..0)) | (Opcode::Or | Opcode::Xor, Some(_)) => left.or(right),
            _ => either(left, right).map(Taint::scrambled),
        }
    }
}

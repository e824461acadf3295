//! How one address is computed from another.

use smallvec::{SmallVec, smallvec};
use tenure_core::ir::{ConstantKind, Inst, Intrinsic, Opcode, TypeKind, Value, ValueKind, attr};

use super::Subject;

/// How many instructions a search for one value's origin looks at.
const HORIZON: usize = 64;
/// The low bits that a tag can have.
const TAG_BITS: i64 = 15;

/// The part of a step that is not constant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Index {
    #[default]
    None,
    /// It selects an element of an array that begins at or after the constant part.
    Forward,
    Any,
}

/// What is added to an address.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Step {
    pub(crate) bytes: i64,
    pub(crate) index: Index,
    /// Whether tag bits are set or cleared.
    pub(crate) retags: bool,
}

impl Step {
    fn and(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.wrapping_add(other.bytes),
            index: self.index.max(other.index),
            retags: self.retags || other.retags,
        }
    }
}

impl Subject<'_> {
    /// The one reference that a reference is computed from. `None` for a base or a merge.
    #[inline]
    pub(crate) fn derived_from(&self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let source = match (self.body.opcode(inst), self.intrinsic(inst)) {
            (GetElementPtr | BitCast | Freeze, _) => self.body.input(inst),
            (AddrSpaceCast | IntToPtr, _) => self.derivation(inst)?.0,
            (_, Some(Intrinsic::SameObject)) => self.body.argument(inst, 0),
            (_, Some(Intrinsic::Relocate)) => self.relocation(inst)?.derived,
            (ExtractValue, _) => self.inserted_member(inst)?,
            _ => return None,
        };
        (!self.is_marked_base(inst)).then_some(source)
    }

    /// The same, with the distance. It sees through integers and raw pointers.
    pub(crate) fn derivation(&self, mut inst: Inst) -> Option<(Value, Step)> {
        let mut total = Step::default();
        for _ in 0..HORIZON {
            let (source, step) = self
                .last_step(inst)
                .filter(|_| !self.is_marked_base(inst))?;
            total = total.and(step);
            if self.is_reference(source) {
                return Some((source, total));
            }
            inst = source.as_inst()?;
        }
        None
    }

    fn last_step(&self, inst: Inst) -> Option<(Value, Step)> {
        use Opcode::*;
        let none = Step::default();
        let retag = |changed: i64| {
            (changed & !(TAG_BITS | self.strategy.tag_bits() as i64) == 0).then_some(Step {
                retags: true,
                ..none
            })
        };
        Some(match (self.body.opcode(inst), self.body.operands(inst)) {
            (GetElementPtr, &[base, ..]) => (base, self.address_step(inst)),
            (BitCast | Freeze | AddrSpaceCast | IntToPtr | PtrToInt, &[source]) => (source, none),
            (Add, &[source, amount] | &[amount, source]) if amount.is_constant() => (
                source,
                Step {
                    bytes: self.int(amount)?,
                    ..none
                },
            ),
            (Sub, &[source, amount]) => (
                source,
                Step {
                    bytes: self.int(amount)?.wrapping_neg(),
                    ..none
                },
            ),
            (And, &[source, mask]) => (source, retag(!self.int(mask)?)?),
            (Or | Xor, &[source, tag]) => (source, retag(self.int(tag)?)?),
            (ExtractValue, _) => (self.inserted_member(inst)?, none),
            (_, operands) => match self.intrinsic(inst)? {
                Intrinsic::Relocate => (self.relocation(inst)?.derived, none),
                Intrinsic::SameObject => match operands.get(2).and_then(|&mask| self.int(mask)) {
                    Some(mask) => (self.body.argument(inst, 0), retag(!mask)?),
                    None => (self.body.argument(inst, 0), none),
                },
                _ => return None,
            },
        })
    }

    fn address_step(&self, gep: Inst) -> Step {
        let (context, layout, details) = (self.context, &self.survey.layout, self.details(gep));
        let (mut step, Some(mut ty)) = (Step::default(), details.ty) else {
            return Step::default();
        };
        for (depth, &index) in self.body.gep_indices(gep).iter().enumerate() {
            let (constant, lanes_differ) = self.constant_index(index).unzip();
            if lanes_differ == Some(true) {
                step.index = step.index.max(Index::Forward);
            }
            match *context.type_shape(ty) {
                _ if depth == 0 => {}
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => ty = element,
                _ => {
                    let member = |field| {
                        context
                            .member_type(ty, field)
                            .zip(layout.offset_of(context, ty, field))
                    };
                    let Some((member, offset)) = constant.and_then(|field| member(field as u64))
                    else {
                        return Step {
                            index: Index::Any,
                            ..step
                        };
                    };
                    (ty, step.bytes) = (member, step.bytes.wrapping_add(offset as i64));
                    continue;
                }
            }
            let bounded = || depth > 0 || details.has_flag("inbounds") || details.has_flag("nuw");
            match constant {
                Some(count) => {
                    let size = layout.size_of(context, ty) as i64;
                    step.bytes = step.bytes.wrapping_add(count.wrapping_mul(size));
                }
                None if bounded() && !self.looks_negative(index) => {
                    step.index = step.index.max(Index::Forward)
                }
                None => step.index = Index::Any,
            }
        }
        step
    }

    /// The value of a constant index, or its greatest lane, and whether other lanes differ.
    fn constant_index(&self, index: Value) -> Option<(i64, bool)> {
        let (context, index) = (self.context, self.body.constant(index)?);
        if let Some(number) = context
            .as_int(index)
            .or(context.is_zero(index).then_some(0))
        {
            return Some((number, false));
        }
        let data = context.constant(index);
        let lanes = data
            .operands
            .iter()
            .filter(|_| !matches!(data.kind, ConstantKind::Expression(..)));
        let lanes = lanes.filter_map(|&lane| context.as_int(lane));
        let greatest = lanes.clone().max()?;
        Some((greatest, lanes.min() != Some(greatest)))
    }

    fn looks_negative(&self, index: Value) -> bool {
        index.as_inst().is_some_and(|inst| {
            let is_negative = |&operand| self.int(operand).is_some_and(|number| number < 0);
            self.body.opcode(inst) == Opcode::Sub
                || self.body.operands(inst).iter().any(is_negative)
        })
    }

    /// The value that an `extractvalue` takes out, if a nearby `insertvalue` put it there.
    pub(crate) fn inserted_member(&self, extract: Inst) -> Option<Value> {
        let mut path = &self.details(extract).indices[..];
        let mut aggregate = self.body.input(extract);
        for _ in 0..HORIZON {
            let insert = self.body.defined_by(aggregate, Opcode::InsertValue)?;
            let written = &self.details(insert).indices[..];
            match path.strip_prefix(written) {
                Some([]) => return Some(self.body.inserted(insert)),
                Some(inner) => (path, aggregate) = (inner, self.body.inserted(insert)),
                None if written.starts_with(path) => return None,
                None => aggregate = self.body.input(insert),
            }
        }
        None
    }

    /// Whether an address comes only from constants and stack memory, which never move.
    pub(crate) fn is_static(&self, address: Value) -> bool {
        let mut seen: SmallVec<[Value; 8]> = smallvec![address];
        let mut next = 0;
        while let Some(&value) = seen.get(next) {
            next += 1;
            let inst = match value.kind() {
                ValueKind::Inst(inst) if next < HORIZON && !self.is_marked_base(inst) => inst,
                ValueKind::Param(position) if self.is_byval(position) => continue,
                ValueKind::Inst(_) | ValueKind::Param(_) => return false,
                _ => continue,
            };
            let operands = self.body.operands(inst);
            let sources = match self.body.opcode(inst) {
                Opcode::Alloca => continue,
                Opcode::GetElementPtr | Opcode::Freeze => &operands[..1],
                Opcode::Select => self.body.arms(inst),
                opcode if opcode == Opcode::Phi || opcode.is_cast() || opcode.is_binary() => {
                    operands
                }
                _ if self.intrinsic(inst) == Some(Intrinsic::SameObject) => &operands[1..2],
                _ => return false,
            };
            for &source in sources
                .iter()
                .filter(|source| self.body.local_index(**source).is_some())
            {
                if seen.len() > HORIZON {
                    return false;
                } else if !seen.contains(&source) {
                    seen.push(source);
                }
            }
        }
        true
    }

    fn is_byval(&self, position: usize) -> bool {
        let attributes = self.context.global(self.id).attributes.param(position);
        self.context.has_attribute(attributes, attr::BYVAL)
    }
}

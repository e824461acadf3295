//! How to compute an address again from its base.

use smallvec::SmallVec;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{Anchors, convert, keep_alive};
use tenure_core::ir::{Body, Builder, Inst, Intrinsic, Opcode, Type, TypeKind, Value};

use crate::lower::analysis::provenance::{Class, Provenance, distance, reinterpret};
use crate::lower::scope::{Scope, no_place_after};

/// The most instructions that are repeated at a use.
const LONGEST_REPEAT: usize = 3;
/// The same for a scaled address, which has no distance to fall back on.
const LONGEST_SCALING: usize = 12;

pub(super) struct Recipe {
    base: Value,
    steps: Steps,
}

enum Steps {
    /// Instructions, last first, each with the position of the operand that the next in the list gives.
    Repeat(SmallVec<[(Inst, usize); LONGEST_REPEAT]>),
    /// None: the address stays right for as long as its base is held.
    Hold,
    /// The base plus this.
    Add(Value),
    /// This minus the base.
    Subtract(Value),
}

impl Recipe {
    /// `None` if the value does not follow from one base.
    pub(super) fn of(
        scope: &Scope,
        body: &mut Body,
        provenance: &mut Provenance,
        anchors: &mut Anchors,
        value: Value,
    ) -> Result<Option<Self>, Diagnostic> {
        let is_reference = scope.is_reference(body.type_of(value));
        if provenance.unknown_behind(value).is_some() {
            return Ok(None);
        }
        let class = if is_reference {
            Class::Address
        } else {
            provenance.class(body, value)
        };
        let base = provenance.base_of(scope, body, value);
        let steps = match (path(scope, body, provenance, value, base, class), class) {
            _ if scope.is_derived_type(body.type_of(value)) && !scope.strategy.moves() => {
                Steps::Hold
            }
            (Some(path), _) => Steps::Repeat(path),
            (None, Class::Scaled) => return Ok(None),
            (None, _) => {
                let anchor = anchors
                    .after(body, value)
                    .ok_or_else(|| no_place_after(body, value))?;
                let builder = &mut scope.before(body, anchor);
                match class {
                    _ if is_reference => Steps::Add(distance(scope, builder, base, value)),
                    Class::Negated => {
                        Steps::Subtract(combine(scope, builder, Opcode::Add, value, base))
                    }
                    _ => Steps::Add(combine(scope, builder, Opcode::Sub, value, base)),
                }
            }
        };
        Ok(Some(Self { base, steps }))
    }

    /// Writes a current copy of `original`.
    pub(super) fn cook(&self, scope: &Scope, builder: &mut Builder, original: Value) -> Value {
        let ty = builder.body().type_of(original);
        let copy = match self.steps {
            Steps::Hold => {
                keep_alive(builder, self.base);
                return original;
            }
            Steps::Repeat(ref steps) => {
                steps
                    .iter()
                    .rev()
                    .fold(self.base, |parent, &(step, position)| {
                        let body = builder.body();
                        let mut operands = SmallVec::<[Value; 4]>::from_slice(body.operands(step));
                        operands[position] = parent;
                        let (opcode, ty, details) =
                            (body.opcode(step), body.type_of(step), body.details(step));
                        builder.inst(opcode, ty, details, &operands).into()
                    })
            }
            Steps::Add(offset) if scope.is_reference(ty) => {
                let base = convert(scope, builder, self.base, ty);
                builder.gep(Type::I8, base, &[offset])
            }
            Steps::Add(offset) => {
                let bits = combine(scope, builder, Opcode::Add, offset, self.base);
                reinterpret(builder, bits, ty)
            }
            Steps::Subtract(offset) => {
                let bits = combine(scope, builder, Opcode::Sub, offset, self.base);
                reinterpret(builder, bits, ty)
            }
        };
        builder.body().name_after(copy, original);
        copy
    }
}

/// The instructions from `base` to `value`, if they are few and give the same place when repeated.
fn path(
    scope: &Scope,
    body: &Body,
    provenance: &Provenance,
    value: Value,
    base: Value,
    class: Class,
) -> Option<SmallVec<[(Inst, usize); LONGEST_REPEAT]>> {
    let longest = if class == Class::Scaled {
        LONGEST_SCALING
    } else {
        LONGEST_REPEAT
    };
    let (mut steps, mut reached) = (SmallVec::new(), value);
    while reached != base && steps.len() < longest {
        let inst = reached.as_inst()?;
        let position = provenance.parent(inst)?;
        let repeats = match body.opcode(inst) {
            Opcode::Call => body.intrinsic(scope.context, inst) == Some(Intrinsic::SameObject),
            Opcode::GetElementPtr => true,
            opcode => opcode.is_cast() || class == Class::Scaled && opcode.is_binary(),
        };
        let mut operands = body.operands(inst).iter().enumerate();
        if !repeats
            || operands.any(|(at, &it)| at != position && provenance.class(body, it).is_address())
        {
            return None;
        }
        steps.push((inst, position));
        reached = body.operands(inst)[position];
    }
    (reached == base).then_some(steps)
}

/// The bits of `value`, plus or minus those of `base`.
fn combine(
    scope: &Scope,
    builder: &mut Builder,
    opcode: Opcode,
    value: Value,
    base: Value,
) -> Value {
    let (context, ty) = (scope.context, builder.body().type_of(value));
    let integer = match *context.type_kind(context.scalar_type(ty)) {
        TypeKind::Int(_) => ty,
        TypeKind::Float(kind) => context.with_lanes_of(ty, context.int_type(kind.bits())),
        _ => scope.address_type(ty),
    };
    let own = context.scalar_type(builder.body().type_of(base));
    let base = convert(scope, builder, base, context.with_lanes_of(ty, own));
    let [value, base] = [value, base].map(|it| reinterpret(builder, it, integer));
    builder.binary(opcode, value, base)
}

//! What a first look finds in a body, so that steps with nothing to do cost nothing.

use tenure_core::ir::{Body, Opcode, Type, Value, attr};

use super::{BulkCopy, is_funclet_pad, is_integer_atomic};
use crate::lower::scope::Scope;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Features {
    pub(crate) allocas: bool,
    pub(crate) byval: bool,
    pub(super) aggregates: bool,
    /// There may be an atomic operation on a reference that Clang has spelled with integers.
    pub(super) atomics: bool,
    pub(super) invokes: bool,
    pub(crate) funclets: bool,
    pub(super) shuffles: bool,
    /// Between references and anything else.
    pub(super) casts: bool,
    pub(crate) copies: bool,
    /// A word may be stored, or become a reference, as it was loaded.
    pub(crate) reinterprets: bool,
    pub(crate) unlisted_spaces: bool,
    pub(crate) returns_twice: bool,
    pub(crate) variadic_calls: bool,
    /// A call returns a plain pointer.
    raw_results: bool,
}

impl Features {
    pub(super) fn of(scope: &Scope, body: &Body) -> Self {
        let (context, mut found) = (scope.context, Self::default());
        let mut params = context.global(scope.function).attributes.params.iter();
        found.byval = params.any(|&set| context.has_attribute(set, attr::BYVAL));
        body.params()
            .for_each(|param| found.add_type(scope, body.type_of(param)));
        let is_reference = |value: Value| scope.is_reference(body.type_of(value));
        let watches_writes = scope.watched.writes;
        for inst in body.all_insts() {
            found.add_type(scope, body.type_of(inst));
            found.atomics |= is_integer_atomic(scope, body, inst);
            match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Alloca, _) => {
                    let ty = body.allocated_type(context, inst).unwrap_or(Type::VOID);
                    found.unlisted_spaces |= scope.unlisted_space(ty).is_some();
                    found.allocas = true;
                }
                (Opcode::ShuffleVector, _) => found.shuffles = true,
                (Opcode::Store, &[value, _]) | (Opcode::AtomicRmw, &[_, value])
                    if !is_reference(value) =>
                {
                    let is_computed = |it| body.opcode(it).is_binary() || body.opcode(it).is_call();
                    found.reinterprets |=
                        watches_writes || value.as_inst().is_some_and(|it| !is_computed(it));
                }
                (opcode, &[from])
                    if opcode.is_cast() && is_reference(from) != is_reference(inst.into()) =>
                {
                    (found.casts, found.reinterprets) = (true, true);
                }
                (opcode, _) if opcode.is_call() => {
                    found.invokes |= opcode == Opcode::Invoke;
                    found.raw_results |= body.type_of(inst) == Type::PTR;
                    if let Some(call) = body.call(context, inst) {
                        found.copies |=
                            call.intrinsic().is_some() && BulkCopy::of(scope, body, inst).is_some();
                        found.returns_twice |= call.returns_twice();
                        found.variadic_calls |= context
                            .signature(call.function_type())
                            .is_some_and(|it| it.variadic);
                    }
                }
                (opcode, _) => found.funclets |= is_funclet_pad(opcode),
            }
        }
        found
    }

    #[inline]
    fn add_type(&mut self, scope: &Scope, ty: Type) {
        self.aggregates |= scope.is_aggregate_of_references(ty);
        self.unlisted_spaces |= scope.unlisted_space(ty).is_some();
    }

    /// Whether it has memory outside the heap that it could lend to a callee.
    pub(crate) fn has_raw_memory(self) -> bool {
        self.allocas || self.byval || self.raw_results
    }
}

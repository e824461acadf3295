//! The integers of the `__sync` builtins, and those that the optimiser leaves, are casts of the pointers.
//!
//! An address that is hidden in an integer field looks the same. So the function must also show that the
//! place holds a reference: by its type, or by accessing it as one.

use rustc_hash::FxHashSet;
use tenure_core::emit::after_definition;
use tenure_core::ir::{Body, Inst, Opcode, Symbol, Type, TypeKind, Value, View};

use super::{Users, set_type, stands_for, words};
use crate::edit::replace_operand;
use crate::lower::analysis::operands::accessed_positions;
use crate::lower::analysis::provenance::constant_offset;
use crate::lower::analysis::ssa::Forwarding;
use crate::lower::scope::Scope;

/// The most steps that an address is followed back.
const DEEPEST: usize = 32;

/// So many bytes past a pointer.
#[derive(PartialEq, Eq, Hash)]
struct Place {
    /// The pointer, or the local that it is loaded from.
    start: Value,
    is_loaded: bool,
    offset: i64,
}

impl Place {
    fn of(scope: &Scope, body: &Body, address: Value) -> Self {
        let inner = |&(address, offset): &(Value, i64)| {
            let gep = body.defined_by(address, Opcode::GetElementPtr)?;
            Some((
                body.input(gep),
                offset.wrapping_add(constant_offset(scope, body, gep)?),
            ))
        };
        let steps = std::iter::successors(Some((address, 0)), inner);
        let (pointer, offset) = steps.take(DEEPEST).last().unwrap_or((address, 0));
        let source = body
            .defined_by(pointer, Opcode::Load)
            .map(|it| body.accessed(it));
        let local = source.filter(|&it| body.defined_by(it, Opcode::Alloca).is_some());
        Self {
            start: local.unwrap_or(pointer),
            is_loaded: local.is_some(),
            offset,
        }
    }
}

pub(super) struct Casts<'a> {
    scope: &'a Scope<'a>,
    /// Where the function loads or stores a reference, with its type.
    accessed: FxHashSet<(Place, Type)>,
    forwarding: Forwarding,
}

impl<'a> Casts<'a> {
    pub(super) fn new(scope: &'a Scope, body: &Body) -> Self {
        let access = |inst: Inst| {
            let (address, ty) = match body.view(inst) {
                View::Load { address } => (address, body.type_of(inst)),
                View::Store { value, address } => (address, body.type_of(value)),
                _ => return None,
            };
            scope
                .is_reference(ty)
                .then(|| (Place::of(scope, body, address), ty))
        };
        Self {
            scope,
            accessed: body.all_insts().filter_map(access).collect(),
            forwarding: Forwarding::default(),
        }
    }

    /// Returns whether the operation is of this form.
    pub(super) fn retype(&mut self, body: &mut Body, users: &Users, atomic: Inst) -> bool {
        let scope = self.scope;
        // Hooks handle addresses as they please.
        if scope.strategy.is_hook(scope.name()) {
            return false;
        }
        let Some((inputs, results)) = words(body, users, atomic) else {
            return false;
        };
        let Some(ty) = self.reference_type(body, users, atomic, &inputs, &results) else {
            return false;
        };
        for input in inputs {
            let mut builder = scope.before(body, atomic);
            let reference = match uncast(builder.body(), input) {
                Some(reference) => reference,
                None if builder.body().int(scope.context, input) == Some(0) => builder.zero(ty),
                None => builder.cast(Opcode::IntToPtr, input, ty),
            };
            replace_operand(body, atomic, input, reference);
        }
        if body.opcode(atomic) == Opcode::CmpXchg {
            set_type(body, atomic, scope.context.struct_type(&[ty, Type::I1]));
        }
        for result in results {
            self.retype_result(body, users, result, ty);
        }
        true
    }

    pub(super) fn finish(mut self, body: &mut Body) {
        self.forwarding.apply(body);
    }

    /// The reference that the integers of an operation stand for.
    fn reference_type(
        &self,
        body: &Body,
        users: &Users,
        atomic: Inst,
        inputs: &[Value],
        results: &[Inst],
    ) -> Option<Type> {
        let scope = self.scope;
        let address = body.operands(atomic)[accessed_positions(scope.context, body, atomic).start];
        let word = body.type_of(inputs.first().copied().unwrap_or(atomic.into()));
        let variables = inputs.iter().filter(|it| !it.is_constant());
        let given = variables.map(|&it| Some(body.type_of(uncast(body, it)?)));
        let given: Vec<Type> = given.collect::<Option<_>>()?;
        let uses = || results.iter().flat_map(|&it| users.of(it));
        let made = uses().find(|&it| body.opcode(it) == Opcode::IntToPtr);
        let declared = declared_type(scope, body, address);
        let ty = match given.first().copied().or(made.map(|it| body.type_of(it))) {
            Some(ty) => ty,
            // Only constants go in, as when a field is cleared, and nothing comes out.
            None if !inputs.is_empty() && uses().next().is_none() => declared?,
            None => return None,
        };
        let is_shown = match declared.map(|it| first_scalar(scope, it)) {
            // The optimiser counts every offset in bytes.
            None | Some(Type::I8) => self
                .accessed
                .contains(&(Place::of(scope, body, address), ty)),
            Some(first) => first == ty,
        };
        (is_shown && stands_for(scope, word, ty) && given.iter().all(|&it| it == ty)).then_some(ty)
    }

    /// A use that needs the integer gets a cast.
    fn retype_result(&mut self, body: &mut Body, users: &Users, result: Inst, ty: Type) {
        let (word, mut bits) = (body.type_of(result), None);
        set_type(body, result, ty);
        // The metadata of an integer may not fit a pointer.
        body.inherit_position(result, result, Symbol::DEBUG);
        for user in users.of(result) {
            if body.opcode(user) == Opcode::IntToPtr && body.type_of(user) == ty {
                self.forwarding.set(user, result.into());
                body.remove(user);
            } else if let Some(next) = after_definition(body, result.into()) {
                let cast = || {
                    self.scope
                        .before(body, next)
                        .cast(Opcode::PtrToInt, result.into(), word)
                };
                let bits = *bits.get_or_insert_with(cast);
                replace_operand(body, user, result.into(), bits);
            }
        }
    }
}

fn uncast(body: &Body, word: Value) -> Option<Value> {
    Some(body.input(body.defined_by(word, Opcode::PtrToInt)?))
}

/// The type of the member, the local or the variable at an address.
fn declared_type(scope: &Scope, body: &Body, address: Value) -> Option<Type> {
    let context = scope.context;
    if let Some(constant) = body.constant(address) {
        let (variable, offset) = scope.layout.place_of(context, constant)?;
        let ty = context.global(variable).value_type;
        return scope.layout.scalar_at(context, ty, offset.try_into().ok()?);
    }
    let Some(gep) = body.defined_by(address, Opcode::GetElementPtr) else {
        return body.allocated_type(context, address.as_inst()?);
    };
    let member = |outer, &index: &Value| match *context.type_shape(outer) {
        TypeKind::Array { element, .. } => Some(element),
        _ => context.member_type(outer, body.int(context, index)? as u64),
    };
    let mut indices = body.gep_indices(gep).iter().skip(1);
    indices.try_fold(context.details(body.details(gep)).ty?, member)
}

/// The type of what lies at the start of a value.
fn first_scalar(scope: &Scope, ty: Type) -> Type {
    let firsts = std::iter::successors(Some(ty), |&it| scope.context.member_type(it, 0));
    firsts.last().unwrap_or(ty)
}

//! The integers of `_Atomic` and of the `__atomic` builtins pass through locals of the pointer's type.

use tenure_core::ir::{Body, Inst, Opcode, Type, Value, View};

use super::Users;
use crate::lower::scope::Scope;

/// Returns whether the operation is of this form.
pub(super) fn retype(scope: &Scope, body: &mut Body, users: &Users, atomic: Inst) -> bool {
    let Some(types) = new_types(scope, body, users, atomic) else {
        return false;
    };
    for (inst, ty) in types {
        super::set_type(body, inst, ty);
    }
    true
}

/// The type of the local at `address`, if that is a reference, and `moved` an integer of its size.
fn punned(scope: &Scope, body: &Body, address: Value, moved: Type) -> Option<Type> {
    let local = body.defined_by(address, Opcode::Alloca)?;
    let ty = body.allocated_type(scope.context, local)?;
    super::stands_for(scope, moved, ty).then_some(ty)
}

/// Nothing, unless each integer that goes in is only loaded, and each that comes out only stored.
fn new_types(scope: &Scope, body: &Body, users: &Users, atomic: Inst) -> Option<Vec<(Inst, Type)>> {
    let (inputs, results) = super::words(body, users, atomic)?;
    let loads = inputs.iter().map(|&it| body.defined_by(it, Opcode::Load));
    let loads = loads.map(|it| it.filter(|&load| users.of(load).all(|user| user == atomic)));
    let loads: Vec<Inst> = loads.collect::<Option<_>>()?;
    let mut places = Vec::from_iter(loads.iter().map(|&load| (body.input(load), load)));
    for &result in &results {
        for user in users.of(result) {
            let View::Store { address, .. } = body.view(user) else {
                return None;
            };
            places.push((address, result));
        }
    }
    // The first is the new value, if there is one. The expected one may lie anywhere.
    let &(address, value) = places.first()?;
    let reference = punned(scope, body, address, body.type_of(value))?;
    let mut types = Vec::from_iter(loads.into_iter().chain(results).map(|it| (it, reference)));
    if body.opcode(atomic) == Opcode::CmpXchg {
        types.push((atomic, scope.context.struct_type(&[reference, Type::I1])));
    }
    Some(types)
}

//! Clang does C's atomic operations on pointers with integers, which it passes through locals of the
//! pointer's type. Where that is a reference, the operation gets its type back.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::ir::{Body, Inst, Opcode, Type, TypeKind, Value, View};

use crate::lower::scope::Scope;

type Users = FxHashMap<Inst, SmallVec<[Inst; 2]>>;

/// The type of the local at `address`, if that is a reference, and `moved` an integer of its size.
fn punned(scope: &Scope, body: &Body, address: Value, moved: Type) -> Option<Type> {
    let local = body.defined_by(address, Opcode::Alloca)?;
    let ty = body.allocated_type(scope.context, local)?;
    let size = |ty| scope.layout.size_of(scope.context, ty);
    let is_integer = matches!(scope.context.type_kind(moved), TypeKind::Int(_));
    (is_integer && scope.is_reference(ty) && size(ty) == size(moved)).then_some(ty)
}

/// Whether it loads or stores an integer in a local that is a reference.
pub(super) fn is_punned_access(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let (address, moved) = match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Load, &[address]) => (address, inst.into()),
        (Opcode::Store, &[value, address]) => (address, value),
        _ => return false,
    };
    punned(scope, body, address, body.type_of(moved)).is_some()
}

/// Returns whether it changed any.
pub(in crate::lower) fn retype_atomics(scope: &Scope, body: &mut Body) -> bool {
    let is_atomic = |&inst: &Inst| {
        let details = || scope.context.details(body.details(inst));
        match body.opcode(inst) {
            Opcode::Load | Opcode::Store => details().has_flag("atomic"),
            Opcode::AtomicRmw => &*details().operation == "xchg",
            opcode => opcode == Opcode::CmpXchg,
        }
    };
    let atomics = Vec::from_iter(body.all_insts().filter(is_atomic));
    if atomics.is_empty() {
        return false;
    }
    let mut users = Users::default();
    for user in body.all_insts() {
        for used in body.operands(user).iter().filter_map(|it| it.as_inst()) {
            users.entry(used).or_default().push(user);
        }
    }
    let mut has_changed = false;
    for atomic in atomics {
        for (inst, ty) in new_types(scope, body, &users, atomic).unwrap_or_default() {
            let operands = body.operands(inst).to_vec();
            body.redefine(inst, body.opcode(inst), ty, body.details(inst), &operands);
            has_changed = true;
        }
    }
    has_changed
}

/// Nothing, unless each integer that goes in is only loaded, and each that comes out only stored.
fn new_types(scope: &Scope, body: &Body, users: &Users, atomic: Inst) -> Option<Vec<(Inst, Type)>> {
    let users_of = |inst| users.get(&inst).into_iter().flatten().copied();
    let (inputs, results) = match body.view(atomic) {
        View::Load { .. } => (vec![], vec![atomic]),
        View::Store { value, .. } => (vec![value], vec![]),
        View::AtomicRmw { value, .. } => (vec![value], vec![atomic]),
        View::CmpXchg { expected, new, .. } => {
            let is_member = |it| body.opcode(it) == Opcode::ExtractValue;
            users_of(atomic).all(is_member).then_some(())?;
            let found = users_of(atomic).filter(|&it| body.type_of(it) != Type::I1);
            (vec![new, expected], found.collect())
        }
        _ => return None,
    };
    let loads = inputs.iter().map(|&it| body.defined_by(it, Opcode::Load));
    let loads = loads.map(|it| it.filter(|&load| users_of(load).all(|user| user == atomic)));
    let loads: Vec<Inst> = loads.collect::<Option<_>>()?;
    let mut places = Vec::from_iter(loads.iter().map(|&load| (body.input(load), load)));
    for &result in &results {
        for user in users_of(result) {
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

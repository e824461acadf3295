//! Clang does C's atomic operations on pointers with integers. Where the pointer is a reference, the
//! operation gets its type back.

mod casts;
mod locals;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::ir::{Body, Inst, Opcode, Type, TypeKind, Value, View};

use self::casts::Casts;
use crate::lower::scope::Scope;

/// Whether an instruction is an atomic load, store or exchange of an integer.
#[inline]
pub(crate) fn is_integer_atomic(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let moved = match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Load | Opcode::AtomicRmw, _) => inst.into(),
        (Opcode::Store, &[value, _]) | (Opcode::CmpXchg, &[.., value]) => value,
        _ => return false,
    };
    let details = || scope.context.details(body.details(inst));
    matches!(
        scope.context.type_kind(body.type_of(moved)),
        TypeKind::Int(_)
    ) && match body.opcode(inst) {
        Opcode::CmpXchg => true,
        Opcode::AtomicRmw => &*details().operation == "xchg",
        _ => !details().flags.is_empty() && details().has_flag("atomic"),
    }
}

/// Returns whether it changed any.
pub(crate) fn retype_atomics(scope: &Scope, body: &mut Body) -> bool {
    let atomics = Vec::from_iter(
        body.all_insts()
            .filter(|&it| is_integer_atomic(scope, body, it)),
    );
    if atomics.is_empty() {
        return false;
    }
    let users = Users::find(body);
    let (mut casts, mut has_changed) = (Casts::new(scope, body), false);
    for atomic in atomics {
        has_changed |=
            locals::retype(scope, body, &users, atomic) || casts.retype(body, &users, atomic);
    }
    casts.finish(body);
    has_changed
}

struct Users(FxHashMap<Inst, SmallVec<[Inst; 2]>>);

impl Users {
    fn find(body: &Body) -> Self {
        let mut users = FxHashMap::<_, SmallVec<_>>::default();
        for user in body.all_insts() {
            for used in body.operands(user).iter().filter_map(|it| it.as_inst()) {
                users.entry(used).or_default().push(user);
            }
        }
        Self(users)
    }

    fn of(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.0.get(&inst).into_iter().flatten().copied()
    }
}

/// The integers that go into an operation, the new value first, and those that come out.
fn words(body: &Body, users: &Users, atomic: Inst) -> Option<(Vec<Value>, Vec<Inst>)> {
    Some(match body.view(atomic) {
        View::Load { .. } => (vec![], vec![atomic]),
        View::Store { value, .. } => (vec![value], vec![]),
        View::AtomicRmw { value, .. } => (vec![value], vec![atomic]),
        View::CmpXchg { expected, new, .. } => {
            let is_member = |it| body.opcode(it) == Opcode::ExtractValue;
            users.of(atomic).all(is_member).then_some(())?;
            let found = users.of(atomic).filter(|&it| body.type_of(it) != Type::I1);
            (vec![new, expected], found.collect())
        }
        _ => return None,
    })
}

/// Whether `reference` is the type of one, and `word` an integer of its size.
fn stands_for(scope: &Scope, word: Type, reference: Type) -> bool {
    let size = |ty| scope.layout.size_of(scope.context, ty);
    matches!(scope.context.type_kind(word), TypeKind::Int(_))
        && scope.is_reference(reference)
        && scope.context.lane_count(reference).is_none()
        && size(word) == size(reference)
}

fn set_type(body: &mut Body, inst: Inst, ty: Type) {
    let operands = body.operands(inst).to_vec();
    body.redefine(inst, body.opcode(inst), ty, body.details(inst), &operands);
}

//! Brings addresses that are no references into the open, where provenance can follow them.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Groups;
use tenure_core::ir::{Body, DetailsId, Inst, Opcode, Symbol, TailKind, Type, Value};

use crate::lower::analysis::provenance::Passage;
use crate::lower::scope::Scope;

/// The values that may be computed from the address of an object, or from that of stack memory if any
/// becomes a reference, and the stack slots that may hold one. It errs on the large side.
pub(super) fn find_exposed(scope: &Scope, body: &Body) -> FxHashSet<Value> {
    let (mut uses, mut pending, mut makes_references) = (Vec::new(), Vec::new(), false);
    let is_reference = |value: Value| scope.is_reference(body.type_of(value));
    for inst in body.all_insts() {
        let used = body.operands(inst).iter().filter_map(|it| it.as_inst());
        uses.extend(used.map(|used| (used.index() as u32, inst)));
        if body.opcode(inst).is_cast() {
            let (from, to) = (is_reference(body.input(inst)), is_reference(inst.into()));
            pending.extend((from && !to).then_some(inst));
            makes_references |= to && !from;
        }
    }
    let users = Groups::new(body.inst_count(), &uses);
    let allocas = body
        .all_insts()
        .filter(|&it| makes_references && body.opcode(it) == Opcode::Alloca);
    let (mut exposed, mut seen) = (FxHashSet::default(), FxHashSet::default());
    pending.extend(allocas);
    while let Some(inst) = pending.pop() {
        if !seen.insert(inst) {
            continue;
        }
        exposed.extend((body.opcode(inst) != Opcode::Alloca).then_some(Value::from(inst)));
        for &user in &users[inst.index()] {
            match (body.opcode(user), body.operands(user)) {
                (Opcode::Store, &[value, slot]) if value == inst.into() => {
                    let slot = body
                        .defined_by(slot, Opcode::Alloca)
                        .filter(|&it| exposed.insert(it.into()));
                    let readers = slot.iter().flat_map(|slot| &users[slot.index()]);
                    pending.extend(readers.filter(|&&it| body.opcode(it) == Opcode::Load));
                }
                (Opcode::ICmp, _) => {}
                (opcode, _) if opcode.is_pure() || opcode.is_call() => {
                    pending.extend((!is_reference(user.into())).then_some(user));
                }
                _ => {}
            }
        }
    }
    exposed
}

/// Rewrites as plain instructions: arithmetic intrinsics, the result of a search such as `memchr`, and the
/// reading back of what was just put into an aggregate.
pub(super) fn spell_out(scope: &Scope, body: &mut Body, is_exposed: impl Fn(Value) -> bool) {
    for inst in Vec::from_iter(body.all_insts().filter(|&inst| is_exposed(inst.into()))) {
        let (ty, plain) = (body.type_of(inst), DetailsId::default());
        if let Some((predicate, [a, b])) = extremum(scope, body, inst) {
            let is_first = scope.before(body, inst).icmp(predicate, a, b);
            body.redefine(inst, Opcode::Select, ty, plain, &[is_first, a, b]);
        } else if let Some(("usub", rest, [a, b])) = binary_intrinsic(scope, body, inst)
            && rest.starts_with("sat")
        {
            let mut builder = scope.before(body, inst);
            let (is_more, difference) =
                (builder.icmp("ugt", a, b), builder.binary(Opcode::Sub, a, b));
            let operands = [is_more, difference, builder.zero(ty)];
            body.redefine(inst, Opcode::Select, ty, plain, &operands);
        } else if let Some(searched) = searched(scope, body, inst) {
            derive_found(scope, body, inst, searched);
        } else if let Some((opcode, operands)) = member(scope, body, inst) {
            body.redefine(inst, opcode, ty, plain, &operands);
        }
    }
}

/// The raw pointer in which a call such as `memchr` searches.
fn searched(scope: &Scope, body: &Body, inst: Inst) -> Option<Value> {
    let call = body.call(scope.context, body.defined_by(inst.into(), Opcode::Call)?)?;
    let is_plain =
        body.type_of(inst) == Type::PTR && call.details().tail != Some(TailKind::MustTail);
    let mut arguments = call.arguments().iter().copied().enumerate().take(2);
    let found = arguments.find(|&(at, it)| {
        is_plain && body.type_of(it) == Type::PTR && scope.passage(&call, at) == Passage::Found
    });
    found.map(|(_, argument)| argument)
}

/// Makes the result a choice between null and an offset from the argument, each of which has a base.
fn derive_found(scope: &Scope, body: &mut Body, inst: Inst, searched: Value) {
    let (details, operands) = (body.details(inst), body.operands(inst).to_vec());
    let mut builder = scope.before(body, inst);
    let found = builder
        .inst(Opcode::Call, Type::PTR, details, &operands)
        .into();
    let bits = scope.address_type(Type::PTR);
    let [to, from] = [found, searched].map(|it| builder.cast(Opcode::PtrToInt, it, bits));
    let (offset, null) = (
        builder.binary(Opcode::Sub, to, from),
        builder.zero(Type::PTR),
    );
    let choice = [
        builder.icmp("eq", found, null),
        null,
        builder.gep(Type::I8, searched, &[offset]),
    ];
    body.redefine(
        inst,
        Opcode::Select,
        Type::PTR,
        DetailsId::default(),
        &choice,
    );
    body.inherit_position(inst, inst, Symbol::DEBUG);
}

/// The first word of the name of the intrinsic that an instruction calls, the rest, and two arguments.
fn binary_intrinsic<'a>(
    scope: &Scope<'a>,
    body: &'a Body,
    inst: Inst,
) -> Option<(&'a str, &'a str, [Value; 2])> {
    let call = body.call(scope.context, body.defined_by(inst.into(), Opcode::Call)?)?;
    let name = str::from_utf8(call.target_name()?).ok()?;
    let (first, rest) = name.strip_prefix("llvm.")?.split_once('.')?;
    Some((first, rest, call.arguments().try_into().ok()?))
}

fn extremum(scope: &Scope, body: &Body, inst: Inst) -> Option<(&'static str, [Value; 2])> {
    let (name, _, arguments) = binary_intrinsic(scope, body, inst)?;
    let predicates = [
        ("umin", "ult"),
        ("umax", "ugt"),
        ("smin", "slt"),
        ("smax", "sgt"),
    ];
    Some((predicates.iter().find(|it| it.0 == name)?.1, arguments))
}

/// What an `extractvalue` comes to.
fn member(scope: &Scope, body: &Body, inst: Inst) -> Option<(Opcode, Vec<Value>)> {
    const LONGEST_CHAIN: usize = 64;
    let path = |inst| &scope.context.details(body.details(inst)).indices[..];
    let mut whole =
        body.operands(body.defined_by(inst.into(), Opcode::ExtractValue)?)[0].as_inst()?;
    for _ in 0..LONGEST_CHAIN {
        if body.opcode(whole) != Opcode::InsertValue || path(whole).first() == path(inst).first() {
            break;
        }
        whole = body.input(whole).as_inst()?;
    }
    if body.opcode(whole) == Opcode::InsertValue {
        return (path(whole) == path(inst)).then(|| (Opcode::Freeze, vec![body.inserted(whole)]));
    }
    let (name, rest, arguments) = binary_intrinsic(scope, body, whole)?;
    let opcode = match name {
        _ if !rest.starts_with("with.overflow") || path(inst) != [0] => return None,
        "uadd" | "sadd" => Opcode::Add,
        "usub" | "ssub" => Opcode::Sub,
        _ => return None,
    };
    Some((opcode, arguments.to_vec()))
}

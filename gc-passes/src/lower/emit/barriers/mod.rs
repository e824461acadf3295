//! Hands the strategy each access that moves a reference into or out of memory that it watches.

mod access;
mod history;
mod pass;
mod split;

pub(crate) use pass::ElideBarriers;
use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, resize};
use tenure_core::ir::{
    Body, DetailsId, Inst, Intrinsic, ModuleId, Opcode, Type, Value, View, attr,
};
use tenure_core::strategy::{self, GcName, Operation, Place};

pub(in crate::lower) use self::access::Access;
use self::access::Kind;
use crate::lower::analysis::provenance::{Provenance, known_base};
use crate::lower::analysis::ssa::Forwarding;
use crate::lower::prepare::tags;
use crate::lower::scope::Scope;

/// The strategies of a module whose barriers make no use of the object.
pub(in crate::lower) fn without_object(context: &Context, module: ModuleId) -> FxHashSet<GcName> {
    let ignores_object = |&name: &GcName| {
        let strategy = context.strategy(name);
        strategy.is_ok_and(|it| !it.accesses().needs_object(context, module, it.spec()))
    };
    context
        .strategies_used(module)
        .into_iter()
        .filter(ignores_object)
        .collect()
}

/// Whether the module can have an access that needs a barrier or is spelt as an intrinsic.
fn has_work(scope: &Scope) -> bool {
    scope.watched.any()
        || ["llvm.gcread", "llvm.gcwrite"]
            .iter()
            .any(|name| scope.context.find_global(scope.module, name).is_some())
}

/// Also turns `llvm.gcread` and `llvm.gcwrite` into plain accesses. Returns whether anything changed.
pub(in crate::lower) fn insert_barriers(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    provenance: &mut Provenance,
) -> Result<bool, Diagnostic> {
    if !has_work(scope) {
        return Ok(false);
    }
    let is_watched = |address| is_watched(scope, body, provenance, address);
    let accesses = body
        .all_insts()
        .filter_map(|inst| Access::through(scope, body, inst, is_watched));
    let mut accesses: Vec<Access> = accesses.collect();
    let has_changed = !accesses.is_empty();
    for access in accesses.iter().filter(|it| it.named_object.is_some()) {
        let (opcode, operands) = match access.kind {
            Kind::Store(value) => (Opcode::Store, vec![value, access.address]),
            _ => (Opcode::Load, vec![access.address]),
        };
        let ty = body.type_of(access.inst);
        body.redefine(access.inst, opcode, ty, DetailsId::default(), &operands);
    }
    if scope.watched.reads {
        (accesses.iter_mut()).for_each(|it| reveal_copy_out(scope, body, provenance, it));
    }
    accesses.retain(|it| it.is_watched(scope));
    if accesses.is_empty() || scope.strategy.is_hook(scope.name()) {
        return Ok(has_changed);
    }
    let mut described = Vec::new();
    for access in accesses {
        described.extend(describe(scope, body, provenance, access)?);
    }
    history::annotate(scope, body, cfg, &mut described);
    for access in &mut described {
        untag_objects(scope, body, access);
    }
    let (first_new, mut forwarding) = (body.inst_count(), Forwarding::default());
    // From the end, so that a barrier which splits its block moves little.
    for access in described.iter().rev() {
        replace(scope, body, access, &mut forwarding)?;
    }
    forwarding.apply(body);
    check_leaves(scope, body, first_new).map(|()| true)
}

/// An object in the frame has the type of a reference, but a copy into it leaves the heap.
fn reveal_copy_out(scope: &Scope, body: &Body, provenance: &mut Provenance, access: &mut Access) {
    let to = access.address;
    if matches!(access.kind, Kind::Copy)
        && provenance.is_foreign(to)
        && is_null(scope, body, provenance.peek(to))
        && !scope.is_derived_type(body.type_of(to))
    {
        let is_source = |it| it != to && is_watched(scope, body, provenance, it);
        *access = Access::through(scope, body, access.inst, is_source).unwrap_or(*access);
    }
}

fn is_null(scope: &Scope, body: &Body, value: Value) -> bool {
    body.constant(value)
        .is_some_and(|it| scope.context.is_zero(it))
}

fn is_watched(scope: &Scope, body: &Body, provenance: &Provenance, address: Value) -> bool {
    provenance.is_address(scope, body, address) || is_watched_outside(scope, body, address)
}

fn untag_objects(scope: &Scope, body: &mut Body, access: &mut strategy::Access) {
    let source = match &mut access.operation {
        Operation::Copy { from, .. } => Some(from),
        _ => None,
    };
    for place in source.into_iter().chain([&mut access.place]) {
        if let Place::Object(base) = place {
            *base = tags::untag(scope, &mut scope.before(body, access.inst), *base);
        }
    }
}

/// Whether an address that is in no object has barriers all the same.
pub(in crate::lower) fn is_watched_outside(scope: &Scope, body: &Body, address: Value) -> bool {
    scope.watched.globals && outside(scope, body, address) != Place::Stack
}

/// Where an address lies that is in no object.
fn outside(scope: &Scope, body: &Body, address: Value) -> Place {
    let (context, start) = (
        scope.context,
        crate::lower::prepare::unindexed(body, address),
    );
    let attributes = &context.global(scope.function).attributes;
    let position = body.params().position(|it| it == start);
    if body.defined_by(start, Opcode::Alloca).is_some()
        || position.is_some_and(|it| context.has_attribute(attributes.param(it), attr::BYVAL))
    {
        Place::Stack
    } else if body
        .constant(start)
        .is_some_and(|it| context.as_global(it).is_some())
    {
        Place::Global
    } else {
        Place::Elsewhere
    }
}

fn place_of(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    address: Value,
) -> Result<Place, Diagnostic> {
    if !provenance.is_address(scope, body, address) {
        return Ok(outside(scope, body, address));
    }
    let base = known_base(scope, body, provenance, address)?;
    match is_null(scope, body, base) {
        // What the caller keeps has no base here, and may still be an object.
        true if scope.is_derived_type(body.type_of(address)) => {
            let message =
                "this access needs a barrier, and its object is not known in this function";
            Err(cannot_lower(body, address, message)
                .help("pass the object, and derive the address here"))
        }
        true => Ok(Place::Stack),
        false => Ok(Place::Object(base)),
    }
}

/// `None` for an access that turns out to touch only the frame.
fn describe(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    access: Access,
) -> Result<Option<strategy::Access>, Diagnostic> {
    let (inst, mut address) = (access.inst, access.address);
    let mut place = match access.named_object {
        Some(object) => Place::Object(object),
        None => place_of(scope, body, provenance, address)?,
    };
    if place == Place::Stack {
        return Ok(None);
    }
    let operation = match (access.kind, body.operands(inst)) {
        (Kind::Load, _) => Operation::Load,
        (Kind::Store(value), _) => Operation::Store(value),
        (Kind::Swap(value), _) => Operation::Exchange(value),
        (Kind::CompareAndSwap, &[_, expected, new]) => Operation::CompareExchange { expected, new },
        (Kind::Copy | Kind::CopyOut, &[_, to, source, size, ..]) => {
            let bytes = resize(&mut scope.before(body, inst), Opcode::ZExt, size, Type::I64);
            if to != address {
                (address, place) = (to, place_of(scope, body, provenance, to)?);
            }
            match body.intrinsic(scope.context, inst) {
                Some(Intrinsic::Memset) => Operation::Fill {
                    byte: source,
                    bytes,
                },
                _ => Operation::Copy {
                    source,
                    from: place_of(scope, body, provenance, source)?,
                    bytes,
                },
            }
        }
        _ => {
            let message = "this intrinsic moves references in a way that cannot have barriers";
            let help = "load and store them one by one, or vectorise after lowering";
            return Err(cannot_lower(body, inst, message).help(help));
        }
    };
    Ok(Some(strategy::Access::new(inst, operation, address, place)))
}

fn replace(
    scope: &Scope,
    body: &mut Body,
    access: &strategy::Access,
    forwarding: &mut Forwarding,
) -> Result<(), Diagnostic> {
    let (inst, ty) = (access.inst, body.type_of(access.inst));
    let moved = match access.operation {
        Operation::Store(value) | Operation::Exchange(value) => body.type_of(value),
        Operation::Load => ty,
        _ => Type::VOID,
    };
    let result = if scope.context.is_aggregate(moved) || scope.context.lane_count(moved).is_some() {
        let (parts, loaded) = split::split(scope, body, inst)?;
        let first_write = parts
            .iter()
            .position(|&it| history::stores_object(scope, body, it));
        for (position, inst) in parts.into_iter().enumerate().rev() {
            let mut part = *access;
            part.is_repeated |= matches!(part.place, Place::Object(_))
                && first_write.is_some_and(|it| it < position);
            (part.inst, part.operation, part.address) = match body.view(inst) {
                View::Store { value, address } => (inst, Operation::Store(value), address),
                _ => (inst, Operation::Load, body.accessed(inst)),
            };
            replace(scope, body, &part, forwarding)?;
        }
        loaded
    } else {
        let result =
            (scope.strategy.accesses()).emit(scope, &mut scope.before(body, inst), access)?;
        check_result(body, inst, result)?;
        result.map(|it| as_base(scope, body, inst, it))
    };
    if let Some(result) = result {
        if result.as_inst().is_some_and(|it| it > inst) {
            body.name_after(result, inst);
        }
        forwarding.set(inst, result);
    }
    body.remove(inst);
    Ok(())
}

fn check_result(body: &Body, access: Inst, result: Option<Value>) -> Result<(), Diagnostic> {
    let message = if body.block_of(access).is_none() || result == Some(access.into()) {
        "the strategy's barrier removes or gives back this access, and must write a new one"
    } else if result.map_or(Type::VOID, |it| body.type_of(it)) != body.type_of(access) {
        "the strategy's barrier gives a result of another type than this access"
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("invalid-strategy", message).at_inst(body, access))
}

/// What a barrier gives for a load is a base, however it is computed.
fn as_base(scope: &Scope, body: &mut Body, access: Inst, result: Value) -> Value {
    let is_plain = |it| {
        matches!(
            body.opcode(it),
            Opcode::Load | Opcode::Call | Opcode::AtomicRmw
        )
    };
    let ty = body.type_of(result);
    if !scope.is_reference(ty) || result.as_inst().is_none_or(is_plain) {
        return result;
    }
    let mut builder = scope.before(body, access);
    let base = builder.inst(Opcode::Freeze, ty, DetailsId::default(), &[result]);
    builder.attach(base, scope.shared.base_mark);
    base.into()
}

/// The plan is made, so a barrier can add no safepoint.
fn check_leaves(scope: &Scope, body: &Body, first_new: usize) -> Result<(), Diagnostic> {
    let mut added = (first_new..body.inst_count()).map(Inst::from_index);
    let Some(call) = added.find(|&it| body.block_of(it).is_some() && scope.is_safepoint(body, it))
    else {
        return Ok(());
    };
    let message = "the strategy's barrier for this access makes a call that may collect";
    let error = Diagnostic::error("barrier-may-collect", message).at_inst(body, call);
    Err(error.help("a barrier's slow path must be a leaf: if it is one, list it under `leaf`"))
}

//! Turns stack slots that hold references, and are only loaded and stored whole, into SSA values.

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, DetailsId, Inst, Intrinsic, Opcode, Type, Value};

use crate::lower::analysis::ssa::{Forwarding, Mentions, Renamer, Variable};
use crate::lower::debug_records::{Kind, Record};
use crate::lower::scope::Scope;

/// What an instruction does to a slot.
enum Access {
    Load,
    Store(Value),
    /// A lifetime marker, or the slot's own `alloca`: from here on it holds nothing.
    Clear,
}

/// The address that an instruction accesses in a way that promotion can follow.
fn access(scope: &Scope, body: &Body, inst: Inst) -> Option<(Value, Access)> {
    let is_plain = || {
        !scope
            .context
            .details(body.details(inst))
            .has_flag("volatile")
    };
    match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Alloca, _) => Some((inst.into(), Access::Clear)),
        (Opcode::Load, &[address]) if is_plain() => Some((address, Access::Load)),
        (Opcode::Store, &[value, address]) if is_plain() => Some((address, Access::Store(value))),
        (Opcode::Call, &[.., address]) => match body.intrinsic(scope.context, inst)? {
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => Some((address, Access::Clear)),
            _ => None,
        },
        _ => None,
    }
}

/// A slot that may be promoted.
struct Candidate {
    size: u64,
    /// The one type that it is accessed with.
    ty: Option<Type>,
    is_wanted: bool,
}

/// The slots to promote, in order, each with the type of its value.
fn find_slots(
    scope: &Scope,
    body: &Body,
    is_wanted: impl Fn(Value, Type) -> bool,
) -> Vec<(Inst, Type)> {
    let (context, layout) = (scope.context, scope.layout);
    let mut allocas = Vec::new();
    let mut candidates = FxHashMap::default();
    for inst in body
        .all_insts()
        .filter(|&inst| body.opcode(inst) == Opcode::Alloca)
    {
        let is_single = body
            .operands(inst)
            .iter()
            .all(|&n| body.int(context, n) == Some(1));
        if let Some(ty) = body.allocated_type(context, inst).filter(|_| is_single) {
            let size = layout.size_of(context, ty);
            candidates.insert(
                Value::from(inst),
                Candidate {
                    size,
                    ty: None,
                    is_wanted: false,
                },
            );
            allocas.push(inst);
        }
    }
    for inst in body.all_insts() {
        let (address, stored) = match access(scope, body, inst) {
            Some((_, Access::Clear)) => continue,
            Some((address, Access::Load)) => (address, None),
            Some((address, Access::Store(value))) => (address, Some(value)),
            None => {
                for operand in body.operands(inst) {
                    candidates.remove(operand);
                }
                continue;
            }
        };
        if let Some(escaping) = stored {
            candidates.remove(&escaping);
        }
        if let Some(slot) = candidates.get_mut(&address) {
            let ty = body.type_of(stored.unwrap_or(inst.into()));
            let source = stored
                .and_then(Value::as_inst)
                .and_then(|it| body.intrinsic(context, it));
            // A saved stack pointer is promoted too, which shows what each restore frees.
            slot.is_wanted |= scope.holds_references(ty)
                || source == Some(Intrinsic::StackSave)
                || is_wanted(address, ty);
            if *slot.ty.get_or_insert(ty) != ty || layout.access_size(context, ty) > slot.size {
                candidates.remove(&address);
            }
        }
    }
    let chosen = |alloca: Inst| {
        let slot = candidates
            .get(&alloca.into())
            .filter(|slot| slot.is_wanted)?;
        Some((alloca, slot.ty?))
    };
    allocas.into_iter().filter_map(chosen).collect()
}

/// `is_wanted` picks further slots, by their address and the type of their contents.
pub(super) fn promote_slots(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    is_wanted: impl Fn(Value, Type) -> bool,
) -> Result<(), Diagnostic> {
    let slots = find_slots(scope, body, is_wanted);
    if slots.is_empty() {
        return Ok(());
    }
    let variables: FxHashMap<Value, Variable> = slots
        .iter()
        .map(|&(alloca, _)| alloca.into())
        .zip(0..)
        .collect();
    let slot_access = |body: &Body, inst| {
        let (address, access) = access(scope, body, inst)?;
        Some((*variables.get(&address)?, access))
    };
    let mut mentions = Mentions::default();
    let mut written_in = vec![None; slots.len()];
    for &block in cfg.order() {
        for (variable, access) in body.insts(block).filter_map(|it| slot_access(body, it)) {
            let written = &mut written_in[variable as usize];
            match access {
                _ if *written == Some(block) => {}
                Access::Load => mentions.exposed_uses.push((variable, block)),
                _ => {
                    *written = Some(block);
                    mentions.definitions.push((variable, block));
                }
            }
        }
    }
    let live_in = mentions.live_ins(cfg, body.block_count(), slots.len())?;
    let declarations = take_debug_declarations(scope, body, &variables);
    let models: Vec<Value> = slots
        .iter()
        .map(|&(alloca, ty)| model(body, alloca, ty))
        .collect();
    let mut renamer = Renamer::new(body, cfg, &live_in, &models);
    let mut forwarding = Forwarding::default();
    for &block in cfg.order() {
        renamer.enter(body, block);
        for inst in body.insts(block).collect::<Vec<_>>() {
            match slot_access(body, inst) {
                None => continue,
                Some((variable, Access::Load)) => forwarding.set(inst, renamer[variable]),
                Some((variable, Access::Store(value))) => {
                    renamer[variable] = value;
                    if let Some(&declaration) = declarations.get(&variable) {
                        declaration.restate(scope, body, Kind::Value, value, inst);
                    }
                }
                Some((variable, Access::Clear)) => {
                    let null = scope.context.zero(slots[variable as usize].1);
                    renamer[variable] = body.import(scope.context, null);
                }
            }
            body.remove(inst);
        }
        renamer.leave(body, block);
    }
    renamer.finish(body, forwarding);
    Ok(())
}

/// A value in no block, which lends the slot's name and the type of its contents to new phis.
fn model(body: &mut Body, alloca: Inst, ty: Type) -> Value {
    let model = body.create_inst(Opcode::Phi, ty, DetailsId::default(), &[]);
    body.name_after(model, alloca);
    model.into()
}

/// Removes the records that place a source variable in one of the slots.
fn take_debug_declarations(
    scope: &Scope,
    body: &mut Body,
    variables: &FxHashMap<Value, Variable>,
) -> FxHashMap<Variable, Record> {
    let declared = |inst: Inst| {
        let record = Record::of(scope.context, body, inst, Kind::Declare)?;
        Some((*variables.get(&record.value(body))?, record))
    };
    let declarations: Vec<_> = body.all_insts().filter_map(declared).collect();
    for &(_, declaration) in &declarations {
        body.remove(declaration.inst);
    }
    declarations.into_iter().collect()
}

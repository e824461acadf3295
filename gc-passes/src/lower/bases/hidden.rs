//! The verifier saw no polls, so lowering checks that none falls while an address is an integer.

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Opcode, Value};

use super::origins::{Origin, Origins};
use crate::lower::liveness::{Liveness, Safepoints};
use crate::lower::scope::{Scope, cannot_lower};

pub(crate) fn check_polls(scope: &Scope, body: &Body, poll: GlobalId) -> Result<(), Diagnostic> {
    let cfg = Cfg::new(body);
    let origins = Origins::trace(scope, body, &cfg);
    if origins.is_empty() {
        return Ok(());
    }
    let mut pending = Vec::new();
    for inst in body.all_insts() {
        let operands = body.operands(inst);
        let is_pointer =
            |value: &&Value| scope.context.address_space(body.type_of(**value)).is_some();
        match body.opcode(inst) {
            Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw => pending.push(operands[0]),
            Opcode::Store => pending.push(operands[1]),
            Opcode::Call | Opcode::Invoke => pending.extend(operands.iter().filter(is_pointer)),
            Opcode::IntToPtr | Opcode::AddrSpaceCast if scope.is_reference(body.type_of(inst)) => {
                pending.push(operands[0])
            }
            _ => {}
        }
    }
    let mut is_hidden = vec![false; body.inst_count()];
    while let Some(value) = pending.pop() {
        if let Some(inst) = value.as_inst().filter(|_| origins.of(value) != Origin::Raw)
            && !std::mem::replace(&mut is_hidden[inst.index()], true)
        {
            pending.extend(body.operands(inst));
        }
    }
    let is_poll = |inst| {
        body.call(scope.context, inst)
            .is_some_and(|call| call.target() == Some(poll))
    };
    let polls = Safepoints::find(body, is_poll);
    let is_tracked = |value: Value| value.as_inst().is_some_and(|inst| is_hidden[inst.index()]);
    let liveness = Liveness::new(body, &cfg, &polls, is_tracked)?;
    let Some(&hidden) = liveness.values.first() else {
        return Ok(());
    };
    let name = body.describe(hidden);
    let message = format!(
        "{name} hides the address of an object across a poll, and is used as an address after it"
    );
    let poll = liveness.safepoint_crossed(body, &cfg, &polls, 0);
    Err(cannot_lower(body, hidden, message)
        .label(
            poll.and_then(|poll| body.location(poll)),
            "the strategy polls here",
        )
        .help("keep the address in the managed address space, and step it with `getelementptr`"))
}

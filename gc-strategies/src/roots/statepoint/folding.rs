//! The values that `llc` surely cannot fold to a constant.
//!
//! It does not spill a constant for a statepoint. For an `invoke` it copies the constant to a
//! register only after the call returns, so a relocate on the unwind path reads garbage.

use tenure_core::analysis::{Cfg, Groups};
use tenure_core::ir::{Body, GlobalKind, Inst, Opcode, Value};
use tenure_core::strategy::Scope;

pub(super) struct Opaque(Vec<bool>);

impl Opaque {
    /// Assumes it of every instruction that may be, then spreads the exceptions to their users.
    pub(super) fn find(scope: &Scope, body: &Body, cfg: &Cfg) -> Self {
        let mut found = Self(vec![false; body.inst_count()]);
        let (mut uses, mut foldable) = (Vec::new(), Vec::new());
        for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            match sources(scope, body, inst).filter(|it| !it.iter().any(|it| it.is_constant())) {
                Some(sources) => {
                    found.0[inst.index()] = true;
                    let sources = sources.iter().filter_map(|it| it.as_inst());
                    uses.extend(sources.map(|source| (source.index() as u32, inst)));
                }
                None => foldable.push(inst),
            }
        }
        let users = Groups::new(body.inst_count(), &uses);
        while let Some(inst) = foldable.pop() {
            let users = users[inst.index()].iter();
            foldable.extend(users.filter(|user| std::mem::take(&mut found.0[user.index()])));
        }
        found
    }

    pub(super) fn contains(&self, value: Value) -> bool {
        !value.is_constant() && value.as_inst().is_none_or(|inst| self.0[inst.index()])
    }
}

/// The operands that must be opaque for an instruction to be; `None` if it may fold anyway.
fn sources<'a>(scope: &Scope, body: &'a Body, inst: Inst) -> Option<&'a [Value]> {
    let (context, operands) = (scope.context, body.operands(inst));
    let is_written = |address: Value| {
        let global = body.constant(address).and_then(|it| context.as_global(it));
        let kind = global.map(|it| &context.global(it).kind);
        matches!(
            kind,
            Some(GlobalKind::Variable {
                constant: false,
                ..
            })
        )
    };
    match body.opcode(inst) {
        // `llc` knows what some of the C library returns, but not behind a statepoint.
        Opcode::Call | Opcode::Invoke => {
            let call = body.call(context, inst)?;
            let is_managed = context.address_space(body.type_of(inst)) > Some(0);
            let is_unknown = is_managed || scope.is_safepoint(body, inst);
            (call.intrinsic().is_none() && is_unknown).then_some(&[])
        }
        Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::VaArg => Some(&[]),
        Opcode::Load if is_written(*operands.first()?) => Some(&[]),
        Opcode::Load
        | Opcode::AddrSpaceCast
        | Opcode::BitCast
        | Opcode::ExtractValue
        | Opcode::Freeze
        | Opcode::GetElementPtr
        | Opcode::IntToPtr => operands.get(..1),
        // Any one input may be all that is left of these.
        Opcode::Select => operands.get(1..),
        Opcode::Phi => Some(operands),
        _ => None,
    }
}

//! What a constant or an alias stands for.

use std::iter::successors;

use super::{Constant, ConstantKind, GlobalId, GlobalKind, Opcode};
use crate::Context;

impl Context {
    /// What a constant is, under any `bitcast` and `addrspacecast`.
    #[track_caller]
    #[doc(hidden)]
    pub fn without_casts(&self, mut constant: Constant) -> Constant {
        loop {
            let data = self.constant(constant);
            match (&data.kind, &*data.operands) {
                (
                    ConstantKind::Expression(Opcode::BitCast | Opcode::AddrSpaceCast, _),
                    &[operand],
                ) => constant = operand,
                _ => return constant,
            }
        }
    }

    /// The global that an alias points into, one step on; `None` for any other global.
    #[doc(hidden)]
    pub fn aliasee(&self, alias: GlobalId) -> Option<GlobalId> {
        let GlobalKind::Alias(mut target) = self.global(alias).kind else {
            return None;
        };
        loop {
            let data = self.constant(target);
            target = match (&data.kind, &*data.operands) {
                (ConstantKind::Global(global), _) => return Some(*global),
                (ConstantKind::Expression(Opcode::Add, _), &[offset, base])
                    if self.as_int(offset).is_some() =>
                {
                    base
                }
                (_, operands) => *operands.first()?,
            };
        }
    }

    /// What an alias points into, through at most [`Context::MAX_NESTING`] other aliases. Any other
    /// global is its own base object.
    #[doc(hidden)]
    pub fn base_object(&self, global: GlobalId) -> GlobalId {
        let chain = successors(Some(global), |&alias| self.aliasee(alias));
        chain
            .take(Self::MAX_NESTING as usize + 2)
            .last()
            .unwrap_or(global)
    }

    /// The comdat of a global. That of an alias is the comdat of its base object.
    #[doc(hidden)]
    pub fn comdat_of(&self, global: GlobalId) -> Option<&[u8]> {
        self.global(self.base_object(global)).comdat.as_deref()
    }
}

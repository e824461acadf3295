//! Replacing constants and globals.

use super::rewrite::Rewrite;
use crate::Context;
use crate::ir::{Constant, GlobalId, NodeId};

/// A replacement does not have the type of what it should replace.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a constant of type `{old}` cannot be replaced by one of type `{new}`")]
pub struct TypeMismatch {
    old: String,
    new: String,
}

impl Context {
    /// Replaces each first constant of a pair by the second, all at once and in every module: in
    /// code, initialisers, aliases, function data, metadata, other constants and outside operands.
    /// For a global, give its [address](Context::address_of).
    ///
    /// A discarded body goes on keeping the old constants alive. The time taken is that of one scan
    /// of the bodies' tables, however many pairs there are.
    ///
    /// # Panics
    /// If a handle is stale.
    #[track_caller]
    pub fn replace_all_uses(&mut self, pairs: &[(Constant, Constant)]) -> Result<(), TypeMismatch> {
        let mut rewrite = self.rewrite_of(pairs)?;
        let globals = self.globals.iter().map(|(handle, _)| GlobalId(handle));
        for global in globals.collect::<Vec<_>>() {
            rewrite.global(self, global);
        }
        let nodes = self.nodes.iter().map(|(handle, _)| NodeId(handle));
        for node in nodes.collect::<Vec<_>>() {
            rewrite.node(self, node);
        }
        rewrite.holds(self, &self.holds.all());
        self.refile_holds();
        Ok(())
    }

    /// A copy of one constant in which each first constant of a pair is replaced by the second.
    ///
    /// # Panics
    /// If a handle is stale.
    #[track_caller]
    #[doc(hidden)]
    pub fn substitute(
        &self,
        constant: Constant,
        pairs: &[(Constant, Constant)],
    ) -> Result<Constant, TypeMismatch> {
        let copy = self.rewrite_of(pairs)?.constant(self, constant);
        Ok(copy.unwrap_or(constant))
    }

    #[track_caller]
    fn rewrite_of(&self, pairs: &[(Constant, Constant)]) -> Result<Rewrite<'static>, TypeMismatch> {
        let mut rewrite = Rewrite::default();
        for &(old, new) in pairs {
            let types = [self.constant(old).ty, self.constant(new).ty];
            if types[0] != types[1] {
                let [old, new] = types.map(|ty| self.describe_type(ty).to_string());
                return Err(TypeMismatch { old, new });
            }
            rewrite.replace(old, Some(new));
        }
        Ok(rewrite)
    }
}

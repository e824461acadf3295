//! A module is changed whole, or it refuses further use.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};

use tenure_core::ir::ModuleId;

use super::Pipeline;
use crate::Error;

/// The modules that a step may have left half changed, each with the reason.
#[derive(Default)]
pub(super) struct Spoiled(HashMap<ModuleId, String>);

impl Pipeline {
    /// Fails if the module is stale or spoiled. Every step on a module begins with this.
    pub(crate) fn require_sound(&self, module: ModuleId) -> Result<(), Error> {
        self.context.try_module(module)?;
        match self.spoiled.0.get(&module) {
            Some(reason) => Err(Error::Spoiled(reason.clone())),
            None => Ok(()),
        }
    }

    /// Runs a step that changes a sound module, and spoils the module if the step fails or panics.
    pub(crate) fn change_whole<R>(
        &mut self,
        module: ModuleId,
        step: &str,
        change: impl FnOnce(&mut Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.require_sound(module)?;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| change(self)));
        match outcome {
            Ok(Ok(_)) => {}
            Ok(Err(_)) => self.spoil(module, format!("`{step}` failed on it")),
            Err(_) => self.spoil(module, format!("`{step}` panicked on it")),
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    pub(super) fn spoil(&mut self, module: ModuleId, reason: String) {
        let spoiled = &mut self.spoiled.0;
        if spoiled.len() == spoiled.capacity() {
            spoiled.retain(|&module, _| self.context.try_module(module).is_ok());
            spoiled.reserve(spoiled.len());
        }
        spoiled.insert(module, reason);
    }
}

//! A module is changed whole, or it refuses further use.

use std::collections::{HashMap, HashSet};
use std::panic::{self, AssertUnwindSafe};

use tenure_core::ir::ModuleId;

use super::Pipeline;
use crate::Error;

#[derive(Default)]
pub(super) struct Soundness {
    /// The modules that a step may have left half changed, each with the reason.
    spoiled: HashMap<ModuleId, String>,
    /// The modules that no outside code can have changed since they were read or audited.
    trusted: HashSet<ModuleId>,
}

impl Soundness {
    pub(super) fn trust(&mut self, module: ModuleId) {
        self.trusted.insert(module);
    }

    pub(super) fn forget(&mut self, module: ModuleId) {
        self.trusted.remove(&module);
    }

    pub(super) fn distrust_all(&mut self) {
        self.trusted = HashSet::new();
    }
}

impl Pipeline {
    /// Fails if the module is stale or spoiled, or holds a stale handle. Every step on a module
    /// begins with this.
    pub(crate) fn require_sound(&mut self, module: ModuleId) -> Result<(), Error> {
        self.require_unspoiled(module)?;
        if !self.soundness.trusted.contains(&module) {
            self.context.audit(module)?;
            self.soundness.trust(module);
        }
        Ok(())
    }

    /// The part of [`Pipeline::require_sound`] that takes constant time.
    pub(super) fn require_unspoiled(&self, module: ModuleId) -> Result<(), Error> {
        self.context.try_module(module)?;
        match self.soundness.spoiled.get(&module) {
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
        self.spoil_on_failure(module, step, change)
    }

    pub(super) fn spoil_on_failure<R>(
        &mut self,
        module: ModuleId,
        step: &str,
        change: impl FnOnce(&mut Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| change(self)));
        match outcome {
            Ok(Ok(_)) => {}
            Ok(Err(_)) => self.spoil(module, format!("`{step}` failed on it")),
            Err(_) => self.spoil(module, format!("`{step}` panicked on it")),
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    pub(super) fn spoil(&mut self, module: ModuleId, reason: String) {
        let spoiled = &mut self.soundness.spoiled;
        if spoiled.len() == spoiled.capacity() {
            spoiled.retain(|&module, _| self.context.try_module(module).is_ok());
            spoiled.reserve(spoiled.len());
        }
        spoiled.insert(module, reason);
    }
}

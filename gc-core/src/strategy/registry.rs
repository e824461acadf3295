//! The strategies that a context can instantiate, by name.

use std::collections::BTreeMap;

use super::{GcStrategy, StrategySpec};

/// Why a strategy could not be had.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StrategyError {
    /// Nothing is registered under this name.
    #[error("unknown strategy `{0}`")]
    Unknown(String),
    /// Something is registered under this name already.
    #[error("two strategies are called `{0}`")]
    Duplicate(String),
}

impl StrategyError {
    /// The error as a finding that has no place yet.
    pub fn to_diagnostic(&self) -> crate::diagnostic::Diagnostic {
        crate::diagnostic::Diagnostic::error("unknown-strategy", self.to_string())
    }
}

/// Strategies by name, sorted.
#[derive(Default)]
pub struct Registry(BTreeMap<String, StrategySpec>);

impl Registry {
    /// Adds a strategy that is only data.
    pub fn add_spec(&mut self, name: &str, spec: StrategySpec) -> Result<(), StrategyError> {
        if self.0.contains_key(name) {
            return Err(StrategyError::Duplicate(name.to_owned()));
        }
        self.0.insert(name.to_owned(), spec);
        Ok(())
    }

    pub(super) fn instantiate(&self, name: &[u8]) -> Result<Box<dyn GcStrategy>, StrategyError> {
        match str::from_utf8(name).ok().and_then(|name| self.0.get(name)) {
            Some(spec) => Ok(Box::new(spec.clone())),
            None => Err(StrategyError::Unknown(crate::diagnostic::excerpt(name))),
        }
    }
}

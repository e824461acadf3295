//! The reader's error type, and the choice of one error among many.

use tenure_core::diagnostic::Diagnostic;

/// Boxed, so that results travel in registers.
pub(super) type Error = Box<Diagnostic>;
pub(super) type Result<T> = std::result::Result<T, Error>;

pub(super) const UNDEFINED_NAME: &str = "undefined-name";

/// Where an error is.
fn offset(error: &Error) -> usize {
    error.location.map_or(0, |place| place.offset as usize)
}

/// The error to report, out of those that entities give in whatever order they are read.
#[derive(Default)]
pub(super) struct FirstError {
    first: Option<Error>,
    /// Whether a definition has failed, so that uses of its name fail through no fault of theirs.
    lacks_names: bool,
}

impl FirstError {
    /// For an entity whose name others need.
    pub(super) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        let value = self.keep_last_stage(result);
        self.lacks_names |= value.is_none();
        value
    }

    /// For an entity, or a part of one, that nothing else depends on.
    pub(super) fn keep_last_stage<T>(&mut self, result: Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let is_echo = self.lacks_names && error.code == UNDEFINED_NAME;
        if !is_echo && self.offset().is_none_or(|first| offset(&error) < first) {
            self.first = Some(error);
        }
        None
    }

    pub(super) fn offset(&self) -> Option<usize> {
        self.first.as_ref().map(offset)
    }

    pub(super) fn take(&mut self) -> Result<()> {
        self.first.take().map_or(Ok(()), Err)
    }
}

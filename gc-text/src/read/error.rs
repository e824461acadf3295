//! The reader's diagnostics.

use tenure_core::diagnostic::{Diagnostic, Location, excerpt};

use super::cursor::Cursor;
use crate::spelling::is_name_byte;

/// Boxed, so that results travel in registers.
pub(super) type Error = Box<Diagnostic>;
pub(super) type Result<T> = std::result::Result<T, Error>;

pub(super) const UNDEFINED_NAME: &str = "undefined-name";

/// Where an error is.
fn offset(error: &Error) -> usize {
    error.location.map_or(0, |place| place.offset as usize)
}

impl Cursor<'_> {
    pub(super) fn location(&self, at: usize) -> Location {
        Location {
            source: self.source,
            offset: at as u32,
        }
    }

    #[cold]
    fn error(&self, code: &'static str, at: usize, message: impl Into<String>) -> Error {
        Box::new(Diagnostic::error(code, message).at(self.location(at)))
    }

    pub(super) fn syntax(&self, at: usize, message: impl Into<String>) -> Error {
        self.error("syntax", at, message)
    }

    /// The text may be that of a newer LLVM.
    pub(super) fn unknown(&self, at: usize, message: impl Into<String>) -> Error {
        let error = self.error("unknown-keyword", at, message);
        Box::new(error.help("if a newer LLVM wrote it, use `--allow unknown-keyword`"))
    }

    pub(super) fn limit(&self, at: usize, message: impl Into<String>) -> Error {
        self.error("limit-exceeded", at, message)
    }

    pub(super) fn redefinition(&self, at: usize, message: impl Into<String>) -> Error {
        self.error("redefinition", at, message)
    }

    pub(super) fn mismatch(&self, at: usize, message: impl Into<String>) -> Error {
        self.error("type-mismatch", at, message)
    }

    #[cold]
    pub(super) fn undefined(&self, at: usize) -> Error {
        let message = format!("{} is not defined", self.describe_token(at));
        self.error(UNDEFINED_NAME, at, message)
    }

    #[cold]
    pub(super) fn redefined(&self, at: usize, first: Option<Location>) -> Error {
        let message = format!("{} is defined twice", self.describe_token(at));
        let error = self.redefinition(at, message);
        Box::new(error.label(first, "first defined here"))
    }

    /// The next token is not `wanted`.
    #[cold]
    pub(super) fn expected(&self, wanted: &str) -> Error {
        let found = self.describe_token(self.at);
        let message = format!("expected {wanted}, found {found}");
        match self.at < self.file.len() {
            true => self.syntax(self.at, message),
            false => self.syntax(self.file.trim_ascii_end().len(), message),
        }
    }

    /// The token at `at` as a message shows it.
    pub(super) fn describe_token(&self, at: usize) -> String {
        let rest = &self.file[at..];
        let sigil = match rest.first() {
            None => return "the end of the file".into(),
            Some(b'%' | b'@' | b'!' | b'#' | b'^' | b'$') => 1,
            Some(_) => 0,
        };
        let run = |belongs: &dyn Fn(u8) -> bool, from: usize| {
            from + rest[from..].iter().take_while(|&&b| belongs(b)).count()
        };
        let len = match rest.get(sigil) {
            Some(b'"') => run(&|byte| byte != b'"', sigil + 1) + 1,
            _ => run(&|byte| is_name_byte(byte) || !byte.is_ascii(), sigil),
        };
        format!("`{}`", excerpt(&rest[..len.clamp(1, rest.len())]))
    }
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

//! The errors that a cursor gives at a place in its file.

use tenure_core::diagnostic::{Diagnostic, Location, excerpt};

use super::cursor::Cursor;
use super::error::{Error, UNDEFINED_NAME};
use crate::spelling::is_name_byte;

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

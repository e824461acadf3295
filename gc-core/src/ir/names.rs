//! Names: those that a context shares, and those of one body's values and blocks.

use smallvec::SmallVec;

use crate::Context;

/// An interned name from a small vocabulary, such as a metadata kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    /// `dbg`, the kind of attachment that gives a debug location.
    pub const DEBUG: Self = Self(0);
}

impl Context {
    /// Interns a name. It stays until the context ends.
    #[doc(hidden)]
    pub fn symbol(&self, name: impl AsRef<[u8]>) -> Symbol {
        let name = name.as_ref();
        Symbol(self.symbols.intern_compact(name, || (name.into(), ())))
    }

    /// The text of a symbol.
    #[doc(hidden)]
    pub fn symbol_text(&self, symbol: Symbol) -> &[u8] {
        &self.symbols.at(symbol.0).0
    }
}

/// What a value or a block is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LocalName<'a> {
    /// The printer gives it a number.
    Unnamed,
    /// Printed as it is, so it must be unique in its function.
    Exact(&'a [u8]),
    /// The printer appends `.N` to make it unique.
    Hint(&'a [u8]),
}

impl<'a> LocalName<'a> {
    /// The text without any suffix; empty if unnamed.
    pub fn text(self) -> &'a [u8] {
        match self {
            Self::Unnamed => b"",
            Self::Exact(text) | Self::Hint(text) => text,
        }
    }
}

/// An offset into a [`NamePool`], shifted over a hint flag. Zero is no name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct NameRef(u32);

impl NameRef {
    pub(super) fn as_hint(self) -> Self {
        Self(if self.0 == 0 { 0 } else { self.0 | 1 })
    }
}

/// Names end to end, each closed by a NUL, which LLVM forbids inside one.
#[derive(Debug, Default)]
pub(super) struct NamePool(SmallVec<[u8; 16]>);

impl Clone for NamePool {
    /// The derived one would copy byte by byte, and round the capacity up.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl NamePool {
    pub(super) fn add(&mut self, name: LocalName) -> NameRef {
        if name.text().is_empty() {
            return NameRef::default();
        }
        let start = self.0.len() as u32 + 1;
        self.0.extend_from_slice(name.text());
        self.0.push(0);
        NameRef(start << 1 | u32::from(matches!(name, LocalName::Hint(_))))
    }

    #[inline]
    pub(super) fn get(&self, name: NameRef) -> LocalName<'_> {
        let Some(start) = (name.0 >> 1).checked_sub(1) else {
            return LocalName::Unnamed;
        };
        let rest = &self.0[start as usize..];
        let text = &rest[..rest.iter().position(|&byte| byte == 0).unwrap_or(0)];
        match name.0 & 1 {
            0 => LocalName::Exact(text),
            _ => LocalName::Hint(text),
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }
}

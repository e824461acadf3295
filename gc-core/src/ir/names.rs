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

/// Names end to end, each after its length: one byte, or [`NamePool::LONG`] and four more.
#[derive(Debug, Default)]
pub(super) struct NamePool(SmallVec<[u8; 16]>);

impl Clone for NamePool {
    /// The derived one would copy byte by byte, and round the capacity up.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl NamePool {
    const LONG: u8 = u8::MAX;

    #[inline]
    pub(super) fn add(&mut self, name: LocalName) -> NameRef {
        let (text, start) = (name.text(), self.0.len() as u32 + 1);
        match u8::try_from(text.len()) {
            Ok(0) => return NameRef::default(),
            Ok(len) if len < Self::LONG => self.0.push(len),
            _ => {
                self.0.push(Self::LONG);
                self.0.extend((text.len() as u32).to_le_bytes());
            }
        }
        self.0.extend_from_slice(text);
        NameRef(start << 1 | u32::from(matches!(name, LocalName::Hint(_))))
    }

    #[inline]
    pub(super) fn get(&self, name: NameRef) -> LocalName<'_> {
        let start = ((name.0 >> 1) as usize).wrapping_sub(1);
        let text = match self.0.get(start..) {
            Some(&[Self::LONG, a, b, c, d, ref rest @ ..]) => {
                &rest[..u32::from_le_bytes([a, b, c, d]) as usize]
            }
            Some(&[len, ref rest @ ..]) => &rest[..len.into()],
            _ => return LocalName::Unnamed,
        };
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

//! Short texts that are printed many times, such as names and types.

use std::ops::Range;

/// A copy of this fixed size takes a few instructions, where one of any size takes a call.
const CHUNK: usize = 48;

/// Where a text lies in [`Texts`]. The default is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    len: u32,
}

impl Span {
    pub(super) fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Whether it has a text that one chunk holds.
    #[inline]
    pub(super) fn is_short(self) -> bool {
        (1..=CHUNK).contains(&(self.len as usize))
    }

    /// All but its first bytes.
    #[inline]
    pub(super) fn skip(self, bytes: u32) -> Self {
        Self {
            start: self.start + bytes,
            len: self.len - bytes,
        }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Texts end to end.
#[derive(Default)]
pub(super) struct Texts(Vec<u8>);

impl Texts {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Keeps what `write` appends.
    #[inline]
    pub(super) fn add(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Span {
        let start = self.0.len();
        write(&mut self.0);
        Span {
            start: start as u32,
            len: (self.0.len() - start) as u32,
        }
    }

    /// Lets the texts so far be copied by the chunk.
    pub(super) fn pad(&mut self) {
        self.0.extend_from_slice(&[0; CHUNK]);
    }

    #[inline]
    pub(super) fn get(&self, span: Span) -> &[u8] {
        &self.0[span.range()]
    }

    /// Appends a text to `out`.
    #[inline(always)]
    pub(super) fn copy(&self, span: Span, out: &mut Vec<u8>) {
        let (start, len) = (span.start as usize, span.len as usize);
        match self.0.get(start..start + CHUNK) {
            Some(chunk) if len <= CHUNK => {
                let end = out.len() + len;
                out.extend_from_slice(chunk);
                out.truncate(end);
            }
            _ => self.copy_exactly(span, out),
        }
    }

    #[inline(never)]
    fn copy_exactly(&self, span: Span, out: &mut Vec<u8>) {
        out.extend_from_slice(self.get(span));
    }
}

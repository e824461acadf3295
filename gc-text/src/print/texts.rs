//! Short texts that are printed many times, such as names and types.

/// A copy of this fixed size takes two instructions, where one of any size takes a call.
const CHUNK: usize = 32;

/// A text for each slot. A slot without one has an empty text.
#[derive(Default)]
pub(super) struct Texts {
    bytes: Vec<u8>,
    /// The start and the length of each slot's bytes.
    spans: Vec<(u32, u32)>,
}

impl Texts {
    pub(super) fn reset(&mut self, slots: usize) {
        self.bytes.clear();
        self.spans.clear();
        self.spans.resize(slots, (0, 0));
    }

    /// Gives a slot what `write` appends.
    #[inline]
    pub(super) fn set(&mut self, slot: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.spans[slot] = (start as u32, (self.bytes.len() - start) as u32);
    }

    #[inline]
    pub(super) fn get(&self, slot: usize) -> &[u8] {
        let (start, len) = self.spans.get(slot).copied().unwrap_or_default();
        &self.bytes[start as usize..][..len as usize]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.spans.len()).map(|slot| self.get(slot))
    }

    /// Appends a slot's text to `out`, and returns whether it has one.
    #[inline(always)]
    pub(super) fn copy(&self, slot: usize, out: &mut Vec<u8>) -> bool {
        let (start, len) = self.spans.get(slot).copied().unwrap_or_default();
        let (rest, len) = (&self.bytes[start as usize..], len as usize);
        match rest.first_chunk::<CHUNK>() {
            Some(chunk) if len <= CHUNK => {
                let end = out.len() + len;
                out.extend_from_slice(chunk);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&rest[..len]),
        }
        len > 0
    }
}

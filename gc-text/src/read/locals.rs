//! What each local name of the body being read stands for.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use tenure_core::ir::{Type, Value};

use super::cursor::Name;
use crate::spelling::{WINDOW, name_len};

/// A number, or a name of up to 16 bytes padded with NULs, which no name contains. Comparing two
/// never goes back to the file, which in a large function is out of the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Packed([u8; WINDOW]);

/// As bytes, since the hash of an integer makes little of its high bits, where names differ.
impl Hash for Packed {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.0);
    }
}

impl Packed {
    #[inline(always)]
    fn new(name: &Name, file: &[u8]) -> Option<Self> {
        Some(match name {
            Name::Number(number) => Self(((u128::from(*number) + 1) << 64).to_le_bytes()),
            Name::Text(text) if text.len() > WINDOW => return None,
            Name::Text(text) => {
                // Reading past the name spares a loop over its bytes.
                let start = text.first().and_then(|first| file.element_offset(first));
                match start.and_then(|start| file[start..].first_chunk()) {
                    Some(window) => Self::first_of(window, text.len()),
                    None => Self(std::array::from_fn(|at| text.get(at).copied().unwrap_or(0))),
                }
            }
        })
    }

    /// The first `len` bytes of a window.
    #[inline(always)]
    fn first_of(window: &[u8; WINDOW], len: usize) -> Self {
        const MASKS: [[u8; WINDOW]; 2] = [[u8::MAX; WINDOW], [0; WINDOW]];
        let mask = MASKS.as_flattened()[WINDOW - len..].first_chunk();
        let bits = u128::from_le_bytes(*window) & mask.map_or(0, |&it| u128::from_le_bytes(it));
        Self(bits.to_le_bytes())
    }
}

pub(super) struct Locals<'a> {
    file: &'a [u8],
    short: FxHashMap<Packed, (Value, Type)>,
    long: FxHashMap<Name<'a>, (Value, Type)>,
}

impl<'a> Locals<'a> {
    pub(super) fn new(file: &'a [u8]) -> Self {
        Self {
            file,
            short: FxHashMap::default(),
            long: FxHashMap::default(),
        }
    }

    pub(super) fn clear(&mut self) {
        clear(&mut self.short);
        clear(&mut self.long);
    }

    /// The commonest case: `text` begins with `%` and a short, plain name that is known. Gives their
    /// length, the value and its type.
    #[inline(always)]
    pub(super) fn leading(&self, text: &[u8]) -> Option<(usize, Value, Type)> {
        let [b'%', window @ ..] = text.first_chunk::<{ 1 + WINDOW }>()? else {
            return None;
        };
        if window[0].is_ascii_digit() {
            return None;
        }
        let len = Some(name_len(window)).filter(|len| (1..WINDOW).contains(len))?;
        let &(value, ty) = self.short.get(&Packed::first_of(window, len))?;
        Some((1 + len, value, ty))
    }

    /// The value of a name and its type, which `create` makes if it has none.
    #[inline(always)]
    pub(super) fn get_or_create(
        &mut self,
        name: &Name<'a>,
        create: impl FnOnce() -> (Value, Type),
    ) -> (Value, Type) {
        match Packed::new(name, self.file) {
            Some(packed) => *self.short.entry(packed).or_insert_with(create),
            None => *self.long.entry(name.clone()).or_insert_with(create),
        }
    }
}

/// Clearing takes time in proportion to capacity, which one large function could have raised.
fn clear<K: Hash + Eq, V>(map: &mut FxHashMap<K, V>) {
    let last_len = map.len();
    map.clear();
    map.shrink_to(4 * last_len.max(256));
}

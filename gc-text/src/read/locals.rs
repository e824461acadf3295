//! What each local name of the body being read stands for.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use tenure_core::ir::Value;

use super::cursor::Name;

/// A number, or a name of up to 16 bytes padded with NULs, which no name contains. Comparing two
/// never goes back to the file, which in a large function is out of the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Packed([u8; 16]);

impl Packed {
    #[inline(always)]
    fn new(name: &Name) -> Option<Self> {
        let bits = match name {
            Name::Number(number) => (u128::from(*number) + 1) << 64,
            Name::Text(text) if text.len() > 16 => return None,
            Name::Text(text) => match (text.first_chunk(), text.last_chunk()) {
                (Some(&first), Some(&last)) => {
                    let [first, last] = [first, last].map(u64::from_le_bytes).map(u128::from);
                    first | last << (8 * (text.len() - 8))
                }
                _ => {
                    let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
                    text.iter().rfold(0, push).into()
                }
            },
        };
        Some(Self(bits.to_le_bytes()))
    }
}

impl Hash for Packed {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.0);
    }
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    short: FxHashMap<Packed, Value>,
    long: FxHashMap<Name<'a>, Value>,
}

impl<'a> Locals<'a> {
    pub(super) fn clear(&mut self) {
        clear(&mut self.short);
        clear(&mut self.long);
    }

    /// The value of a name, which `create` makes if it has none.
    #[inline(always)]
    pub(super) fn get_or_create(
        &mut self,
        name: &Name<'a>,
        create: impl FnOnce() -> Value,
    ) -> Value {
        match Packed::new(name) {
            Some(packed) => *self.short.entry(packed).or_insert_with(create),
            None => *self.long.entry(name.clone()).or_insert_with(create),
        }
    }
}

/// Clearing takes time in proportion to capacity, which one large function could have raised.
fn clear<K: Hash + Eq>(map: &mut FxHashMap<K, Value>) {
    let last_len = map.len();
    map.clear();
    map.shrink_to(4 * last_len.max(256));
}

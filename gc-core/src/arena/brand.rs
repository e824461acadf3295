//! What tells one context's four-byte handles from another's.

use std::sync::Mutex;

use super::{COMPACT_INDEX_BITS, lock};

const BRANDS: usize = 1 << (u32::BITS - COMPACT_INDEX_BITS);

struct Ledger {
    holders: [usize; BRANDS],
    next: usize,
}

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger {
    holders: [0; BRANDS],
    next: 0,
});

/// A number that no other living context has, as long as there are enough to go round.
pub(crate) struct Brand(usize);

impl Brand {
    /// Brands are taken in turn, so that the handles of a context that has just ended are caught too.
    pub(crate) fn take() -> Self {
        let mut ledger = lock(&LEDGER);
        let in_turn = (0..BRANDS).map(|step| (ledger.next + step) % BRANDS);
        let brand = in_turn.min_by_key(|&brand| ledger.holders[brand]);
        let brand = brand.unwrap_or(0);
        ledger.holders[brand] += 1;
        ledger.next = brand + 1;
        Self(brand)
    }

    pub(super) fn number(&self) -> u32 {
        self.0 as u32
    }
}

impl Drop for Brand {
    fn drop(&mut self) {
        lock(&LEDGER).holders[self.0] -= 1;
    }
}

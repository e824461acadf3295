//! One shared copy of each distinct key, with facts computed when it is first seen.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::arena::{Arena, Brand, Handle, StaleHandle, lock};

const SHARDS: usize = 16;
const RECENT: usize = 4096;

pub(crate) struct Interner<K, F = ()> {
    entries: Arena<(K, F)>,
    shards: [Mutex<HashTable<u32>>; SHARDS],
    /// Indices by hash. A hit takes no lock, so threads do not contend for common keys.
    recent: Box<[AtomicU32]>,
}

impl<K, F> Default for Interner<K, F> {
    fn default() -> Self {
        Self {
            entries: Arena::default(),
            shards: Default::default(),
            recent: (0..RECENT).map(|_| AtomicU32::new(u32::MAX)).collect(),
        }
    }
}

impl<K: Hash + Eq, F> Interner<K, F> {
    /// `create` runs under a lock: it may read this interner, but not add to it.
    pub(crate) fn intern<Q>(&self, key: &Q, create: impl FnOnce() -> (K, F)) -> Handle
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ?Sized,
    {
        let hash = FxBuildHasher.hash_one(key);
        let holding_key = |index: u32| {
            let (handle, (held, _)) = self.entries.at(index)?;
            (held.borrow() == key).then_some(handle)
        };
        let recent = &self.recent[hash as usize % RECENT];
        if let Some(handle) = holding_key(recent.load(Ordering::Acquire)) {
            return handle;
        }
        let mut shard = lock(self.shard(hash));
        let known = shard.find(hash, |&index| holding_key(index).is_some());
        let handle = known.and_then(|&index| holding_key(index));
        let handle = handle.unwrap_or_else(|| {
            let handle = self.entries.insert(create());
            shard.insert_unique(hash, handle.index, |&index| {
                Self::hash_at(&self.entries, index)
            });
            handle
        });
        recent.store(handle.index, Ordering::Release);
        handle
    }

    fn shard(&self, hash: u64) -> &Mutex<HashTable<u32>> {
        &self.shards[(hash >> 32) as usize % SHARDS]
    }

    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Option<&(K, F)> {
        self.entries.get(handle)
    }

    /// Like [`Interner::intern`], for keys whose handles are four bytes.
    #[inline]
    pub(crate) fn intern_compact<Q>(&self, key: &Q, create: impl FnOnce() -> (K, F)) -> u32
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ?Sized,
    {
        self.entries.compact(self.intern(key, create))
    }

    /// The entry behind a compact handle.
    #[inline]
    #[track_caller]
    pub(crate) fn at(&self, compact: u32) -> &(K, F) {
        StaleHandle::unwrap(self.try_at(compact))
    }

    #[inline]
    pub(crate) fn try_at(&self, compact: u32) -> Result<&(K, F), StaleHandle> {
        let entry = self.entries.get_compact(compact);
        entry.ok_or(StaleHandle("type, name or list of attributes"))
    }

    pub(crate) fn set_brand(&mut self, brand: &Brand) {
        self.entries.set_brand(brand);
    }

    pub(crate) fn entries(&self) -> &Arena<(K, F)> {
        &self.entries
    }

    /// Frees an entry that was put straight into [`Interner::entries`], and so is in no table.
    pub(crate) fn remove_unlisted(&mut self, handle: Handle) {
        self.entries.remove(handle);
    }

    fn hash_at(entries: &Arena<(K, F)>, index: u32) -> u64 {
        let entry = entries.at(index);
        entry.map_or(0, |(_, (key, _))| FxBuildHasher.hash_one(key))
    }

    /// Frees each entry whose index is not marked, and returns how many there were.
    pub(crate) fn sweep(&mut self, marked: &[bool]) -> usize {
        // `recent` needs no care: a lookup compares the key of whatever it finds there.
        let freed = self.entries.sweep(marked);
        for shard in self.shards.iter().filter(|_| freed > 0) {
            lock(shard).retain(|&mut index| marked[index as usize]);
        }
        freed
    }
}

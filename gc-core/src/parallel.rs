//! Sharing work among the threads of rayon's current pool, or keeping it on this one.

use std::cell::Cell;

use rayon::prelude::*;

/// The most functions that a thread takes at once. Rayon's own pieces are so large that one thread would be
/// left with the last.
pub const FUNCTIONS_AT_ONCE: usize = 16;

thread_local!(static IS_ALONE: Cell<bool> = const { Cell::new(false) });

/// Runs `work`, which must not panic, without starting or waking any thread.
pub fn alone<R>(work: impl FnOnce() -> R) -> R {
    let before = IS_ALONE.replace(true);
    let result = work();
    IS_ALONE.set(before);
    result
}

/// How many threads share the work.
pub fn threads() -> usize {
    match IS_ALONE.get() {
        true => 1,
        false => rayon::current_num_threads(),
    }
}

/// Which of them this is.
pub fn thread_index() -> usize {
    rayon::current_thread_index().unwrap_or(0)
}

/// The result of `work` for each item, in order. A thread takes up to `at_once` items at a time.
pub fn map<Items, T, R: Send>(items: Items, at_once: usize, work: impl Fn(T) -> R + Sync) -> Vec<R>
where
    Items: IntoIterator<Item = T> + IntoParallelIterator<Item = T, Iter: IndexedParallelIterator>,
{
    match threads() {
        1 => items.into_iter().map(work).collect(),
        _ => (items.into_par_iter().with_max_len(at_once).map(&work)).collect(),
    }
}

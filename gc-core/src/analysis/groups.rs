//! Many short lists in two allocations.

use std::ops::{Index, Range};

/// A list of values for each key in `0..n`.
#[derive(Debug, Clone)]
pub struct Groups<T> {
    starts: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy> Groups<T> {
    /// Sorts `(key, value)` pairs into `keys` lists, each in the order given. Takes linear time.
    pub fn new(keys: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; keys + 1];
        for &(key, _) in pairs {
            starts[key as usize] += 1;
        }
        let mut total = 0;
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        let mut values: Vec<T> = pairs.iter().map(|&(_, value)| value).collect();
        for &(key, value) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            values[starts[key as usize] as usize] = value;
        }
        Self { starts, values }
    }

    /// Changes or drops each value, in place.
    #[doc(hidden)]
    pub fn filter_map(&mut self, change: impl Fn(T) -> Option<T>) {
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.starts[1..] {
            for place in std::mem::replace(&mut start, *end as usize)..start {
                if let Some(value) = change(self.values[place]) {
                    self.values[kept] = value;
                    kept += 1;
                }
            }
            *end = kept as u32;
        }
        self.values.truncate(kept);
    }

    /// Where one list lies among the values of all lists, for a side table.
    #[inline]
    pub(crate) fn range(&self, key: usize) -> Range<usize> {
        self.starts[key] as usize..self.starts[key + 1] as usize
    }
}

impl<T: Copy> Index<usize> for Groups<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: usize) -> &[T] {
        &self.values[self.range(key)]
    }
}

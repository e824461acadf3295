//! What collections freed, and how long they took.

use std::fmt;

/// The outcome of one collection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collection {
    /// How many globals it freed.
    pub globals: u64,
    /// How many constants it freed.
    pub constants: u64,
    /// How long it took, without the destructors of host objects.
    pub nanoseconds: u64,
}

/// One quantity over all runs. With no runs, every field is zero.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The least value.
    pub min: u64,
    /// The middle value, or the mean of the middle two.
    pub median: f64,
    /// The sum divided by the number of runs.
    pub mean: f64,
    /// The greatest value.
    pub max: u64,
    /// All values together.
    pub sum: u64,
}

impl Summary {
    fn of(mut values: Vec<u64>) -> Self {
        values.sort_unstable();
        let (Some(&min), Some(&max)) = (values.first(), values.last()) else {
            return Self::default();
        };
        let (count, sum) = (values.len(), values.iter().sum());
        Self {
            min,
            median: (values[(count - 1) / 2] as f64 + values[count / 2] as f64) / 2.0,
            mean: sum as f64 / count as f64,
            max,
            sum,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "min {}, median {:.1}, mean {:.1}, max {}, sum {}",
            self.min, self.median, self.mean, self.max, self.sum
        )
    }
}

/// Statistics of many collections. It keeps 24 bytes a run, for exact medians.
#[derive(Debug, Clone, Default)]
pub struct CollectionStats(Vec<Collection>);

impl CollectionStats {
    /// Counts one more run.
    #[doc(hidden)]
    pub fn record(&mut self, collection: Collection) {
        self.0.push(collection);
    }

    /// How many collections have run.
    pub fn runs(&self) -> usize {
        self.0.len()
    }

    /// The globals freed in a run.
    pub fn globals_freed(&self) -> Summary {
        Summary::of(self.0.iter().map(|run| run.globals).collect())
    }

    /// The constants freed in a run.
    pub fn constants_freed(&self) -> Summary {
        Summary::of(self.0.iter().map(|run| run.constants).collect())
    }

    /// The length of a run.
    pub fn nanoseconds(&self) -> Summary {
        Summary::of(self.0.iter().map(|run| run.nanoseconds).collect())
    }
}

impl fmt::Display for CollectionStats {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "collections: {}", self.runs())?;
        writeln!(out, "  globals freed: {}", self.globals_freed())?;
        writeln!(out, "  constants freed: {}", self.constants_freed())?;
        write!(out, "  nanoseconds: {}", self.nanoseconds())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summarises_odd_even_and_no_runs() {
        let shown = |values: &[u64]| Summary::of(values.to_vec()).to_string();
        assert_eq!(
            shown(&[9, 1, 2]),
            "min 1, median 2.0, mean 4.0, max 9, sum 12"
        );
        assert_eq!(
            shown(&[9, 1, 2, 3]),
            "min 1, median 2.5, mean 3.8, max 9, sum 15"
        );
        assert_eq!(shown(&[]), "min 0, median 0.0, mean 0.0, max 0, sum 0");
    }
}

//! The meaning of a statepoint's locations.

use super::{Location, Problem};

const RUN_TAG: i64 = 0x7E4E;

/// The number of runs that `tag` announces, if it is a run tag.
pub(crate) fn tagged_runs(tag: i64) -> Option<usize> {
    (tag >> 16 == RUN_TAG).then_some(usize::from(tag as u16))
}

/// The roots of one call site.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statepoint {
    /// The front end's `"deopt"` operands, without the runs and their tag.
    pub deopt: Vec<Location>,
    /// References in stack memory.
    pub runs: Vec<Run>,
    /// References in SSA values.
    pub pairs: Vec<Pair>,
    /// The addresses of `gc-live` allocas, each of which holds one reference.
    pub allocas: Vec<Location>,
}

/// A pointer and the object it was computed from; for a plain reference the two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pair {
    /// The start of the object.
    pub base: Location,
    /// The pointer that keeps its distance from the base.
    pub derived: Location,
}

/// `count` references that lie `stride` bytes apart from `address + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The start of the stack memory, or 0 while there is none.
    pub address: Location,
    /// The distance in bytes to the first reference.
    pub offset: Location,
    /// The number of references.
    pub count: Location,
    /// The distance in bytes from one reference to the next.
    pub stride: Location,
}

impl Statepoint {
    /// A statepoint starts with three constants: its convention, its flags and the number of
    /// deopt operands. Those operands follow, then the pairs, then the allocas.
    pub(super) fn decode(locations: &[Location]) -> Result<Option<Self>, Problem> {
        use Location::Constant;
        let [Constant(_), Constant(_), Constant(deopt_count), rest @ ..] = locations else {
            return Ok(None);
        };
        let (deopt, rest) = usize::try_from(*deopt_count)
            .ok()
            .and_then(|count| rest.split_at_checked(count))
            .ok_or(Problem::DeoptCount)?;
        let (deopt, runs) = split_runs(deopt)?;
        let is_alloca = |location: &&Location| matches!(location, Location::Address { .. });
        let alloca_count = rest.iter().rev().take_while(is_alloca).count();
        let (pairs, allocas) = rest.split_at(rest.len() - alloca_count);
        let (pairs, []) = pairs.as_chunks() else {
            return Err(Problem::Unpaired);
        };
        Ok(Some(Self {
            deopt: deopt.to_vec(),
            runs,
            pairs: pairs.iter().map(Pair::new).collect::<Result<_, _>>()?,
            allocas: allocas.to_vec(),
        }))
    }
}

/// Separates the front end's deopt operands from the runs that end them.
fn split_runs(deopt: &[Location]) -> Result<(&[Location], Vec<Run>), Problem> {
    let [operands @ .., Location::Constant(tag)] = deopt else {
        return Ok((deopt, Vec::new()));
    };
    let Some(count) = tagged_runs(*tag) else {
        return Ok((deopt, Vec::new()));
    };
    let first = operands
        .len()
        .checked_sub(4 * count)
        .ok_or(Problem::RunCount)?;
    let runs = operands[first..].as_chunks().0.iter().map(Run::new);
    Ok((&operands[..first], runs.collect::<Result<_, _>>()?))
}

impl Run {
    fn new(&[address, offset, count, stride]: &[Location; 4]) -> Result<Self, Problem> {
        match count {
            Location::Constant(..0) => Err(Problem::NegativeRun),
            _ => Ok(Self {
                address,
                offset,
                count,
                stride,
            }),
        }
    }
}

impl Pair {
    /// All lanes of a derived vector may share one scalar base.
    fn new(&[base, derived]: &[Location; 2]) -> Result<Self, Problem> {
        match (base.size(), derived.size()) {
            (Some(base @ 9..), Some(derived)) if base != derived => Err(Problem::PairSize),
            _ => Ok(Self { base, derived }),
        }
    }
}

impl Location {
    /// The size in bytes of a value that is stored somewhere, and so can be updated.
    pub(crate) fn size(self) -> Option<u16> {
        match self {
            Self::Register { size, .. } | Self::Memory { size, .. } => Some(size),
            Self::Address { .. } | Self::Constant(_) => None,
        }
    }
}

//! The meaning of a statepoint's locations.

use std::collections::{HashMap, HashSet};

use super::{Location, Problem};

const RUN_TAG: i64 = 0x7E4E;

/// Whether LLVM gives this ID to statepoints, or to calls with `"deopt"`, that name none.
pub(crate) fn is_default_id(id: u64) -> bool {
    matches!(id, 0xABCD_EF00 | 0xABCD_EF0F)
}

/// The number of runs that `tag` announces, if it is a run tag.
pub(crate) fn tagged_runs(tag: i64) -> Option<usize> {
    (tag >> 16 == RUN_TAG).then_some(usize::from(tag as u16))
}

/// The address space of a root. Tables give it where a strategy's roots are not all read alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Space {
    /// The number in `addrspace(N)`.
    pub number: u32,
    /// Whether the root has 32 bits.
    pub is_compressed: bool,
}

impl Space {
    pub(crate) fn from_code(code: u32) -> Self {
        Self {
            number: code >> 1,
            is_compressed: code & 1 == 1,
        }
    }

    /// The stride of the empty group that announces it.
    #[doc(hidden)]
    pub fn stride(self) -> i64 {
        !(2 * i64::from(self.number) + i64::from(self.is_compressed))
    }

    /// The space of the next group, if this one only announces that.
    pub(crate) fn announced(count: i64, stride: i64) -> Option<Self> {
        let code = u32::try_from(!stride).ok().filter(|_| count == 0);
        code.map(Self::from_code)
    }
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
    /// The space of its references, if the table gives one.
    pub space: Option<Space>,
}

impl Statepoint {
    /// Only its shape tells a statepoint's record from that of `llvm.experimental.stackmap`, whose
    /// locations may be anything.
    pub(super) fn decode(id: u64, locations: &[Location]) -> Result<Option<Self>, Problem> {
        match Self::split(locations) {
            Err(Problem::DeoptCount | Problem::Unpaired | Problem::PairSize)
                if !is_default_id(id) =>
            {
                Ok(None)
            }
            decoded => decoded,
        }
    }

    /// A statepoint starts with three constants: its convention, its flags and the number of
    /// deopt operands. Those operands follow, then the pairs, then the allocas.
    fn split(locations: &[Location]) -> Result<Option<Self>, Problem> {
        use Location::Constant;
        let [
            Constant(0..1024),
            Constant(0..4),
            Constant(deopt_count),
            rest @ ..,
        ] = locations
        else {
            return Ok(None);
        };
        let (deopt, rest) = usize::try_from(*deopt_count)
            .ok()
            .and_then(|count| rest.split_at_checked(count))
            .ok_or(Problem::DeoptCount)?;
        let (deopt, runs) = split_runs(deopt)?;
        let (pairs, allocas) = split_allocas(rest)?;
        Ok(Some(Self {
            deopt: deopt.to_vec(),
            runs,
            pairs: pairs.iter().map(Pair::new).collect::<Result<_, _>>()?,
            allocas,
        }))
    }
}

/// Separates the pairs from the allocas that follow them.
///
/// A reference to an object in the frame is an address too. `llc` lists it in its pairs and then
/// again among the allocas, but it is no slot, and what it points to need not be a reference.
fn split_allocas(locations: &[Location]) -> Result<(&[[Location; 2]], Vec<Location>), Problem> {
    let address = |location: &Location| match *location {
        Location::Address { register, offset } => Some((register, offset)),
        _ => None,
    };
    let trailing = locations.iter().rev().map_while(address).count();
    let mut end = (locations.len() - trailing).next_multiple_of(2);
    let places = locations.iter().zip(0..);
    let last_places: HashMap<_, usize> = places
        .filter_map(|(it, place)| Some((address(it)?, place)))
        .collect();
    while let Some(pair) = locations.get(end..end + 2)
        && pair
            .iter()
            .filter_map(address)
            .all(|it| last_places[&it] >= end + 2)
    {
        end += 2;
    }
    let (pairs, rest) = locations.split_at_checked(end).ok_or(Problem::Unpaired)?;
    let objects: HashSet<_> = pairs.iter().filter_map(address).collect();
    let slots = rest
        .iter()
        .filter(|it| address(it).is_some_and(|it| !objects.contains(&it)));
    Ok((pairs.as_chunks().0, slots.copied().collect()))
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
    let runs = Run::of_groups(operands[first..].as_chunks().0)?;
    Ok((&operands[..first], runs))
}

impl Run {
    pub(super) fn of_groups(groups: &[[Location; 4]]) -> Result<Vec<Self>, Problem> {
        use Location::Constant;
        let (mut runs, mut space) = (Vec::new(), None);
        for &[address, offset, count, stride] in groups {
            let announced = match (count, stride) {
                (Constant(..0), _) => return Err(Problem::NegativeRun),
                (Constant(count), Constant(stride)) => Space::announced(count, stride),
                _ => None,
            };
            let run = Self {
                address,
                offset,
                count,
                stride,
                space: std::mem::replace(&mut space, announced),
            };
            runs.extend(announced.is_none().then_some(run));
        }
        Ok(runs)
    }
}

impl Pair {
    /// All lanes of a derived vector may share one scalar base.
    pub(super) fn new(&[base, derived]: &[Location; 2]) -> Result<Self, Problem> {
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

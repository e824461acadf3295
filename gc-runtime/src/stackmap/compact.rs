//! Format 2: one entry for each function, which can be skipped without decoding it.

use std::sync::Arc;

use super::{Function, Location, Pair, ParseError, Problem, Record, Run, Statepoint};

/// The first byte of each entry.
pub(super) const TAG: u8 = 0xF2;

const DEFAULT_ID: u64 = 0xABCD_EF00;
const SLOT_BYTES: u16 = 8;

// The parts that a shared set has besides its slots.
const HAS_ID: u8 = 1;
const HAS_PAIRS: u8 = 2;
const HAS_RUNS: u8 = 4;
const HAS_DEOPT: u8 = 8;

/// A function that is not decoded yet.
pub(crate) struct Entry<'a> {
    pub(crate) address: u64,
    /// Where it starts in its section.
    pub(crate) position: usize,
    body: Reader<'a>,
}

/// The entries of a section that lies at `address`, up to the first error.
pub(crate) fn entries(
    section: &[u8],
    address: u64,
) -> impl Iterator<Item = Result<Entry<'_>, ParseError>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let entry = (position < section.len()).then(|| Entry::at(section, address, position))?;
        position = entry.as_ref().map_or(section.len(), |it| it.body.end());
        Some(entry)
    })
}

impl<'a> Entry<'a> {
    pub(crate) fn at(section: &'a [u8], address: u64, position: usize) -> Result<Self, ParseError> {
        let mut reader = Reader {
            rest: section.get(position..).unwrap_or_default(),
            position,
        };
        let [tag] = reader.array()?;
        if tag != TAG {
            return Err(Problem::Tag(tag).at(position));
        }
        let origin = address.wrapping_add(reader.position as u64);
        let distance = i32::from_le_bytes(reader.array()?);
        let length = reader.unsigned()?;
        let body = Reader {
            position: reader.position,
            rest: reader.bytes(length)?,
        };
        Ok(Self {
            address: origin.wrapping_add_signed(distance.into()),
            position,
            body,
        })
    }

    pub(crate) fn decode(self) -> Result<Function, ParseError> {
        let mut reader = self.body;
        let frame_size = reader.unsigned::<u64>()?.checked_sub(1);
        let slots = Slots {
            register: reader.unsigned()?,
            first: reader.signed()?,
        };
        let sets = reader.list(|reader| reader.set(slots))?;
        let (mut records, mut offset) = (Vec::new(), 0_u32);
        while !reader.rest.is_empty() {
            let start = reader.position;
            let next = offset.checked_add(reader.unsigned()?);
            offset = next.ok_or(Problem::Range.at(start))?;
            let code: u64 = reader.unsigned()?;
            let (id, roots) = if code & 1 == 0 {
                let pairs = slots.marked(&(code >> 1).to_le_bytes());
                let roots = Statepoint {
                    pairs: pairs.ok_or(Problem::Range.at(start))?,
                    ..Statepoint::default()
                };
                (DEFAULT_ID, Arc::new(roots))
            } else {
                let set = usize::try_from(code >> 1).ok().and_then(|it| sets.get(it));
                set.ok_or(Problem::MissingSet(code >> 1).at(start))?.clone()
            };
            records.push(Record {
                id,
                offset,
                statepoint: Some(roots),
            });
        }
        Ok(Function {
            address: self.address,
            position: self.position + 1,
            frame_size,
            records,
            encoded_size: reader.position - self.position,
        })
    }
}

/// The words of a frame that bitmaps stand for.
#[derive(Clone, Copy)]
struct Slots {
    register: u16,
    first: i32,
}

impl Slots {
    /// `None` if one is too far away.
    fn marked(self, bitmap: &[u8]) -> Option<Vec<Pair>> {
        let bits = (0..8 * bitmap.len()).filter(|bit| bitmap[bit / 8] >> (bit % 8) & 1 == 1);
        let pair = |bit: usize| {
            let distance = i32::try_from(bit).ok()?.checked_mul(SLOT_BYTES.into())?;
            let slot = Location::Memory {
                register: self.register,
                offset: self.first.checked_add(distance)?,
                size: SLOT_BYTES,
            };
            Some(Pair {
                base: slot,
                derived: slot,
            })
        };
        bits.map(pair).collect()
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    fn set(&mut self, slots: Slots) -> Result<(u64, Arc<Statepoint>), ParseError> {
        let start = self.position;
        let [parts] = self.array()?;
        if parts > HAS_ID | HAS_PAIRS | HAS_RUNS | HAS_DEOPT {
            return Err(Problem::Range.at(start));
        }
        let length = self.unsigned()?;
        let pairs = slots.marked(self.bytes(length)?);
        let mut roots = Statepoint {
            pairs: pairs.ok_or(Problem::Range.at(start))?,
            ..Statepoint::default()
        };
        let mut id = DEFAULT_ID;
        if parts & HAS_ID != 0 {
            id = self.unsigned()?;
        }
        if parts & HAS_PAIRS != 0 {
            roots.pairs.extend(self.list(|reader| {
                Pair::new(&[reader.location()?, reader.location()?]).map_err(|it| it.at(start))
            })?);
        }
        if parts & HAS_RUNS != 0 {
            roots.runs = Run::of_groups(&self.list(Self::group)?).map_err(|it| it.at(start))?;
        }
        if parts & HAS_DEOPT != 0 {
            roots.deopt = self.list(Self::location)?;
        }
        Ok((id, Arc::new(roots)))
    }

    fn group(&mut self) -> Result<[Location; 4], ParseError> {
        let mut next = || self.location();
        Ok([next()?, next()?, next()?, next()?])
    }

    fn location(&mut self) -> Result<Location, ParseError> {
        let start = self.position;
        let head: u64 = self.unsigned()?;
        let register = u16::try_from(head >> 2).or(Err(Problem::Range.at(start)))?;
        Ok(match head & 3 {
            0 => Location::Constant(self.signed()?),
            1 => Location::Register {
                register,
                size: self.unsigned()?,
            },
            2 => Location::Address {
                register,
                offset: self.signed()?,
            },
            _ => Location::Memory {
                register,
                offset: self.signed()?,
                size: self.unsigned()?,
            },
        })
    }

    /// No vector is sized by the count, which may be a lie.
    fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        (0..self.unsigned::<u64>()?).map(|_| read(self)).collect()
    }

    fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T, ParseError> {
        self.number(leb128::read::unsigned)
    }

    fn signed<T: TryFrom<i64>>(&mut self) -> Result<T, ParseError> {
        self.number(leb128::read::signed)
    }

    fn number<Wide, T: TryFrom<Wide>>(
        &mut self,
        read: impl FnOnce(&mut &'a [u8]) -> Result<Wide, leb128::read::Error>,
    ) -> Result<T, ParseError> {
        let (start, end) = (self.position, self.end());
        let number = read(&mut self.rest).map_err(|error| match error {
            leb128::read::Error::IoError(_) => Problem::Truncated.at(start),
            leb128::read::Error::Overflow => Problem::Range.at(start),
        })?;
        self.position = end - self.rest.len();
        T::try_from(number).or(Err(Problem::Range.at(start)))
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8], ParseError> {
        let bytes = self.rest.split_off(..count);
        let bytes = bytes.ok_or(Problem::Truncated.at(self.position))?;
        self.position += count;
        Ok(bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], ParseError> {
        self.bytes(N)
            .map(|bytes| std::array::from_fn(|it| bytes[it]))
    }

    fn end(&self) -> usize {
        self.position + self.rest.len()
    }
}

//! Format 1: LLVM's own stack map.

use std::sync::Arc;

use super::{Function, Location, ParseError, Problem, Record, Statepoint};

const FUNCTION_ENTRY_SIZE: usize = 24;

pub(super) fn parse(section: &[u8]) -> Result<Vec<Function>, ParseError> {
    let mut reader = Reader {
        section,
        position: 0,
    };
    let mut functions = Vec::new();
    while reader.position < section.len() {
        reader.table(&mut functions)?;
        reader.skip_padding();
    }
    Ok(functions)
}

/// Decodes the table of one object file, which other data may follow.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(crate) fn parse_first(bytes: &[u8]) -> Result<Vec<Function>, ParseError> {
    let mut reader = Reader {
        section: bytes,
        position: 0,
    };
    let mut functions = Vec::new();
    reader.table(&mut functions).map(|()| functions)
}

/// The size of the table at `start`, by its own counts.
///
/// # Safety
/// LLVM must have written a table there.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(crate) unsafe fn size_at(start: *const u8) -> usize {
    // SAFETY: the caller's promise; each count is in a part that those before it announce.
    let short = |at: usize| usize::from(unsafe { start.add(at).cast::<u16>().read_unaligned() });
    let long = |at: usize| short(at) | short(at + 2) << 16;
    let mut size = 16 + FUNCTION_ENTRY_SIZE * long(4) + 8 * long(8);
    for _ in 0..long(12) {
        size = (size + 16 + 12 * short(size + 14)).next_multiple_of(8);
        size = (size + 4 + 4 * short(size + 2)).next_multiple_of(8);
    }
    size
}

struct Reader<'a> {
    section: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    // No vector is sized by a count in the input, which may be a lie.
    fn table(&mut self, functions: &mut Vec<Function>) -> Result<(), ParseError> {
        let start = self.position;
        let [version, ..] = self.bytes::<4>()?;
        if version != 3 {
            return Err(Problem::Version(version).at(start));
        }
        let (function_count, constant_count, record_count) =
            (self.u32()?, self.u32()?, self.u32()?);
        let entries = self.repeat(function_count.into(), Self::function_entry)?;
        let constants = self.repeat(constant_count.into(), Self::u64)?;
        let counted: u128 = entries.iter().map(|&(_, count)| u128::from(count)).sum();
        if counted != record_count.into() {
            return Err(Problem::RecordCount(record_count).at(start));
        }
        for (mut function, count) in entries {
            let first_record = self.position;
            function.records = self.repeat(count, |reader| reader.record(&constants))?;
            function.encoded_size += self.position - first_record;
            functions.push(function);
        }
        Ok(())
    }

    /// A function without its records, and their number.
    fn function_entry(&mut self) -> Result<(Function, u64), ParseError> {
        let function = Function {
            position: self.position,
            address: self.u64()?,
            frame_size: Some(self.u64()?).filter(|&size| size != u64::MAX),
            records: Vec::new(),
            encoded_size: FUNCTION_ENTRY_SIZE,
        };
        Ok((function, self.u64()?))
    }

    fn record(&mut self, constants: &[u64]) -> Result<Record, ParseError> {
        let start = self.position;
        let (id, offset, _flags, count) = (self.u64()?, self.u32()?, self.u16()?, self.u16()?);
        // With over 65,535 locations, LLVM writes this ID and drops them all.
        if id == u64::MAX && count == 0 {
            return Err(Problem::Overflowed.at(start));
        }
        let locations = self.repeat(count.into(), |reader| reader.location(constants))?;
        self.align()?;
        let (_padding, live_outs) = (self.u16()?, self.u16()?);
        self.repeat(live_outs.into(), Self::u32)?;
        self.align()?;
        let statepoint = Statepoint::decode(id, &locations).map_err(|problem| problem.at(start))?;
        Ok(Record {
            id,
            offset,
            statepoint: statepoint.map(Arc::new),
        })
    }

    fn location(&mut self, constants: &[u64]) -> Result<Location, ParseError> {
        let start = self.position;
        let [kind, _] = self.bytes()?;
        let (size, register, _reserved) = (self.u16()?, self.u16()?, self.u16()?);
        let offset = self.u32()?.cast_signed();
        match kind {
            1 => Ok(Location::Register { register, size }),
            2 => Ok(Location::Address { register, offset }),
            3 => Ok(Location::Memory {
                register,
                offset,
                size,
            }),
            4 => Ok(Location::Constant(offset.into())),
            5 => constants
                .get(offset.cast_unsigned() as usize)
                .map(|value| Location::Constant(value.cast_signed()))
                .ok_or(Problem::MissingConstant(offset).at(start)),
            _ => Err(Problem::LocationKind(kind).at(start)),
        }
    }

    fn repeat<T>(
        &mut self,
        count: u64,
        mut read: impl FnMut(&mut Self) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        (0..count).map(|_| read(self)).collect()
    }

    /// Every item is a multiple of four bytes, so at most four are missing.
    fn align(&mut self) -> Result<(), ParseError> {
        if !self.position.is_multiple_of(8) {
            self.u32()?;
        }
        Ok(())
    }

    /// Linkers may leave zeros after a table.
    fn skip_padding(&mut self) {
        while self.section[self.position..].starts_with(&[0; 8]) {
            self.position += 8;
        }
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], ParseError> {
        let bytes = self.section[self.position..].first_chunk();
        let bytes = *bytes.ok_or(Problem::Truncated.at(self.position))?;
        self.position += N;
        Ok(bytes)
    }

    fn u16(&mut self) -> Result<u16, ParseError> {
        self.bytes().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Result<u32, ParseError> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, ParseError> {
        self.bytes().map(u64::from_le_bytes)
    }
}

//! Root tables of little-endian targets: LLVM's stack map, version 3, which is format 1, and the
//! section `tenure_roots`, which is format 2.
//!
//! [`parse`] takes any bytes: it never panics, and its time and memory are linear in their number.

pub(crate) mod compact;
pub(crate) mod llvm;
mod statepoint;

use std::sync::Arc;

pub use statepoint::{Pair, Run, Space, Statepoint};
pub(crate) use statepoint::{is_default_id, tagged_runs};

/// The first word of the tables that a module exports to a JIT. Its first byte is their version.
#[doc(hidden)]
pub const JIT_TAG: u64 = u64::from_le_bytes(*b"\x02tenure\0");

/// In those tables, this bit of a variable's size says that no other definition can take its place.
#[doc(hidden)]
pub const JIT_OWNED: u64 = 1 << 63;

/// Decodes a whole section of either format. A linker joins the tables of all object files in it;
/// the functions of all of them are returned, in order.
pub fn parse(section: &[u8]) -> Result<Vec<Function>, ParseError> {
    parse_at(section, 0)
}

/// Like [`parse`], for a section that lies at `address`. Format 2 gives the places of its functions
/// relative to that.
pub fn parse_at(section: &[u8], address: u64) -> Result<Vec<Function>, ParseError> {
    match section.first() {
        Some(&compact::TAG) => compact::entries(section, address)
            .map(|entry| entry?.decode())
            .collect(),
        _ => llvm::parse(section),
    }
}

/// What a stack map says about one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Where its code starts, as stored: a file that is not loaded may still need a relocation.
    pub address: u64,
    /// Where `address` is stored, in bytes from the start of the section.
    pub position: usize,
    /// The size of its frame, unless that is dynamic or realigned. On x86 this leaves out the
    /// return address and pushed arguments, so it cannot be used to find the caller.
    pub frame_size: Option<u64>,
    /// Its call sites.
    pub records: Vec<Record>,
    /// The bytes of the section that its entry and its records take.
    pub encoded_size: usize,
}

/// One call site.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The ID that the IR gave it.
    pub id: u64,
    /// Its return address, in bytes from the start of the function.
    pub offset: u32,
    /// Its roots. Absent from the records of `llvm.experimental.stackmap` and `patchpoint`.
    /// Records may share them.
    pub statepoint: Option<Arc<Statepoint>>,
}

/// Where a value is during a call. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// In a register.
    Register {
        /// The register.
        register: u16,
        /// The value's size in bytes.
        size: u16,
    },
    /// The value is the address `register + offset`.
    Address {
        /// The register that the frame is addressed by.
        register: u16,
        /// The distance from it in bytes.
        offset: i32,
    },
    /// In memory at `register + offset`.
    Memory {
        /// The register that the frame is addressed by.
        register: u16,
        /// The distance from it in bytes.
        offset: i32,
        /// The value's size in bytes; a vector is one wide value.
        size: u16,
    },
    /// The value is known.
    Constant(i64),
}

/// A stack map is malformed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed stack map at byte {position}: {problem}")]
pub struct ParseError {
    position: usize,
    problem: Problem,
}

impl ParseError {
    /// Where the faulty item starts, in bytes from the start of the section.
    pub fn position(&self) -> usize {
        self.position
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("it ends too early")]
    Truncated,
    #[error("the version is {0}, not 3")]
    Version(u8),
    #[error("the functions' record counts do not add up to the header's {0}")]
    RecordCount(u32),
    #[error("location kind {0} is unknown")]
    LocationKind(u8),
    #[error("constant {0} does not exist")]
    MissingConstant(i32),
    #[error("LLVM marked this record as too large to encode")]
    Overflowed,
    #[error("the statepoint has fewer deopt operands than it announces")]
    DeoptCount,
    #[error("the statepoint has fewer runs than its tag announces")]
    RunCount,
    #[error("a run has a negative count")]
    NegativeRun,
    #[error("a base has no derived pointer to pair with")]
    Unpaired,
    #[error("a base and its derived pointer differ in size")]
    PairSize,
    #[error("an entry starts with {0:#04x}, which is no known format")]
    Tag(u8),
    #[error("a number is out of range")]
    Range,
    #[error("root set {0} does not exist")]
    MissingSet(u64),
}

impl Problem {
    fn at(self, position: usize) -> ParseError {
        ParseError {
            position,
            problem: self,
        }
    }
}

//! The seam of tables: a section in the collector's own format, made from what `llc` has recorded.

/// Writes the section that `tenure compile` puts in the place of LLVM's stack map.
pub trait Tables: Sync {
    /// The name of the section. If that is an identifier of C, linkers mark its two ends with
    /// `__start_NAME` and `__stop_NAME`.
    fn section(&self) -> &str;

    /// A linker joins the parts, and puts zeros between them to start each at a multiple of this.
    fn alignment(&self) -> u32 {
        8
    }

    /// Whether its parts hold [`Piece::Pointer`]s, which the loader must be able to write.
    fn has_pointers(&self) -> bool {
        false
    }

    /// The part for the functions of one section of code, or why the format cannot describe them. A
    /// linker keeps or drops it together with that code.
    fn write(&self, functions: &[MappedFunction]) -> Result<Vec<Piece>, String>;
}

/// A compiled function that has a stack map.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MappedFunction {
    /// Its symbol, for messages.
    pub name: String,
    /// The size of its frame, unless that is dynamic or realigned. On x86 this leaves out the return
    /// address and pushed arguments.
    pub frame_size: Option<u64>,
    /// Its statepoints.
    pub safepoints: Vec<MappedSafepoint>,
}

/// The roots of one compiled call.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MappedSafepoint {
    /// Its return address, in bytes from the start of the function.
    pub offset: u32,
    /// Its `"statepoint-id"`.
    pub id: u64,
    /// Each base, and a pointer that moves with it. For a plain reference the two are equal.
    pub pairs: Vec<[Storage; 2]>,
    /// References in stack memory, as `[address, offset, count, stride]`. The address may be 0. A
    /// group with a count of 0 and a negative stride gives the space of the next.
    pub runs: Vec<[Storage; 4]>,
    /// The front end's `"deopt"` operands.
    pub deopt: Vec<Storage>,
}

/// Where a value is during a call. Registers have their DWARF numbers, and sizes are in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Storage {
    /// In a register.
    Register { register: u16, size: u16 },
    /// In memory at `register + offset`. A vector is one wide value.
    Memory {
        register: u16,
        offset: i32,
        size: u16,
    },
    /// The value is the address `register + offset`.
    Address { register: u16, offset: i32 },
    /// The value is known.
    Constant(i64),
}

/// A piece of a table. `function` is a position among the functions that were given.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Piece {
    /// These bytes. Every supported target is little-endian.
    Bytes(Vec<u8>),
    /// A pointer to `offset` bytes into a function. It needs [`Tables::has_pointers`].
    Pointer { function: usize, offset: u32 },
    /// An `i32`: the distance from this piece to `offset` bytes into a function.
    Distance { function: usize, offset: u32 },
}

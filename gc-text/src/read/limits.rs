//! What the reader refuses with `limit-exceeded`. docs/limits.md lists the same limits.

/// Offsets into a file and into a body's names must fit 31 bits.
pub(super) const FILE_BYTES: usize = i32::MAX as usize;
/// Of types, constants and metadata written inside one another.
pub(super) const NESTING: u32 = tenure_core::Context::MAX_NESTING;
/// LLVM's own limit.
pub(super) const INTEGER_BITS: u32 = 1 << 23;
/// LLVM's own limit.
pub(super) const ADDRESS_SPACE: u32 = (1 << 24) - 1;
/// LLVM's own limit.
pub(super) const ALIGNMENT: u64 = 1 << 32;
/// On one instruction.
pub(super) const ATTACHMENTS: usize = u16::MAX as usize;
/// The text of a name for a type that is not a struct. Such a name is printed as what it stands
/// for, so a chain of them could double the output at each link.
pub(super) const TYPE_ALIAS_BYTES: usize = 4096;
/// The attribute groups of one function or call, unless a single group is all that it has. They
/// are copied into a set of its own.
pub(super) const MERGED_ATTRIBUTE_BYTES: usize = 16 << 10;

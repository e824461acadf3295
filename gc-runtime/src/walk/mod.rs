//! Walking the stacks of the running process.

mod base;
mod code;
mod context;
mod fibers;
mod formula;
mod found;
mod globals;
mod objects;
mod off_heap;
mod roots;
mod shadow;
mod tables;
mod unwind;

pub use code::MapId;
pub use context::{Context, capture};
pub use fibers::{ChainFinder, Fibers};
pub use found::Root;
pub(crate) use objects::{Objects, describe};
pub use off_heap::trace_frame;
pub use roots::{Counts, Roots};
pub use shadow::ShadowFrame;
pub(crate) use unwind::{Frame, Unwinder};

use crate::stackmap::ParseError;

const WORD: usize = size_of::<usize>();

/// Some roots may be out of reach, so the collection must not go on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WalkError {
    /// A stack map given to [`Roots::register`] cannot be decoded.
    #[error(transparent)]
    Malformed(#[from] ParseError),
    /// The stack maps of an executable or library cannot be used.
    #[error("cannot use the stack maps of {path}: {reason}")]
    Object {
        /// The object's file.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Two stack maps disagree about one function.
    #[error("two stack maps describe {}: define it once, or remove the old map", describe(*address))]
    Conflict {
        /// The start of the function.
        address: usize,
    },
    /// A function with statepoints is in a call that has none.
    #[error("{} is in a call that is not a safepoint: a leaf function must not collect", describe(pc - 1))]
    NotASafepoint {
        /// The call's return address.
        pc: usize,
    },
    /// A frame's caller or roots cannot be found.
    #[error("cannot walk the frame of {}: {reason}", describe(pc - 1))]
    Frame {
        /// The return address into the frame.
        pc: usize,
        /// What is missing.
        reason: &'static str,
    },
    /// The shadow stack is not a list of live frames.
    #[error(
        "the shadow frame at {address:#x} is not live: restore llvm_gc_root_chain after longjmp"
    )]
    ShadowFrame {
        /// The faulty frame.
        address: usize,
    },
}

/// Reads a word of a stack.
///
/// # Safety
/// `address` must be readable.
unsafe fn load(address: usize) -> usize {
    // SAFETY: the caller's promise. Packed structures may hold references at any offset.
    unsafe { (address as *const usize).read_unaligned() }
}

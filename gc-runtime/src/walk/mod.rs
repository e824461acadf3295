//! Walking the stacks of the running process.

mod found;
mod globals;
mod off_heap;
mod roots;
mod shadow;

pub use found::Root;
pub use off_heap::trace_frame;
pub use roots::{Counts, Roots};
pub use shadow::ShadowFrame;

#[cfg(not(target_arch = "wasm32"))]
mod base;
#[cfg(not(target_arch = "wasm32"))]
mod code;
#[cfg(not(target_arch = "wasm32"))]
mod context;
#[cfg(not(target_arch = "wasm32"))]
mod fibers;
#[cfg(not(target_arch = "wasm32"))]
mod formula;
#[cfg(not(target_arch = "wasm32"))]
mod index;
#[cfg(not(target_arch = "wasm32"))]
mod loader;
#[cfg(not(target_arch = "wasm32"))]
mod objects;
#[cfg(not(target_arch = "wasm32"))]
mod registered;
#[cfg(not(target_arch = "wasm32"))]
mod tables;
#[cfg(not(target_arch = "wasm32"))]
mod unwind;

#[cfg(not(target_arch = "wasm32"))]
use self::{code::Code, context::is_readable};
#[cfg(not(target_arch = "wasm32"))]
pub use self::{
    context::{Context, capture},
    fibers::{ChainFinder, Fibers},
    registered::MapId,
};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::{
    loader::{describe, thread_variables},
    unwind::{Frame, Unwinder},
};

#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(target_arch = "wasm32")]
use self::wasm::{Code, describe, is_readable};
#[cfg(target_arch = "wasm32")]
pub use self::wasm::{Context, capture};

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
    /// A frame is in generated code that may hold references, and nothing says where.
    #[error(
        "nobody registered the tables of the code at {pc:#x}, which is in no executable or library: \
         lower it with `--jit`, and pass its tables to `add_code`"
    )]
    Unregistered {
        /// The return address into the frame.
        pc: usize,
    },
    /// The tables of generated code cannot be registered.
    #[error("cannot register the tables at {tables:#x}: {reason}")]
    Tables {
        /// Their address.
        tables: usize,
        /// What is wrong.
        reason: &'static str,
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

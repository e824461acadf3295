//! Reads and prints the assembly of LLVM 15 to 22.
//!
//! ```
//! use tenure_core::{Context, diagnostic::SourceId};
//!
//! let mut context = Context::default();
//! let module = tenure_text::parse(&mut context, SourceId(0), b"declare i8* @f(i32 %n)")?;
//! let mut text = Vec::new();
//! tenure_text::print(&context, module, &mut text)?;
//! assert_eq!(text, b"declare ptr @f(i32)\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Both directions use rayon's current pool for large modules, and give the same result on any
//! number of threads.

mod print;
mod read;
mod spelling;

pub use print::print;
pub use read::{parse, parse_strictly};

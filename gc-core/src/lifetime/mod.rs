//! How long the contents of a [`Context`](crate::Context) live, and how it gives memory back.
//!
//! | To | Use |
//! |---|---|
//! | Remove the globals that nothing reaches | [`remove_unreachable`](crate::Context::remove_unreachable) |
//! | Free the constants and metadata that nothing reaches | [`reclaim`](crate::Context::reclaim) |
//! | Keep a handle valid | [`pin`](crate::Context::pin) |
//! | Use a constant from another crate | [`keep`](crate::Context::keep), [`watch`](crate::Context::watch) |
//! | Replace a constant or a global | [`replace_all_uses`](crate::Context::replace_all_uses) |
//! | Tie an object's life to a global's | [`attach_host_object`](crate::Context::attach_host_object) |
//! | Free a body after code generation | [`discard_body`](crate::Context::discard_body) |

mod absorb;
mod audit;
mod discard;
mod holds;
mod host;
mod kinds;
mod marks;
mod policy;
mod reachability;
mod removal;
mod replace;
mod rewrite;
mod sweep;

pub use absorb::Fate;
pub use audit::StaleHandleHeld;
pub(crate) use discard::Remains;
pub(crate) use holds::Holds;
pub use holds::{Entity, Operand, Pinned};
pub use host::HostObjectError;
pub(crate) use host::HostObjects;
pub use kinds::{Kind, Kinds};
pub use policy::CollectionPolicy;
pub use reachability::Reachability;
pub use removal::Removed;
pub use replace::TypeMismatch;
pub use rewrite::NodeTable;
pub use sweep::Census;

//! The plugin framework: what a collector needs, and how a context comes to know it.

mod cache;
mod config;
mod consistency;
mod plugin;
mod recipe;
mod registry;
mod removable;
mod spec;

pub use cache::GcName;
pub(crate) use cache::StrategySlot;
pub use config::{Config, ConfigError, ListedCode};
#[doc(hidden)]
pub use inventory;
pub use plugin::{NoOptions, Plugin, Registration};
pub use recipe::Recipe;
pub use registry::{Registry, StrategyError};
pub use spec::{
    Barriers, Elision, InteriorPointers, NamePatterns, Poll, PollSite, Roots, StrategySpec,
    TableFormat,
};

use crate::Context;
use crate::diagnostic::Diagnostic;
use crate::ir::{Body, Call, GlobalId, Type};

/// Whether a pointer is a reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Managed {
    /// It is one.
    Yes,
    /// It is not.
    No,
    /// Types do not tell, as where the front end declares each root with `llvm.gcroot`.
    Unknown,
}

/// A change that a pass asks leave to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Optimization {
    /// Treat calls of the function as leaves, if it is proved never to collect.
    InferLeaf,
    /// Drop write barriers in the function for this reason.
    ElideBarrier(Elision),
    /// Use a reference in place of its relocated copy.
    SkipRelocation,
    /// Inline the function into a caller under the same strategy.
    Inline,
}

/// What a collector needs of compiled code.
///
/// Only [`GcStrategy::spec`] is required. The queries have defaults derived from it.
pub trait GcStrategy: Send + Sync + 'static {
    /// The strategy as plain data.
    fn spec(&self) -> &StrategySpec;

    /// Whether a pointer into this address space, which is all there is to a pointer type, is a reference.
    fn is_managed_pointer(&self, address_space: u32) -> Managed {
        match self.spec().address_spaces.as_slice() {
            [] => Managed::Unknown,
            spaces if spaces.contains(&address_space) => Managed::Yes,
            _ => Managed::No,
        }
    }

    /// Whether a collection can happen during this call.
    fn may_collect(&self, call: &Call) -> bool {
        call.could_collect()
            && !call
                .target_name()
                .is_some_and(|name| self.spec().lists_as_leaf(name))
    }

    /// Whether an optimisation is legal for this function.
    fn allows(&self, optimization: Optimization, _context: &Context, _function: GlobalId) -> bool {
        match optimization {
            Optimization::InferLeaf => self.spec().infer_leaves,
            Optimization::ElideBarrier(reason) => self.spec().barriers.elide.contains(&reason),
            Optimization::SkipRelocation => !self.spec().moving,
            Optimization::Inline => true,
        }
    }

    /// The strategy's own legality rules, applied to each function that is not lowered yet.
    ///
    /// Write their codes as `plugin/rule`, which lets users allow or deny the warnings.
    fn check(&self, _context: &Context, _function: GlobalId, _body: &Body) -> Vec<Diagnostic> {
        Vec::new()
    }
}

impl GcStrategy for StrategySpec {
    fn spec(&self) -> &StrategySpec {
        self
    }
}

impl dyn GcStrategy {
    /// Whether it names this function as a barrier, a poll or an allocator.
    pub fn is_hook(&self, name: &[u8]) -> bool {
        self.spec().hooks().any(|hook| hook.as_bytes() == name)
    }

    /// Whether `ty` is a reference or a vector of them.
    #[inline]
    pub fn is_reference(&self, context: &Context, ty: Type) -> bool {
        context
            .address_space(ty)
            .is_some_and(|space| self.is_managed_pointer(space) == Managed::Yes)
    }

    /// Whether a value of type `ty` is or contains a reference.
    #[inline]
    pub fn holds_references(&self, context: &Context, ty: Type) -> bool {
        let mut spaces = context.address_spaces_in(ty).iter();
        spaces.any(|&space| self.is_managed_pointer(space) == Managed::Yes)
    }
}

//! The plugin framework: what a collector needs, and how a context comes to know it.

mod accesses;
mod cache;
mod config;
mod consistency;
mod encodings;
mod hooked;
mod keys;
mod plugin;
mod recipe;
mod references;
mod registry;
mod removable;
mod roots;
mod safepoints;
mod scope;
mod spec;
mod stages;
mod tables;

pub use accesses::{Access, Accesses, Decision, Operation, Place, Watched};
pub use cache::GcName;
pub(crate) use cache::StrategySlot;
pub use config::{Config, ConfigError, ListedCode};
pub use encodings::{RootSpace, Tags};
pub use hooked::Hooked;
#[doc(hidden)]
pub use inventory;
pub use plugin::{NoOptions, Plugin, Registration};
pub use recipe::Recipe;
pub use references::{Encoding, Owner, Reference, Role};
pub use registry::{Registry, StrategyError};
pub use roots::{
    BackEnd, BackEndEntry, Cache, Declared, Exits, Extent, Frame, Live, Reading, Region, Relocator,
    Roots, Unwinding,
};
pub use safepoints::{Polls, Safepoints};
pub use scope::Scope;
pub use spec::{
    Barriers, Compressed, Elision, HookRole, InteriorPointers, Keeper, NamePatterns, Native,
    OffHeap, Poll, PollArgument, PollSite, Space, StrategySpec, TableFormat,
};
pub use stages::{Facts, Moment, Stage};
pub use tables::{MappedFunction, MappedSafepoint, Piece, Storage, Tables};

use crate::Context;
use crate::diagnostic::Diagnostic;
use crate::ir::{Body, Call, GlobalId, Inst};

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
            _ if self.spec().is_derived_space(address_space) => Managed::Yes,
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
            Optimization::ElideBarrier(Elision::Immediate) => true,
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

    /// What a call does for the references that it is given.
    fn role(&self, _call: &Call) -> Role {
        Role::Plain
    }

    /// Where nothing moves: what keeps alive the object that an instruction gives.
    fn owner(&self, _context: &Context, _body: &Body, _inst: Inst) -> Owner {
        Owner::Itself
    }

    /// Its barriers. By default they call the hooks under the key `barriers`.
    fn accesses(&self) -> &dyn Accesses {
        Hooked::linked().accesses
    }

    /// Its polls and transitions. By default they call the hooks under `poll` and `native`.
    fn safepoints(&self) -> &dyn Safepoints {
        Hooked::linked().safepoints
    }

    /// Its own table of roots, which `tenure compile` writes in place of `tenure_roots`.
    fn tables(&self) -> Option<&dyn Tables> {
        None
    }

    /// When [`GcStrategy::run_pass`] is to run.
    fn passes(&self) -> &[Moment] {
        &[]
    }

    /// Changes one function, between two stages. After the plan, a function without safepoints may
    /// gain none.
    fn run_pass(
        &self,
        _moment: Moment,
        _scope: &Scope,
        _body: &mut Body,
        _facts: &dyn Facts,
    ) -> Result<(), Diagnostic> {
        Ok(())
    }
}

impl GcStrategy for StrategySpec {
    fn spec(&self) -> &StrategySpec {
        self
    }
}

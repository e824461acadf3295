//! Garbage-collector strategies for LLVM IR.
//!
//! tenure reads LLVM assembly, checks it against each function's strategy, adds polls and barriers,
//! makes every reference findable at every safepoint, and prints assembly for stock `llc`.
//! [`Pipeline`] does that from Rust, [`strategy`] has what a plugin needs, and [`cli`] gives a
//! plugin the whole command line.
//!
//! ```
//! let mut pipeline = tenure::Pipeline::new()?;
//! let module = pipeline.read("examples/list.ll")?;
//! pipeline.lower(module)?;
//! let mut lowered = Vec::new();
//! pipeline.print(module, &mut lowered)?;
//! assert!(String::from_utf8_lossy(&lowered).contains("gc.relocate"));
//! # Ok::<(), tenure::Error>(())
//! ```

mod error;
mod explanation;
mod findings;
mod output;
mod pipeline;

pub mod cli;
pub mod llvm;
pub mod passes;
#[doc(hidden)]
pub mod session;
pub mod table;

pub use error::Error;
pub use findings::{Finding, Note, Position};
pub use pipeline::{CompileOptions, Pipeline, Stats};
pub use tenure_core::{Context, StaleHandle, register_plugin, register_roots};

/// What a plugin is told of the target, of sizes and of stack memory.
pub mod analysis {
    pub use tenure_core::analysis::{Architecture, DataLayout, Run, StackObject, Target};
}

/// Errors and warnings as data. A [`Pipeline`] turns them into [`Finding`]s.
pub mod diagnostic {
    pub use tenure_core::diagnostic::{Diagnostic, Label, Location, Severity, SourceId};
}

/// LLVM IR as data. Read a function through its [`Body`](ir::Body), and write code with a [`Builder`](ir::Builder).
pub mod ir {
    pub use tenure_core::ir::{
        Attribute, AttributeList, AttributeSet, Block, Body, Builder, Call, Constant, Global,
        GlobalId, Inst, Linkage, LocalName, Module, ModuleId, NameTaken, Opcode, TrackedValue,
        Type, Value, View,
    };
}

/// How long the contents of a [`Context`] live. Start at its
/// [`pin`](Context::pin) and [`reclaim`](Context::reclaim).
pub mod lifetime {
    pub use tenure_core::lifetime::{
        Census, CollectionPolicy, Entity, HostObjectError, Kind, Kinds, Operand, Pinned,
        StaleHandleHeld, TypeMismatch,
    };
}

/// The built-in plugins, which a registry can add by their types.
pub mod strategies {
    pub use tenure_strategies::{
        CardMarking, CardMarkingOptions, Conservative, CoreClr, Erlang, LoadBarrier,
        LoadBarrierOptions, Ocaml, Satb, SatbOptions, ShadowStack, StatepointExample,
    };
}

/// What a plugin implements, the seams through which it decides, and the keys of its strategy.
pub mod strategy {
    pub use tenure_core::strategy::{
        Access, Accesses, BackEnd, Barriers, Compressed, Config, ConfigError, Elision, Encoding,
        Exits, Extent, Facts, Frame, GcName, GcStrategy, InteriorPointers, Keeper, Live, Managed,
        MappedFunction, MappedSafepoint, Moment, NamePatterns, Native, NoOptions, OffHeap,
        Operation, Optimization, Owner, Piece, Place, Plugin, Poll, PollArgument, PollSite, Polls,
        Reading, Reference, Region, Registry, Relocator, Role, RootSpace, Roots, Safepoints, Scope,
        Space, Stage, Storage, StrategyError, StrategySpec, TableFormat, Tables, Unwinding,
        Watched,
    };
}

/// Reads and prints the assembly of LLVM 15 to 22, on a bare [`Context`].
pub mod text {
    pub use tenure_text::{parse, parse_strictly, print};
}

/// Checks a module of a bare [`Context`].
pub mod verifier {
    pub use tenure_verifier::verify;
}

/// Compiles the manual's Rust snippets.
#[cfg(doctest)]
#[doc = include_str!("../docs/plugins.md")]
#[doc = include_str!("../docs/library.md")]
mod manual {}

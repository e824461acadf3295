//! Linking modules, by the rules of `llvm-link`.
//!
//! Each module is first planned against the destination, which finds every error and changes
//! nothing. Then it is absorbed. Where it supplies a definition, the destination's global takes over
//! the contents, so no step visits code that was linked before, and the total time is linear.

mod appending;
mod comdats;
mod commit;
mod files;
mod flags;
mod header;
mod old_flags;
mod plan;
mod symbols;

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location};
use tenure_core::ir::{Bytes, ConstantKind, GlobalId, ModuleId};
use tenure_core::lifetime::{NodeTable, Reachability};
use tenure_core::pass::Report;
use tenure_core::strategy::GcName;

use self::files::Files;
use self::plan::{Mode, Plan};

/// Links modules of one context into a destination, one at a time.
///
/// As with `llvm-link`, a declaration or a local, `linkonce` or `available_externally` definition
/// is left out if nothing needs it when its module is added. Hooks and pinned globals are kept.
///
/// The context may be [reclaimed](Context::reclaim) between calls. Creating a linker takes constant
/// time, so a JIT can use one for each function.
///
/// ```
/// use tenure_core::Context;
/// use tenure_core::ir::{Global, Type};
/// use tenure_core::pass::Report;
/// use tenure_link::Linker;
///
/// let mut context = Context::default();
/// let (program, part) = (context.add_module(), context.add_module());
/// let seven = context.int(Type::I64, 7);
/// let declared = context.add_global(program, Global::variable("answer", Type::I64, None))?;
/// context.add_global(part, Global::variable("answer", Type::I64, Some(seven)))?;
///
/// let (mut linker, mut report) = (Linker::new(program), Report::default());
/// linker.add(&mut context, part, "part.ll", &mut report);
/// linker.finish(&mut context, &mut report);
/// assert!(report.diagnostics.is_empty() && !context.global(declared).is_declaration());
/// # Ok::<(), tenure_core::ir::NameTaken>(())
/// ```
#[derive(Debug)]
#[must_use = "the destination is incomplete until `finish` is called"]
pub struct Linker {
    destination: ModuleId,
    files: Files,
    /// The strategies named by declarations and definitions that were left out.
    strategies: FxHashMap<Bytes, (GcName, Option<Location>)>,
    appended: appending::Appended,
    comdats: comdats::Members,
    flags: flags::Flags,
    header: header::Header,
    nodes: NodeTable,
    /// Whether a function has lost its body, to which a `blockaddress` might refer.
    dropped_a_body: bool,
    has_begun: bool,
    /// Whether a function so far has a strategy that the context lacks.
    has_unknown_hooks: bool,
}

impl Linker {
    /// A linker that adds to `destination`, which may be empty.
    pub fn new(destination: ModuleId) -> Self {
        Self {
            destination,
            files: Files::default(),
            strategies: FxHashMap::default(),
            appended: Default::default(),
            comdats: Default::default(),
            flags: Default::default(),
            header: Default::default(),
            nodes: NodeTable::default(),
            dropped_a_body: false,
            has_begun: false,
            has_unknown_hooks: false,
        }
    }

    /// Moves `source`, which messages call `name`, into the destination, and removes it.
    ///
    /// If the two clash, it reports errors, leaves both as they were and returns false.
    ///
    /// # Panics
    /// If a handle is stale, or `source` is the destination.
    pub fn add(
        &mut self,
        context: &mut Context,
        source: ModuleId,
        name: &str,
        report: &mut Report,
    ) -> bool {
        self.link(context, source, name, Mode::Whole, report)
    }

    /// Like [`Linker::add`], but brings in only what the destination lacks and either declares or
    /// has among `hooks`, with all that this uses.
    ///
    /// Many modules can then have the library: its functions become internal, and its external
    /// variables `weak_odr`.
    pub fn add_library(
        &mut self,
        context: &mut Context,
        source: ModuleId,
        name: &str,
        hooks: &[&str],
        report: &mut Report,
    ) -> bool {
        self.link(context, source, name, Mode::Library(hooks), report)
    }

    fn link(
        &mut self,
        context: &mut Context,
        source: ModuleId,
        name: &str,
        mode: Mode,
        report: &mut Report,
    ) -> bool {
        assert_ne!(source, self.destination, "a module cannot link to itself");
        context.admit_required_globals(source);
        context.admit_required_globals(self.destination);
        old_flags::update(context, source);
        if !mem::replace(&mut self.has_begun, true) {
            old_flags::update(context, self.destination);
        }
        self.has_unknown_hooks = self.has_unknown_hooks || names_unknown_strategy(context, source);
        self.files.begin(context.module(source).location, name);
        let (plan, findings) = Plan::make(self, context, source, mode);
        let succeeded = !findings.iter().any(Diagnostic::is_error);
        report.diagnostics.extend(findings);
        match plan {
            Some(plan) if succeeded => self.commit(context, source, plan),
            None if succeeded => context.remove_module(source),
            _ => {}
        }
        succeeded
    }

    /// Joins the appending globals and module flags, and makes the checks that need every module.
    pub fn finish(self, context: &mut Context, report: &mut Report) {
        self.appended.join(context);
        self.flags
            .finish(context, self.destination, &self.files, report);
        self.comdats.finish(context, self.destination);
        self.header.finish(context, self.destination);
        if self.dropped_a_body && context.may_have_block_addresses() {
            let lost = lost_blocks(context, self.destination, &self.files);
            report.diagnostics.extend(lost);
        }
    }
}

fn names_unknown_strategy(context: &Context, module: ModuleId) -> bool {
    let mut functions = context.bodies(module).map(|(function, _)| function);
    functions.any(|it| context.strategy_of(it).is_err() && !context.is_lowered(it))
}

/// Finds each `blockaddress` that was written for a body which linking dropped.
fn lost_blocks(context: &Context, module: ModuleId, files: &Files) -> Vec<Diagnostic> {
    let mut reached = Reachability::default();
    let mut blocks: FxHashMap<GlobalId, FxHashSet<&[u8]>> = FxHashMap::default();
    let mut errors = Vec::new();
    for &user in context.module(module).globals() {
        let known = reached.block_addresses().len();
        reached.add_uses_of(context, user);
        for &address in &reached.block_addresses()[known..] {
            let data = context.constant(address);
            let (ConstantKind::BlockAddress(block), Some(function)) =
                (&data.kind, context.as_global(data.operands[0]))
            else {
                continue;
            };
            let names = blocks.entry(function).or_insert_with(|| {
                let body = context.global(function).body().into_iter();
                let names = body.flat_map(|body| body.blocks().map(|at| body.name(at).text()));
                names.collect()
            });
            if !names.contains(&**block) {
                errors.push(files.lost_block(context, user, function));
            }
        }
    }
    errors
}

//! The steps from assembly in to assembly out.

mod check;
mod compile;
mod coroutines;
mod hooks;
mod input;
mod jit;
mod levels;
mod link;
mod llc;
#[cfg(unix)]
mod mapped;
mod memory;
mod optimize;
mod passes;
mod soundness;
mod stages;
mod stats;

use std::io::Write;
use std::mem;
use std::path::{Path, PathBuf};

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::ModuleId;
use tenure_core::pass::Report;
use tenure_core::strategy::{Config, ConfigError, GcName, Registry};
use tenure_link::Collector;

pub use self::compile::CompileOptions;
pub(crate) use self::input::LastWords;
use self::levels::Levels;
use self::soundness::Soundness;
pub(crate) use self::stages::stage_files;
pub use self::stats::Stats;
use crate::findings::{Finding, GivenWarnings, Sources};
use crate::{Error, llvm, output};

/// Workers get the stack that a main thread usually has, so that `--jobs` changes no outcome.
pub(crate) const WORKER_STACK_BYTES: usize = 8 << 20;

/// A [`Context`] with what a whole run needs around it: input files, findings and statistics.
///
/// A step that finds an error returns [`Error::Invalid`]. Otherwise warnings wait in
/// [`Pipeline::take_warnings`]. Each is given once, however many steps find it.
///
/// A module is changed whole, or it refuses further use: once lowering or a pass has failed or
/// panicked on it, every step returns [`Error::Spoiled`].
pub struct Pipeline {
    context: Context,
    sources: Sources,
    levels: Levels,
    collector: Collector,
    strategy_override: Option<GcName>,
    configuration_files: Vec<PathBuf>,
    dump_folder: Option<PathBuf>,
    warnings: Vec<Finding>,
    given_warnings: GivenWarnings,
    soundness: Soundness,
    stats: Stats,
    phase_listener: Option<Box<dyn Fn(&'static str) + Send + Sync>>,
}

impl Pipeline {
    /// A pipeline that knows the built-in strategies and every other linked plugin.
    pub fn new() -> Result<Self, Error> {
        Ok(Self::with_registry(Registry::linked()?))
    }

    /// A pipeline that also follows a `tenure.toml`.
    pub fn with_config(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = std::fs::read(path).map_err(Error::io("read", path.display()))?;
        Self::with_config_text(&text, path)
    }

    pub(crate) fn with_config_text(text: &[u8], path: &Path) -> Result<Self, Error> {
        let config = Config::parse(text, path, Registry::linked()?)?;
        let levels = Levels::of(&config).map_err(|found| ConfigError::new(path, text, found))?;
        Ok(Self {
            levels,
            configuration_files: [path.to_owned()]
                .into_iter()
                .chain(config.libraries)
                .collect(),
            collector: Collector::new(config.collection),
            ..Self::with_registry(config.registry)
        })
    }

    /// A pipeline that knows these strategies alone.
    pub fn with_registry(registry: Registry) -> Self {
        Self {
            context: Context::new(registry),
            sources: Sources::default(),
            levels: Levels::default(),
            collector: Collector::default(),
            strategy_override: None,
            configuration_files: Vec::new(),
            dump_folder: None,
            warnings: Vec::new(),
            given_warnings: GivenWarnings::default(),
            soundness: Soundness::default(),
            stats: Stats::default(),
            phase_listener: None,
        }
    }

    /// A pipeline with the same strategies and levels, and no modules.
    pub(crate) fn twin(&self) -> Self {
        let mut twin = Self::with_registry(self.context.registry().clone());
        let name = (self.strategy_override).map(|it| self.context.gc_name_text(it));
        twin.strategy_override = name.map(|it| twin.context.gc_name(it));
        twin.levels = self.levels.clone();
        twin
    }

    /// The owner of its modules.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The owner of its modules, to build or change one.
    pub fn context_mut(&mut self) -> &mut Context {
        self.soundness.distrust_all();
        &mut self.context
    }

    /// The warnings so far, which it then forgets.
    pub fn take_warnings(&mut self) -> Vec<Finding> {
        mem::take(&mut self.warnings)
    }

    /// What it has done, and how long that took.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// In modules read from now on, gives this strategy to every function that has a `gc` clause and
    /// is not lowered yet.
    #[doc(hidden)]
    pub fn override_strategy(&mut self, name: &str) -> Result<(), Error> {
        let name = self.context.gc_name(name);
        self.context.strategy(name).map_err(Clone::clone)?;
        self.strategy_override = Some(name);
        Ok(())
    }

    /// Gives this strategy to every definition of a module that has no `gc` clause, as in code from C.
    /// Lowered functions stay as they are.
    pub fn adopt(&mut self, module: ModuleId, name: &str) -> Result<(), Error> {
        self.require_sound(module)?;
        let name = self.context.gc_name(name);
        self.context.strategy(name).map_err(Clone::clone)?;
        let functions = self.context.bodies(module).map(|(id, _)| id);
        for id in Vec::from_iter(functions.filter(|&id| !self.context.is_lowered(id))) {
            let global = self.context.global_mut(id);
            // Lowering's own helpers hold no references.
            if !global.name().starts_with(b"tenure.")
                && let Some(function) = global.as_function_mut()
            {
                function.gc.get_or_insert(name);
            }
        }
        Ok(())
    }

    fn assign_strategy(&mut self, module: ModuleId, name: GcName) {
        for id in self.context.module(module).globals().to_vec() {
            if !self.context.is_lowered(id)
                && let Some(function) = self.context.global_mut(id).as_function_mut()
            {
                function.gc = function.gc.and(Some(name));
            }
        }
    }

    /// Checks that a module is well formed. It needs no strategy.
    #[doc(hidden)]
    pub fn verify_structure(&mut self, module: ModuleId) -> Result<(), Error> {
        self.require_sound(module)?;
        let found = self.phase("verify", |this| {
            tenure_verifier::verify_structure(&this.context, module)
        });
        self.report(found)
    }

    /// Its `tenure.toml`, and the hook libraries that this names.
    pub(crate) fn configuration_files(&self) -> &[PathBuf] {
        &self.configuration_files
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Verifies the result of [`Pipeline::lower`]. Warnings were given for its input, so only errors count.
    pub fn check_lowered(&mut self, module: ModuleId) -> Result<(), Error> {
        self.require_sound(module)?;
        let mut found = self.phase("check", |this| {
            tenure_verifier::verify(&this.context, module)
        });
        found.retain(Diagnostic::is_error);
        for error in &mut found {
            error.message.insert_str(0, "after lowering: ");
        }
        self.report(found)
    }

    /// Prints a module as LLVM assembly.
    pub fn print(&mut self, module: ModuleId, mut out: impl Write) -> Result<(), Error> {
        self.require_sound(module)?;
        let printed = self.phase("print", |this| {
            tenure_text::print(&this.context, module, &mut out)
        });
        printed.map_err(Error::io("print", "the module"))
    }

    /// Writes a module as LLVM assembly to a file, which is replaced atomically, or to standard
    /// output if the path is `-`.
    pub fn write(&mut self, module: ModuleId, path: impl AsRef<Path>) -> Result<(), Error> {
        self.require_sound(module)?;
        self.phase("print", |this| {
            output::write(path.as_ref(), |out| {
                tenure_text::print(&this.context, module, out)
            })
        })
    }

    /// Like [`Pipeline::write`], as bitcode. It needs `llvm-as`.
    #[doc(hidden)]
    pub fn write_bitcode(&mut self, module: ModuleId, path: impl AsRef<Path>) -> Result<(), Error> {
        self.require_sound(module)?;
        self.phase("print", |this| {
            let bitcode = llvm::convert("llvm-as", &[], "write bitcode", |out| {
                tenure_text::print(&this.context, module, out)
            })?;
            output::write(path.as_ref(), |out| out.write_all(&bitcode))
        })
    }

    fn transform(
        &mut self,
        name: &'static str,
        change: impl FnOnce(&mut Context, &mut Report),
    ) -> Result<(), Error> {
        let mut report = Report::default();
        self.phase(name, |this| change(&mut this.context, &mut report));
        self.accept(report)
    }

    fn accept(&mut self, report: Report) -> Result<(), Error> {
        for (name, amount) in report.counts {
            self.stats.count(name, amount);
        }
        self.report(report.diagnostics)
    }

    /// Keeps the warnings of a step, or fails with every finding so far.
    pub(crate) fn report(&mut self, found: Vec<Diagnostic>) -> Result<(), Error> {
        let mut found: Vec<_> = found
            .into_iter()
            .filter_map(|found| self.levels.apply(found))
            .collect();
        self.given_warnings
            .drop_repeats(&mut found, &self.context, &self.sources);
        let failed = found.iter().any(Diagnostic::is_error);
        self.warnings
            .extend(self.sources.resolve(Some(&self.context), found));
        match failed {
            true => Err(Error::Invalid(self.take_warnings())),
            false => Ok(()),
        }
    }

    /// Fails with an error that no level can hide.
    fn refuse(&mut self, found: Diagnostic) -> Error {
        self.warnings
            .extend(self.sources.resolve(Some(&self.context), vec![found]));
        Error::Invalid(self.take_warnings())
    }
}

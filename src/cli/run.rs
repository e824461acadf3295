//! `tenure run`.
//!
//! An installed `tenure` has no static library to link a program with. So the program becomes a
//! shared object, and a child `tenure` process loads it and lends it the collector.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

mod encodings;
mod host;

use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, mem};

use tenure_core::Context;
use tenure_core::analysis::Target;
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{Metadata, Module, ModuleId};
use tenure_core::strategy::Reading;

use self::encodings::Encodings;
use super::driver::Driver;
use super::options::{InputOptions, LlcOptions};
use crate::table::Table;
use crate::{Error, Pipeline};

const EXAMPLES: &str = "\
The program declares what it needs of tenure_gc.h. To begin with, where `ref` is a managed pointer:
  ref  tenure_alloc(i64 references, i64 bytes)    A zeroed object: references first, then raw data
  void tenure_poll(), tenure_collect()            A safepoint; a forced collection
  void tenure_print(i64)                          Prints a line
  i64  tenure_collections(), tenure_live_objects()

Examples:
  tenure run program.ll library.ll
  tenure run program.ll --link=support.c --link=-lstdc++ --every 100 -- input.txt

Once the program starts, the exit status is its own, or 70 if the collector found a mistake.";

const PROGRAM: &str = "program.so";
const ENTRY_POINTS: &str = "entry_points.so";

/// Lower, compile and run a program under a collector that moves every object at every safepoint
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    /// LLVM assembly or bitcode, of which one file defines `main`; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    input: InputOptions,
    /// Give this to the C compiler that links the program: a library, an object or a C file
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    link: Vec<OsString>,
    /// Collect only at every Nth allocation or poll
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroU64,
    #[command(flatten)]
    llc: LlcOptions,
    /// Be the child process, and load what is in this folder
    #[arg(long, hide = true)]
    load: Option<PathBuf>,
    /// Arguments for the program
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl Run {
    pub(super) fn is_child(&self) -> bool {
        self.load.is_some()
    }

    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        if let Some(folder) = &self.load {
            let arguments = self
                .files
                .into_iter()
                .map(PathBuf::into_os_string)
                .chain(self.arguments);
            return host::load_and_run(folder, self.every, arguments);
        }
        let scratch = tempfile::Builder::new().prefix("tenure-run-").tempdir();
        let scratch = scratch.map_err(Error::io("create", "a temporary folder"))?;
        let (options, mut objects) = (self.llc.with_table(Table::Compact), Vec::new());
        let mut keep = |driver: &mut Driver, object: Vec<u8>| {
            let path = scratch.path().join(format!("{}.o", objects.len()));
            driver
                .write_object(&object, &path)
                .map(|()| objects.push(path))
        };
        let mut encodings = Encodings::default();
        for file in &self.files {
            let module = driver.read_for_lowering(file, &self.input)?;
            check_runnable(driver.pipeline.context(), module)?;
            drop_executable_flag(driver.pipeline.context_mut(), module);
            encodings.add(driver.pipeline.context_mut(), module);
            let object = driver.pipeline.compile(module, &options)?;
            keep(driver, object)?;
        }
        if let Some(assembly) = encodings.assembly() {
            // It is none of the user's code, so it stays out of their statistics and dumps.
            let mut apart = Pipeline::new()?;
            let module = apart.parse("<encodings>", assembly)?;
            keep(driver, apart.compile(module, &options)?)?;
        }
        driver.release_terminal();
        self.link(scratch.path(), &objects)?;
        let status = self.start_child(scratch.path(), &driver.launcher)?;
        driver.exit_with(status);
        Ok(())
    }

    fn link(&self, folder: &Path, objects: &[PathBuf]) -> Result<(), Error> {
        // -Bsymbolic keeps the program's own `main` or `abs` from resolving to this process's.
        let mut link = c_compiler(&folder.join(PROGRAM))?;
        link.args(objects).args(&self.link);
        succeed(link.args(["-Wl,-Bsymbolic", "-Wl,-z,notext", "-lm"]))?;

        let source = folder.join("entry_points.c");
        let written = fs::write(&source, host::entry_points());
        written.map_err(Error::io("write", source.display()))?;
        succeed(c_compiler(&folder.join(ENTRY_POINTS))?.arg(source))
    }

    fn start_child(&self, folder: &Path, launcher: &[OsString]) -> Result<u8, Error> {
        let this = match launcher.first() {
            Some(program) => program.into(),
            None => env::current_exe().map_err(Error::io("find", "this executable"))?,
        };
        let mut child = Command::new(&this);
        child.args(launcher.iter().skip(1));
        child
            .args([
                "run",
                "--jobs=1",
                &format!("--every={}", self.every),
                "--load",
            ])
            .arg(folder);
        // The child takes FILE only as the program's name.
        child
            .arg(Path::new(".").join(&self.files[0]))
            .arg("--")
            .args(&self.arguments);
        host::wait(&mut child).map_err(Error::io("run", this.display()))
    }
}

/// Refuses code whose roots the collector would not find, or that this machine cannot run.
fn check_runnable(context: &Context, module: ModuleId) -> Result<(), Error> {
    let contents = context.module(module);
    if Target::of(contents) != Target::of(&Module::default()) {
        let triple = String::from_utf8_lossy(contents.triple.as_deref().unwrap_or_default());
        return Err(Error::Usage(format!(
            "code for `{triple}` cannot run on this machine"
        )));
    }
    for name in context.strategies_used(module) {
        // Lowering reports an unknown one where it is used.
        let Ok(spec) = context.strategy(name).map(|it| it.spec()) else {
            continue;
        };
        let library = spec.library_text.as_deref().unwrap_or_default();
        let problem = match (spec.roots.reading(), spec.moving) {
            (reading, _) if ![Reading::StackMap, Reading::ShadowChain].contains(&reading) => {
                "has neither statepoints nor a shadow stack"
            }
            (_, false) => "does not allow objects to move",
            _ if library.contains("@tenure_mmtk_") => "has hooks that need MMTk",
            _ => continue,
        };
        return Err(Error::Usage(format!(
            "strategy `{}` {problem}, so the stress collector cannot run it; pick another, as in \
             `--gc stress`",
            excerpt(context.gc_name_text(name))
        )));
    }
    Ok(())
}

/// Clang marks modules as bound for an executable, and `llc` then reaches thread-local variables in
/// a way that a shared object cannot.
fn drop_executable_flag(context: &mut Context, module: ModuleId) {
    let mut named = mem::take(&mut context.module_mut(module).named_metadata);
    if let Some(flags) = named.get_mut(&b"llvm.module.flags"[..]) {
        let key = Metadata::String(b"PIE Level"[..].into());
        flags.retain(|&flag| {
            context
                .node(flag)
                .fields
                .iter()
                .all(|field| field.value != key)
        });
    }
    context.module_mut(module).named_metadata = named;
}

/// A command that makes a shared object.
fn c_compiler(output: &Path) -> Result<Command, Error> {
    let name = env::var_os("CC")
        .filter(|name| !name.is_empty())
        .unwrap_or("cc".into());
    let compiler = which::which(&name).map_err(|_| {
        Error::Tool(format!(
            "cannot find `{}` to link the program; install gcc or clang, or set CC to its path",
            name.display()
        ))
    })?;
    let mut command = Command::new(compiler);
    command
        .args(["-shared", "-fPIC", "-funwind-tables", "-o"])
        .arg(output);
    Ok(command)
}

fn succeed(command: &mut Command) -> Result<(), Error> {
    let tool = command.get_program().display().to_string();
    let output = command.output().map_err(Error::io("run", &tool))?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Error::Tool(format!(
        "{tool} failed ({}): {}",
        output.status,
        Vec::from_iter(complaint.lines()).join("; ")
    )))
}

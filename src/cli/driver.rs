//! What every command works with.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::mem;
use std::path::Path;

use tenure_core::ir::ModuleId;
use tenure_core::pass::Pass;

use super::options::{InputOptions, OutputOptions, SharedOptions};
use super::progress::Progress;
use super::reporter::Reporter;
use crate::output::{self, is_standard_stream};
use crate::{Error, Pipeline};

/// A pipeline, the shared options, and the terminal.
pub(super) struct Driver {
    pub(super) pipeline: Pipeline,
    pub(super) options: SharedOptions,
    /// What the program adds to `opt --passes`.
    pub(super) outside_passes: Vec<Box<dyn Pass>>,
    /// The program and the arguments that start this command, unless the executable does.
    pub(super) launcher: Vec<OsString>,
    reporter: Reporter,
    progress: Progress,
}

impl Driver {
    pub(super) fn new(
        mut pipeline: Pipeline,
        reporter: Reporter,
        options: SharedOptions,
        outside_passes: Vec<Box<dyn Pass>>,
    ) -> Self {
        let progress = Progress::default();
        if reporter.is_for_people() && io::stderr().is_terminal() {
            pipeline.on_phase(progress.start());
        }
        Self {
            pipeline,
            options,
            outside_passes,
            launcher: Vec::new(),
            reporter,
            progress,
        }
    }

    pub(super) fn read(&mut self, path: &Path) -> Result<ModuleId, Error> {
        let word = |error| self.reporter.last_words(error);
        self.pipeline.read_or_exit(path, Some(&word))
    }

    /// Reads a module that is to go through the stages.
    pub(super) fn read_for_lowering(
        &mut self,
        path: &Path,
        options: &InputOptions,
    ) -> Result<ModuleId, Error> {
        options.spare(path)?;
        let module = self.read(path)?;
        self.prepare_for_lowering(module, options)
    }

    pub(super) fn prepare_for_lowering(
        &mut self,
        module: ModuleId,
        options: &InputOptions,
    ) -> Result<ModuleId, Error> {
        if options.adopt {
            let missing = || Error::Usage("`--adopt` needs `--gc NAME`".into());
            let name = self.options.gc.as_ref().ok_or_else(missing)?;
            self.pipeline.adopt(module, name)?;
        }
        if let Some(folder) = &options.dump_stages {
            self.pipeline.dump_stages(folder);
        }
        self.pipeline.optimize(module, options.optimize)
    }

    pub(super) fn write(&mut self, module: ModuleId, to: &OutputOptions) -> Result<(), Error> {
        self.show_warnings();
        if is_standard_stream(&to.output) && io::stdout().is_terminal() {
            if to.wants_bitcode() {
                return Err(Error::Usage(
                    "bitcode is not for a terminal; use `-o FILE`".into(),
                ));
            }
            self.release_terminal();
        }
        match to.wants_bitcode() {
            true => self.pipeline.write_bitcode(module, &to.output),
            false => self.pipeline.write(module, &to.output),
        }
    }

    pub(super) fn write_object(&mut self, object: &[u8], path: &Path) -> Result<(), Error> {
        self.show_warnings();
        if is_standard_stream(path) && io::stdout().is_terminal() {
            return Err(Error::Usage(
                "an object file is not for a terminal; use `-o FILE`".into(),
            ));
        }
        output::write(path, |out| out.write_all(object))
    }

    /// Shows the warnings so far, and ends the progress line, so that other text can follow.
    pub(super) fn release_terminal(&mut self) {
        self.show_warnings();
        self.progress.end();
    }

    /// Shows an error and makes the run fail. The command may go on to find more.
    pub(super) fn fail(&mut self, error: Error) {
        self.show_warnings();
        self.progress.suspend(|| self.reporter.fail(error));
    }

    /// Makes this the exit status, unless an error follows.
    pub(super) fn exit_with(&mut self, status: u8) {
        self.reporter.status = status;
    }

    fn show_warnings(&mut self) {
        let warnings = self.pipeline.take_warnings();
        self.progress.suspend(|| self.reporter.show(&warnings));
    }

    pub(super) fn finish(mut self) -> u8 {
        self.release_terminal();
        if self.options.stats {
            self.reporter.show_stats(self.pipeline.stats());
        }
        // The process is about to end, which frees a large context far sooner than dropping it.
        mem::forget(self.pipeline);
        self.reporter.finish()
    }
}

//! The options that commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::reporter::Format;
use crate::{Error, Pipeline};

const DEFAULT_CONFIG: &str = "tenure.toml";

/// Workers get the stack that a main thread usually has, so that `--jobs` changes no outcome.
const WORKER_STACK_BYTES: usize = 8 << 20;

#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub(super) struct SharedOptions {
    /// Read strategies and settings from this file [default: tenure.toml, if it exists]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Use this strategy for every function that has a `gc` clause and is not lowered yet
    #[arg(long, global = true, value_name = "NAME")]
    pub(super) gc: Option<String>,
    /// How to show findings
    #[arg(long, global = true, value_enum, default_value_t)]
    pub(super) format: Format,
    /// Do not report warnings with this code; `warnings` stands for all
    #[arg(
        long,
        short = 'A',
        global = true,
        value_name = "CODE",
        value_delimiter = ','
    )]
    allow: Vec<String>,
    /// Treat warnings with this code as errors; `warnings` stands for all
    #[arg(
        long,
        short = 'D',
        global = true,
        value_name = "CODE",
        value_delimiter = ','
    )]
    deny: Vec<String>,
    /// Use this many threads [default: one for each core]
    #[arg(long, short, global = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Show the time of each phase, and counts of what was done
    #[arg(long, global = true)]
    pub(super) stats: bool,
}

impl SharedOptions {
    /// Starts the threads, and makes the pipeline that the options describe.
    pub(super) fn start(&self, read_config: bool) -> Result<Pipeline, Error> {
        self.start_threads()?;
        let default = Path::new(DEFAULT_CONFIG);
        // A dangling link must be an error, not an absent file.
        let default = default.symlink_metadata().is_ok().then_some(default);
        let mut pipeline = match self.config.as_deref().or(default).filter(|_| read_config) {
            Some(config) => Pipeline::with_config(config)?,
            None => Pipeline::new()?,
        };
        if let Some(name) = &self.gc {
            pipeline.override_strategy(name)?;
        }
        if let Some(code) = self.allow.iter().find(|code| self.deny.contains(code)) {
            return Err(Error::Usage(format!("`{code}` is both allowed and denied")));
        }
        self.allow
            .iter()
            .try_for_each(|code| pipeline.allow(code))?;
        self.deny.iter().try_for_each(|code| pipeline.deny(code))?;
        Ok(pipeline)
    }

    fn start_threads(&self) -> Result<(), Error> {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(0, usize::from))
            .stack_size(WORKER_STACK_BYTES)
            .use_current_thread();
        let started = threads.build_global().map_err(std::io::Error::other);
        started.map_err(Error::io("start", "threads"))
    }
}

#[derive(Args)]
pub(super) struct OutputOptions {
    /// Write to this file, which a failed run leaves as it was; `-` is standard output
    #[arg(long, short, value_name = "OUT", default_value = "-")]
    pub(super) output: PathBuf,
    /// What to write [default: bitcode if OUT ends in .bc, else text]
    #[arg(long, value_enum, value_name = "KIND")]
    emit: Option<Emit>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// LLVM assembly
    Text,
    /// LLVM bitcode, through llvm-as
    Bitcode,
}

impl OutputOptions {
    pub(super) fn wants_bitcode(&self) -> bool {
        match self.emit {
            Some(emit) => emit == Emit::Bitcode,
            None => self.output.extension().is_some_and(|ending| ending == "bc"),
        }
    }
}

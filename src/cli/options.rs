//! The options that commands share.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::findings::Format;
use crate::pipeline::{WORKER_STACK_BYTES, stage_files};
use crate::table::Table;
use crate::{CompileOptions, Error, Pipeline, output};

const DEFAULT_CONFIG: &str = "tenure.toml";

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
        start_log()?;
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

/// Shows the events that `TENURE_LOG` picks, such as `debug` or `tenure::plan=debug`.
fn start_log() -> Result<(), Error> {
    let Ok(wanted) = std::env::var("TENURE_LOG") else {
        return Ok(());
    };
    let filter: Targets =
        (wanted.parse()).map_err(|error| Error::Usage(format!("TENURE_LOG: {error}")))?;
    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_writer(std::io::stderr);
    // A program that has a subscriber of its own keeps it.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .try_init();
    Ok(())
}

/// What happens to a module before its safepoints are planned.
#[derive(Args)]
pub(super) struct InputOptions {
    /// Also give the strategy of --gc to every definition that has no `gc` clause, as in code from C
    #[arg(long)]
    pub(super) adopt: bool,

    /// Run LLVM's `opt` first, in a way that hides no reference; 2 if no level is given
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true)]
    #[arg(
        default_value = "0",
        default_missing_value = "2",
        hide_default_value = true
    )]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    pub(super) optimize: u8,

    /// Write the module into this folder after each stage of lowering
    #[arg(long, value_name = "FOLDER")]
    pub(super) dump_stages: Option<PathBuf>,
}

impl InputOptions {
    /// Fails if the dump of a stage would replace `input`.
    pub(super) fn spare(&self, input: &Path) -> Result<(), Error> {
        let mut dumps = self.dump_stages.iter().flat_map(|it| stage_files(it));
        dumps.try_for_each(|(_, file)| output::refuse_to_replace(input, &file))
    }
}

#[derive(Args)]
pub(super) struct LlcOptions {
    /// The optimisation level of llc
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// Give this to llc, as in --llc=-mcpu=native
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    llc: Vec<OsString>,
}

impl LlcOptions {
    pub(super) fn with_table(&self, table: Table) -> CompileOptions {
        CompileOptions {
            level: self.level,
            llc_arguments: self.llc.clone(),
            table,
        }
    }
}

pub(super) fn parse_table(name: &str) -> Result<Table, Infallible> {
    Ok(match name {
        "compact" => Table::Compact,
        "llvm" => Table::Llvm,
        strategy => Table::Of(strategy.to_owned()),
    })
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

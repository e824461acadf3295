//! The command line, which a plugin's own program can offer too.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     tenure::cli::main()
//! }
//! ```

mod compile;
mod completions;
mod convert;
mod driver;
mod explain;
mod link;
mod lower;
mod opt;
mod options;
mod progress;
mod reporter;
mod run;
mod schema;
mod stackmap;
mod strategies;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tenure_core::pass::Pass;

use self::driver::Driver;
use self::options::SharedOptions;
use crate::Error;
use crate::findings::Format;

const EXAMPLES: &str = "\
Examples:
  tenure compile program.ll -o program.o   Add polls, barriers and roots, and run llc
  tenure lower program.ll -o lowered.ll    The same, for your own llc or clang
  tenure verify lowered.ll                 Look for references that a collector would lose
  tenure strategies statepoint-example     Print a strategy, to start a tenure.toml from

Exit status: 0 success; 1 the IR has errors; 2 bad usage, configuration or I/O.";

/// Garbage-collector strategies for LLVM IR
#[derive(Parser)]
#[command(name = "tenure", version, after_help = EXAMPLES, propagate_version = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: SharedOptions,
}

#[derive(Subcommand)]
enum Command {
    Compile(compile::Compile),
    Lower(lower::Lower),
    Verify(verify::Verify),
    Opt(opt::Opt),
    Link(link::Link),
    Explain(explain::Explain),
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    Run(run::Run),
    Convert(convert::Convert),
    Stackmap(stackmap::Stackmap),
    Strategies(strategies::Strategies),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

impl Command {
    fn run(self, driver: &mut Driver) -> Result<(), Error> {
        match self {
            Self::Compile(command) => command.run(driver),
            Self::Lower(command) => command.run(driver),
            Self::Verify(command) => command.run(driver),
            Self::Opt(command) => command.run(driver),
            Self::Link(command) => command.run(driver),
            Self::Explain(command) => command.run(driver),
            #[cfg(all(
                target_os = "linux",
                any(target_arch = "x86_64", target_arch = "aarch64")
            ))]
            Self::Run(command) => command.run(driver),
            Self::Convert(command) => command.run(driver),
            Self::Stackmap(command) => command.run(driver),
            Self::Strategies(command) => command.run(driver),
            Self::Schema(command) => command.run(),
            Self::Completions(command) => command.run(driver),
        }
    }

    /// Whether a broken `tenure.toml` should stop it.
    fn reads_config(&self) -> bool {
        match self {
            #[cfg(all(
                target_os = "linux",
                any(target_arch = "x86_64", target_arch = "aarch64")
            ))]
            Self::Run(command) => !command.is_child(),
            Self::Stackmap(_) | Self::Schema(_) | Self::Completions(_) => false,
            _ => true,
        }
    }
}

/// Runs the command line of the process, with every linked plugin.
pub fn main() -> ExitCode {
    main_with_passes(Vec::new())
}

/// Like [`main`], with more passes for `opt --passes`.
pub fn main_with_passes(passes: Vec<Box<dyn Pass>>) -> ExitCode {
    run(Arguments::parse(), passes, Vec::new()).into()
}

/// Like [`main`], inside an interpreter. `launcher` is the program and the arguments that start the
/// command again. It returns the exit status, and the process should then end.
#[doc(hidden)]
pub fn main_in_host(launcher: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let words = ["tenure".into()].into_iter().chain(arguments);
    run(Arguments::parse_from(words), Vec::new(), launcher)
}

fn run(arguments: Arguments, passes: Vec<Box<dyn Pass>>, launcher: Vec<OsString>) -> u8 {
    let Arguments { command, shared } = arguments;
    let mut reporter = reporter::Reporter::new(shared.format);
    if shared.format == Format::Html && !matches!(command, Command::Explain(_)) {
        reporter.fail(Error::Usage("`--format html` is only for `explain`".into()));
        return reporter.finish();
    }
    match shared.start(command.reads_config()) {
        Ok(pipeline) => {
            let mut driver = Driver::new(pipeline, reporter, shared, passes);
            driver.launcher = launcher;
            if let Err(error) = command.run(&mut driver) {
                driver.fail(error);
            }
            driver.finish()
        }
        Err(error) => {
            reporter.fail(error);
            reporter.finish()
        }
    }
}

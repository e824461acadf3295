//! `tenure lower`.

use std::path::PathBuf;

use super::driver::Driver;
use super::options::{InputOptions, OutputOptions};
use crate::Error;

const EXAMPLES: &str = "\
Examples:
  tenure lower program.ll -o lowered.ll
  tenure lower runtime.ll --adopt --gc mylang --optimize | llc -o runtime.s";

/// Check a module, then add polls, barriers and roots as its strategies ask
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Lower {
    /// LLVM assembly or bitcode; `-` is standard input
    file: PathBuf,

    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
    /// Verify the lowered code too, before writing it
    #[arg(long)]
    check: bool,
    /// Lower for a JIT, and export the module's tables under this name
    #[arg(long, value_name = "SYMBOL")]
    jit: Option<String>,
}

impl Lower {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let module = driver.read_for_lowering(&self.file, &self.input)?;
        (driver.pipeline).lower_as_asked(module, self.jit.as_deref(), self.check)?;
        driver.write(module, &self.output)
    }
}

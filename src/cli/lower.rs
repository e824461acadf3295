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
}

impl Lower {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let module = driver.read_for_lowering(&self.file, &self.input)?;
        driver.pipeline.lower(module)?;
        if self.check {
            driver.pipeline.check_lowered(module)?;
        }
        driver.write(module, &self.output)
    }
}

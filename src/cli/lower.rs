//! `tenure lower`.

use std::path::PathBuf;

use super::driver::Driver;
use super::options::OutputOptions;
use crate::Error;

const EXAMPLES: &str = "\
Examples:
  tenure lower program.ll -o lowered.ll
  opt -O2 -S program.ll | tenure lower - --gc mylang | llc -o program.s";

/// Check a module, then add polls, barriers and roots as its strategies ask
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Lower {
    /// LLVM assembly or bitcode; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    output: OutputOptions,
    /// Verify the lowered code too, before writing it
    #[arg(long)]
    check: bool,
}

impl Lower {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let module = driver.read(&self.file)?;
        driver.pipeline.lower(module)?;
        if self.check {
            driver.pipeline.check_lowered(module)?;
        }
        driver.write(module, &self.output)
    }
}

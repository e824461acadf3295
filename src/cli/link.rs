//! `tenure link`.

use std::path::PathBuf;

use super::driver::Driver;
use super::options::OutputOptions;
use crate::Error;

/// Link modules into one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenure link main.ll library.ll -o program.ll")]
pub(super) struct Link {
    /// LLVM assembly or bitcode; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
}

impl Link {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let program = driver.pipeline.link(self.files)?;
        driver.pipeline.verify_structure(program)?;
        driver.write(program, &self.output)
    }
}

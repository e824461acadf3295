//! `tenure verify`.

use std::path::{Path, PathBuf};

use super::driver::Driver;
use super::options::InputOptions;
use crate::Error;

const EXAMPLES: &str = "\
Examples:
  tenure verify program.ll
  tenure verify --deny warnings --format short build/*.ll";

/// Check modules, before or after lowering, for references that a collector would lose
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Verify {
    /// LLVM assembly or bitcode; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    input: InputOptions,
}

impl Verify {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        self.files.iter().try_for_each(|it| self.input.spare(it))?;
        let mut files = self.files.iter().peekable();
        while let Some(file) = files.next() {
            if let Err(error) = self.verify(driver, file, files.peek().is_some()) {
                driver.fail(error);
            }
        }
        Ok(())
    }

    fn verify(&self, driver: &mut Driver, file: &Path, more_follow: bool) -> Result<(), Error> {
        let module = driver.read_for_lowering(file, &self.input)?;
        let verdict = driver.pipeline.verify(module);
        if more_follow {
            driver.pipeline.context_mut().remove_module(module);
        }
        verdict
    }
}

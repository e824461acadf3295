//! `tenure explain`.

use std::path::PathBuf;

use super::driver::Driver;
use super::options::InputOptions;
use crate::explanation::Explanation;
use crate::{Error, output};

const EXAMPLES: &str = "\
Examples:
  tenure explain program.ll
  tenure explain program.ll --function main
  tenure explain program.ll --format html -o program.html";

/// Show what is live at each safepoint, why each call may collect, and why each barrier stays or goes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Explain {
    /// LLVM assembly or bitcode that is not lowered yet; `-` is standard input
    file: PathBuf,

    #[command(flatten)]
    input: InputOptions,
    /// Show only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write to this file, which a failed run leaves as it was; `-` is standard output
    #[arg(long, short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

impl Explain {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        output::refuse_to_replace(&self.file, &self.output)?;
        let module = driver.read_for_lowering(&self.file, &self.input)?;
        let explanation = Explanation::new(&mut driver.pipeline, module, self.function.as_deref())?;
        driver.release_terminal();
        output::write(&self.output, |out| {
            explanation.write(driver.pipeline.context(), driver.options.format, out)
        })
    }
}

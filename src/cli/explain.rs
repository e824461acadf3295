//! `tenure explain`.

mod html;
mod story;
mod text;

use std::io;
use std::path::PathBuf;

use self::story::Story;
use super::driver::Driver;
use super::options::InputOptions;
use super::reporter::Format;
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
        let start = driver.pipeline.context().module(module).location;
        let source = start.map(|at| at.source).unwrap_or_default();
        let mut accounts = driver.pipeline.explain(module)?;
        driver.release_terminal();
        let (context, sources) = (driver.pipeline.context(), driver.pipeline.sources());
        // The functions of a hook library are in another file.
        accounts.retain(|it| {
            context
                .global(it.function)
                .location
                .is_some_and(|at| at.source == source)
        });
        if let Some(name) = &self.function {
            let wanted = context.find_global(module, name.strip_prefix('@').unwrap_or(name));
            accounts.retain(|account| Some(account.function) == wanted);
            if accounts.is_empty() {
                return Err(Error::Usage(format!(
                    "there is no function `{name}` that has a `gc` clause and is not lowered yet"
                )));
            }
        }
        let changed = || {
            Error::io("read", self.file.display())(io::Error::other("it changed during the run"))
        };
        let text = sources.text(source).ok_or_else(changed)?;
        let story = Story::new(
            context,
            sources.name(source).unwrap_or_default(),
            &text,
            &accounts,
        );
        output::write(&self.output, |out| match driver.options.format {
            Format::Human => text::long(&story, out),
            Format::Short => text::short(&story, out),
            Format::Json => story
                .functions
                .iter()
                .try_for_each(|it| writeln!(out, "{}", serde_json::to_string(it)?)),
            Format::Html => html::page(&story, out),
        })
    }
}

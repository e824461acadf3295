//! `tenure opt`.

use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;

use tenure_core::pass::Pass;

use super::driver::Driver;
use super::options::OutputOptions;
use crate::{Error, output};

const EXAMPLES: &str = "\
Examples:
  tenure opt program.ll --passes global-dce -o smaller.ll
  tenure opt --list-passes";

/// Run passes by name; with none, reprint the module
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Opt {
    /// LLVM assembly or bitcode; `-` is standard input
    #[arg(required_unless_present = "list_passes")]
    file: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    /// The passes to run, in order, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    passes: Vec<String>,
    /// Print the names of the passes
    #[arg(long, conflicts_with_all = ["file", "passes"])]
    list_passes: bool,
}

type Passes = BTreeMap<&'static str, Box<dyn Pass>>;

impl Opt {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let known = known_passes(mem::take(&mut driver.outside_passes))?;
        let Some(file) = &self.file else {
            return output::write(&self.output.output, |out| {
                known.keys().try_for_each(|name| writeln!(out, "{name}"))
            });
        };
        let names = self.passes.iter().map(|name| name.trim());
        let chosen = names
            .filter(|name| !name.is_empty())
            .map(|name| find(&known, name));
        let chosen = chosen.collect::<Result<Vec<_>, _>>()?;

        let module = driver.read(file)?;
        driver.pipeline.run_passes(module, &chosen)?;
        driver.write(module, &self.output)
    }
}

fn known_passes(outside: Vec<Box<dyn Pass>>) -> Result<Passes, Error> {
    let mut known = Passes::new();
    for pass in crate::passes::builtin_passes().into_iter().chain(outside) {
        if let Some(twin) = known.insert(pass.name(), pass) {
            return Err(Error::Usage(format!(
                "two passes are called `{}`",
                twin.name()
            )));
        }
    }
    Ok(known)
}

fn find<'a>(known: &'a Passes, name: &str) -> Result<&'a dyn Pass, Error> {
    known.get(name).map(Box::as_ref).ok_or_else(|| {
        let names = Vec::from_iter(known.keys().copied()).join(", ");
        Error::Usage(format!("unknown pass `{name}`; the passes are {names}"))
    })
}

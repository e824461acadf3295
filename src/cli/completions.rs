//! `tenure completions`.

use std::env;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap_complete::Shell;

use super::Arguments;
use super::driver::Driver;
use crate::{Error, output};

const EXAMPLES: &str = "\
Examples:
  source <(tenure completions bash)
  tenure completions fish > ~/.config/fish/completions/tenure.fish";

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, driver: &Driver) -> Result<(), Error> {
        // A plugin's program has a name of its own, but that of an interpreter is not the command's.
        let program = env::args_os().next().filter(|_| driver.launcher.is_empty());
        let program = program.map(PathBuf::from).unwrap_or_default();
        let name = program.file_stem().and_then(|name| name.to_str());
        // The generator panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        let mut command = Arguments::command();
        clap_complete::generate(
            self.shell,
            &mut command,
            name.unwrap_or("tenure"),
            &mut script,
        );
        output::write(Path::new("-"), |out| out.write_all(&script))
    }
}

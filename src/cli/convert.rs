//! `tenure convert`.

use std::path::PathBuf;

use super::driver::Driver;
use super::options::parse_table;
use super::stackmap::read;
use crate::Error;
use crate::table::{self, Table};

const EXAMPLES: &str = "\
Examples:
  tenure lower program.ll | llc -O2 -relocation-model=pic -filetype=obj -o program.o
  tenure convert program.o";

/// Replace the stack map in an object file from your own llc or clang with a compact table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Convert {
    /// An ELF object file for x86-64 or AArch64; `-` is standard input
    object: PathBuf,
    /// Write to this file, which a failed run leaves as it was [default: OBJECT]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// `compact`, the name of a strategy that writes its own table, or `llvm` to make the stack map fit for lld
    #[arg(long, value_name = "TABLE", value_parser = parse_table, default_value = "compact")]
    table: Table,
}

impl Convert {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let object = read(&self.object).map_err(Error::io("read", self.object.display()))?;
        let converted = match driver.pipeline.tables(&self.table)? {
            Some(tables) => table::convert(&object, tables),
            None => table::make_writable(&object),
        };
        let converted = converted
            .map_err(|error| Error::Usage(format!("{}: {error}", self.object.display())))?;
        driver.write_object(&converted, self.output.as_ref().unwrap_or(&self.object))
    }
}

//! `tenure stackmap`.

mod binary;
mod render;
mod table;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use self::binary::StackMap;
use super::driver::Driver;
use super::reporter::Format;
use crate::{Error, output};

const EXAMPLES: &str = "\
Examples:
  tenure stackmap program                   Each safepoint, with its roots
  tenure stackmap program --format short    Only the table of functions
  tenure stackmap program.o --format json   One JSON object for each function
  tenure stackmap program.o --table mine    The table of the strategy `mine`, as assembly";

/// Decode the stack map of an object file, a library or an executable
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Stackmap {
    /// An ELF, Mach-O or COFF file; `-` is standard input
    binary: PathBuf,
    /// Print this strategy's own table for an ELF object file, as assembly to link beside it
    #[arg(long, value_name = "STRATEGY")]
    table: Option<String>,
}

impl Stackmap {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let name = self.binary.display();
        let bytes = read(&self.binary).map_err(Error::io("read", &name))?;
        let map = StackMap::of(&bytes).map_err(Error::io("decode", &name))?;
        if let Some(strategy) = &self.table {
            let context = driver.pipeline.context();
            let found = context.strategy(context.gc_name(strategy));
            let tables = found.map_err(Clone::clone)?.tables().ok_or_else(|| {
                Error::Usage(format!(
                    "the strategy `{strategy}` writes no table of its own"
                ))
            })?;
            let text = table::assembly(&map, tables).map_err(io::Error::other);
            let text = text.map_err(Error::io("make a table for", &name))?;
            return output::write(Path::new("-"), |out| out.write_all(text.as_bytes()));
        }
        output::write(Path::new("-"), |out| match driver.options.format {
            Format::Human | Format::Html => {
                render::safepoints(&map, out).and_then(|()| render::table(&map, out))
            }
            Format::Short => render::table(&map, out),
            Format::Json => render::json(&map, out),
        })
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !output::is_standard_stream(path) {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

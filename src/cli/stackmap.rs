//! `tenure stackmap`.

mod binary;
mod render;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use self::binary::StackMap;
use super::driver::Driver;
use crate::findings::Format;
use crate::{Error, output};

const EXAMPLES: &str = "\
Examples:
  tenure stackmap program                   Each safepoint, with its roots
  tenure stackmap program --format short    Only the table of functions
  tenure stackmap program.o --format json   One JSON object for each function";

/// Decode the root tables of an object file, a library or an executable
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Stackmap {
    /// An ELF, Mach-O or COFF file; `-` is standard input
    binary: PathBuf,
}

impl Stackmap {
    pub(super) fn run(self, driver: &mut Driver) -> Result<(), Error> {
        let name = self.binary.display();
        let bytes = read(&self.binary).map_err(Error::io("read", &name))?;
        let map = StackMap::of(&bytes).map_err(Error::io("decode", &name))?;
        output::write(Path::new("-"), |out| match driver.options.format {
            Format::Human | Format::Html => {
                render::safepoints(&map, out).and_then(|()| render::table(&map, out))
            }
            Format::Short => render::table(&map, out),
            Format::Json => render::json(&map, out),
        })
    }
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !output::is_standard_stream(path) {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

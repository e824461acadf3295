//! Reading modules from files, streams and memory.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;
use tenure_core::analysis::GlobalRoots;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::ModuleId;

use super::Pipeline;
use crate::output::is_standard_stream;
use crate::{Error, llvm};

/// The reader's own limit, checked here before memory is spent on the text.
const LONGEST_INPUT: u64 = i32::MAX as u64;

/// From this size on, mapping a file is cheaper than copying it.
const SMALLEST_MAPPED: u64 = 1 << 20;

enum Contents {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Contents {
    fn into_vec(self) -> Vec<u8> {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(bytes) => bytes.to_vec(),
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl Pipeline {
    /// Reads LLVM assembly from memory. Findings call it `name`.
    pub fn parse(&mut self, name: &str, text: impl Into<Vec<u8>>) -> Result<ModuleId, Error> {
        let text = text.into();
        let parsed = self.parse_next_source(&text);
        self.sources.hold(name.to_owned(), text);
        parsed.map_err(|found| self.refuse(*found))
    }

    /// Reads a file, or standard input if the path is `-`. Bitcode goes through `llvm-dis`.
    ///
    /// A large file is mapped into memory, and must not be rewritten during the call.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<ModuleId, Error> {
        let path = path.as_ref();
        let name = match is_standard_stream(path) {
            true => Path::new("<stdin>").display(),
            false => path.display(),
        };
        let contents = self.phase("read", |_| read_all(path));
        let (contents, regular_file) = contents.map_err(Error::io("read", &name))?;
        if llvm::is_bitcode(&contents) {
            let purpose = format!("read the bitcode of {name}");
            let text = self.phase("read", |_| {
                llvm::convert("llvm-dis", &[], &purpose, |out| out.write_all(&contents))
            })?;
            return self.parse(&name.to_string(), text);
        }
        let Some(file) = regular_file else {
            return self.parse(&name.to_string(), contents.into_vec());
        };
        let parsed = self.parse_next_source(&contents);
        drop(contents);
        self.sources.remember_file(path, &file);
        parsed.map_err(|found| self.refuse(*found))
    }

    fn parse_next_source(&mut self, text: &[u8]) -> Result<ModuleId, Box<Diagnostic>> {
        self.stats.count("bytes read", text.len() as u64);
        let source = self.sources.next_id();
        self.phase("parse", |this| {
            let module = tenure_text::parse(&mut this.context, source, text)?;
            if let Some(name) = this.strategy_override {
                this.assign_strategy(module, name);
                GlobalRoots::assign_strategy(&mut this.context, module, name);
            }
            Ok(module)
        })
    }
}

/// The contents, and the file's metadata if it can be read again.
fn read_all(path: &Path) -> io::Result<(Contents, Option<Metadata>)> {
    if is_standard_stream(path) {
        return Ok((read_bounded(io::stdin().lock(), 0)?, None));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let is_large = (SMALLEST_MAPPED..=LONGEST_INPUT).contains(&metadata.len());
    // SAFETY: the map ends with the parse, and the caller must not rewrite the file before that.
    let contents = match is_large.then(|| unsafe { Mmap::map(&file) }) {
        Some(Ok(map)) => Contents::Mapped(map),
        _ => read_bounded(file, metadata.len())?,
    };
    Ok((contents, metadata.is_file().then_some(metadata)))
}

fn read_bounded(input: impl Read, expected: u64) -> io::Result<Contents> {
    let mut contents = Vec::new();
    if expected <= LONGEST_INPUT {
        contents.try_reserve_exact(expected as usize)?;
        input.take(LONGEST_INPUT + 1).read_to_end(&mut contents)?;
    }
    match expected.max(contents.len() as u64) <= LONGEST_INPUT {
        true => Ok(Contents::Copied(contents)),
        false => Err(io::Error::other("an input must be smaller than 2 GiB")),
    }
}

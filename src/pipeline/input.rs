//! Reading modules from files, streams and memory.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use tenure_core::analysis::GlobalRoots;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::ModuleId;

use super::Pipeline;
#[cfg(unix)]
use super::mapped::Mapped;
use crate::output::is_standard_stream;
use crate::{Error, llvm};

pub(super) const BYTES_READ: &str = "bytes read";

/// The reader's own limit, checked here before memory is spent on the text.
const LONGEST_INPUT: u64 = i32::MAX as u64;

/// From this size on, mapping a file is cheaper than copying it.
#[cfg(unix)]
const SMALLEST_MAPPED: u64 = 1 << 20;

/// What the process writes to standard error, and its exit status, if a mapped file shrinks.
pub(crate) struct LastWords {
    pub(crate) text: String,
    pub(crate) status: u8,
}

enum Contents {
    Copied(Vec<u8>),
    #[cfg(unix)]
    Mapped(Mapped),
}

impl Contents {
    fn into_vec(self) -> Vec<u8> {
        match self {
            Self::Copied(bytes) => bytes,
            #[cfg(unix)]
            Self::Mapped(bytes) => bytes.to_vec(),
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            #[cfg(unix)]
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

    /// Like [`Pipeline::parse`], for assembly or bitcode.
    pub(crate) fn parse_either(&mut self, name: &str, input: &[u8]) -> Result<ModuleId, Error> {
        if input.len() as u64 > LONGEST_INPUT {
            return Err(Error::io("read", name)(too_long()));
        }
        if !llvm::is_bitcode(input) {
            return self.parse(name, input);
        }
        let purpose = format!("read the bitcode of {name}");
        let text = self.phase("read", |_| {
            llvm::convert("llvm-dis", &[], &purpose, |out| out.write_all(input))
        })?;
        self.parse(name, text)
    }

    /// Reads a file, or standard input if the path is `-`. Bitcode goes through `llvm-dis`.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<ModuleId, Error> {
        self.read_or_exit(path.as_ref(), None)
    }

    /// Like [`Pipeline::read`]. Given a way to word an error, it maps a large file, which is faster,
    /// and ends the process if that file shrinks.
    pub(crate) fn read_or_exit(
        &mut self,
        path: &Path,
        word: Option<&dyn Fn(Error) -> LastWords>,
    ) -> Result<ModuleId, Error> {
        let name = match is_standard_stream(path) {
            true => Path::new("<stdin>").display(),
            false => path.display(),
        };
        let changed = || Error::io("read", &name)(io::Error::other("it changed during the run"));
        let last_words = word.map(|word| word(changed()));
        let contents = self.phase("read", |_| read_all(path, last_words));
        let (contents, regular_file) = contents.map_err(Error::io("read", &name))?;
        if llvm::is_bitcode(&contents) {
            return self.parse_either(&name.to_string(), &contents);
        }
        let Some((file, before)) = regular_file else {
            return self.parse(&name.to_string(), contents.into_vec());
        };
        let parsed = self.parse_next_source(&contents);
        drop(contents);
        self.sources.remember_file(path, &before);
        let stamp = |file: &Metadata| (file.len(), file.modified().ok());
        if file
            .metadata()
            .is_ok_and(|now| stamp(&now) != stamp(&before))
        {
            if let Ok(module) = parsed {
                self.context_mut().remove_module(module);
            }
            return Err(changed());
        }
        parsed.map_err(|found| self.refuse(*found))
    }

    fn parse_next_source(&mut self, text: &[u8]) -> Result<ModuleId, Box<Diagnostic>> {
        self.stats.count(BYTES_READ, text.len() as u64);
        let source = self.sources.next_id();
        let parse = match self.levels.apply(Diagnostic::error("unknown-keyword", "")) {
            Some(_) => tenure_text::parse_strictly,
            None => tenure_text::parse,
        };
        self.phase("parse", |this| {
            let module = parse(&mut this.context, source, text)?;
            if let Some(name) = this.strategy_override {
                this.assign_strategy(module, name);
                GlobalRoots::assign_strategy(&mut this.context, module, name);
            }
            this.soundness.trust(module);
            Ok(module)
        })
    }
}

/// The contents, and the file with its metadata if it can be read again.
fn read_all(
    path: &Path,
    last_words: Option<LastWords>,
) -> io::Result<(Contents, Option<(File, Metadata)>)> {
    if is_standard_stream(path) {
        return Ok((read_bounded(io::stdin().lock(), 0)?, None));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let contents = match last_words.and_then(|words| map(&file, metadata.len(), words)) {
        Some(mapped) => mapped,
        None => read_bounded(&file, metadata.len())?,
    };
    Ok((contents, metadata.is_file().then_some((file, metadata))))
}

#[cfg(unix)]
fn map(file: &File, len: u64, last_words: LastWords) -> Option<Contents> {
    let is_large = (SMALLEST_MAPPED..=LONGEST_INPUT).contains(&len);
    is_large.then(|| Mapped::new(file, last_words).map(Contents::Mapped))?
}

#[cfg(not(unix))]
fn map(_: &File, _: u64, _: LastWords) -> Option<Contents> {
    None
}

fn read_bounded(input: impl Read, expected: u64) -> io::Result<Contents> {
    let mut contents = Vec::new();
    if expected <= LONGEST_INPUT {
        contents.try_reserve_exact(expected as usize)?;
        input.take(LONGEST_INPUT + 1).read_to_end(&mut contents)?;
    }
    match expected.max(contents.len() as u64) <= LONGEST_INPUT {
        true => Ok(Contents::Copied(contents)),
        false => Err(too_long()),
    }
}

fn too_long() -> io::Error {
    io::Error::other("an input must be smaller than 2 GiB")
}

//! The files that locations point into, and the way from an offset to a line.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location, SourceId};

use super::debug_position::debug_position;
use super::{Finding, Note, Position, Quote, one_line};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Every input of a run. The text of a regular file is not kept: few runs ever need it again.
#[derive(Default)]
pub(crate) struct Sources {
    /// In order of number.
    known: Vec<(SourceId, Source)>,
    next: SourceId,
}

enum Source {
    Held(Box<Held>),
    OnDisk { path: Box<Path>, version: u64 },
}

struct Held {
    name: String,
    text: Vec<u8>,
}

/// A number that changes with the file.
fn version(file: &Metadata) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((file.len(), file.modified().ok()))
}

impl Source {
    fn name(&self) -> String {
        match self {
            Self::Held(held) => held.name.clone(),
            Self::OnDisk { path, .. } => path.display().to_string(),
        }
    }

    fn text(&self) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Held(held) => Some(Cow::Borrowed(&held.text)),
            Self::OnDisk {
                path,
                version: read,
            } => {
                let text = fs::read(path).ok()?;
                (version(&fs::metadata(path).ok()?) == *read).then_some(text.into())
            }
        }
    }
}

impl Sources {
    /// The number that the next source will get.
    pub(crate) fn next_id(&self) -> SourceId {
        self.next
    }

    pub(crate) fn hold(&mut self, name: String, text: Vec<u8>) -> SourceId {
        self.add(Source::Held(Box::new(Held { name, text })))
    }

    pub(crate) fn remember_file(&mut self, path: &Path, file: &Metadata) -> SourceId {
        let (path, version) = (path.into(), version(file));
        self.add(Source::OnDisk { path, version })
    }

    fn add(&mut self, source: Source) -> SourceId {
        let id = self.next_id();
        self.known.push((id, source));
        self.next.0 = id.0.wrapping_add(1);
        id
    }

    fn get(&self, source: SourceId) -> Option<&Source> {
        let place = self.known.binary_search_by_key(&source, |&(id, _)| id);
        Some(&self.known[place.ok()?].1)
    }

    pub(crate) fn name(&self, source: SourceId) -> Option<String> {
        self.get(source).map(Source::name)
    }

    /// The text of a source, unless its file has changed since it was read.
    pub(crate) fn text(&self, source: SourceId) -> Option<Cow<'_, [u8]>> {
        self.get(source)?.text()
    }

    /// Forgets the sources that `is_needed` rejects. Their numbers are not reused.
    pub(crate) fn retain(&mut self, is_needed: impl Fn(SourceId) -> bool) {
        self.known.retain(|&(source, _)| is_needed(source));
    }

    /// Looks up the places of diagnostics. With their context, it adds what the IR says of them.
    pub(crate) fn resolve(
        &self,
        context: Option<&Context>,
        found: Vec<Diagnostic>,
    ) -> Vec<Finding> {
        let locations = found.iter().flat_map(|found| {
            let labels = found.labels.iter().map(|label| label.location);
            labels.chain(found.location)
        });
        let positions = self.positions(locations);
        let resolve = |found: Diagnostic| {
            let labels = found.labels.iter().filter_map(|label| {
                Some(Note {
                    message: one_line(&label.message),
                    position: positions.get(&label.location)?.clone(),
                })
            });
            let global = context.zip(found.global);
            let global = global.and_then(|(context, id)| context.try_global(id).ok());
            Finding {
                severity: found.severity,
                code: found.code.to_string(),
                message: one_line(&found.message),
                position: found.location.and_then(|at| positions.get(&at).cloned()),
                global: global.map(|global| String::from_utf8_lossy(global.name()).into_owned()),
                labels: labels.collect(),
                help: found.help.as_deref().map(one_line),
                origin: context.and_then(|context| debug_position(context, &found)),
            }
        };
        found.into_iter().map(resolve).collect()
    }

    /// Sweeps each file once, however many locations it has.
    pub(crate) fn positions(
        &self,
        locations: impl IntoIterator<Item = Location>,
    ) -> BTreeMap<Location, Position> {
        let mut locations = Vec::from_iter(locations);
        locations.sort_unstable();
        locations.dedup();
        let mut positions = BTreeMap::new();
        for in_file in locations.chunk_by(|a, b| a.source == b.source) {
            let Some(source) = self.get(in_file[0].source) else {
                continue;
            };
            let (file, text) = (source.name(), source.text());
            let mut cursor = text.as_deref().map(Cursor::new);
            for &location in in_file {
                let position = match &mut cursor {
                    Some(cursor) => cursor.advance(location.offset as usize, &file),
                    None => Position {
                        file: file.clone(),
                        line: 0,
                        column: 0,
                        quote: None,
                    },
                };
                positions.insert(location, position);
            }
        }
        positions
    }
}

struct Cursor<'a> {
    text: &'a [u8],
    offset: usize,
    line_start: usize,
    line: usize,
    column: usize,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a [u8]) -> Self {
        let start = text.len() - text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).len();
        Self {
            text,
            offset: start,
            line_start: start,
            line: 1,
            column: 1,
        }
    }

    fn advance(&mut self, offset: usize, file: &str) -> Position {
        let (mut from, to) = (self.offset, offset.clamp(self.offset, self.text.len()));
        for newline in memchr::memchr_iter(b'\n', &self.text[from..to]) {
            from = self.offset + newline + 1;
            (self.line_start, self.line, self.column) = (from, self.line + 1, 1);
        }
        self.column += String::from_utf8_lossy(&self.text[from..to])
            .chars()
            .count();
        self.offset = to;
        Position {
            file: file.to_owned(),
            line: self.line,
            column: self.column,
            quote: Some(Quote::new(
                &self.text[self.line_start..to],
                &self.text[to..],
            )),
        }
    }
}

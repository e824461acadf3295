//! `tenure.toml`: strategies as data, and the settings of a run.

mod extends;
mod layer;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use self::layer::{Layer, StrategyTable};
use super::Registry;
use crate::diagnostic::{Diagnostic, Location, SourceId};
use crate::lifetime::CollectionPolicy;

/// The configuration of tenure.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "tenure.toml")]
struct File {
    /// Strategies, by the name that `gc` clauses use.
    #[schemars(with = "BTreeMap<String, StrategyTable>")]
    // Only its shape is checked here. Layers are read from the document, which has positions.
    strategy: toml::Table,
    /// Which findings are hidden, and which stop the run.
    diagnostics: Levels,
    /// When a long-lived context gives memory back.
    collection: CollectionPolicy,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct Levels {
    /// Codes of warnings that are not reported.
    #[schemars(with = "Vec<String>")]
    allow: Vec<Spanned<String>>,
    /// Codes of warnings that are errors. `warnings` stands for all.
    #[schemars(with = "Vec<String>")]
    deny: Vec<Spanned<String>>,
}

/// A code in the `[diagnostics]` table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedCode {
    /// The code.
    pub code: String,
    /// Where the file lists it.
    pub location: Location,
}

/// What a `tenure.toml` says.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Config {
    /// The strategies that were known before, and the file's.
    pub registry: Registry,
    /// The findings that are not reported.
    #[doc(hidden)]
    pub allow: Vec<ListedCode>,
    /// The warnings that are errors.
    #[doc(hidden)]
    pub deny: Vec<ListedCode>,
    /// When a long-lived context gives memory back.
    pub collection: CollectionPolicy,
    /// The files of hook libraries that were read.
    #[doc(hidden)]
    pub libraries: Vec<PathBuf>,
}

impl Config {
    /// Reads a file. Its tables can extend, and replace, the strategies of `registry`.
    pub fn load(path: impl AsRef<Path>, registry: Registry) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let text = fs::read(path).map_err(|error| {
            let message = format!("cannot read {}: {error}", path.display());
            ConfigError::new(path, &[], vec![Diagnostic::error(CODE, message)])
        })?;
        Self::parse(&text, path, registry)
    }

    /// Like [`Config::load`], given the file's contents. Each `library` is relative to `path`.
    pub fn parse(
        text: impl AsRef<[u8]>,
        path: impl AsRef<Path>,
        registry: Registry,
    ) -> Result<Self, ConfigError> {
        let (text, path) = (text.as_ref(), path.as_ref());
        Self::read(text, path, registry).map_err(|found| ConfigError::new(path, text, found))
    }

    /// The JSON Schema of the file, for editors.
    #[doc(hidden)]
    pub fn json_schema() -> String {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        format!(
            "{:#}\n",
            generator.into_root_schema_for::<File>().as_value()
        )
    }

    fn read(text: &[u8], path: &Path, mut registry: Registry) -> Result<Self, Vec<Diagnostic>> {
        let text = str::from_utf8(text).map_err(|error| {
            let start = error.valid_up_to();
            vec![problem(
                start..start,
                "the file is not UTF-8; save it in that encoding",
            )]
        })?;
        let document = DeTable::parse(text).map_err(|error| vec![syntax_problem(text, &error)])?;

        let mut problems = Vec::new();
        let file = File::deserialize(Deserializer::from(document.clone()));
        let file = file.unwrap_or_else(|error| {
            problems.push(toml_problem(&error));
            File::default()
        });
        let tables = document.get_ref().get("strategy");
        let tables = tables.and_then(|tables| tables.get_ref().as_table());
        let layers = tables.into_iter().flatten().map(|(name, table)| {
            let layer = Layer::read(name, table, path, &mut problems);
            (name.get_ref().as_ref(), layer)
        });
        let layers = layers.collect();
        // A table that is misread would only make those that extend it look wrong too.
        if problems.is_empty() {
            problems = extends::resolve(&layers, path, &mut registry);
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self {
            registry,
            allow: listed(file.diagnostics.allow),
            deny: listed(file.diagnostics.deny),
            collection: file.collection,
            libraries: layers
                .into_values()
                .filter_map(|it| it.library_file)
                .collect(),
        })
    }
}

fn listed(codes: Vec<Spanned<String>>) -> Vec<ListedCode> {
    let list = |code: Spanned<String>| ListedCode {
        location: start_of(code.span()),
        code: code.into_inner(),
    };
    codes.into_iter().map(list).collect()
}

const CODE: &str = "config";

fn start_of(span: Range<usize>) -> Location {
    Location {
        source: SourceId::default(),
        offset: u32::try_from(span.start).unwrap_or(u32::MAX),
    }
}

fn problem(span: Range<usize>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(CODE, message).at(start_of(span))
}

fn toml_problem(error: &toml::de::Error) -> Diagnostic {
    let message = error.message().replacen("unknown field", "unknown key", 1);
    let message = message.replacen("unknown variant", "unknown value", 1);
    let message = message.replacen("expected a sequence", "expected an array in `[ ]`", 1);
    problem(error.span().unwrap_or_default(), message)
}

/// Adds the cause, if the line has something that pasting from a page brings along.
fn syntax_problem(text: &str, error: &toml::de::Error) -> Diagnostic {
    let mut found = toml_problem(error);
    let start = text.floor_char_boundary(error.span().unwrap_or_default().start);
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let is_lookalike =
        |&c: &char| !c.is_ascii() && (c.is_whitespace() || "‘’“”\u{200B}".contains(c));
    if line.trim_start_matches('\u{FEFF}').starts_with("```") {
        found.message += "; remove the Markdown fence";
    } else if let Some(lookalike) = line.chars().find(is_lookalike) {
        let code = u32::from(lookalike);
        found.message +=
            &format!("; the line has U+{code:04X}, which is not a plain space or quote");
    }
    found
}

/// Everything that is wrong with a `tenure.toml`.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub struct ConfigError {
    /// The file.
    pub path: PathBuf,
    /// Its contents.
    pub text: Vec<u8>,
    /// The findings, in order. Their locations are offsets into `text`.
    pub diagnostics: Vec<Diagnostic>,
}

impl ConfigError {
    /// Findings about a file with these contents.
    #[doc(hidden)]
    pub fn new(path: &Path, text: &[u8], mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by_key(|found| found.location);
        diagnostics.dedup();
        Self {
            path: path.to_owned(),
            text: text.to_owned(),
            diagnostics,
        }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let newlines = self
            .text
            .iter()
            .enumerate()
            .filter(|&(_, &byte)| byte == b'\n');
        let newlines: Vec<_> = newlines.map(|(offset, _)| offset).collect();
        for (position, found) in self.diagnostics.iter().enumerate() {
            if position > 0 {
                writeln!(out)?;
            }
            if let Some(Location { offset, .. }) = found.location {
                let line = 1 + newlines.partition_point(|&end| end < offset as usize);
                write!(out, "{}:{line}: ", self.path.display())?;
            }
            write!(out, "{found}")?;
        }
        Ok(())
    }
}

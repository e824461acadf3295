//! One `[strategy.NAME]` table, read apart from what it extends.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use toml::de::{DeString, DeTable, DeValue, Deserializer, ValueDeserializer};
use toml::{Spanned, Table, Value};

use super::{problem, toml_problem};
use crate::diagnostic::Diagnostic;
use crate::strategy::StrategySpec;
use crate::strategy::removable::{self, Removable};

/// What a collector needs of compiled code.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it only describes the table for the JSON Schema")]
pub(super) struct StrategyTable {
    /// A plugin or another table, which supplies defaults and Rust rules.
    #[schemars(default, with = "String", skip_serializing_if = "Option::is_none")]
    extends: Option<String>,
    /// A file of LLVM assembly with the bodies of hooks, relative to this file.
    #[schemars(default, with = "Removable", skip_serializing_if = "Option::is_none")]
    library: Option<String>,
    /// Handed to the plugin that the table extends.
    #[schemars(default)]
    options: serde_json::Map<String, serde_json::Value>,
    #[schemars(flatten)]
    spec: StrategySpec,
}

type Key<'a> = Spanned<DeString<'a>>;

pub(super) struct Layer<'a> {
    pub(super) name: &'a Key<'a>,
    written: &'a Spanned<DeValue<'a>>,
    pub(super) extends: Option<Spanned<String>>,
    pub(super) options: Table,
    /// The keys of a [`StrategySpec`], with `library` turned into `library-text`.
    pub(super) keys: Table,
    pub(super) library_file: Option<PathBuf>,
}

impl<'a> Layer<'a> {
    pub(super) fn read(
        name: &'a Key<'a>,
        written: &'a Spanned<DeValue<'a>>,
        config: &Path,
        problems: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut layer = Self {
            name,
            written,
            extends: None,
            options: Table::new(),
            keys: Table::new(),
            library_file: None,
        };
        let Some(table) = written.get_ref().as_table() else {
            let message = "a strategy is a table with a name, as in `[strategy.mylang]`";
            problems.push(problem(name.span(), message));
            return layer;
        };
        for (key, value) in table {
            problems.extend(layer.read_key(key, value, config).err().map(|found| *found));
        }
        if let Some(Value::String(library)) = layer.keys.get_mut("library-text") {
            *library = library.replace("\r\n", "\n");
        }
        // The condition belongs to the hook that it was written for.
        if let Some(Value::Table(poll)) = layer.keys.get_mut("poll")
            && poll.contains_key("hook")
        {
            poll.entry("only-if-defined").or_insert(false.into());
        }
        layer
    }

    fn read_key(
        &mut self,
        key: &Key<'a>,
        value: &Spanned<DeValue<'a>>,
        config: &Path,
    ) -> Result<(), Box<Diagnostic>> {
        let located = |error| Box::new(toml_problem(&error));
        let from = ValueDeserializer::from(value.clone());
        match key.get_ref().as_ref() {
            "extends" => self.extends = Some(Spanned::deserialize(from).map_err(located)?),
            "options" => self.options = Table::deserialize(from).map_err(located)?,
            "library" => {
                let file = removable::deserialize(from).map_err(|error| error.message().to_owned());
                let read = file.and_then(|file| self.read_library(file, config));
                read.map_err(|message| problem(value.span(), message))?;
            }
            name => {
                check_spec_key(key, value)?;
                let value = Value::deserialize(from).map_err(located)?;
                self.keys.insert(name.to_owned(), value);
            }
        }
        Ok(())
    }

    fn read_library(&mut self, file: Option<String>, config: &Path) -> Result<(), String> {
        if self.span_of(["library-text"]).is_some() {
            return Err("give either `library` or `library-text`".to_owned());
        }
        self.library_file = file.map(|file| config.with_file_name("").join(file));
        let text = match &self.library_file {
            Some(path) => match fs::read(path) {
                Ok(bytes) => assembly_as_text(&bytes).into(),
                Err(error) => return Err(format!("cannot read {}: {error}", path.display())),
            },
            None => false.into(),
        };
        self.keys.insert("library-text".to_owned(), text);
        Ok(())
    }

    pub(super) fn name(&self) -> &str {
        self.name.get_ref()
    }

    /// Where the table gives a value to the key at this path.
    pub(super) fn span_of<'k>(
        &self,
        path: impl IntoIterator<Item = &'k str>,
    ) -> Option<Range<usize>> {
        let mut path = path.into_iter();
        let value = path.try_fold(self.written, |table, key| table.get_ref().get(key));
        value.map(Spanned::span)
    }
}

/// Reads a spec that has this key alone, so that one bad key does not hide the next.
fn check_spec_key<'a>(key: &Key<'a>, value: &Spanned<DeValue<'a>>) -> Result<(), Box<Diagnostic>> {
    let alone = DeTable::from_iter([(key.clone(), value.clone())]);
    let Err(error) = StrategySpec::deserialize(Deserializer::from(Spanned::new(key.span(), alone)))
    else {
        return Ok(());
    };
    let mut found = toml_problem(&error);
    if error.span() == Some(key.span()) && found.message.starts_with("unknown key") {
        found.message += ", `extends`, `library`, `options`";
        found = found.help("the options of a plugin are written `options.NAME = VALUE`");
    }
    Err(found.into())
}

/// Escapes bytes that are not UTF-8. They can only be in a string, where the escape means the same,
/// or in a comment.
fn assembly_as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            _ = write!(text, "\\{byte:02X}");
        }
    }
    text
}

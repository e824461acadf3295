//! Diagnostics with their places looked up, so that they outlive the IR and its text.

mod debug_position;
mod given;
mod quote;
mod render;
mod sources;

use std::fmt;

use serde::{Serialize, Serializer};
use tenure_core::diagnostic::Severity;

pub(crate) use self::given::GivenWarnings;
use self::quote::Quote;
pub(crate) use self::sources::Sources;

/// How findings and explanations are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// With the lines quoted and labelled
    #[default]
    Human,
    /// FILE:LINE:COLUMN: error[CODE]: MESSAGE
    Short,
    /// One JSON object on each line
    Json,
    /// For `explain`: one page, with live ranges drawn beside the code
    Html,
}

/// A diagnostic that is ready to show.
///
/// It displays as `--format short`, serialises as `--format json`, and [`Finding::render`] gives
/// `--format human`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it stops the run.
    #[serde(serialize_with = "serialize_severity")]
    pub severity: Severity,
    /// The stable name of the rule.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// The offending place.
    pub position: Option<Position>,
    /// The function or variable that it is about.
    pub global: Option<String>,
    /// Other places that matter.
    pub labels: Vec<Note>,
    /// What to do about it.
    pub help: Option<String>,
    /// The place in the front end's own source, if the instruction has `!dbg`.
    pub origin: Option<Position>,
}

/// A place that helps to explain a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// What happens there.
    pub message: String,
    /// The place.
    pub position: Position,
}

/// A place in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The file, as it was named.
    pub file: String,
    /// The line, from 1; 0 if unknown.
    pub line: usize,
    /// The column in characters, from 1; 0 if unknown.
    pub column: usize,
    #[serde(skip)]
    quote: Option<Quote>,
}

impl Finding {
    /// Whether it stops the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        _ => "warning",
    }
}

fn serialize_severity<S: Serializer>(severity: &Severity, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(severity_name(*severity))
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", one_line(&self.file))?;
        let known = [self.line, self.column].into_iter();
        known
            .take_while(|&number| number > 0)
            .try_for_each(|number| write!(out, ":{number}"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.position {
            Some(position) => write!(out, "{position}: ")?,
            None => write!(out, "tenure: ")?,
        }
        let severity = severity_name(self.severity);
        write!(out, "{severity}[{}]: {}", self.code, self.message)?;
        match &self.origin {
            Some(origin) => write!(out, " (from {origin})"),
            None => Ok(()),
        }
    }
}

/// Text that is safe on a terminal: one line of bounded length. A long one loses its middle.
fn one_line(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 400;
    let head = text.floor_char_boundary(KEPT_AT_EACH_END);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(KEPT_AT_EACH_END));
    let parts = match head < tail {
        true => [&text[..head], "...", &text[tail..]],
        false => [text, "", ""],
    };
    let mut line = String::new();
    for character in parts.into_iter().flat_map(str::chars) {
        match character.is_control() {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}

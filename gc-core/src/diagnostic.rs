//! Findings as data. Rendering them is the job of the `tenure` crate.

use std::borrow::Cow;

use crate::ir::{Body, GlobalId, Inst, ThinList};

/// A file of IR. Whoever reads the file picks the number and keeps the text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(pub u32);

/// A place in a file of IR.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The file.
    pub source: SourceId,
    /// How many bytes of the file come before.
    pub offset: u32,
}

/// Whether a finding stops the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// No output may be produced.
    Error,
    /// The output may not be what was meant.
    Warning,
}

/// A second place that helps to explain a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    /// The place.
    pub location: Location,
    /// What happens there.
    pub message: String,
}

/// One finding about the IR.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the run.
    pub severity: Severity,
    /// A stable name for the rule, such as `stale-reference`.
    pub code: Cow<'static, str>,
    /// What is wrong.
    pub message: String,
    /// The offending place. IR from a builder has none.
    pub location: Option<Location>,
    /// The function or variable that it is about.
    pub global: Option<GlobalId>,
    /// The instruction of that function, whose `!dbg` gives the front end's own position.
    pub inst: Option<Inst>,
    /// Other places that matter.
    pub labels: ThinList<Label>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error that has no place yet.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code: code.into(),
            message: message.into(),
            location: None,
            global: None,
            inst: None,
            labels: ThinList::new(),
            help: None,
        }
    }

    /// A warning that has no place yet.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(code, message)
        }
    }

    /// Whether it stops the run.
    #[doc(hidden)]
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Blames a place in the input.
    #[must_use]
    #[doc(hidden)]
    pub fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.location = location.into();
        self
    }

    /// Blames an instruction.
    #[must_use]
    pub fn at_inst(mut self, body: &Body, inst: Inst) -> Self {
        self.inst = Some(inst);
        self.at(body.location(inst))
    }

    /// Says which global it is about, and blames that global unless it has a place already.
    #[must_use]
    pub fn in_global(mut self, context: &crate::Context, global: GlobalId) -> Self {
        self.global = Some(global);
        self.location = self.location.or(context.global(global).location);
        self
    }

    /// Points at another place, if that place is known.
    #[must_use]
    pub fn label(
        mut self,
        location: impl Into<Option<Location>>,
        message: impl Into<String>,
    ) -> Self {
        if let Some(location) = location.into() {
            self.labels.push(Label {
                location,
                message: message.into(),
            });
        }
        self
    }

    /// Suggests a fix.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// Text from the input, made fit for a message: short, on one line, and without control codes.
pub fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 120;
    let mut shown = String::new();
    for character in String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    if text.len() > LONGEST {
        shown.push_str("...");
    }
    shown
}

/// The few of `known` that `name` could be a misspelling of, best first.
pub fn near_matches<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const MOST: usize = 3;
    let name = name.to_lowercase();
    let near = known.into_iter().filter_map(|candidate| {
        let distance = strsim::osa_distance(&name, &candidate.to_lowercase());
        let is_part = name.len() >= 3 && candidate.contains(&name);
        (distance <= name.len().max(4) / 4 || is_part).then_some((distance, candidate))
    });
    let mut near: Vec<_> = near.collect();
    near.sort_unstable();
    near.iter().take(MOST).map(|&(_, name)| name).collect()
}

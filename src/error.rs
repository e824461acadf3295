//! Why a run failed.

use std::fmt::Display;
use std::io;

use tenure_core::StaleHandle;
use tenure_core::diagnostic::{Diagnostic, SourceId};
use tenure_core::lifetime::StaleHandleHeld;
use tenure_core::strategy::{ConfigError, StrategyError};

use crate::findings::{Finding, Sources};

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The IR has errors. These are all the findings so far, warnings too.
    #[error("{}", lines(.0))]
    Invalid(Vec<Finding>),
    /// The configuration has errors.
    #[error("{}", lines(.0))]
    Config(Vec<Finding>),
    /// A strategy that was asked for by name cannot be had.
    #[error(transparent)]
    Strategy(#[from] StrategyError),
    /// A file or a stream failed.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Io {
        /// What was tried, such as `read in.ll`.
        action: String,
        /// The cause.
        source: io::Error,
    },
    /// An outside program is missing or failed.
    #[error("{0}")]
    Tool(String),
    /// The request makes no sense.
    #[error("{0}")]
    Usage(String),
    /// The module was removed, or belongs to another pipeline.
    #[error(transparent)]
    Stale(#[from] StaleHandle),
    /// The module holds a handle that was freed, or that belongs to another context.
    #[error(transparent)]
    StaleContents(#[from] StaleHandleHeld),
    /// An earlier step may have left the module half changed, for this reason.
    #[error("the module cannot be used any more, because {0}")]
    Spoiled(String),
}

fn lines(findings: &[Finding]) -> String {
    let lines: Vec<_> = findings.iter().map(Finding::to_string).collect();
    lines.join("\n")
}

impl Error {
    /// For `map_err`: says that `verb` failed on `object`, as in "cannot read in.ll".
    pub(crate) fn io(verb: &str, object: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action: format!("{verb} {object}"),
            source,
        }
    }

    /// The error as findings, to show like any others.
    pub fn into_findings(self) -> Vec<Finding> {
        let diagnostic = match self {
            Self::Invalid(findings) | Self::Config(findings) => return findings,
            Self::Strategy(error) => error.to_diagnostic(),
            Self::Io { .. } => Diagnostic::error("io", self.to_string()),
            Self::Tool(message) => Diagnostic::error("tool", message),
            Self::Usage(message) => Diagnostic::error("usage", message),
            Self::Stale(_) | Self::StaleContents(_) | Self::Spoiled(_) => {
                Diagnostic::error("usage", self.to_string())
            }
        };
        Sources::default().resolve(None, vec![diagnostic])
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        let mut sources = Sources::default();
        let source = sources.hold(error.path.display().to_string(), error.text);
        debug_assert_eq!(source, SourceId::default());
        Self::Config(sources.resolve(None, error.diagnostics))
    }
}

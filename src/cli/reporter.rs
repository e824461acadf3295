//! Findings and statistics on standard error, and the exit status that follows from them.

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use serde_json::json;
use tenure_link::{CollectionStats, Summary};

use crate::findings::Format;
use crate::pipeline::LastWords;
use crate::{Error, Finding, Stats};

const INVALID_IR: u8 = 1;
const CANNOT_WORK: u8 = 2;

pub(super) struct Reporter {
    format: Format,
    errors: usize,
    warnings: usize,
    pub(super) status: u8,
}

impl Reporter {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            errors: 0,
            warnings: 0,
            status: 0,
        }
    }

    pub(super) fn is_for_people(&self) -> bool {
        self.format != Format::Json
    }

    pub(super) fn show(&mut self, findings: &[Finding]) {
        if findings.is_empty() {
            return;
        }
        let errors = findings.iter().filter(|finding| finding.is_error()).count();
        self.errors += errors;
        self.warnings += findings.len() - errors;
        to_stderr(|out| self.write(findings, out));
    }

    fn write(&self, findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
        let styled = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        findings.iter().try_for_each(|finding| match self.format {
            Format::Human | Format::Html => writeln!(out, "{}\n", finding.render(styled)),
            Format::Short => writeln!(out, "{finding}"),
            Format::Json => writeln!(out, "{}", serde_json::to_string(finding)?),
        })
    }

    /// How an error of I/O would end the run, for a place that cannot call [`Reporter::fail`].
    pub(super) fn last_words(&self, error: Error) -> LastWords {
        let mut text = Vec::new();
        _ = self.write(&error.into_findings(), &mut text);
        LastWords {
            text: String::from_utf8_lossy(&text).into_owned(),
            status: CANNOT_WORK,
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        let status = match &error {
            // The reader has all that it wants.
            Error::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe => return,
            Error::Invalid(_) => INVALID_IR,
            _ => CANNOT_WORK,
        };
        self.status = self.status.max(status);
        self.show(&error.into_findings());
    }

    pub(super) fn show_stats(&self, stats: &Stats) {
        let phases = stats.phases.iter();
        let phases = phases.map(|&(name, time)| (name, time.as_secs_f64()));
        to_stderr(|out| {
            if self.format == Format::Json {
                let phases =
                    phases.map(|(name, seconds)| json!({ "name": name, "seconds": seconds }));
                let phases = Vec::from_iter(phases);
                let mut all = json!({ "phases": phases, "counts": stats.counts });
                if stats.collections.runs() > 0 {
                    all["collections"] = collections_as_json(&stats.collections);
                }
                return writeln!(out, "{all}");
            }
            let total = phases.clone().map(|(_, seconds)| seconds).sum();
            for (name, seconds) in phases.chain([("total", total)]) {
                writeln!(out, "{:>9.1} ms  {name}", seconds * 1000.0)?;
            }
            let mut counts = stats.counts.iter();
            counts.try_for_each(|(name, count)| writeln!(out, "{count:>12}  {name}"))?;
            match stats.collections.runs() {
                0 => Ok(()),
                _ => writeln!(out, "{}", stats.collections),
            }
        });
    }

    pub(super) fn finish(self) -> u8 {
        if self.format == Format::Human && self.errors + self.warnings > 1 {
            let (errors, warnings) = (
                counted(self.errors, "error"),
                counted(self.warnings, "warning"),
            );
            to_stderr(|out| writeln!(out, "{errors}, {warnings}"));
        }
        self.status
    }
}

fn collections_as_json(stats: &CollectionStats) -> serde_json::Value {
    let summary = |of: Summary| {
        json!({
            "min": of.min,
            "median": of.median,
            "mean": of.mean,
            "max": of.max,
            "sum": of.sum,
        })
    };
    json!({
        "runs": stats.runs(),
        "globals-freed": summary(stats.globals_freed()),
        "constants-freed": summary(stats.constants_freed()),
        "nanoseconds": summary(stats.nanoseconds()),
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// There is nowhere to report that standard error failed; the exit status still tells the outcome.
fn to_stderr(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = BufWriter::new(AutoStream::always(io::stderr().lock()));
    _ = write(&mut out).and_then(|()| out.flush());
}

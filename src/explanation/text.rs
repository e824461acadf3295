//! The story for a terminal.

use std::io::{self, Write};

use tenure_core::diagnostic::excerpt;

use super::story::Story;

pub(super) const NOTHING: &str = "No function here has a `gc` clause and is still to be lowered.";

pub(super) fn long(story: &Story, out: &mut dyn Write) -> io::Result<()> {
    if story.functions.is_empty() {
        return writeln!(out, "{NOTHING}");
    }
    for function in &story.functions {
        let (name, line) = (excerpt(function.name.as_bytes()), function.first_line);
        writeln!(
            out,
            "@{name}, gc \"{}\", at {}:{line}",
            function.strategy, story.file
        )?;
        if function.steps.is_empty() {
            writeln!(out, "       no calls and no barriers")?;
        }
        for steps in function.steps.chunk_by(|a, b| a.line == b.line) {
            writeln!(out, "{:>6} | {}", steps[0].line, story.quote(steps[0].line))?;
            for step in steps {
                writeln!(
                    out,
                    "       = {}: {}, because {}",
                    step.subject, step.verdict, step.reason
                )?;
                for live in step
                    .live
                    .iter()
                    .map(|it| function.describe(it))
                    .chain(step.remainder())
                {
                    writeln!(out, "           live: {live}")?;
                }
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// One line for each call and barrier.
pub(super) fn short(story: &Story, out: &mut dyn Write) -> io::Result<()> {
    for function in &story.functions {
        for step in &function.steps {
            write!(
                out,
                "{}:{}: {}: {}",
                story.file, step.line, step.subject, step.verdict
            )?;
            let names = step
                .live
                .iter()
                .map(|it| function.references[it.reference].name.clone());
            match names.chain(step.remainder()).collect::<Vec<_>>().join(", ") {
                live if live.is_empty() => writeln!(out)?,
                live => writeln!(out, "; live: {live}")?,
            }
        }
    }
    Ok(())
}

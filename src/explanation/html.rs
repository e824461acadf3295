//! The story as one page, without scripts or outside files.
//!
//! Each function is a grid with a row for each line. A live range is a bar that spans rows, so the
//! page grows with the number of ranges, not with their length.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};

use html_escape::encode_quoted_attribute as escape;
use tenure_core::diagnostic::excerpt;

use super::story::{Function, SAFEPOINT, Step, Story};
use super::text::NOTHING;

const STYLE: &str = include_str!("page.css");

/// Longer lines of code are cut.
const LONGEST_LINE: usize = 400;

pub(super) fn page(story: &Story, out: &mut dyn Write) -> io::Result<()> {
    let file = escape(&story.file);
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">"
    )?;
    writeln!(
        out,
        "<meta name=\"viewport\" content=\"width=device-width\">"
    )?;
    writeln!(
        out,
        "<title>{file}: tenure explain</title>\n<style>\n{STYLE}</style>\n<h1>{file}</h1>"
    )?;
    writeln!(
        out,
        "<p>Each bar is a reference that is live across a safepoint: <span class=\"key\"></span> a \
         base, or <span class=\"key derived\"></span> derived from one. Point at a bar for its name.</p>\n<nav>"
    )?;
    for (number, function) in story.functions.iter().enumerate() {
        writeln!(
            out,
            "<a href=\"#f{number}\">@{}</a>",
            escape(&excerpt(function.name.as_bytes()))
        )?;
    }
    writeln!(
        out,
        "{}</nav>",
        if story.functions.is_empty() {
            NOTHING
        } else {
            ""
        }
    )?;
    for (number, function) in story.functions.iter().enumerate() {
        let (name, strategy) = (escape(&function.name), escape(&function.strategy));
        writeln!(
            out,
            "<h2 id=\"f{number}\">@{name} <small>gc \"{strategy}\"</small></h2>"
        )?;
        listing(story, function, out)?;
    }
    writeln!(out, "</html>")
}

/// A lane for each reference, shared by those whose lines do not meet, and the number of lanes.
fn assign_lanes(function: &Function) -> (Vec<usize>, usize) {
    let extent = |index: usize| {
        let ranges = &function.references[index].ranges;
        Some((
            ranges.first()?.0,
            ranges.iter().map(|range| range.1).max()?,
            index,
        ))
    };
    let mut extents: Vec<_> = (0..function.references.len()).filter_map(extent).collect();
    extents.sort_unstable();
    let mut lanes = vec![0; function.references.len()];
    let mut taken_until = BinaryHeap::new();
    for (first, last, index) in extents {
        lanes[index] = match taken_until.peek() {
            Some(&Reverse((end, lane))) if end < first => {
                taken_until.pop();
                lane
            }
            _ => taken_until.len(),
        };
        taken_until.push(Reverse((last, lanes[index])));
    }
    (lanes, taken_until.len())
}

fn listing(story: &Story, function: &Function, out: &mut dyn Write) -> io::Result<()> {
    let (lanes, count) = assign_lanes(function);
    let row =
        |line: usize| line.clamp(function.first_line, function.last_line) - function.first_line + 1;
    writeln!(out, "<div class=\"listing\" style=\"--lanes:{count}\">")?;
    let mut steps = function.steps.iter().peekable();
    for line in function.first_line..=function.last_line {
        let here: Vec<&Step> =
            std::iter::from_fn(|| steps.next_if(|step| step.line <= line)).collect();
        let class = if here.iter().any(|step| step.verdict == SAFEPOINT) {
            " safepoint"
        } else {
            ""
        };
        let code = story
            .lines
            .get(line.wrapping_sub(1))
            .copied()
            .unwrap_or_default();
        let code = String::from_utf8_lossy(code[..code.len().min(LONGEST_LINE)].trim_ascii_end());
        write!(
            out,
            "<div class=\"line{class}\" style=\"grid-row:{}\"><b>{line}</b><code>{}</code>",
            row(line),
            escape(&code)
        )?;
        here.iter().try_for_each(|step| note(function, step, out))?;
        writeln!(out, "</div>")?;
    }
    for (reference, lane) in function.references.iter().zip(lanes) {
        let (class, title) = match &reference.base {
            Some(base) => (
                " derived",
                format!("{}, derived from {base}", reference.name),
            ),
            None => ("", reference.name.clone()),
        };
        for &(from, to) in &reference.ranges {
            let (from, to, title) = (row(from), row(to) + 1, escape(&title));
            writeln!(
                out,
                "<i class=\"bar{class}\" style=\"grid-row:{from}/{to};--lane:{lane}\" title=\"{title}\"></i>"
            )?;
        }
    }
    writeln!(out, "</div>")
}

fn note(function: &Function, step: &Step, out: &mut dyn Write) -> io::Result<()> {
    let (subject, reason) = (escape(&step.subject), escape(&step.reason));
    write!(
        out,
        "<p>{subject}: <strong>{}</strong>, because {reason}",
        step.verdict
    )?;
    for live in step
        .live
        .iter()
        .map(|it| function.describe(it))
        .chain(step.remainder())
    {
        write!(out, "<br>live: {}", escape(&live))?;
    }
    write!(out, "</p>")
}

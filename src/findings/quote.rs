//! The text around a place, bounded however long its line is.

use std::ops::Range;

const KEPT_BEFORE: usize = 240;
const KEPT_AFTER: usize = 240;
const CUT: &str = "...";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Quote {
    pub(super) text: String,
    /// The part of `text` to underline.
    pub(super) marked: Range<usize>,
    /// Whether the start of the line is left out.
    pub(super) starts_late: bool,
    pub(super) next_line: String,
}

impl Quote {
    /// `before` is the line up to the place, and `rest` is the file from there on. It marks a whole
    /// statement if the place begins one, or else one word.
    pub(super) fn new(before: &[u8], rest: &[u8]) -> Self {
        let dropped = before.len().saturating_sub(KEPT_BEFORE);
        let before = String::from_utf8_lossy(&before[dropped..]);
        let (after, following) = first_line(rest);
        let marked = match before.trim().is_empty() {
            true => after.split(" ;").next(),
            false => after.split(char::is_whitespace).next(),
        };
        let marked = marked.unwrap_or_default().trim_end().trim_end_matches(',');

        let lead = if dropped > 0 { CUT } else { "" };
        let start = lead.len() + before.len();
        Self {
            marked: start..start + marked.len(),
            text: format!("{lead}{before}{after}"),
            starts_late: dropped > 0,
            next_line: following.map_or_else(|| CUT.to_owned(), |rest| first_line(rest).0),
        }
    }
}

/// The start of the first line, and the lines after it unless that line is too long to cross.
fn first_line(text: &[u8]) -> (String, Option<&[u8]>) {
    let nearby = &text[..text.len().min(KEPT_AFTER)];
    let end = memchr::memchr(b'\n', nearby);
    let line = String::from_utf8_lossy(&nearby[..end.unwrap_or(nearby.len())]);
    let mut line = line.trim_end_matches('\r').to_owned();
    if end.is_none() && text.len() > KEPT_AFTER {
        line += CUT;
    }
    (line, end.map(|end| &text[end + 1..]))
}

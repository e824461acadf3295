//! A finding with the lines that it is about, in the manner of rustc.

use annotate_snippets::{Annotation, AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use tenure_core::diagnostic::excerpt;

use super::{Finding, Position, Quote, one_line};

/// Lines further apart get snippets of their own, since a snippet costs time for each line it skips.
const WIDEST_GAP: usize = 200;

/// A place to underline.
struct Mark<'a> {
    position: &'a Position,
    quote: &'a Quote,
    /// The offending place has none.
    label: Option<&'a str>,
}

impl Finding {
    /// The finding with its lines quoted and labelled, with ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        let level = if self.is_error() {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let global = self.global.as_ref().filter(|_| self.position.is_none());
        let global = global.map(|name| format!("in `@{}`", excerpt(name.as_bytes())));
        let origin = self.origin.as_ref().map(|at| format!("compiled from {at}"));
        let notes = global.into_iter().chain(origin);
        let group = (level.primary_title(&self.message).id(&self.code))
            .elements(self.places())
            .elements(notes.map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if styled {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }

    /// Snippets of neighbouring lines, the one with the offending place first.
    fn places(&self) -> Vec<Element<'_>> {
        let offending = self.position.iter().map(|position| (position, None));
        let labelled = self
            .labels
            .iter()
            .map(|note| (&note.position, Some(&*note.message)));
        let (mut marks, mut bare) = (Vec::new(), Vec::new());
        for (position, label) in offending.chain(labelled) {
            match &position.quote {
                Some(quote) => marks.push(Mark {
                    position,
                    quote,
                    label,
                }),
                None if label.is_none() => bare.push(origin(position).into()),
                None => {}
            }
        }
        marks.sort_by_key(|mark| (&mark.position.file, mark.position.line));
        let mut clusters = Vec::from_iter(marks.chunk_by(are_neighbours));
        clusters.sort_by_key(|marks| marks.iter().all(|mark| mark.label.is_some()));
        for marks in clusters {
            let first = &marks[0];
            // The renderer would count columns from the start of the quote, not of the line.
            if first.quote.starts_late {
                bare.extend([origin(first.position).into(), snippet(marks).into()]);
            } else {
                bare.push(snippet(marks).path(one_line(&first.position.file)).into());
            }
        }
        bare
    }
}

fn are_neighbours(above: &Mark, below: &Mark) -> bool {
    above.position.file == below.position.file
        && !(above.quote.starts_late || below.quote.starts_late)
        && match below.position.line - above.position.line {
            0 => above.quote.text == below.quote.text,
            gap => gap <= WIDEST_GAP,
        }
}

/// The renderer folds the lines between marks, so blank ones can stand in for them. It does show a
/// single line between two marks.
fn snippet<'a>(marks: &[Mark<'a>]) -> Snippet<'a, Annotation<'a>> {
    let (mut text, mut annotations) = (marks[0].quote.text.clone(), Vec::new());
    let mut previous = &marks[0];
    for mark in marks {
        let gap = mark.position.line - previous.position.line;
        if gap > 1 {
            text.extend(["\n", &previous.quote.next_line, &"\n".repeat(gap - 2)]);
        }
        if gap > 0 {
            text.extend(["\n", &mark.quote.text]);
        }
        let start = text.len() - mark.quote.text.len();
        let span = start + mark.quote.marked.start..start + mark.quote.marked.end;
        let kind = mark
            .label
            .map_or(AnnotationKind::Primary, |_| AnnotationKind::Context);
        annotations.push(kind.span(span).label(mark.label));
        previous = mark;
    }
    Snippet::source(text)
        .line_start(marks[0].position.line)
        .annotations(annotations)
}

fn origin(position: &Position) -> Origin<'static> {
    let origin = Origin::path(one_line(&position.file));
    match position.line {
        0 => origin,
        line => origin.line(line).char_column(position.column),
    }
}

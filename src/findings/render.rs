//! A finding with the lines that it is about, in the manner of rustc.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use tenure_core::diagnostic::excerpt;

use super::{Finding, Position, one_line};

/// A place to underline, and what to write beside it. The offending place has no text.
type Mark<'a> = (&'a Position, Option<&'a str>);

impl Finding {
    /// The finding with its lines quoted and labelled, with ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        let level = if self.is_error() {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let mut group = Group::with_title(level.primary_title(&self.message).id(&self.code));
        if let Some(position) = &self.position {
            group = group.element(origin(position));
        } else if let Some(global) = &self.global {
            let name = excerpt(global.as_bytes());
            group = group.element(Level::NOTE.message(format!("in `@{name}`")));
        }
        group = group.elements(self.snippets());
        if let Some(origin) = &self.origin {
            group = group.element(Level::NOTE.message(format!("compiled from {origin}")));
        }
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if styled {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }

    /// One snippet for each line, in order, the offending file first.
    fn snippets(&self) -> Vec<Snippet<'_, Annotation<'_>>> {
        let home = self.position.as_ref().map(|position| &position.file);
        let labels = self
            .labels
            .iter()
            .map(|note| (&note.position, Some(&*note.message)));
        let mut marks: Vec<Mark> = self
            .position
            .iter()
            .map(|at| (at, None))
            .chain(labels)
            .collect();
        marks.sort_by_key(|&(at, _)| (Some(&at.file) != home, &at.file, at.line));

        let same_quote = |(a, _): &Mark, (b, _): &Mark| {
            let text = |at: &Position| at.quote.as_ref().map(|quote| quote.text.clone());
            (&a.file, a.line, text(a)) == (&b.file, b.line, text(b))
        };
        let snippets = marks.chunk_by(same_quote).filter_map(|marks| {
            let first = marks[0].0;
            let path = (Some(&first.file) != home).then(|| one_line(&first.file));
            let snippet = Snippet::source(&first.quote.as_ref()?.text).line_start(first.line);
            Some(
                snippet
                    .path(path)
                    .annotations(marks.iter().filter_map(annotation)),
            )
        });
        snippets.collect()
    }
}

fn origin(position: &Position) -> Origin<'static> {
    let origin = Origin::path(one_line(&position.file));
    match position.line {
        0 => origin,
        line => origin.line(line).char_column(position.column),
    }
}

fn annotation<'a>(&(position, label): &Mark<'a>) -> Option<Annotation<'a>> {
    let kind = label.map_or(AnnotationKind::Primary, |_| AnnotationKind::Context);
    Some(
        kind.span(position.quote.as_ref()?.marked.clone())
            .label(label),
    )
}

//! The accounts of a file's functions, with line numbers for locations. Each format shows this.

use serde::Serialize;
use tenure_core::Context;
use tenure_core::diagnostic::{Location, excerpt};
use tenure_passes::explain::{self, Account, Verdict};

pub(super) struct Story<'a> {
    pub(super) file: String,
    pub(super) lines: Vec<&'a [u8]>,
    pub(super) functions: Vec<Function>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) strategy: String,
    pub(super) first_line: usize,
    pub(super) last_line: usize,
    pub(super) references: Vec<Reference>,
    pub(super) steps: Vec<Step>,
}

#[derive(Serialize)]
pub(super) struct Reference {
    pub(super) name: String,
    pub(super) line: usize,
    /// Absent if it is a base.
    pub(super) base: Option<String>,
    /// The first and last line of each, in order.
    pub(super) ranges: Vec<(usize, usize)>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Step {
    pub(super) line: usize,
    pub(super) subject: String,
    pub(super) verdict: &'static str,
    pub(super) reason: String,
    pub(super) live: Vec<Live>,
    pub(super) live_count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Live {
    /// Its place in [`Function::references`].
    pub(super) reference: usize,
    pub(super) used_on_line: usize,
}

pub(super) const SAFEPOINT: &str = "safepoint";

impl<'a> Story<'a> {
    pub(super) fn new(
        context: &Context,
        file: String,
        text: &'a [u8],
        accounts: &[Account],
    ) -> Self {
        let lines = Lines(memchr::memchr_iter(b'\n', text).collect());
        Self {
            file,
            lines: text.split(|&byte| byte == b'\n').collect(),
            functions: accounts
                .iter()
                .map(|it| lines.function(context, it))
                .collect(),
        }
    }

    /// The start of a line, fit to show.
    pub(super) fn quote(&self, line: usize) -> String {
        let text = self.lines.get(line.wrapping_sub(1)).copied();
        excerpt(text.unwrap_or_default().trim_ascii())
    }
}

impl Function {
    /// Such as "%field, derived from %list; used on line 9".
    pub(super) fn describe(&self, live: &Live) -> String {
        let Reference { name, base, .. } = &self.references[live.reference];
        let kind = base
            .as_ref()
            .map_or("a base".to_owned(), |it| format!("derived from {it}"));
        format!("{name}, {kind}; used on line {}", live.used_on_line)
    }
}

/// The offsets of a file's line ends.
struct Lines(Vec<usize>);

impl Lines {
    /// Zero if unknown.
    fn number(&self, location: impl Into<Option<Location>>) -> usize {
        let line = |at: Location| 1 + self.0.partition_point(|&end| end < at.offset as usize);
        location.into().map_or(0, line)
    }

    fn name(&self, name: &str, definition: Option<Location>) -> String {
        match name {
            "" => format!("the value of line {}", self.number(definition)),
            _ => name.to_owned(),
        }
    }

    fn function(&self, context: &Context, account: &Account) -> Function {
        let global = context.global(account.function);
        let strategy = context
            .strategy_name_of(account.function)
            .map(|it| context.gc_name_text(it));
        let first_line = self.number(global.location);
        Function {
            name: String::from_utf8_lossy(global.name()).into_owned(),
            strategy: excerpt(strategy.unwrap_or_default()),
            first_line,
            last_line: self.number(account.end).max(first_line),
            references: account
                .references
                .iter()
                .map(|it| self.reference(it))
                .collect(),
            steps: account
                .steps
                .iter()
                .map(|it| self.step(it, global.location))
                .collect(),
        }
    }

    fn reference(&self, reference: &explain::Reference) -> Reference {
        let ranges = reference
            .ranges
            .iter()
            .map(|&(from, to)| (self.number(from), self.number(to)));
        let mut ranges: Vec<_> = ranges.filter(|(from, to)| from <= to).collect();
        ranges.sort_unstable();
        Reference {
            name: self.name(&reference.name, reference.definition),
            line: self.number(reference.definition),
            base: reference
                .base
                .as_ref()
                .map(|(name, definition)| self.name(name, *definition)),
            ranges,
        }
    }

    fn step(&self, step: &explain::Step, function: Option<Location>) -> Step {
        let cause = step
            .cause
            .filter(|at| Some(at.source) == function.map(|it| it.source));
        let cause = cause.map(|at| format!(", on line {}", self.number(at)));
        let live = |&(reference, user): &(usize, _)| Live {
            reference,
            used_on_line: self.number(user),
        };
        Step {
            line: self.number(step.location.or(function)),
            subject: step.subject.clone(),
            verdict: match step.verdict {
                Verdict::Safepoint => SAFEPOINT,
                Verdict::Kept => "kept",
                Verdict::Elided => "elided",
                _ => "no safepoint",
            },
            reason: step.reason.to_owned() + &cause.unwrap_or_default(),
            live: step.live.iter().map(live).collect(),
            live_count: step.live_count,
        }
    }
}

impl Step {
    /// What is to be said of the live references that are not listed.
    pub(super) fn remainder(&self) -> Option<String> {
        match self.live_count - self.live.len() {
            0 if self.live.is_empty() && self.verdict == SAFEPOINT => Some("nothing".to_owned()),
            0 => None,
            more => Some(format!("{more} more")),
        }
    }
}

//! The slips of someone who writes LLVM assembly by hand.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

pub(crate) struct Typist {
    random: Rng,
    /// The tokens of all the samples.
    tokens: Vec<String>,
    words: Vec<String>,
}

/// Words, numbers, names and strings, but no punctuation.
fn tokens(line: &str) -> Vec<Range<usize>> {
    let is_part = |it: char| it.is_ascii_alphanumeric() || "_.-%@!#$".contains(it);
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(skipped) = line[at..].find(|it| is_part(it) || "\";".contains(it)) {
        let start = at + skipped;
        let len = match line.as_bytes()[start] {
            b';' => break,
            b'"' => line[start + 1..].find('"').map(|len| len + 2),
            _ => line[start..].find(|it| !is_part(it)),
        };
        at = len.map_or(line.len(), |len| start + len);
        found.push(start..at);
    }
    found
}

fn class(token: &str) -> u8 {
    match token.as_bytes() {
        [b'i', b'0'..=b'9', ..] | b"ptr" | b"void" | b"float" | b"double" | b"token" => b'T',
        [b'0'..=b'9' | b'-', ..] => b'0',
        [b'!', b'0'..=b'9', ..] => b'N',
        [first, ..] if !first.is_ascii_alphabetic() => *first,
        _ => b'a',
    }
}

impl Typist {
    pub(crate) fn new(samples: &[String], seed: u64) -> Self {
        let lines = samples.iter().flat_map(|text| text.lines());
        let all = lines.flat_map(|line| tokens(line).into_iter().map(|at| line[at].to_owned()));
        let tokens = Vec::from_iter(all.collect::<BTreeSet<_>>());
        let is_keyword = |it: &&String| class(it) == b'a' && !it.contains(char::is_uppercase);
        Self {
            random: Rng::with_seed(seed),
            words: tokens.iter().filter(is_keyword).cloned().collect(),
            tokens,
        }
    }

    /// `text` with one line changed, and that line.
    pub(crate) fn mistype(&mut self, text: &str) -> (String, String) {
        let mut lines: Vec<_> = text.lines().collect();
        loop {
            let number = self.random.usize(..lines.len());
            if let Some(changed) = self
                .mistype_line(lines[number])
                .filter(|it| it != lines[number])
            {
                lines[number] = &changed;
                return (lines.join("\n") + "\n", changed);
            }
        }
    }

    fn mistype_line(&mut self, line: &str) -> Option<String> {
        let (random, all) = (&mut self.random, tokens(line));
        let at = random.choice(&all)?.clone();
        let token = &line[at.clone()];
        let replacement = match random.u8(..10) {
            0 => String::new(),
            1 => format!("{token} {token}"),
            2 if class(token) == b'a' => token[..token.len() - 1].to_owned(),
            3 | 4 => format!("{} {token}", random.choice(&self.words)?),
            5 => format!("{token} {}", random.choice(&self.words)?),
            6 => line[random.choice(&all)?.clone()].to_owned(),
            _ => {
                let kin = self.tokens.iter().filter(|it| class(it) == class(token));
                random.choice(kin.collect::<Vec<_>>())?.clone()
            }
        };
        Some([&line[..at.start], &replacement, &line[at.end..]].concat())
    }
}

//! S-expressions.

/// The compiler recurses on nested lists, so their depth has a limit.
const DEEPEST: usize = 100;

/// A word or a list, with the line on which it begins.
#[derive(Debug)]
pub(crate) struct Form<'a> {
    line: usize,
    /// Empty for a list.
    pub(crate) word: &'a str,
    /// Empty for a word.
    pub(crate) items: Vec<Form<'a>>,
}

/// What is wrong with a program.
#[derive(Debug, thiserror::Error)]
#[error("{line}: error: {message}")]
pub(crate) struct Mistake {
    line: usize,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Mistake>;

impl<'a> Form<'a> {
    fn new(line: usize, word: &'a str) -> Self {
        let items = Vec::new();
        Self { line, word, items }
    }

    /// A list as its first word and its other items.
    pub(crate) fn split(&self) -> (&'a str, &[Self]) {
        match self.items.as_slice() {
            [head, rest @ ..] => (head.word, rest),
            [] => ("", &[]),
        }
    }

    /// Whether `word` occurs anywhere in it.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.word == word || self.items.iter().any(|item| item.mentions(word))
    }

    pub(crate) fn mistake(&self, message: impl Into<String>) -> Mistake {
        let (line, message) = (self.line, message.into());
        Mistake { line, message }
    }
}

/// The forms of a file, as the items of one list.
pub(crate) fn parse(text: &str) -> Result<Form<'_>> {
    let (mut open, mut current) = (Vec::new(), Form::new(1, ""));
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let code = text.split(';').next().unwrap_or_default();
        for token in tokens(code) {
            let form = Form::new(line, "");
            match token {
                "(" if open.len() == DEEPEST => return Err(form.mistake("lists nest too deeply")),
                "(" => open.push(std::mem::replace(&mut current, form)),
                ")" => {
                    let outer = open
                        .pop()
                        .ok_or_else(|| form.mistake("`)` closes nothing"))?;
                    let list = std::mem::replace(&mut current, outer);
                    current.items.push(list);
                }
                word => current.items.push(Form::new(line, word)),
            }
        }
    }
    match open.is_empty() {
        true => Ok(current),
        false => Err(current.mistake("this `(` is never closed")),
    }
}

fn tokens(code: &str) -> impl Iterator<Item = &str> {
    let pieces = code.split_whitespace();
    let pieces = pieces.flat_map(|piece| piece.split_inclusive(['(', ')']));
    pieces
        .flat_map(|piece| {
            let (word, bracket) = piece.split_at(piece.trim_end_matches(['(', ')']).len());
            [word, bracket]
        })
        .filter(|token| !token.is_empty())
}

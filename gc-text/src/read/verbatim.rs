//! Text that is skipped, or kept as written, without being understood.

use memchr::{memchr, memchr2, memchr3, memmem};
use tenure_core::diagnostic::SourceId;
use tenure_core::ir::Word;

use super::cursor::Cursor;
use super::error::Result;
use crate::spelling::{is_name_byte, is_word_byte, quote, unescape};

impl Cursor<'_> {
    /// Passes a bracket and all up to its match. Returns false if the text ends first.
    pub(super) fn skip_group(&mut self, close: u8) -> bool {
        let open = self.peek();
        let mut depth = 0usize;
        while let Some(distance) = find_any(self.rest(), [open, close, b'"', b';', b'/']) {
            self.at += distance;
            match self.peek() {
                b'"' => match memchr(b'"', &self.rest()[1..]) {
                    Some(len) => self.at += len + 2,
                    None => break,
                },
                b';' => self.advance(0),
                b'/' if self.peek_ahead(1) == b'*' => {
                    match memmem::find(&self.rest()[2..], b"*/") {
                        Some(len) => self.at += len + 4,
                        None => break,
                    }
                }
                byte if byte == close && depth == 1 => {
                    self.advance(1);
                    return true;
                }
                byte => {
                    depth = depth + usize::from(byte == open) - usize::from(byte == close);
                    self.at += 1;
                }
            }
        }
        self.at += self.rest().len();
        false
    }

    /// Passes the arguments in parentheses that a keyword may have.
    pub(super) fn skip_arguments(&mut self) -> Result<()> {
        let at = self.at;
        if self.peek() != b'(' {
            return Ok(());
        }
        if !self.skip_group(b')') {
            return Err(self.syntax(at, "this `(` is never closed"));
        }
        match memchr2(b'{', b'}', self.since(at)) {
            Some(_) => self.within(at..self.at).check_braces(),
            None => Ok(()),
        }
    }

    /// Arguments may be printed inside the braces of an attribute group, where a lone one would count.
    fn check_braces(mut self) -> Result<()> {
        while !self.is_at_end() {
            let at = self.at;
            match self.peek() {
                b'"' => drop(self.string()?),
                b'{' if self.skip_group(b'}') => {}
                b'{' | b'}' => return Err(self.syntax(at, "this brace has no partner")),
                _ => self.advance(1),
            }
        }
        Ok(())
    }

    /// The tokens from `start` to here, free of the input's layout, comments and encoding.
    pub(super) fn spelling_since(&self, start: usize) -> Word {
        spelling(self.since(start))
    }
}

/// Tokens as ASCII on one line, with a space wherever the input parts them.
pub(super) fn spelling(tokens: &[u8]) -> Word {
    let tokens = tokens.trim_ascii_end();
    if tokens.is_empty() {
        return Word::default();
    }
    if tokens.iter().all(|&byte| is_name_byte(byte))
        && let Ok(word) = str::from_utf8(tokens)
    {
        return word.into();
    }
    let mut cursor = Cursor::new(SourceId::default(), tokens);
    let mut text = Vec::with_capacity(tokens.len());
    while let [first, rest @ ..] = cursor.rest() {
        let mut len = 1;
        if let (b'"', Some(quoted)) = (first, rest.iter().position(|&byte| byte == b'"')) {
            quote(&mut text, &unescape(&rest[..quoted]));
            len += quoted + 1;
        } else {
            text.push(*first);
        }
        let end = cursor.at + len;
        cursor.advance(len);
        let begins_arguments = is_word_byte(*first) && cursor.peek() == b'(';
        if cursor.at > end && !cursor.is_at_end() && !begins_arguments {
            text.push(b' ');
        }
    }
    String::from_utf8_lossy(&text).into()
}

/// `memchr` takes three needles at most. Short stretches keep either search from running far past what
/// the other finds.
#[inline]
fn find_any(text: &[u8], [a, b, c, d, e]: [u8; 5]) -> Option<usize> {
    const STRETCH: usize = 1024;
    text.chunks(STRETCH)
        .enumerate()
        .find_map(|(number, stretch)| {
            let first = memchr3(a, b, c, stretch);
            let earlier = memchr2(d, e, &stretch[..first.unwrap_or(stretch.len())]);
            Some(number * STRETCH + earlier.or(first)?)
        })
}

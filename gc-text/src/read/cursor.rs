//! Tokens, read straight from the bytes. Between calls the cursor rests on the start of a token.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use memchr::{memchr, memchr2, memmem};
use tenure_core::diagnostic::SourceId;

use super::error::Result;
use crate::spelling::{is_name_byte, is_word_byte, leading_name, unescape};

/// What follows a sigil.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Name<'t> {
    Number(u32),
    Text(Cow<'t, [u8]>),
}

impl Name<'_> {
    /// Empty for a number.
    pub(super) fn text(&self) -> &[u8] {
        match self {
            Self::Number(_) => b"",
            Self::Text(text) => text,
        }
    }
}

impl Hash for Name<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Number(number) => state.write_u32(*number),
            Self::Text(text) => state.write(text),
        }
    }
}

/// False for any byte that may begin space or a comment.
#[inline(always)]
fn begins_token(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let (others, mut index) = (b" \n\r\t;/", 0);
        while index < others.len() {
            table[others[index] as usize] = false;
            index += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    pub(super) source: SourceId,
    pub(super) file: &'t [u8],
    /// The file, up to the end of the part being read.
    text: &'t [u8],
    pub(super) at: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(source: SourceId, file: &'t [u8]) -> Self {
        Self {
            source,
            file,
            text: file,
            at: 0,
        }
    }

    /// A cursor over one part of the file.
    pub(super) fn within(mut self, part: Range<usize>) -> Self {
        self.text = &self.file[..part.end];
        self.at = part.start;
        self.advance(0);
        self
    }

    /// A copy that is at another token.
    pub(super) fn moved_to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    #[inline]
    pub(super) fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The text from `start` to here, with any space after its last token.
    #[inline]
    pub(super) fn since(&self, start: usize) -> &'t [u8] {
        &self.text[start..self.at]
    }

    /// The first byte of the next token; NUL at the end.
    #[inline]
    pub(super) fn peek(&self) -> u8 {
        self.peek_ahead(0)
    }

    #[inline]
    pub(super) fn peek_ahead(&self, distance: usize) -> u8 {
        self.text.get(self.at + distance).copied().unwrap_or(0)
    }

    /// Passes `len` bytes, and the space and comments after them.
    #[inline(always)]
    pub(super) fn advance(&mut self, len: usize) {
        self.at += len;
        match self.text.get(self.at..self.at + 2) {
            Some(&[first, _]) if begins_token(first) => {}
            Some(&[b' ', first]) if begins_token(first) => self.at += 1,
            _ => self.skip_space(),
        }
    }

    #[inline(never)]
    fn skip_space(&mut self) {
        if let &[b'\n', b' ', b' ', first, ..] = self.rest()
            && begins_token(first)
        {
            self.at += 3;
            return;
        }
        loop {
            self.at += match self.rest() {
                [b' ' | b'\n' | b'\r' | b'\t', ..] => 1,
                [b';', comment @ ..] => 1 + memchr2(b'\n', b'\r', comment).unwrap_or(comment.len()),
                [b'/', b'*', comment @ ..] => match memmem::find(comment, b"*/") {
                    Some(len) => len + 4,
                    None => return,
                },
                _ => return,
            };
        }
    }

    /// Whether the next token is the first on its line.
    pub(super) fn starts_line(&self) -> bool {
        let before = &self.text[..self.at];
        let last = before.iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        matches!(last, None | Some(b'\n' | b'\r'))
    }

    #[inline]
    pub(super) fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, punctuation: u8) -> Result<()> {
        match self.eat(punctuation) {
            true => Ok(()),
            false => Err(self.expected_token(&[punctuation])),
        }
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> super::error::Error {
        self.expected(&format!("`{}`", String::from_utf8_lossy(token)))
    }

    pub(super) fn expect_end(&self) -> Result<()> {
        match self.is_at_end() {
            true => Ok(()),
            false => Err(self.expected("a definition or a declaration")),
        }
    }

    /// Whether a list that `close` ends has another item, passing the comma or `close`.
    #[inline]
    pub(super) fn next_item(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        match is_first || self.eat(b',') {
            true => Ok(true),
            false => Err(self.expected_comma_or(close)),
        }
    }

    #[cold]
    fn expected_comma_or(&self, close: u8) -> super::error::Error {
        self.expected(&format!("`,` or `{}`", char::from(close)))
    }

    /// The bytes from here on that belong together.
    #[inline]
    pub(super) fn peek_run(&self, belongs: impl Fn(u8) -> bool) -> &'t [u8] {
        let rest = self.rest();
        let len = rest.iter().position(|&byte| !belongs(byte));
        &rest[..len.unwrap_or(rest.len())]
    }

    /// The next token if it is a keyword, and otherwise nothing.
    #[inline]
    pub(super) fn peek_word(&self) -> &'t str {
        if !self.peek().is_ascii_alphabetic() {
            return "";
        }
        // SAFETY: `is_word_byte` accepts only ASCII, which is UTF-8.
        unsafe { str::from_utf8_unchecked(self.peek_run(is_word_byte)) }
    }

    pub(super) fn word(&mut self, wanted: &str) -> Result<&'t str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(wanted));
        }
        self.advance(word.len());
        Ok(word)
    }

    #[inline]
    pub(super) fn is_at_word(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes()) && !is_word_byte(self.peek_ahead(word.len()))
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.is_at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline]
    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        match self.eat_word(word) {
            true => Ok(()),
            false => Err(self.expected_token(word.as_bytes())),
        }
    }

    pub(super) fn eat_ellipsis(&mut self) -> bool {
        let found = self.rest().starts_with(b"...");
        if found {
            self.advance(3);
        }
        found
    }

    /// A decimal number up to `largest`.
    #[inline]
    pub(super) fn number_up_to(&mut self, largest: u64) -> Result<u64> {
        match *self.rest() {
            [digit @ b'0'..=b'9', next, ..] if !next.is_ascii_digit() && largest >= 9 => {
                self.advance(1);
                Ok((digit - b'0').into())
            }
            _ => self.long_number_up_to(largest),
        }
    }

    fn long_number_up_to(&mut self, largest: u64) -> Result<u64> {
        let digits = self.peek_run(|byte| byte.is_ascii_digit());
        if digits.is_empty() {
            return Err(self.expected("a number"));
        }
        let value = digits.iter().try_fold(0u64, |value, digit| {
            value.checked_mul(10)?.checked_add((digit - b'0').into())
        });
        let Some(value) = value.filter(|&value| value <= largest) else {
            return Err(self.limit(self.at, format!("this number can be {largest} at most")));
        };
        self.advance(digits.len());
        Ok(value)
    }

    #[inline]
    pub(super) fn number(&mut self) -> Result<u32> {
        Ok(self.number_up_to(u32::MAX.into())? as u32)
    }

    /// The number directly after a sigil.
    #[inline]
    pub(super) fn number_after(&mut self, sigil: u8) -> Result<u32> {
        if self.peek() != sigil {
            return Err(self.expected_token(&[sigil]));
        }
        self.at += 1;
        self.number()
    }

    pub(super) fn string(&mut self) -> Result<Cow<'t, [u8]>> {
        let [b'"', rest @ ..] = self.rest() else {
            return Err(self.expected("a string"));
        };
        let Some(len) = memchr(b'"', rest) else {
            return Err(self.syntax(self.at, "this string is never closed"));
        };
        self.advance(len + 2);
        Ok(unescape(&rest[..len]))
    }

    /// The name directly after a sigil.
    #[inline(always)]
    pub(super) fn name_after(&mut self, sigil: u8) -> Result<Name<'t>> {
        if self.peek() != sigil {
            return Err(self.expected_name(sigil));
        }
        self.at += 1;
        match self.peek() {
            b'0'..=b'9' => self.number().map(Name::Number),
            b'"' => self.quoted_name(),
            _ => match leading_name(self.rest()) {
                [] => Err(self.moved_to(self.at - 1).expected_name(sigil)),
                name => {
                    self.advance(name.len());
                    Ok(Name::Text(Cow::Borrowed(name)))
                }
            },
        }
    }

    #[cold]
    fn expected_name(&self, sigil: u8) -> super::error::Error {
        self.expected(&format!("`{}` and a name", char::from(sigil)))
    }

    pub(super) fn quoted_name(&mut self) -> Result<Name<'t>> {
        let at = self.at;
        let name = self.string()?;
        match name.contains(&0) {
            true => Err(self.syntax(at, "a name cannot contain a NUL byte")),
            false => Ok(Name::Text(name)),
        }
    }

    /// The name after `!`, which has escapes in place of quotes.
    #[inline]
    pub(super) fn metadata_name(&mut self) -> Result<Cow<'t, [u8]>> {
        if !self.is_at_metadata_name() {
            return Err(self.expected_name(b'!'));
        }
        self.at += 1;
        let name = self.peek_run(|byte| is_name_byte(byte) || byte == b'\\');
        self.advance(name.len());
        Ok(unescape(name))
    }

    #[inline]
    pub(super) fn is_at_metadata_name(&self) -> bool {
        let first = self.peek_ahead(1);
        self.peek() == b'!' && !first.is_ascii_digit() && (is_name_byte(first) || first == b'\\')
    }
}

//! How names and strings are written, which the reader and the printer must agree on.

use std::borrow::Cow;

const fn alphanumeric_or(others: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut index = 0;
    while index < table.len() {
        table[index] = (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < others.len() {
        table[others[index] as usize] = true;
        index += 1;
    }
    table
}

/// Whether a keyword can have this byte. All of them are ASCII.
#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = alphanumeric_or(b"_");
    TABLE[usize::from(byte)]
}

/// Whether a name can have this byte without quotes.
#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = alphanumeric_or(b"_.$-");
    TABLE[usize::from(byte)]
}

/// How many bytes of a name are tested at once.
pub(crate) const WINDOW: usize = 16;

/// How many of the first bytes of a window a name can have without quotes.
///
/// A loop would end in a branch that no processor can predict.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn name_len(window: &[u8; WINDOW]) -> usize {
    use std::arch::x86_64::*;
    // SAFETY: every such processor has SSE2, and the load reads just the window.
    unsafe {
        let all = |byte: u8| _mm_set1_epi8(byte as i8);
        let within = |bytes, first: u8, last: u8| {
            let offsets = _mm_sub_epi8(bytes, all(first));
            _mm_cmpeq_epi8(_mm_min_epu8(offsets, all(last - first)), offsets)
        };
        let bytes = _mm_loadu_si128(window.as_ptr().cast());
        let others = [
            within(bytes, b'0', b'9'),
            within(bytes, b'-', b'.'),
            _mm_cmpeq_epi8(bytes, all(b'_')),
            _mm_cmpeq_epi8(bytes, all(b'$')),
        ];
        let letters = within(_mm_or_si128(bytes, all(0x20)), b'a', b'z');
        let belong = others
            .iter()
            .fold(letters, |any, &it| _mm_or_si128(any, it));
        _mm_movemask_epi8(belong).trailing_ones() as usize
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline]
pub(crate) fn name_len(window: &[u8; WINDOW]) -> usize {
    window.iter().take_while(|&&it| is_name_byte(it)).count()
}

/// The first bytes of `text` that a name can have without quotes.
#[inline(always)]
pub(crate) fn leading_name(text: &[u8]) -> &[u8] {
    let mut len = 0;
    while let Some(window) = text[len..].first_chunk() {
        let found = name_len(window);
        len += found;
        if found < WINDOW {
            return &text[..len];
        }
    }
    len += text[len..]
        .iter()
        .take_while(|&&it| is_name_byte(it))
        .count();
    &text[..len]
}

/// Begins the name of a numbered block whose address is taken. `blockaddress` finds a block by
/// name, which outlasts renumbering; the printer gives such a block a number again.
pub(crate) const NUMBERED_BLOCK: &[u8] = b"\xFF\xFF";

/// The bytes that the text between quotes stands for.
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return Cow::Borrowed(text);
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let [first, after @ ..] = rest {
        let (byte, len) = match (first, after) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', [high, low, ..]) => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high << 4 | low) as u8, 3),
                None => (b'\\', 1),
            },
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    Cow::Owned(bytes)
}

/// Appends `text`, with `\XX` for each byte that is not `plain`.
pub(crate) fn escape(out: &mut Vec<u8>, text: &[u8], plain: impl Fn(u8) -> bool) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    let mut rest = text;
    while let Some(at) = rest.iter().position(|&byte| !plain(byte)) {
        out.extend_from_slice(&rest[..at]);
        out.extend_from_slice(&[b'\\', digit(rest[at] >> 4), digit(rest[at] & 15)]);
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
}

/// Appends `text` in quotes, as ASCII.
pub(crate) fn quote(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    escape(out, text, |byte| {
        matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\'
    });
    out.push(b'"');
}

/// Appends a name without its sigil, in quotes if it needs them.
#[inline]
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let starts_well = name.first().is_some_and(|first| !first.is_ascii_digit());
    match name
        .iter()
        .fold(starts_well, |is_plain, &byte| is_plain & is_name_byte(byte))
    {
        true => out.extend_from_slice(name),
        false => quote(out, name),
    }
}

/// Appends a decimal number. Most are too short for a call of `memcpy` to pay.
#[inline]
pub(crate) fn write_number(out: &mut Vec<u8>, number: u32) {
    let digit = |value: u32| b'0' + (value % 10) as u8;
    match number {
        ..10 => out.push(digit(number)),
        10..100 => out.extend_from_slice(&[digit(number / 10), digit(number)]),
        _ => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
    }
}

/// The address space that a data layout gives after `letter`: `P` for code, `A` for the stack or
/// `G` for variables.
pub(crate) fn default_address_space(data_layout: Option<&[u8]>, letter: u8) -> u32 {
    let mut entries = data_layout.unwrap_or_default().rsplit(|&byte| byte == b'-');
    let digits = entries.find_map(|entry| entry.strip_prefix(&[letter]));
    digits
        .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_its_first_other_byte_wherever_that_is() {
        for (byte, place) in (0..=u8::MAX).flat_map(|byte| (0..40).map(move |it| (byte, it))) {
            let mut text = [b'a'; 40];
            text[place] = byte;
            let wanted = if is_name_byte(byte) { 40 } else { place };
            assert_eq!(leading_name(&text).len(), wanted, "{byte} at {place}");
        }
    }
}

//! How a rule says what is wrong.

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::Type;

use crate::codes::{Code, UNKNOWN_KEYWORD};

/// Says what is wrong, if anything is.
pub(super) type Verdict<T = ()> = Result<T, String>;

/// The same, with the rule that is broken.
pub(super) type Ruling = Result<(), (Code, String)>;

pub(super) fn require(holds: bool, complaint: &str) -> Verdict {
    match holds {
        true => Ok(()),
        false => Err(complaint.to_owned()),
    }
}

#[inline]
pub(super) fn require_type(context: &Context, what: &str, found: Type, wanted: Type) -> Verdict {
    if found == wanted {
        return Ok(());
    }
    let [found, wanted] = [found, wanted].map(|ty| context.describe_type(ty));
    Err(format!("{what} has type `{found}`, not `{wanted}`"))
}

pub(super) fn unknown(word: &str, wanted: &str) -> Ruling {
    let word = excerpt(word.as_bytes());
    Err((
        UNKNOWN_KEYWORD,
        format!("`{word}` is not {wanted} in LLVM 15 to 22"),
    ))
}

pub(super) fn finding((code, message): (Code, String)) -> Diagnostic {
    match code {
        UNKNOWN_KEYWORD => code
            .error(message)
            .help("if a newer LLVM wrote it, use `--allow unknown-keyword`"),
        _ => code.error(message),
    }
}

//! An outcome as C reads it.

use std::ffi::c_char;
use std::ptr;

use tenure::Finding;
use tenure::session::{Outcome, Status, without_panic};

/// How a call ended. The first three are the exit statuses of the command.
#[repr(C)]
pub enum TenureStatus {
    /// It succeeded, perhaps with warnings.
    Done = 0,
    /// The IR has errors.
    InvalidIr = 1,
    /// The call, the configuration, a file or a tool is at fault.
    CannotWork = 2,
    /// tenure or a plugin has a bug. The session can still be used.
    Panicked = 3,
}

/// An error or a warning.
#[repr(C)]
pub struct TenureFinding {
    /// Whether it made the call fail.
    pub is_error: bool,
    /// The stable name of the rule.
    pub code: *const c_char,
    /// What is wrong.
    pub message: *const c_char,
    /// What to do about it, or NULL.
    pub help: *const c_char,
    /// The name of the input, or NULL if it has no place.
    pub file: *const c_char,
    /// From 1; 0 if unknown.
    pub line: usize,
    /// In characters, from 1; 0 if unknown.
    pub column: usize,
    /// All of it for a person, with the lines quoted.
    pub rendered: *const c_char,
    /// All of it as `--format json` has it, with its labels and its place in the front end's source.
    pub json: *const c_char,
}

/// What a call gives, which is never NULL. It owns all that it points to.
#[repr(C)]
pub struct TenureResult {
    /// Unless it is done, the text is empty, and one of the findings is an error.
    pub status: TenureStatus,
    /// It ends in a NUL.
    pub text: *const c_char,
    /// Without the NUL.
    pub text_size: usize,
    /// Errors and warnings.
    pub findings: *const TenureFinding,
    /// How many there are.
    pub finding_count: usize,
}

/// Frees a result. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_result_free(result: *mut TenureResult) {
    if !result.is_null() {
        // SAFETY: each result is the first field of one of these.
        drop(unsafe { Box::from_raw(result.cast::<Owner>()) });
    }
}

#[repr(C)]
struct Owner {
    result: TenureResult,
    findings: Vec<TenureFinding>,
    strings: Strings,
}

#[derive(Default)]
struct Strings(Vec<Vec<u8>>);

impl Strings {
    fn keep(&mut self, text: impl Into<Vec<u8>>) -> *const c_char {
        let mut text = text.into();
        text.push(0);
        self.0.push_mut(text).as_ptr().cast()
    }

    fn finding(&mut self, found: &Finding) -> TenureFinding {
        let position = found.position.as_ref();
        TenureFinding {
            is_error: found.is_error(),
            code: self.keep(&*found.code),
            message: self.keep(&*found.message),
            help: (found.help.as_deref()).map_or(ptr::null(), |it| self.keep(it)),
            file: position.map_or(ptr::null(), |it| self.keep(&*it.file)),
            line: position.map_or(0, |it| it.line),
            column: position.map_or(0, |it| it.column),
            rendered: self.keep(found.render(false)),
            json: self.keep(serde_json::json!(found).to_string()),
        }
    }
}

pub(crate) fn export(outcome: Outcome) -> *mut TenureResult {
    let owner = without_panic(|| Ok(own(outcome))).unwrap_or_else(own);
    Box::into_raw(Box::new(owner)).cast()
}

fn own(outcome: Outcome) -> Owner {
    let mut strings = Strings::default();
    let findings = Vec::from_iter(outcome.findings.iter().map(|it| strings.finding(it)));
    let result = TenureResult {
        status: match outcome.status {
            Status::Done => TenureStatus::Done,
            Status::InvalidIr => TenureStatus::InvalidIr,
            Status::CannotWork => TenureStatus::CannotWork,
            Status::Panicked => TenureStatus::Panicked,
        },
        text_size: outcome.text.len(),
        text: strings.keep(outcome.text),
        findings: findings.as_ptr(),
        finding_count: findings.len(),
    };
    Owner {
        result,
        findings,
        strings,
    }
}

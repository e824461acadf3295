//! The C interface of tenure. `include/tenure.h` is generated from this crate.
//!
//! It has every linked plugin, so a plugin's crate with this line is a `libtenure` of its own:
//!
//! ```
//! use tenure_capi as _;
//! ```
//!
//! # Safety
//! A pointer is NULL, or valid as its description says. A string ends in a NUL.

#![expect(
    clippy::missing_safety_doc,
    reason = "all ask the same, and the docs are C's"
)]

mod result;

use std::ffi::{CStr, c_char, c_void};
use std::slice;

pub use result::{TenureFinding, TenureResult, TenureStatus, tenure_result_free};
use tenure::Error;
use tenure::session::{Job, Outcome, Session, Settings, without_panic};

/// What holds for every module of a session. Zero is the default of each field, and strings are UTF-8.
#[repr(C)]
pub struct TenureOptions {
    /// The text of a `tenure.toml`.
    pub config: *const c_char,
    /// The file to read, or with `config` the name of that text. Hook libraries are relative to it.
    /// Without either, there are only the built-in strategies and the linked plugins.
    pub config_path: *const c_char,
    /// The strategy of every function that has a `gc` clause, as with `--gc`.
    pub gc: *const c_char,
    /// Whether to give that strategy to the other definitions too.
    pub adopt: bool,
    /// Whether to verify lowered code before returning it.
    pub check: bool,
    /// The level at which to run LLVM's `opt` first, from 0 to 3.
    pub optimize: u8,
}

/// A configuration that serves any number of modules, in flat memory. Threads may share it, and do
/// not wait for one another.
pub struct TenureSession(Session);

/// Creates a session. `options` may be NULL. If it fails, it returns NULL, and stores a result in
/// `*failure`, unless `failure` is NULL; otherwise it stores NULL there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_session_new(
    options: Option<&TenureOptions>,
    failure: *mut *mut TenureResult,
) -> Option<Box<TenureSession>> {
    // SAFETY: the C caller's promise.
    let settings = options.map(|it| unsafe { it.settings() }).transpose();
    let session =
        (settings.map_err(Outcome::from)).and_then(|it| Session::new(it.unwrap_or_default()));
    let (session, outcome) = match session {
        Ok(session) => (Some(Box::new(TenureSession(session))), None),
        Err(outcome) => (None, Some(outcome)),
    };
    if !failure.is_null() {
        // SAFETY: the C caller's promise.
        unsafe { failure.write(outcome.map_or(std::ptr::null_mut(), result::export)) };
    }
    session
}

/// Frees a session, once no thread uses it. Its results stay valid. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_session_free(session: Option<Box<TenureSession>>) {
    // A plugin's destructor may panic, and there is nobody to tell.
    _ = without_panic(|| {
        drop(session);
        Ok(())
    });
}

/// Verifies a module, and adds polls, barriers and roots. `input` is `size` bytes of assembly or
/// bitcode; findings call it `name`, which may be NULL. The text of the result is assembly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_session_lower(
    session: Option<&TenureSession>,
    name: *const c_char,
    input: *const c_void,
    size: usize,
) -> *mut TenureResult {
    // SAFETY: the C caller's promise.
    unsafe { run(session, name, input, size, || Ok(Job::Lower { jit: None })) }
}

/// The same for a JIT. The module exports the symbol `tables`, whose address the runtime takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_session_lower_for_jit(
    session: Option<&TenureSession>,
    name: *const c_char,
    input: *const c_void,
    size: usize,
    tables: *const c_char,
) -> *mut TenureResult {
    // SAFETY: the C caller's promise.
    unsafe {
        run(session, name, input, size, || {
            let jit = Some(text(tables, "tables")?.unwrap_or_default());
            Ok(Job::Lower { jit })
        })
    }
}

/// Checks a module, lowered or not. The result has findings, and no text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_session_verify(
    session: Option<&TenureSession>,
    name: *const c_char,
    input: *const c_void,
    size: usize,
) -> *mut TenureResult {
    // SAFETY: the C caller's promise.
    unsafe { run(session, name, input, size, || Ok(Job::Verify)) }
}

/// Says what is live at each safepoint of `function`, or of all if that is NULL. `format` is "human"
/// or NULL, "short", "json" or "html".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_session_explain(
    session: Option<&TenureSession>,
    name: *const c_char,
    input: *const c_void,
    size: usize,
    function: *const c_char,
    format: *const c_char,
) -> *mut TenureResult {
    // SAFETY: the C caller's promise.
    unsafe {
        run(session, name, input, size, || {
            Ok(Job::Explain {
                function: text(function, "function")?,
                format: text(format, "format")?,
            })
        })
    }
}

unsafe fn run(
    session: Option<&TenureSession>,
    name: *const c_char,
    input: *const c_void,
    size: usize,
    job: impl FnOnce() -> Result<Job, Error>,
) -> *mut TenureResult {
    let attempt = || {
        let session = session.ok_or_else(|| Error::Usage("the session is NULL".into()))?;
        let input = match size {
            0 => &[],
            _ if input.is_null() || isize::try_from(size).is_err() => {
                return Err(Error::Usage(format!("the input cannot have {size} bytes")));
            }
            // SAFETY: the C caller passes that many bytes.
            _ => unsafe { slice::from_raw_parts(input.cast(), size) },
        };
        // SAFETY: the C caller's promise.
        let name = unsafe { string(name) }.unwrap_or(c"<input>");
        Ok(session.0.run(&job()?, &name.to_string_lossy(), input))
    };
    result::export(attempt().unwrap_or_else(Outcome::from))
}

impl TenureOptions {
    unsafe fn settings(&self) -> Result<Settings, Error> {
        // SAFETY: the C caller's promise.
        unsafe {
            Ok(Settings {
                config: text(self.config, "config")?,
                config_path: text(self.config_path, "config_path")?.map(Into::into),
                gc: text(self.gc, "gc")?,
                adopt: self.adopt,
                optimize: self.optimize,
                check: self.check,
            })
        }
    }
}

unsafe fn string<'a>(start: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the C caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) })
}

unsafe fn text(start: *const c_char, parameter: &str) -> Result<Option<String>, Error> {
    // SAFETY: the C caller's promise.
    let text = unsafe { string(start) }.map(|it| it.to_str().map(str::to_owned));
    (text.transpose()).map_err(|_| Error::Usage(format!("`{parameter}` is not UTF-8")))
}

//! The child process, which loads a compiled program and is its collector.

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::num::NonZeroU64;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::{io, mem, ptr};

use tenure_runtime::{ShadowFrame, collector, stress};

use super::{ENTRY_POINTS, PROGRAM};
use crate::Error;

/// Shells report a signal as this plus its number.
const SIGNALLED: i32 = 128;

static PROGRAM_PATH: OnceLock<CString> = OnceLock::new();

type Main = unsafe extern "C" fn(c_int, *const *mut c_char) -> c_int;

/// Runs the child, and returns its exit status.
pub(super) fn wait(child: &mut Command) -> io::Result<u8> {
    let mut child = child.spawn()?;
    // Ctrl-C reaches the child too, and this process must live on to remove its files.
    // SAFETY: ignoring a signal has no preconditions.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let status = child.wait()?;
    if status
        .signal()
        .is_some_and(|signal| ![libc::SIGINT, libc::SIGPIPE].contains(&signal))
    {
        eprintln!("tenure: the program ended with {status}");
    }
    Ok(status
        .signal()
        .map_or(status.code().unwrap_or(0), |signal| SIGNALLED + signal) as u8)
}

/// C code that gives the collector's functions their names. The loader resolves each to an entry of a table.
pub(super) fn entry_points() -> String {
    let symbols = collector::symbols();
    let mut source = format!("void *tenure_table[{}];\n", symbols.len());
    for (index, (name, _)) in symbols.iter().enumerate() {
        source += &format!(
            "static void (*find_{index}(void))(void) {{ return (void (*)(void))tenure_table[{index}]; }}\n\
             void {name}(void) __attribute__((ifunc(\"find_{index}\")));\n"
        );
    }
    source
}

/// Ends the process with the result of the program's `main`. Returns only if that cannot start.
pub(super) fn load_and_run(
    folder: &Path,
    every: NonZeroU64,
    arguments: impl Iterator<Item = OsString>,
) -> Result<(), Error> {
    let table = Vec::from_iter(collector::symbols().into_iter().map(|(_, address)| address));
    let mut arguments: Vec<_> = arguments.map(|text| c_string(text).into_raw()).collect();
    let count = arguments.len() as c_int;
    arguments.push(ptr::null_mut());
    let program = PROGRAM_PATH.get_or_init(|| c_string(folder.join(PROGRAM)));

    // SAFETY: the table is the one of `entry_points`, and the rest is what the user asked to run.
    unsafe {
        // The program's constructors may allocate, so the collector comes first.
        let entry_points = open(&c_string(folder.join(ENTRY_POINTS)))?;
        let destination = symbol(entry_points, c"tenure_table")?;
        ptr::copy_nonoverlapping(table.as_ptr(), destination.cast(), table.len());
        // Rust's start-up code ignores this signal, which a C program does not expect.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        stress::start(every, find_chain);
        let main = open(program).and_then(|program| symbol(program, c"main"));
        let main = mem::transmute::<*mut c_void, Main>(main.inspect_err(|_| stress::cancel())?);
        libc::exit(main(count, arguments.as_ptr()))
    }
}

/// The first call may come before `dlopen` has returned, and each may be on another thread.
extern "C" fn find_chain() -> *mut *const ShadowFrame {
    static DEFINER: OnceLock<Option<usize>> = OnceLock::new();
    // SAFETY: the handle is the program's, which stays loaded.
    let find =
        |program: usize| unsafe { libc::dlsym(program as _, c"llvm_gc_root_chain".as_ptr()) };
    let definer = DEFINER.get_or_init(|| {
        let path = PROGRAM_PATH.get()?.as_ptr();
        // SAFETY: this loads nothing.
        let program = unsafe { libc::dlopen(path, libc::RTLD_NOW | libc::RTLD_NOLOAD) };
        Some(program as usize).filter(|&it| !find(it).is_null())
    });
    definer.map_or(ptr::null_mut(), find).cast()
}

/// # Safety
/// It runs the library's constructors.
unsafe fn open(path: &CStr) -> Result<*mut c_void, Error> {
    // SAFETY: the caller's promise.
    loaded(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) })
}

/// # Safety
/// `library` must come from `open`.
unsafe fn symbol(library: *mut c_void, name: &CStr) -> Result<*mut c_void, Error> {
    // SAFETY: the caller's promise.
    loaded(unsafe { libc::dlsym(library, name.as_ptr()) })
}

/// Turns a null result of the loader into its message.
fn loaded(result: *mut c_void) -> Result<*mut c_void, Error> {
    if !result.is_null() {
        return Ok(result);
    }
    // SAFETY: `dlerror` returns null or a string.
    let reason = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text)) };
    let reason = reason.unwrap_or_default().to_string_lossy();
    // The temporary file's name would mean nothing to the user.
    let reason = reason
        .split_once(&format!("{PROGRAM}: "))
        .map_or(&*reason, |(_, rest)| rest);
    Err(Error::Tool(format!(
        "cannot load the program: {reason}; `--link` adds libraries and C files"
    )))
}

fn c_string(text: impl Into<OsString>) -> CString {
    CString::new(text.into().into_vec()).expect("a process argument has no NUL")
}

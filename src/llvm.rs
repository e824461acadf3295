//! The user's own LLVM tools. tenure needs them only for bitcode, to optimise, and to compile.

use std::env;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

/// Names a version, such as `19`, or a folder of tools.
const CHOICE: &str = "TENURE_LLVM";

/// The oldest LLVM that reads tenure's output, and the newest that is looked for by name.
const VERSIONS: RangeInclusive<u32> = 16..=40;

/// Finds an LLVM tool, such as `llc`.
///
/// The variable `TENURE_LLVM` picks a version (`19` finds `llc-19`) or a folder. Otherwise the tool is
/// `llc` on the `PATH`, unless that is absent or older than LLVM 16; then it is the newest `llc-N`.
pub fn find_tool(name: &str) -> Result<PathBuf, Error> {
    let versioned = |version: u32| which::which(format!("{name}-{version}")).ok();
    let plain = |fits: &dyn Fn(u32) -> bool| {
        which::which(name)
            .ok()
            .filter(|tool| major_version(tool).is_some_and(fits))
    };
    let Some(choice) = env::var_os(CHOICE).filter(|choice| !choice.is_empty()) else {
        let found = plain(&|version| version >= *VERSIONS.start());
        return found
            .or_else(|| VERSIONS.rev().find_map(versioned))
            .ok_or_else(|| {
                Error::Tool(format!(
                    "cannot find `{name}` of LLVM {} or newer on the PATH; install LLVM, or set \
                 {CHOICE} to the folder of its tools",
                    VERSIONS.start()
                ))
            });
    };
    let found = match choice.to_str().and_then(|digits| digits.parse().ok()) {
        Some(wanted) => versioned(wanted).or_else(|| plain(&|version| version == wanted)),
        None => which::which(Path::new(&choice).join(name)).ok(),
    };
    found.ok_or_else(|| {
        Error::Tool(format!(
            "cannot find `{name}` where {CHOICE}={} says",
            choice.display()
        ))
    })
}

/// The major version of an LLVM tool.
#[doc(hidden)]
pub fn major_version(tool: &Path) -> Option<u32> {
    // Debian's folder says it. Starting the tool to ask takes as long as compiling a small module.
    let tool_file = tool.canonicalize().ok()?;
    let folder = tool_file.ancestors().nth(2).and_then(Path::to_str);
    if let Some(version) = folder.and_then(|it| it.strip_prefix("/usr/lib/llvm-")?.parse().ok()) {
        return Some(version);
    }
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, version) = text.split_once("version ")?;
    version.split('.').next()?.parse().ok()
}

/// `opt` and `llc` have the same levels.
pub(crate) fn check_level(level: u8) -> Result<(), Error> {
    match level {
        0..=3 => Ok(()),
        _ => Err(Error::Usage(format!(
            "there is no optimisation level {level}"
        ))),
    }
}

/// Whether a file begins like bitcode, bare or in Apple's wrapper.
pub(crate) fn is_bitcode(contents: &[u8]) -> bool {
    contents.starts_with(b"BC\xC0\xDE") || contents.starts_with(b"\xDE\xC0\x17\x0B")
}

/// Gives a tool such as `llvm-dis` what `write` writes, and returns its output. `purpose` completes
/// "cannot ...".
pub(crate) fn convert(
    tool: &str,
    options: &[&str],
    purpose: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Vec<u8>, Error> {
    let failure =
        |reason: &dyn std::fmt::Display| Error::Tool(format!("cannot {purpose}: {reason}"));
    let tool = find_tool(tool).map_err(|error| failure(&error))?;
    let input = spool(write).map_err(Error::io("write", "a temporary file"))?;
    let output = Command::new(&tool)
        .args(options)
        .args(["-", "-o", "-"])
        .stdin(input)
        .output();
    let output = output.map_err(Error::io("run", tool.display()))?;
    if output.status.success() {
        // So ends `llvm-dis` for bitcode that is cut off before its module.
        return match output.stdout.is_empty() {
            true => Err(failure(&"it holds no module")),
            false => Ok(output.stdout),
        };
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.lines().next().unwrap_or_default();
    let (tool, status) = (tool.display(), output.status);
    Err(failure(&format!("{tool} failed ({status}): {complaint}")))
}

/// A temporary file with what `write` writes.
pub(crate) fn spool(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<File> {
    let mut file = io::BufWriter::new(tempfile::tempfile()?);
    write(&mut file)?;
    let mut file = file.into_inner()?;
    file.rewind()?;
    Ok(file)
}

//! What the end-to-end tests share: running `tenure` and LLVM's tools in a scratch folder.

#![allow(dead_code, reason = "each test program uses a part")]

pub(crate) mod judge;

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A file of the repository.
pub(crate) fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of a folder of the repository that have this extension, sorted. There is at least one.
pub(crate) fn project_files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(project_file(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension() == Some(extension.as_ref()));
    files.sort();
    assert!(!files.is_empty(), "no .{extension} file in {folder}");
    files
}

/// An LLVM tool, such as `llc`. A test that asks for one is `#[ignore = "needs LLVM"]`.
pub(crate) fn llvm_tool(name: &str) -> PathBuf {
    tenure::llvm::find_tool(name).unwrap_or_else(|error| panic!("{error}"))
}

/// A temporary folder, in which commands run.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// A command that runs in this folder, without forced colour.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub(crate) fn tenure_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_tenure"))
    }

    pub(crate) fn tenure(&self, arguments: &[&str]) -> Outcome {
        run(self.tenure_command().args(arguments))
    }

    pub(crate) fn llvm(&self, tool: &str, arguments: &[&str]) -> Outcome {
        run(self.command(llvm_tool(tool)).args(arguments))
    }
}

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) command: String,
    /// `None` if a signal ended it.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    /// Asserts success, and returns standard output.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        self.with_status(0).stdout
    }

    /// Asserts this exit status, and returns standard error.
    #[track_caller]
    pub(crate) fn failure(self, status: i32) -> String {
        self.with_status(status).stderr
    }

    #[track_caller]
    pub(crate) fn with_status(self, status: i32) -> Self {
        assert_eq!(
            self.status,
            Some(status),
            "{}\n{}",
            self.command,
            self.stderr
        );
        self
    }
}

/// Runs a command to its end, with empty input.
pub(crate) fn run(command: &mut Command) -> Outcome {
    run_with_input(command, b"")
}

/// Runs a command to its end, with `input` in a pipe.
pub(crate) fn run_with_input(command: &mut Command, input: &[u8]) -> Outcome {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Outcome {
        command: format!("{command:?}"),
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// Asserts that `text` contains `part`.
#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

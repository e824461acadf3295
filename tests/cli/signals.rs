//! Runs that are interrupted, and inputs that change under them.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use crate::support::{Scratch, assert_contains};

/// Large enough to be mapped, and to take a while to read and to print.
fn large_module() -> String {
    let function =
        |n| format!("define i64 @f{n}(i64 %a) {{\n  %b = add i64 %a, {n}\n  ret i64 %b\n}}\n");
    (0..20_000).map(function).collect()
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: the child has not been reaped, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// Starts a run, and leaves it stopped at a moment when `is_there` holds of its folder in `/proc`.
fn stopped_run(scratch: &Scratch, is_there: impl Fn(&str) -> bool) -> Child {
    scratch.write("in.ll", large_module());
    // A run may get past that moment unseen.
    for _ in 0..20 {
        scratch.write("out/out.ll", "old");
        let mut command = scratch.tenure_command();
        command.args(["opt", "in.ll", "-o", "out/out.ll", "--format", "json"]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let process = format!("/proc/{}", child.id());
        let state = || fs::read_to_string(format!("{process}/stat")).unwrap();
        while !is_there(&process) && !state().contains(") Z ") {}
        signal(&child, libc::SIGSTOP);
        while ![") T ", ") Z "].iter().any(|end| state().contains(end)) {}
        if is_there(&process) {
            return child;
        }
        signal(&child, libc::SIGCONT);
        child.wait().unwrap();
    }
    panic!("no run was caught at that moment");
}

#[test]
fn an_interrupted_run_leaves_the_folder_as_it_was() {
    let scratch = Scratch::new();
    let is_writing = |process: &str| {
        let files = fs::read_dir(format!("{process}/fd")).into_iter().flatten();
        files.flatten().any(|file| {
            let name = fs::read_link(file.path()).unwrap_or_default();
            let is_draft =
                name.parent().is_some_and(|it| it.ends_with("out")) && !name.ends_with("out.ll");
            is_draft && fs::metadata(file.path()).is_ok_and(|it| it.len() < 1 << 20)
        })
    };
    for interruption in [libc::SIGTERM, libc::SIGKILL] {
        let mut child = stopped_run(&scratch, is_writing);
        signal(&child, interruption);
        signal(&child, libc::SIGCONT);
        assert_eq!(child.wait().unwrap().signal(), Some(interruption));
        assert_eq!(fs::read_dir(scratch.path("out")).unwrap().count(), 1);
        assert_eq!(scratch.read("out/out.ll"), "old");
    }
}

#[test]
fn an_input_that_shrinks_gets_a_message() {
    let scratch = Scratch::new();
    let child = stopped_run(&scratch, |process| {
        let maps = fs::read_to_string(format!("{process}/maps"));
        maps.is_ok_and(|maps| maps.contains("/in.ll"))
    });
    File::create(scratch.path("in.ll")).unwrap();
    signal(&child, libc::SIGCONT);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    let finding: serde_json::Value = serde_json::from_slice(&output.stderr).unwrap();
    assert_contains(finding["message"].as_str().unwrap(), "in.ll: it changed");
    assert_eq!(scratch.read("out/out.ll"), "old");
}

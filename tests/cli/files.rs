//! Inputs and outputs: streams, links, devices and bitcode.

use std::fs;
use std::process::Stdio;

use crate::support::{assert_contains, run, run_with_input};
use crate::{BAD, GOOD, samples};

#[test]
fn a_failed_run_leaves_the_folder_as_it_was() {
    let scratch = samples();
    scratch.write("out.ll", "precious");
    let before = fs::read_dir(scratch.path("")).unwrap().count();
    scratch
        .tenure(&["lower", "bad.ll", "-o", "out.ll"])
        .failure(1);
    scratch
        .tenure(&["lower", "dubious.ll", "--deny=warnings", "-o", "out.ll"])
        .failure(1);
    scratch
        .tenure(&["lower", "bad.ll", "-o", "new.ll"])
        .failure(1);
    assert_eq!(scratch.read("out.ll"), "precious");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), before);
}

#[test]
fn every_way_in_and_out_gives_the_same_text() {
    let scratch = samples();
    let expected = scratch.tenure(&["lower", "good.ll"]).success();
    let piped = run_with_input(
        scratch.tenure_command().args(["lower", "-", "-o", "-"]),
        GOOD.as_bytes(),
    );
    assert_eq!(piped.success(), expected);

    let name = "dé jà/vu 1.ll";
    scratch.write(
        name,
        format!("\u{FEFF}{}", GOOD.trim_end().replace('\n', "\r\n")),
    );
    scratch.tenure(&["lower", name, "-o", name]).success();
    assert_eq!(scratch.read(name), expected);
}

#[test]
fn findings_quote_an_input_that_cannot_be_read_again() {
    let outcome = run_with_input(
        samples().tenure_command().args(["verify", "-"]),
        BAD.as_bytes(),
    );
    let said = outcome.failure(1);
    assert_contains(&said, "<stdin>:1:1");
    assert_contains(&said, "1 | define void @f()");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let scratch = samples();
    for arguments in [
        ["lower", "good.ll"],
        ["completions", "zsh"],
        ["strategies", "satb"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.tenure_command();
        let output = command
            .args(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}

#[test]
fn an_input_past_the_limit_is_refused_unread() {
    let scratch = samples();
    fs::File::create(scratch.path("huge.ll"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    assert_contains(
        &scratch.tenure(&["verify", "huge.ll"]).failure(2),
        "smaller than 2 GiB",
    );
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use crate::samples;
    use crate::support::{assert_contains, run};

    #[test]
    fn links_and_permissions_survive_replacement() {
        let scratch = samples();
        let mode = |name| {
            fs::metadata(scratch.path(name))
                .unwrap()
                .permissions()
                .mode()
                & 0o777
        };
        let target = scratch.write("real/out.ll", "old");
        fs::set_permissions(target, Permissions::from_mode(0o640)).unwrap();
        for (link, target) in [("link.ll", "real/out.ll"), ("dangling.ll", "real/new.ll")] {
            symlink(target, scratch.path(link)).unwrap();
            scratch.tenure(&["lower", "good.ll", "-o", link]).success();
            assert!(scratch.path(link).is_symlink());
            assert_contains(&scratch.read(target), "gc.statepoint");
        }
        assert_eq!(
            (mode("real/out.ll"), mode("real/new.ll")),
            (0o640, mode("good.ll"))
        );

        symlink("circle.ll", scratch.path("circle.ll")).unwrap();
        assert_contains(
            &scratch
                .tenure(&["lower", "good.ll", "-o", "circle.ll"])
                .failure(2),
            "links",
        );
    }

    #[test]
    fn a_named_pipe_is_written_in_place() {
        let (scratch, name) = (samples(), "pipe");
        run(scratch.command("mkfifo").arg(name)).success();
        let path = scratch.path(name);
        let reader = std::thread::spawn(|| fs::read_to_string(path).unwrap());
        scratch.tenure(&["lower", "good.ll", "-o", name]).success();
        assert!(
            fs::metadata(scratch.path(name))
                .unwrap()
                .file_type()
                .is_fifo()
        );
        assert_contains(&reader.join().unwrap(), "gc.statepoint");
    }

    #[test]
    fn an_open_descriptor_is_appended_to() {
        let scratch = samples();
        let log = File::options()
            .append(true)
            .open(scratch.write("log", "; earlier\n"))
            .unwrap();
        let mut command = scratch.tenure_command();
        assert!(
            command
                .args(["opt", "good.ll", "-o", "/dev/fd/1"])
                .stdout(log)
                .status()
                .unwrap()
                .success()
        );
        let expected = scratch.tenure(&["opt", "good.ll"]).success();
        assert_eq!(scratch.read("log"), format!("; earlier\n{expected}"));
    }
}

#[test]
fn bitcode_without_llvm_gets_a_clear_message() {
    let scratch = samples();
    scratch.write("in.bc", b"BC\xC0\xDE");
    let without_llvm = |arguments: &[&str]| {
        let mut command = scratch.tenure_command();
        run(command
            .env("PATH", scratch.path(""))
            .env_remove("TENURE_LLVM")
            .args(arguments))
        .failure(2)
    };
    assert_contains(
        &without_llvm(&["verify", "in.bc"]),
        "cannot find `llvm-dis`",
    );
    assert_contains(
        &without_llvm(&["lower", "good.ll", "-o", "out.bc"]),
        "cannot find `llvm-as`",
    );
    assert!(!scratch.path("out.bc").exists());
}

#[test]
#[ignore = "needs LLVM"]
fn bitcode_goes_in_and_out() {
    let scratch = samples();
    scratch
        .llvm("llvm-as", &["good.ll", "-o", "unnamed"])
        .success();
    scratch
        .tenure(&["lower", "unnamed", "-o", "out.bc"])
        .success();
    assert!(fs::read(scratch.path("out.bc")).unwrap().starts_with(b"BC"));
    assert_contains(
        &scratch.llvm("llvm-dis", &["out.bc", "-o", "-"]).success(),
        "gc.relocate",
    );
    assert!(
        scratch
            .tenure(&["opt", "good.ll", "--emit=bitcode"])
            .success()
            .starts_with("BC")
    );

    for end in [8, 64] {
        scratch.write("cut.bc", &fs::read(scratch.path("out.bc")).unwrap()[..end]);
        assert_contains(
            &scratch.tenure(&["verify", "cut.bc"]).failure(2),
            "cannot read the bitcode of cut.bc",
        );
    }
}

//! What other tools write keeps its meaning in tenure, with LLVM as the judge of meaning.

mod support;

use std::path::Path;

use support::{Scratch, llvm_tool, project_file, project_files, run};

const TARGETS: [&str; 5] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "arm64-apple-macosx14",
    "aarch64-unknown-linux-gnu",
    "wasm32-unknown-unknown",
];

fn llvm_version() -> u32 {
    tenure::llvm::major_version(&llvm_tool("opt")).unwrap()
}

/// LLVM's own printing of a file, with its named metadata in a fixed order.
fn as_llvm_reads(scratch: &Scratch, file: &str) -> Vec<String> {
    let reprint = |text: &str| {
        scratch.write("module.ll", text);
        scratch.llvm("opt", &["-S", "module.ll"]).success()
    };
    let first = reprint(&scratch.read(file));
    let is_named =
        |line: &&str| matches!(line.as_bytes(), [b'!', next, ..] if !next.is_ascii_digit());
    let (mut named, others): (Vec<_>, Vec<_>) = first.lines().partition(is_named);
    named.sort_unstable();
    let second = reprint(&[others, named].concat().join("\n"));
    second.lines().map(str::to_owned).collect()
}

#[track_caller]
fn assert_same_meaning(scratch: &Scratch, before: &str, after: &str) {
    let [expected, found] = [before, after].map(|file| as_llvm_reads(scratch, file));
    let difference = expected.iter().zip(&found).find(|(a, b)| a != b);
    assert_eq!(difference, None, "{before}");
    assert_eq!(expected.len(), found.len(), "{before}");
}

/// `lower` verifies a file and, finding no `gc`, prints it just as `opt` does.
#[track_caller]
fn assert_lowering_only_reprints(scratch: &Scratch, file: &str) {
    let reprinted = scratch.tenure(&["opt", file]).success();
    scratch.tenure(&["lower", file, "-o", "out.ll"]).success();
    assert!(
        scratch.read("out.ll") == reprinted,
        "lowering changed {file}"
    );
    let again = scratch.tenure(&["opt", "out.ll"]).success();
    assert!(again == reprinted, "a second printing changed {file}");
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_agrees_with_the_readers_own_tests() {
    let (scratch, dialect) = (Scratch::new(), format!("llvm-{}", llvm_version()));
    let folders = ["gc-text/tests/forms", "gc-text/tests/rewritten"];
    for file in folders
        .iter()
        .flat_map(|folder| project_files(folder, "ll"))
    {
        let name = file.file_stem().unwrap().to_str().unwrap();
        if name == dialect || !name.starts_with("llvm-") {
            scratch
                .tenure(&["opt", text(&file), "-o", "out.ll"])
                .success();
            assert_same_meaning(&scratch, text(&file), "out.ll");
        }
    }
}

#[test]
#[ignore = "needs LLVM and clang"]
fn clang_output_keeps_its_meaning() {
    let scratch = Scratch::new();
    for (source, standard) in [("sample.c", "-std=gnu2x"), ("sample.cpp", "-std=c++20")] {
        let path = project_file("tests/compilers").join(source);
        for (target, level) in TARGETS.iter().flat_map(|t| [(t, "-O0"), (t, "-O2")]) {
            let file = format!("{source}-{target}{level}.ll");
            let output = ["-g", "-S", "-emit-llvm", "-o", &file];
            let input = ["-target", target, standard, level, text(&path)];
            scratch.llvm("clang", &[input, output].concat()).success();
            assert_lowering_only_reprints(&scratch, &file);
            assert_same_meaning(&scratch, &file, "out.ll");
        }
    }
}

fn compile_rust_sample(scratch: &Scratch, level: &str) {
    let mut rustc = scratch.command("rustc");
    rustc.args([
        "--edition=2024",
        "--emit=llvm-ir",
        "-g",
        "-Awarnings",
        level,
    ]);
    run(rustc.arg(project_file("tests/compilers/sample.rs"))).success();
}

#[test]
fn rustc_output_is_read_and_left_alone() {
    let scratch = Scratch::new();
    for level in ["-Copt-level=0", "-Copt-level=2"] {
        compile_rust_sample(&scratch, level);
        assert_lowering_only_reprints(&scratch, "sample.ll");
    }
}

#[test]
fn a_file_saved_on_windows_in_latin_1_lowers_to_the_same_bytes() {
    let scratch = Scratch::new();
    let clean = std::fs::read_to_string(project_file("tests/programs/binary_trees.ll")).unwrap();
    let windows = clean.trim_end().replace('\n', "\r\n");
    scratch.write("clean.ll", &clean);
    scratch.write(
        "mes données/é 1.ll",
        [b"\xEF\xBB\xBF; d\xE9j\xE0\r\n", windows.as_bytes()].concat(),
    );
    let [clean, saved] =
        ["clean.ll", "mes données/é 1.ll"].map(|file| scratch.tenure(&["lower", file]).success());
    assert_eq!(saved, clean);
}

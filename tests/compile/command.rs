//! The options, files and messages of `tenure compile`.

use std::fs;

use crate::support::{Scratch, assert_contains, run};
use crate::{ELF_TARGETS, KEEP, samples};

#[test]
#[ignore = "needs LLVM"]
fn each_target_gets_a_read_only_table_in_place_of_the_stack_map() {
    let scratch = samples();
    for target in ELF_TARGETS {
        scratch
            .words(&format!("compile keep.ll --target {target}"))
            .success();
        let sections = scratch.sections("keep.o");
        assert!(!sections.contains(".llvm_stackmaps"), "{sections}");
        let mut tables = sections.lines().filter(|it| it.contains(" tenure_roots "));
        assert!(tables.all(|it| it.contains(" AL")), "{sections}");
        let [function] = scratch.functions("keep.o").try_into().unwrap();
        assert_eq!(function["name"], "keep");
        let pair = &function["safepoints"][0]["statepoint"]["pairs"][0];
        assert_eq!(pair["base"]["kind"], "memory");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn other_object_formats_are_refused_or_keep_the_stack_map() {
    let scratch = samples();
    for target in [
        "arm64-apple-macos",
        "x86_64-windows-msvc",
        "riscv64-linux-gnu",
    ] {
        let line = format!("compile keep.ll --target {target} -o {target}.o");
        assert_contains(&scratch.words(&line).failure(2), "pass `--table llvm`");
        assert!(!scratch.path(format!("{target}.o")).exists());
        scratch.words(&format!("{line} --table llvm")).success();
        assert_eq!(scratch.functions(&format!("{target}.o")).len(), 1);
        let refusal = scratch.words(&format!("convert {target}.o")).failure(2);
        assert_contains(&refusal, "not an ELF object file for x86-64 or AArch64");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_level_and_further_flags_reach_llc() {
    let scratch = samples();
    let object = |options: &str| {
        scratch
            .words(&format!("compile main.ll {options}"))
            .success();
        scratch.bytes("main.o")
    };
    assert_eq!(object("-O2"), object("--jobs=1"));
    assert_ne!(object("-O2"), object("-O0"));
    object("--llc=-stack-size-section");
    assert_contains(&scratch.sections("main.o"), ".stack_sizes");
}

#[test]
fn bad_options_are_refused_before_llc_runs() {
    let scratch = samples();
    for (options, reason) in [
        ("keep.ll --llc=-filetype=asm", "tenure sets `-filetype=asm`"),
        ("keep.ll --table satb", "writes no table of its own"),
        ("keep.ll -o keep.ll", "keep.ll"),
        ("keep.ll --depfile keep.o", "name the same file"),
        ("keep.ll --depfile ./keep.o", "name the same file"),
        ("-", "name the output"),
    ] {
        let message = scratch.words(&format!("compile {options}")).failure(2);
        assert_contains(&message, reason);
    }
    assert!(scratch.read("keep.ll").starts_with(KEEP));
}

#[test]
#[ignore = "needs LLVM"]
fn debug_information_survives() {
    let scratch = Scratch::new();
    let source = "typedef long __attribute__((address_space(1))) *Box;\nBox make(void);\n\
                  long walk(Box box, int n) {\n  while (n--)\n    if (*make() > *box) box = make();\n  \
                  make();\n  return *box;\n}\n";
    scratch.write("walk.c", source);
    let options = [
        "-g",
        "-O1",
        "-Xclang",
        "-disable-llvm-passes",
        "-S",
        "-emit-llvm",
        "walk.c",
    ];
    scratch.llvm("clang", &options).success();
    scratch
        .words("compile walk.ll --adopt --gc statepoint-example --optimize")
        .success();
    assert_eq!(scratch.functions("walk.o")[0]["name"], "walk");
    scratch
        .llvm("llvm-dwarfdump", &["--verify", "walk.o"])
        .success();
    let listing = scratch.llvm("llvm-objdump", &["-dl", "walk.o"]).success();
    assert_contains(&listing, "walk.c:6");
}

#[test]
#[ignore = "needs LLVM and Make"]
fn make_rebuilds_when_the_configuration_or_a_hook_library_changes() {
    let scratch = samples();
    let keys =
        "[strategy.s]\nextends = 'statepoint-example'\nlibrary = 'my hooks.ll'\npoll.hook = 'poll'";
    scratch.write("tenure.toml", keys);
    scratch.module(
        "my hooks.ll",
        "define void @poll() {\n  call void @tenure_collect()\n  ret void\n}",
    );
    scratch
        .words("compile keep.ll --gc s --depfile keep.d")
        .success();
    scratch.write("Makefile", "keep.o:\n\ttrue\ninclude keep.d\n");
    let is_stale = |changed: &[&str]| {
        let mut make = scratch.command("make");
        run(make.arg("--question").args(changed)).status == Some(1)
    };
    assert!(!is_stale(&[]));
    for source in ["keep.ll", "tenure.toml", "my hooks.ll"] {
        assert!(
            is_stale(&["-W", source]),
            "{source}: {}",
            scratch.read("keep.d")
        );
    }
    assert!(!is_stale(&["-W", "main.ll"]));
}

#[test]
#[ignore = "needs LLVM"]
fn a_failure_of_llc_names_the_function_and_leaves_the_output_alone() {
    let scratch = Scratch::new();
    let broken = "\ndefine void @broken() {\n  call void asm \"no_such_instruction\", \"\"()\n  ret void\n}\n\
                  define void @later() {\n  ret void\n}";
    scratch.module("in.ll", &format!("{KEEP}{broken}"));
    scratch.write("in.o", "old");
    let outcome = scratch.words("compile in.ll --depfile in.d --format short");
    let message = outcome.failure(1);
    assert_contains(&message, "in.ll:8:");
    assert_contains(&message, "failed on `@broken`");
    assert_eq!(scratch.read("in.o"), "old");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 2);
}

/// The real `llc` may be done before the line appears, so a script stands in that takes its time.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs LLVM and util-linux's script"]
fn a_terminal_shows_that_llc_is_running() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, llc) = (samples(), crate::support::llvm_tool("llc"));
    let slow = format!("#!/bin/sh\nsleep 2\nexec '{}' \"$@\"\n", llc.display());
    let slow = scratch.write("slow/llc", slow);
    fs::set_permissions(slow, fs::Permissions::from_mode(0o755)).unwrap();
    let mut script = scratch.command("script");
    script
        .env("TENURE", env!("CARGO_BIN_EXE_tenure"))
        .env("TENURE_LLVM", scratch.path("slow"));
    let line = "\"$TENURE\" compile keep.ll";
    let shown = run(script.args(["--quiet", "--return", "--command", line, "/dev/null"]));
    assert_contains(&shown.success(), "tenure: llc (");
}

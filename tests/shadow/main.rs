//! The chain of shadow frames stays right across threads, fibers, jumps and exceptions.

#[path = "../support/mod.rs"]
mod support;

use std::fs;

use support::{Scratch, assert_contains, project_file, run};

fn source(name: &str) -> String {
    fs::read_to_string(project_file(&format!("tests/shadow/{name}"))).unwrap()
}

/// Leaves the result in `out.ll`.
fn lower(text: &str, options: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", text);
    let command = ["lower", "in.ll", "-o", "out.ll", "--check"];
    scratch
        .tenure_for_judge(&[&command, options].concat())
        .success();
    scratch
}

fn optimize(scratch: &Scratch, level: &str) {
    let arguments = [level, "-S", "out.ll", "-o", "out.ll"];
    scratch.llvm("opt", &arguments).success();
}

fn assert_runs(name: &str) {
    let scratch = lower(&source(&format!("{name}.ll")), &["--gc", "shadow"]);
    for level in ["-O0", "-O2"] {
        optimize(&scratch, level);
        let printed = scratch.judge("out.ll", level, &[]).success();
        assert_eq!(printed, source(&format!("{name}.out")), "{level}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn each_thread_has_its_own_chain() {
    assert_runs("two_threads_one_chain");
}

#[test]
#[ignore = "needs LLVM"]
fn declared_roots_have_a_frame_of_their_own() {
    assert_runs("declared_roots");
}

#[test]
#[ignore = "needs LLVM"]
fn setjmp_is_known_without_its_attribute() {
    assert_runs("setjmp_without_attribute");
}

#[test]
#[ignore = "needs LLVM"]
fn assembly_and_intrinsics_that_throw_unlink_the_frame() {
    assert_runs("throwing_assembly");
}

#[test]
#[ignore = "needs LLVM"]
fn a_fiber_uses_the_chain_of_the_thread_that_it_is_on() {
    for model in ["thread_local", "thread_local(initialexec)"] {
        let text = source("fiber_changes_thread.ll").replace("thread_local", model);
        let scratch = lower(&text, &[]);
        for level in ["-O0", "-O2"] {
            optimize(&scratch, level);
            let options = [level, "-relocation-model=pic", "-filetype=obj", "out.ll"];
            scratch.llvm("llc", &options).success();
            let driver = project_file("tests/shadow/fiber_changes_thread.c");
            let options = ["out.o", "-pthread", "-o", "fiber"];
            run(scratch.command("cc").arg(driver).args(options)).success();
            let printed = run(&mut scratch.command(scratch.path("fiber"))).success();
            assert_eq!(
                printed.matches(": 1\n").count(),
                2,
                "{model} {level}: {printed}"
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_library_that_is_loaded_late_finds_each_threads_chain() {
    let scratch = lower(&source("in_library.ll"), &[]);
    let driver = project_file("tests/shadow/in_library.c");
    let cc = |options: &[&str]| run(scratch.command("cc").arg(&driver).args(options)).success();
    let options = ["-O2", "-relocation-model=pic", "-filetype=obj", "out.ll"];
    scratch.llvm("llc", &options).success();
    cc(&["-DLIBRARY", "-fPIC", "-shared", "out.o", "-o", "library.so"]);
    cc(&["-pthread", "-o", "host"]);
    let printed = run(&mut scratch.command(scratch.path("host"))).success();
    assert_eq!(printed, "linked: 1\nsum: 42, unlinked: 1\n".repeat(2));
}

#[test]
fn only_x86_64_linux_has_the_chain_without_a_call() {
    for (triple, is_called) in [
        ("x86_64-unknown-linux-musl", false),
        ("x86_64-unknown-linux-android", true),
        ("x86_64-unknown-linux-gnux32", true),
        ("aarch64-unknown-linux-gnu", true),
    ] {
        let text = source("in_library.ll").replace("x86_64-unknown-linux-gnu", triple);
        let lowered = lower(&text, &[]).read("out.ll");
        let calls = lowered.contains("call ptr @tenure_root_chain()");
        assert_eq!(
            (calls, lowered.contains("@tlsdesc")),
            (is_called, !is_called),
            "{triple}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_optimiser_keeps_what_a_module_says_of_its_chain() {
    for chain in [
        "external global ptr",
        "linkonce global ptr null",
        "external thread_local(initialexec) global ptr",
    ] {
        let line = format!("@llvm_gc_root_chain = {chain}\n");
        let text = source("in_library.ll") + &line;
        let lowered = lower(&text, &["--optimize"]).read("out.ll");
        assert_contains(&lowered.replace("local_unnamed_addr ", ""), &line);
    }
}

fn holder(name: &str, strategy: &str) -> String {
    format!(
        "define void @{name}() gc \"{strategy}\" {{\n%slot = alloca ptr\n\
         call void @llvm.gcroot(ptr %slot, ptr null)\nret void\n}}\n"
    )
}

#[test]
fn the_chain_is_thread_local_unless_something_says_otherwise() {
    const LINUX: &str = "x86_64-unknown-linux-gnu";
    let (own, llvms) = (holder("own", "shadow"), holder("llvms", "shadow-stack"));
    let declared = format!("@llvm_gc_root_chain = external global ptr\n{own}");
    for (triple, text, is_thread_local) in [
        (LINUX, &own, true),
        ("arm64-apple-macosx", &own, true),
        ("x86_64-pc-windows-msvc", &own, true),
        ("thumbv7em-none-eabi", &own, false),
        ("riscv64-unknown-elf", &own, false),
        (LINUX, &declared, false),
        (LINUX, &llvms, false),
        (LINUX, &(llvms.clone() + &own), true),
    ] {
        let header = format!("target triple = \"{triple}\"\ndeclare void @llvm.gcroot(ptr, ptr)\n");
        let lowered = lower(&(header + text), &[]).read("out.ll");
        assert_contains(&lowered, "@llvm_gc_root_chain = ");
        for sign in ["thread_local", "@tenure_root_chain"] {
            assert_eq!(lowered.contains(sign), is_thread_local, "{lowered}");
        }
        assert_eq!(lowered.contains("comdat"), triple.contains("windows"));
    }
}

//! `tenure run`.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

mod support;

use support::{Outcome, Scratch, assert_contains, run, run_with_input};

const DECLARATIONS: &str = r#"
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_poll()
declare void @tenure_collect()
declare void @tenure_print(i64) "gc-leaf-function"
declare void @tenure_add_root(ptr) "gc-leaf-function"
declare i64 @tenure_collections() "gc-leaf-function"
declare i64 @tenure_live_objects() "gc-leaf-function"
"#;

/// Prints 42, the number of live objects and the number of collections.
const KEEPS_A_BOX: &str = r#"
define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  call void @tenure_poll()
  call void @tenure_collect()
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  %live = call i64 @tenure_live_objects()
  call void @tenure_print(i64 %live)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}"#;

/// A constructor stores a box in a global, which `main` reads after a collection.
const USES_A_GLOBAL: &str = r#"
@global = dso_local global ptr addrspace(1) null
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1000, ptr @start, ptr null }]

define internal void @start() gc "statepoint-example" {
  call void @tenure_add_root(ptr @global)
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  call void @tenure_collect()
  store i64 7, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr @global
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @tenure_collect()
  %box = load ptr addrspace(1), ptr @global
  %n = load i32, ptr addrspace(1) %box
  ret i32 %n
}"#;

const CALLS_C: &str = r#"
declare i32 @greet(ptr)
define i32 @main(i32 %count, ptr %arguments) {
  %status = call i32 @greet(ptr %arguments)
  ret i32 %status
}"#;

const STRATEGIES: &str = r#"
[strategy]
slots = { address-spaces = [1], roots = "stack-slots" }
shadow = { address-spaces = [1], roots = "shadow-stack" }
conservative = { address-spaces = [1], roots = "none", moving = false }
still = { address-spaces = [1], moving = false }
"#;

fn folder_with(program: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", format!("{program}{DECLARATIONS}"));
    scratch.write("tenure.toml", STRATEGIES);
    scratch
}

fn run_program(program: &str, options: &[&str]) -> Outcome {
    folder_with(program).tenure(&[&["run", "in.ll"], options].concat())
}

#[test]
#[ignore = "needs LLVM"]
fn moves_objects_under_each_kind_of_roots_and_says_so() {
    for options in [&["-O0"][..], &["-O2"], &["--gc=slots"], &["--gc=shadow"]] {
        let outcome = run_program(KEEPS_A_BOX, options).with_status(0);
        assert_eq!(outcome.stdout, "42\n1\n3\n");
        // A shadow frame is not linked until it has a reference.
        let frames = if options == ["--gc=shadow"] { 2 } else { 3 };
        let counts =
            format!("3 collections walked {frames} frames, and moved 2 roots and 2 objects");
        assert_contains(&outcome.stderr, &counts);
    }
}

/// Without a frame pointer, the walk takes an argument for a return address.
#[test]
#[ignore = "needs LLVM"]
fn shadow_frames_need_no_walk_across_a_shifted_frame() {
    let scratch = Scratch::new();
    let program = include_str!("programs/tail_call_grows_frame.ll");
    scratch.write("in.ll", program.replace("@rt_", "@tenure_"));
    let lowered = scratch.tenure_for_judge(&["lower", "in.ll", "--gc=shadow"]);
    let (lowered, anchor) = (lowered.success(), "\"frame-pointer\"=\"all\"");
    assert_contains(&lowered, anchor);
    for text in [lowered.replace(anchor, ""), lowered] {
        scratch.write("out.ll", text);
        let printed = scratch.tenure_for_judge(&["run", "out.ll"]).success();
        assert_eq!(printed, "907\n7\n");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn every_skips_safepoints_but_not_forced_collections() {
    assert_eq!(
        run_program(KEEPS_A_BOX, &["--every=100"]).success(),
        "42\n1\n1\n"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn a_run_that_tested_nothing_says_so() {
    let outcome = run_program("define i32 @main() { ret i32 0 }", &[]).with_status(0);
    assert_contains(&outcome.stderr, "this run tested no root");
}

#[test]
#[ignore = "needs LLVM"]
fn constructors_may_collect_and_the_status_is_the_programs() {
    for strategy in ["--gc=statepoint-example", "--gc=shadow"] {
        run_program(USES_A_GLOBAL, &[strategy]).with_status(7);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_stale_access_names_the_function_and_the_collection() {
    let forgetful = USES_A_GLOBAL.replace("call void @tenure_add_root(ptr @global)", "");
    let forgetful = forgetful.replace(
        "addrspace(1) null\n",
        "addrspace(1) null \"tenure-unlisted\"\n",
    );
    let message = run_program(&forgetful, &[]).failure(70);
    assert_contains(
        &message,
        "stale reference used in `main`: collection 3 of 3 moved or freed",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn links_c_files_and_passes_arguments_and_input() {
    let scratch = folder_with(CALLS_C);
    scratch.write(
        "my greeting.c",
        "#include <stdio.h>\nint greet(char **a) { return !printf(\"%s %c\", a[1], getchar()); }",
    );
    let arguments = [
        "run",
        "in.ll",
        "--link",
        "my greeting.c",
        "--link",
        "-lm",
        "--",
        "--hello",
    ];
    let outcome = run_with_input(scratch.tenure_command().args(arguments), b"x");
    assert_eq!(outcome.success(), "--hello x");
}

#[test]
#[ignore = "needs LLVM"]
fn reads_standard_input_and_leaves_no_file() {
    let scratch = folder_with(KEEPS_A_BOX);
    let temporary = Scratch::new();
    let mut command = scratch.tenure_command();
    command.args(["run", "-"]).env("TMPDIR", temporary.path(""));
    assert_eq!(
        run_with_input(&mut command, scratch.read("in.ll").as_bytes()).success(),
        "42\n1\n3\n"
    );
    assert_eq!(temporary.path("").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs LLVM"]
fn runs_a_module_that_was_meant_for_an_executable() {
    let program = r#"
@status = dso_local thread_local global i32 5
define dso_local i32 @main() {
  %status = load i32, ptr @status
  ret i32 %status
}
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIE Level", i32 2}"#;
    run_program(program, &[]).with_status(5);
}

#[test]
#[ignore = "needs LLVM"]
fn reports_a_signal() {
    let aborts =
        "declare void @abort()\ndefine i32 @main() {\n call void @abort()\n unreachable\n}";
    assert_contains(&run_program(aborts, &[]).failure(134), "SIGABRT");
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs LLVM"]
fn does_not_call_a_wild_address_null() {
    let wild = "define i32 @main() {
        %status = load i32, ptr inttoptr (i64 u0x100000000000000 to ptr)
        ret i32 %status
    }";
    let outcome = run_program(wild, &[]);
    assert_contains(&outcome.stderr, "outside the address space");
}

#[test]
#[ignore = "needs LLVM"]
fn names_a_missing_symbol() {
    let said = run_program(CALLS_C, &[]).failure(2);
    assert_contains(&said, "undefined symbol: greet; `--link`");
    assert!(!said.contains("collections"), "{said}");
    assert_contains(&run_program("", &[]).failure(2), "undefined symbol: main");
}

#[test]
fn says_what_to_install() {
    let scratch = folder_with(KEEPS_A_BOX);
    let mut command = scratch.tenure_command();
    command
        .args(["run", "in.ll"])
        .env("PATH", scratch.path(""))
        .env_remove("TENURE_LLVM");
    assert_contains(&run(&mut command).failure(2), "install LLVM");
}

#[test]
fn refuses_what_it_cannot_run() {
    let refusal = |option| run_program(KEEPS_A_BOX, &[option]).failure(2);
    assert_contains(
        &refusal("--gc=conservative"),
        "neither statepoints nor a shadow stack",
    );
    assert_contains(&refusal("--gc=still"), "does not allow objects to move");
    assert_contains(&refusal("--gc=mmtk"), "has hooks that need MMTk");
    let foreign = format!("target triple = \"riscv64-unknown-linux-gnu\"\n{KEEPS_A_BOX}");
    assert_contains(
        &run_program(&foreign, &[]).failure(2),
        "cannot run on this machine",
    );
    run_program("define i32 @main() { ret i64 0 }", &[]).with_status(1);
}

#[test]
#[ignore = "needs LLVM"]
fn finds_the_roots_of_an_object_that_llvm_lowered() {
    let scratch = folder_with(
        r#"declare void @foreign()
define i32 @main() gc "statepoint-example" {
  call void @foreign()
  ret i32 0
}"#,
    );
    let foreign = r#"define void @foreign() uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 9, ptr addrspace(1) %box
  call void @tenure_collect()
  %kept = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %kept)
  ret void
}"#;
    scratch.write("foreign.ll", format!("{foreign}{DECLARATIONS}"));
    let rewrite = [
        "-passes=rewrite-statepoints-for-gc",
        "foreign.ll",
        "-o",
        "foreign.bc",
    ];
    scratch.llvm("opt", &rewrite).success();
    let compile = ["-filetype=obj", "-relocation-model=pic", "foreign.bc"];
    scratch.llvm("llc", &compile).success();
    let printed = scratch
        .tenure(&["run", "in.ll", "--link=foreign.o"])
        .success();
    assert_eq!(printed, "9\n");
}

#[test]
#[ignore = "needs LLVM"]
fn runs_the_constructor_of_a_library_that_supplies_no_hook() {
    let scratch = Scratch::new();
    let library = r#"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @greet, ptr null }]
declare void @tenure_print(i64) "gc-leaf-function"
define internal void @greet() {
  call void @tenure_print(i64 5)
  ret void
}"#;
    scratch.write("hooks.ll", library);
    let strategy = "strategy.greeting = { address-spaces = [1], library = 'hooks.ll' }";
    scratch.write("tenure.toml", strategy);
    scratch.write("in.ll", r#"define i32 @main() gc "greeting" { ret i32 0 }"#);
    assert_eq!(scratch.tenure(&["run", "in.ll"]).success(), "5\n");
}

//! What `lower --jit` writes and refuses. `python/tests` and `capi/tests` run such code.

mod support;

use std::fs;

use support::{Outcome, Scratch, assert_contains, project_file, project_files};

fn lower(scratch: &Scratch, file: &str, gc: &str) -> Outcome {
    let config = project_file("tests/judge/tenure.toml");
    let options = ["--jit=tables", "--check", "-o", "out.ll", "--format=short"];
    let mut command = scratch.tenure_command();
    command.args(["lower", file, "--gc", gc]).args(options);
    support::run(command.arg("--config").arg(config))
}

#[test]
fn every_program_lowers_without_a_chain_or_assembly_of_its_own() {
    let scratch = Scratch::new();
    for program in project_files("tests/programs", "ll") {
        for gc in ["statepoint-example", "shadow"] {
            lower(&scratch, program.to_str().unwrap(), gc).success();
            let lowered = scratch.read("out.ll");
            assert_contains(&lowered, "@tables = constant");
            let mut chain = lowered
                .lines()
                .filter(|it| it.contains("llvm_gc_root_chain"));
            assert!(
                chain.all(|it| it.contains("= available_externally")),
                "{lowered}"
            );
            assert!(
                !lowered.contains("module asm") && !lowered.contains("define weak"),
                "{lowered}"
            );
        }
    }
}

#[test]
fn code_that_would_bypass_the_chain_of_the_host_is_refused() {
    let direct = r#"
        @llvm_gc_root_chain = external global ptr
        define ptr @newest() gc "shadow-stack" {
          %frame = load ptr, ptr @llvm_gc_root_chain
          ret ptr %frame
        }"#;
    let built_by_llc = r#"
        declare void @collect()
        declare void @llvm.gcroot(ptr, ptr)
        define void @f() gc "shadow-stack" {
          %pair = alloca { ptr, ptr }
          call void @llvm.gcroot(ptr %pair, ptr @f)
          call void @collect()
          ret void
        }"#;
    let scratch = Scratch::new();
    for (text, line) in [(direct, 2), (built_by_llc, 6)] {
        scratch.write("in.ll", text);
        let message = lower(&scratch, "in.ll", "shadow-stack").failure(1);
        assert!(message.starts_with(&format!("in.ll:{line}:")), "{message}");
        assert_contains(&message, "error[cannot-lower]");
    }
}

#[test]
fn the_variables_of_a_hook_library_are_the_host_s() {
    let scratch = Scratch::new();
    let config =
        "[strategy.s]\nextends = 'statepoint-example'\nlibrary = 'hooks.ll'\npoll.hook = 'poll'";
    scratch.write("tenure.toml", config);
    scratch.write(
        "in.ll",
        r#"@own = weak_odr global i64 1
           @declared = external global i64
           declare void @other()
           define void @f() gc "s" {
             call void @other()
             ret void
           }"#,
    );
    let library = "@declared = dso_local global i64 0\n@count = internal global i64 0
        @steps = constant [2 x i64] [i64 1, i64 2]
        declare void @stop()
        define void @poll() {
          call void @stop()
          %n = load i64, ptr @declared
          store i64 %n, ptr @count
          store ptr @steps, ptr @declared
          ret void
        }";
    let lower = [
        "lower",
        "in.ll",
        "--jit=tables",
        "--check",
        "--format=short",
    ];
    scratch.write("hooks.ll", library);
    let lowered = scratch.tenure(&lower).success();
    assert_contains(&lowered, "@own = weak_odr global i64 1");
    assert_contains(&lowered, "@declared = external global i64\n");
    assert_contains(&lowered, "@steps = external global [2 x i64]\n");
    assert_contains(&lowered, "@tenure.library.count = external global i64\n");

    scratch.write("hooks.ll", library.replace("internal", "thread_local"));
    let message = scratch.tenure(&lower).failure(1);
    assert_contains(&message, "hooks.ll:2:1: error[cannot-lower]");
}

#[test]
fn roots_that_the_runtime_cannot_read_are_refused() {
    let list = project_file("examples/list.ll");
    let message = lower(&Scratch::new(), list.to_str().unwrap(), "gcroot").failure(1);
    assert_contains(&message, "cannot describe the roots `gcroot`");
}

#[test]
fn a_front_end_s_personality_is_reached_through_one_of_the_module_s_own() {
    let (scratch, program) = (
        Scratch::new(),
        project_file("tests/programs/invoke_catch.ll"),
    );
    lower(&scratch, program.to_str().unwrap(), "slots").success();
    let lowered = scratch.read("out.ll");
    assert_contains(
        &lowered,
        "personality ptr @__gxx_personality_v0.for.tables ",
    );
    assert!(!lowered.contains("personality ptr @__gxx_personality_v0 "));
}

#[test]
fn a_target_without_the_runtime_is_refused() {
    let scratch = Scratch::new();
    scratch.write("in.ll", r#"target triple = "arm64-apple-macosx""#);
    assert_contains(&lower(&scratch, "in.ll", "shadow").failure(2), "need ELF");
}

#[test]
#[ignore = "needs LLVM"]
fn the_object_exports_its_tables_and_keeps_its_stack_map_local() {
    let (scratch, list) = (
        Scratch::new(),
        fs::read_to_string(project_file("examples/list.ll")).unwrap(),
    );
    for architecture in ["x86_64", "aarch64"] {
        scratch.write(
            "in.ll",
            format!("target triple = \"{architecture}-linux-gnu\"\n{list}"),
        );
        for (gc, llc) in [
            ("slots", "llc-16"),
            ("shadow", "llc-19"),
            ("shadow", "llc-22"),
        ] {
            lower(&scratch, "in.ll", gc).success();
            support::run(scratch.command(llc).args([
                "-O0",
                "-relocation-model=pic",
                "-filetype=obj",
                "out.ll",
            ]))
            .success();
            let symbols = scratch.llvm("llvm-nm", &["out.o"]).success();
            assert_contains(&symbols, " D tables\n");
            assert_contains(&symbols, " r __LLVM_StackMaps\n");
            assert_eq!(symbols.contains(" U tenure_root_chain\n"), gc == "shadow");
            assert!(!symbols.contains("llvm_gc_root_chain"), "{symbols}");
            // ORC would share a weak symbol among modules, and free it with the first.
            let mut weak = symbols.lines().filter(|it| it.contains(" V "));
            assert!(weak.all(|it| it.ends_with(".tables")), "{symbols}");
        }
    }
}

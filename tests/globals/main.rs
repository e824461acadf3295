//! The table of globals, from lowering to a collector.

#[path = "../support/mod.rs"]
mod support;

use support::{Scratch, assert_contains, project_file, run};

const SHAPES: &str = include_str!("shapes.ll");
const NUMBERS: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n";

/// Hands `@kept` to a function that fills it, and returns the number in it after a collection.
const USES_KEPT: &str = r#"
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
@where = external global ptr

define i32 @main() gc "statepoint-example" {
  %slot = load ptr, ptr @where
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i32 42, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr %slot
  call void @tenure_collect()
  %again = load ptr addrspace(1), ptr %slot
  %n = load i32, ptr addrspace(1) %again
  ret i32 %n
}"#;
const DATA_ONLY: &str = "@kept = global ptr addrspace(1) null\n@where = global ptr @kept";

fn lowered(source: &str, options: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", source);
    let command = [&["lower", "--check", "in.ll", "-o", "out.ll"], options].concat();
    scratch.tenure_for_judge(&command).success();
    scratch
}

fn compile(scratch: &Scratch, file: &str, object: &str) {
    let options = ["-relocation-model=pic", "-data-sections", "-filetype=obj"];
    scratch
        .llvm("llc", &[&options[..], &[file, "-o", object]].concat())
        .success();
}

fn entries(text: &str) -> usize {
    text.matches("section \"tenure_globals\"").count()
}

#[test]
#[ignore = "needs LLVM"]
fn every_shape_survives_under_each_kind_of_roots_and_after_optimising() {
    for strategy in ["statepoint-example", "slots", "shadow"] {
        let scratch = lowered(SHAPES, &["--gc", strategy]);
        scratch
            .llvm("opt", &["-O2", "-S", "out.ll", "-o", "fast.ll"])
            .success();
        for file in ["out.ll", "fast.ll"] {
            let outcome = scratch.tenure_for_judge(&["run", file, "--link=-Wl,--gc-sections"]);
            assert_eq!(outcome.success(), NUMBERS, "{strategy} {file}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_judge_reads_the_table_after_each_linker() {
    let scratch = lowered(&SHAPES.replace("@tenure_", "@rt_"), &[]);
    compile(&scratch, "out.ll", "out.o");
    let flags = ".llvm_stackmaps=alloc,load,data";
    scratch
        .llvm("llvm-objcopy", &["--set-section-flags", flags, "out.o"])
        .success();
    let judge = ["judge", "plain_chain"].map(|it| project_file(&format!("tests/judge/{it}.c")));
    run(scratch.command("cc").args(["-fPIC", "-c"]).args(judge)).success();
    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld"] {
        let options = [
            "-pie",
            "-s",
            "-Wl,--gc-sections,-z,text",
            "out.o",
            "judge.o",
            "plain_chain.o",
        ];
        scratch
            .llvm("clang", &[&[linker], &options[..]].concat())
            .success();
        let mut program = scratch.command(scratch.path("a.out"));
        assert_eq!(run(&mut program).success(), NUMBERS, "{linker}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn two_modules_may_list_one_variable() {
    let twin = SHAPES
        .replace("define i32 @main", "define i32 @twin")
        .replace(
            "@lanes = global <2 x ptr addrspace(1)> zeroinitializer",
            "@lanes = external global <2 x ptr addrspace(1)>",
        )
        .replace("@packed = global", "@packed = weak global")
        .replace("@fixed = constant", "@fixed = weak constant")
        .replace("@index = global", "@index = weak global");
    // A local of a comdat may not be named from outside it, and an unnamed global has no twin.
    let twin = twin
        .replace("ptr @member", "ptr @single")
        .replace("@0", "@other");
    let scratch = lowered(&twin, &[]);
    scratch.write("main.ll", SHAPES);
    compile(&scratch, "out.ll", "twin.o");
    assert_eq!(
        scratch
            .tenure(&["run", "main.ll", "--link=twin.o"])
            .success(),
        NUMBERS
    );
    scratch
        .tenure(&["lower", "main.ll", "-o", "main.ll"])
        .success();
    scratch
        .tenure(&["link", "main.ll", "out.ll", "-o", "both.ll"])
        .success();
    assert_eq!(scratch.tenure(&["run", "both.ll"]).success(), NUMBERS);
}

#[test]
#[ignore = "needs LLVM"]
fn a_module_of_data_needs_a_strategy() {
    let scratch = lowered(DATA_ONLY, &["--gc=statepoint-example"]);
    assert_contains(
        &scratch.tenure(&["lower", "in.ll"]).failure(1),
        "names no strategy",
    );
    compile(&scratch, "out.ll", "data.o");
    scratch.write("main.ll", USES_KEPT);
    scratch
        .tenure(&["run", "main.ll", "--link=data.o"])
        .with_status(42);
    assert_eq!(
        scratch.tenure(&["lower", "out.ll"]).success(),
        scratch.read("out.ll")
    );
}

#[test]
fn lowering_again_adds_only_what_is_new() {
    let scratch = lowered(SHAPES, &[]);
    let once = scratch.read("out.ll");
    assert_eq!(entries(&once), 11);
    assert_eq!(scratch.tenure(&["lower", "out.ll"]).success(), once);
    let more = "@more = global ptr addrspace(1) null\ndefine void @f() gc \"coreclr\" { ret void }";
    scratch.write("more.ll", format!("{once}{more}"));
    assert_eq!(
        entries(&scratch.tenure(&["lower", "more.ll"]).success()),
        12
    );
}

#[test]
fn declarations_are_listed_by_those_who_write_them() {
    let source = r#"
        @read = external global ptr addrspace(1)
        @written = external global ptr addrspace(1)
        @optional = extern_weak global ptr addrspace(1)
        define void @f() gc "statepoint-example" {
          %p = load ptr addrspace(1), ptr @read
          store ptr addrspace(1) %p, ptr @written
          store ptr addrspace(1) %p, ptr @optional
          ret void
        }"#;
    let text = lowered(source, &[]).read("out.ll");
    assert_eq!(entries(&text), 1);
    assert_contains(&text, "{ ptr @written, i64 1, i64 8 }");
}

#[test]
fn a_hook_library_s_variables_are_listed() {
    let scratch = Scratch::new();
    let library = "@last = internal global ptr addrspace(1) null
        define void @log(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) {
          store ptr addrspace(1) %value, ptr @last
          ret void
        }";
    scratch.write("hooks.ll", library);
    let keys = "address-spaces = [1]\nlibrary = 'hooks.ll'\nbarriers.post-write = 'log'";
    scratch.write("tenure.toml", format!("[strategy.mine]\n{keys}"));
    let store = "store ptr addrspace(1) %p, ptr addrspace(1) %p";
    let source = format!("define void @f(ptr addrspace(1) %p) gc \"mine\" {{ {store} ret void }}");
    scratch.write("in.ll", source);
    let text = scratch.tenure(&["lower", "in.ll"]).success();
    assert_contains(&text, "{ ptr @tenure.library.last, i64 1, i64 8 }");
}

#[test]
fn global_dce_removes_an_entry_with_its_variable() {
    let dead = "@dead = internal global { i64, ptr addrspace(1) } zeroinitializer";
    let alone = "define void @f() gc \"coreclr\" { ret void }";
    for (rest, left) in [(SHAPES, 11), (alone, 0)] {
        let scratch = lowered(&format!("{dead}\n{rest}"), &[]);
        assert_eq!(entries(&scratch.read("out.ll")), left + 1);
        let text = scratch
            .tenure(&["opt", "out.ll", "--passes=global-dce"])
            .success();
        assert_eq!(entries(&text), left);
        assert_eq!(text.contains("llvm.used"), left > 0);
        assert!(
            !text.contains("dead") && !text.contains("i64 }] zeroinitializer"),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_table_compiles_for_other_object_formats() {
    let source = SHAPES
        .replace("addrspace(1)", "addrspace(3)")
        .replace("$group = comdat any", "")
        .replace(", comdat($group)", "")
        .replace(", comdat", "")
        .replace("@0 = common", "@0 = internal")
        .replace("addrspace(3) global {", "global {")
        .replace("@fixed = constant ptr addrspace(3) @object", "")
        .replace(
            "ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @object",
            "ptr getelementptr (i8, ptr @object",
        )
        .replace("addrspacecast (ptr addrspace(3) @object to ptr)", "@object");
    for triple in [
        "arm64-apple-macosx",
        "x86_64-pc-windows-msvc",
        "wasm32-unknown-unknown",
        "armv7-linux-gnueabihf",
    ] {
        let scratch = Scratch::new();
        scratch.write(
            "tenure.toml",
            "[strategy.mine]\naddress-spaces = [3]\nroots = 'shadow-stack'",
        );
        scratch.write("in.ll", format!("target triple = \"{triple}\"\n{source}"));
        scratch
            .tenure(&["lower", "--gc=mine", "in.ll", "-o", "out.ll"])
            .success();
        scratch
            .llvm("llc", &["-filetype=obj", "out.ll", "-o", "out.o"])
            .success();
        assert_contains(&scratch.read("out.o"), "tenure_globals");
    }
}

#[test]
fn a_long_lived_context_frees_entries_with_their_variables() {
    let mut pipeline = tenure::Pipeline::new().unwrap();
    let session = pipeline.context_mut().add_module();
    let source = r#"
        @last = internal global ptr addrspace(1) null
        define internal void @trace(ptr addrspace(1) %p) gc "statepoint-example" {
          store ptr addrspace(1) %p, ptr @last
          ret void
        }"#;
    let mut pins = Vec::new();
    for _ in 0..2 {
        let module = pipeline.parse("trace", source).unwrap();
        pipeline.lower(module).unwrap();
        let context = pipeline.context_mut();
        let function = context.find_global(module, "trace").unwrap();
        context.discard_body(function);
        pins.push(context.pin(function));
        pipeline.link_into(session, module).unwrap();
    }
    // Each function has a variable and an entry, and they share `llvm.used`.
    for left in [7, 4, 0] {
        pipeline.collect();
        assert_eq!(pipeline.context().module(session).globals().len(), left);
        pins.pop();
    }
}

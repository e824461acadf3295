//! Lowered code under node, on the runtime as it is built for wasm32.

mod support;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, process::Command};

use support::{Outcome, Scratch, assert_contains, llvm_tool, project_file, run};

const TARGET: &str = "wasm32-unknown-unknown";

/// `CROSS_RUSTC` may name a compiler that has the standard library of wasm32.
static RUNTIME: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wasm32");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "-p", "tenure-runtime", "--target", TARGET]);
    if let Some(rustc) = env::var_os("CROSS_RUSTC") {
        cargo.env("RUSTC", rustc).arg("--ignore-rust-version");
    }
    run(cargo.arg("--target-dir").arg(&folder)).success();
    folder.join(TARGET).join("debug/libtenure_runtime.a")
});

fn example(file: &str) -> String {
    fs::read_to_string(project_file("examples/wasm").join(file)).unwrap()
}

/// Prints the value of `expression`, in which `it` has the functions of the program.
fn evaluate(program: &str, level: &str, link: &[&str], expression: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("program.ll", program);
    scratch.write("tenure.toml", example("tenure.toml"));
    scratch.tenure(&["compile", "program.ll", level]).success();
    let mut clang = scratch.command(llvm_tool("clang"));
    clang.args([
        "--target=wasm32",
        "-O2",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-nostdlib",
    ]);
    clang.arg("-I").arg(project_file("gc-runtime/include"));
    clang.arg(project_file("examples/wasm/collector.c"));
    clang.arg("program.o").arg(&*RUNTIME).args(link);
    run(clang.args(["-Wl,--no-entry,--export-dynamic", "-o", "program.wasm"])).success();
    let load = "const it = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync('program.wasm'))).exports";
    run(scratch
        .command("node")
        .args(["-p", &format!("{load}; `${{{expression}}}`")]))
}

const EVERY_PLACE: &str =
    "[it.in_frames(20), it.in_an_array(), it.in_a_dynamic_array(6), it.in_globals(10)]";

#[test]
#[ignore = "needs LLVM, node, and Rust's standard library for wasm32"]
fn every_kind_of_root_moves() {
    // With the stack last, the tables of runs lie in the first page.
    for (level, layout) in [
        ("-O0", "-Wl,--stack-first"),
        ("-O2", "-Wl,--no-stack-first"),
    ] {
        let printed = evaluate(&example("program.ll"), level, &[layout], EVERY_PLACE);
        assert_eq!(printed.success(), "210,20,56,59\n", "{level}");
    }
}

#[test]
#[ignore = "needs LLVM, node, and Rust's standard library for wasm32"]
fn a_program_without_globals_links() {
    let program = example("program.ll");
    let (program, _) = program.split_once("define i32 @in_globals").unwrap();
    let code = program.lines().filter(|line| !line.starts_with('@'));
    let printed = evaluate(
        &Vec::from_iter(code).join("\n"),
        "-O2",
        &[],
        "it.in_frames(4)",
    );
    assert_eq!(printed.success(), "10\n");
}

#[test]
#[ignore = "needs LLVM, node, and Rust's standard library for wasm32"]
fn the_collector_shows_a_lost_root() {
    let global = "@last = internal global ptr addrspace(3) null";
    let program = example("program.ll").replace(global, &format!("{global} \"tenure-unlisted\""));
    let message = evaluate(&program, "-O2", &[], EVERY_PLACE).failure(1);
    assert_contains(&message, "memory access out of bounds");
}

/// Makes `in.ll` and `out.o` under a strategy `web` that has these keys.
fn compile_module(keys: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tenure.toml", format!("[strategy.web]\n{keys}"));
    scratch.write(
        "in.ll",
        format!("target triple = \"wasm32-unknown-unknown\"{text}"),
    );
    scratch
        .tenure(&["compile", "in.ll", "-o", "out.o"])
        .success();
    scratch
}

#[test]
#[ignore = "needs LLVM"]
fn a_barrier_takes_the_address_of_a_global() {
    let keys = "address-spaces = [3]\nroots = 'shadow-stack'\nbarriers = { post-write = 'post', globals = true }";
    let text = r#"
        @last = global ptr addrspace(3) null
        define void @keep(ptr addrspace(3) %object) gc "web" {
          store ptr addrspace(3) %object, ptr @last
          ret void
        }"#;
    let scratch = compile_module(keys, text);
    assert_contains(&scratch.llvm("llvm-nm", &["out.o"]).success(), "U post");
}

#[test]
#[ignore = "needs LLVM"]
fn a_native_call_keeps_its_argument_alive() {
    let keys = "address-spaces = [3]\nroots = 'shadow-stack'\nmoving = false
        native = { enter = 'enter', leave = 'leave', functions = ['draw'] }";
    let text = r#"
        declare ptr addrspace(3) @make()
        declare void @draw(ptr addrspace(3))
        define void @show() gc "web" {
          %object = call ptr addrspace(3) @make()
          call void @draw(ptr addrspace(3) %object)
          ret void
        }"#;
    let scratch = compile_module(keys, text);
    let lowered = scratch.tenure(&["lower", "in.ll", "--check"]).success();
    assert_contains(&lowered, "store ptr addrspace(3) %object");
}

#[test]
#[ignore = "needs LLVM"]
fn a_base_may_lie_in_another_space() {
    let keys = "address-spaces = [3, 4]\nroots = 'shadow-stack'";
    let text = r#"
        declare void @collect()
        define i32 @read(i1 %which, ptr addrspace(3) %one, ptr addrspace(4) %other) gc "web" {
          %bits = ptrtoint ptr addrspace(3) %one to i32
          %cast = inttoptr i32 %bits to ptr addrspace(4)
          %either = select i1 %which, ptr addrspace(4) %cast, ptr addrspace(4) %other
          call void @collect()
          %field = load i32, ptr addrspace(4) %either
          ret i32 %field
        }"#;
    let scratch = compile_module(keys, text);
    let lowered = scratch.tenure(&["lower", "in.ll", "--check"]).success();
    assert!(!lowered.contains("addrspacecast"), "{lowered}");
}

//! `tenure stackmap`.

mod support;

use std::fs;

use serde_json::{Value, json};
use support::{Scratch, assert_contains, project_file, run};

/// Lowered by hand, so that the expected locations do not depend on tenure's choices.
const LOWERED: &str = r#"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define ptr addrspace(1) @pair(ptr %f, ptr addrspace(1) %base, ptr addrspace(1) %inside) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 5, i32 0,
      ptr elementtype(void ()) %f, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %inside) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  ret ptr addrspace(1) %moved
}

define internal void @runs(ptr %f, i64 %at) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 6, i32 0,
      ptr elementtype(void ()) %f, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i32 9, i64 %at, i64 8, i64 3, i64 16, i32 u0x7E4E0001) ]
  ret void
}

define i32 @main() {
  ret i32 0
}
"#;

/// A folder with `in.o`.
fn compiled_for(triple: &str, flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", LOWERED);
    let fixed = [
        "in.ll",
        "-filetype=obj",
        "-relocation-model=pic",
        "-o",
        "in.o",
        "-mtriple",
        triple,
    ];
    scratch.llvm("llc", &[&fixed, flags].concat()).success();
    scratch
}

fn functions(scratch: &Scratch, binary: &str) -> Vec<Value> {
    let lines = scratch
        .tenure(&["stackmap", binary, "--format=json"])
        .success();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn names(scratch: &Scratch, binary: &str) -> Value {
    functions(scratch, binary)
        .iter()
        .map(|function| function["name"].clone())
        .collect()
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_finds_the_stack_map_of_a_lowered_object() {
    let scratch = Scratch::new();
    let example = project_file("examples/list.ll");
    let lower = ["lower", example.to_str().unwrap(), "-o", "in.ll"];
    scratch.tenure(&lower).success();
    scratch.llvm("llc", &["in.ll", "-filetype=obj"]).success();
    let listing = scratch.llvm("llvm-readobj", &["--stackmap", "in.o"]);
    assert_contains(&listing.success(), "Num Functions: 2");
}

#[test]
#[ignore = "needs LLVM"]
fn shows_roots_and_costs() {
    let scratch = compiled_for("x86_64-linux-gnu", &[]);
    let table = "\
SAFEPOINTS     FRAME  MAP BYTES  FUNCTION
         1        24        112  pair
         1         8        160  runs
         2                  288  (all, with headers and constants)
";
    assert_eq!(
        scratch
            .tenure(&["stackmap", "in.o", "--format=short"])
            .success(),
        table
    );
    let text = scratch.tenure(&["stackmap", "in.o"]).success();
    assert_contains(&text, "] derived from [rsp+");
    assert_contains(&text, "run of 3 at [rsp+0] + 8 by 16, deopt 9\n");
    assert_contains(&text, table);
}

#[test]
#[ignore = "needs LLVM"]
fn json_has_each_location() {
    let functions = functions(&compiled_for("aarch64-linux-gnu", &[]), "in.o");
    let pair = &functions[0]["safepoints"][0];
    assert_eq!(pair["id"], 5);
    assert_eq!(pair["statepoint"]["pairs"][0]["base"]["register"], "sp");
    let run = &functions[1]["safepoints"][0]["statepoint"]["runs"][0];
    assert_eq!(run["count"], json!({ "kind": "constant", "value": 3 }));
    assert_eq!(functions[1]["map_bytes"], 160);
}

#[test]
#[ignore = "needs LLVM"]
fn names_functions_in_each_object_format() {
    for (triple, flags, expected) in [
        (
            "x86_64-linux-gnu",
            &["-function-sections"][..],
            ["pair", "runs"],
        ),
        ("riscv64-linux-gnu", &[], ["pair", "runs"]),
        ("x86_64-windows-msvc", &[], ["pair", "runs"]),
        ("x86_64-apple-macos", &[], ["_pair", "_runs"]),
        ("arm64-apple-macos", &[], ["_pair", "_runs"]),
    ] {
        assert_eq!(
            names(&compiled_for(triple, flags), "in.o"),
            json!(expected),
            "{triple}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs LLVM"]
fn names_functions_however_they_are_linked() {
    let scratch = compiled_for(&format!("{}-linux-gnu", std::env::consts::ARCH), &[]);
    let link = |flag| run(scratch.command("cc").args(["in.o", "-Wl,-z,notext", flag])).success();
    for kind in ["-no-pie", "-pie", "-shared"] {
        link(kind);
        assert_eq!(names(&scratch, "a.out"), json!(["pair", "runs"]), "{kind}");
    }
    link("-s");
    assert_eq!(names(&scratch, "a.out"), json!([null, null]));
    assert_contains(
        &scratch
            .tenure(&["stackmap", "a.out", "--format=short"])
            .success(),
        "112  0x",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn locates_damage() {
    let scratch = compiled_for("x86_64-linux-gnu", &[]);
    let mut bytes = fs::read(scratch.path("in.o")).unwrap();
    let header = bytes
        .windows(8)
        .position(|bytes| bytes == [3, 0, 0, 0, 2, 0, 0, 0])
        .unwrap();
    bytes[header + 12] = 9;
    scratch.write("bad.o", bytes);
    let message = scratch.tenure(&["stackmap", "bad.o"]).failure(2);
    assert_contains(
        &message,
        "cannot decode bad.o: malformed stack map at byte 0",
    );
}

#[test]
fn says_why_a_file_has_no_map() {
    let scratch = Scratch::new();
    scratch.write("in.ll", LOWERED);
    for (file, reason) in [
        ("in.ll", "it is not an object file"),
        ("absent", "cannot read absent"),
        (env!("CARGO_BIN_EXE_tenure"), "it has no stack map"),
    ] {
        assert_contains(&scratch.tenure(&["stackmap", file]).failure(2), reason);
    }
}

//! Objects from the user's own `llc`, through the command and through the library.

use serde_json::{Value, json};
use tenure::table::{CompactTable, convert};

use crate::support::{Scratch, assert_contains};
use crate::{ELF_TARGETS, samples};

/// Has an ID, deopt operands, a derived pointer, and a run with a space.
const LOWERED: &str = r#"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define ptr addrspace(1) @all(ptr %f, ptr addrspace(1) %base, ptr addrspace(1) %inside, i64 %at) uwtable gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 5, i32 0,
      ptr elementtype(void ()) %f, i32 0, i32 0, i32 0, i32 0) [
      "deopt"(i64 1099511627776, i64 %at, i64 %at, i64 0, i64 0, i64 -544, i64 %at, i64 8, i64 3, i64 4, i32 u0x7E4E0002),
      "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %inside) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  ret ptr addrspace(1) %moved
}
"#;

/// A folder with `in.o`.
fn compiled(text: &str, target: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", text);
    let options = [
        "in.ll",
        "-filetype=obj",
        "-relocation-model=pic",
        "-mtriple",
        target,
    ];
    scratch.llvm("llc", &options).success();
    scratch
}

#[test]
#[ignore = "needs LLVM"]
fn ids_deopt_operands_spaces_and_derived_pointers_survive() {
    for target in ELF_TARGETS {
        let scratch = compiled(LOWERED, target);
        scratch.words("convert in.o -o out.o").success();
        let [before, after] = ["in.o", "out.o"].map(|it| scratch.functions(it).remove(0));
        for key in ["name", "address", "frame_size", "safepoints"] {
            assert_eq!(before[key], after[key], "{key} on {target}");
        }
        let size = |function: &Value| function["map_bytes"].as_u64().unwrap();
        assert!(4 * size(&after) < size(&before));
        let listing = scratch.words("stackmap out.o").success();
        for part in [
            "derived from",
            "(space 271, compressed)",
            "deopt 1099511627776",
        ] {
            assert_contains(&listing, part);
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_library_converts_bytes_as_the_command_does_and_only_once() {
    let scratch = compiled(LOWERED, ELF_TARGETS[0]);
    let converted = convert(&scratch.bytes("in.o"), &CompactTable).unwrap();
    scratch.words("convert in.o").success();
    assert_eq!(scratch.bytes("in.o"), converted);
    assert_eq!(convert(&converted, &CompactTable).unwrap(), converted);
}

#[test]
#[ignore = "needs LLVM"]
fn a_stack_map_with_other_records_stays_beside_the_table() {
    let plain = "define void @plain(i64 %n) uwtable {\n  \
                 call void (i64, i32, ...) @llvm.experimental.stackmap(i64 7, i32 0, i64 %n)\n  ret void\n}\n\
                 declare void @llvm.experimental.stackmap(i64, i32, ...)";
    let scratch = compiled(&format!("{LOWERED}{plain}"), ELF_TARGETS[0]);
    scratch.words("convert in.o").success();
    let mut names = Vec::from_iter(
        scratch
            .functions("in.o")
            .iter()
            .map(|it| it["name"].clone()),
    );
    names.sort_by_key(Value::to_string);
    assert_eq!(json!(names), json!(["all", "all", "plain"]));

    scratch.words("convert in.o -o again.o").success();
    assert!(scratch.bytes("again.o") == scratch.bytes("in.o"));
}

#[test]
#[ignore = "needs LLVM"]
fn a_damaged_object_gets_a_result_or_an_error() {
    let object = compiled(LOWERED, ELF_TARGETS[0]).bytes("in.o");
    for length in 0..object.len() {
        assert!(
            convert(&object[..length], &CompactTable).is_err(),
            "{length}"
        );
    }
    let mut refused = 0;
    for position in 0..object.len() {
        for value in [0, 1, 2, 4, 17, 0x7F, 0x80, 0xFF] {
            let mut damaged = object.clone();
            damaged[position] = value;
            refused += usize::from(convert(&damaged, &CompactTable).is_err());
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_file_that_is_no_object_is_left_alone() {
    let scratch = samples();
    let text = scratch.read("keep.ll");
    assert_contains(
        &scratch.words("convert keep.ll").failure(2),
        "keep.ll: cannot write the table",
    );
    assert_eq!(scratch.read("keep.ll"), text);
}

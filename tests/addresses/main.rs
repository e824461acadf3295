//! Addresses and copies that an optimiser, a union or a library could hide.

#[path = "../support/mod.rs"]
mod support;

use support::{Outcome, Scratch, assert_contains, project_file};

fn path(name: &str) -> String {
    let path = project_file("tests/addresses").join(name);
    path.to_str().unwrap().to_owned()
}

fn lower(scratch: &Scratch, file: &str, options: &[&str]) -> Outcome {
    let command = ["lower", file, "--check", "--config", &path("tenure.toml")];
    scratch.tenure(&[&command, options].concat())
}

fn lowered(name: &str, options: &[&str]) -> String {
    lower(&Scratch::new(), &path(name), options).success()
}

/// Lowers C or C++ to `out.ll`.
fn adopt(scratch: &Scratch, name: &str, level: u8) -> Outcome {
    let (source, optimize) = (path(name), format!("--optimize={level}"));
    let flags = format!("-w -O{level} -fPIC -S -emit-llvm -Xclang -disable-llvm-passes -o in.ll");
    let arguments = Vec::from_iter(flags.split(' ').chain([&*source]));
    scratch.llvm("clang", &arguments).success();
    lower(
        scratch,
        "in.ll",
        &["-o", "out.ll", "--adopt", "--gc", "c", &optimize],
    )
}

#[test]
#[ignore = "needs LLVM"]
fn an_address_that_is_taken_again_is_the_new_one() {
    for (name, printed) in [("rehash.c", "1\n"), ("raw_pointer_to_leaf.c", "hi\nhi\n")] {
        for level in [0, 2] {
            let scratch = Scratch::new();
            adopt(&scratch, name, level).success();
            assert_eq!(scratch.judge("out.ll", "-O2", &[]).success(), printed);
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_union_that_a_callee_writes_is_refused() {
    for name in ["union_set_by_callee.c", "union_made_by_callee.c"] {
        let said = adopt(&Scratch::new(), name, 0).failure(1);
        assert_contains(&said, "error[mixed-stack-memory]");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_function_object_keeps_what_it_captures() {
    let scratch = Scratch::new();
    adopt(&scratch, "captured_in_function_object.cpp", 0).success();
    assert_eq!(scratch.judge("out.ll", "-O2", &[]).success(), "13\n");
}

#[test]
fn a_count_of_bits_is_left_alone() {
    let text = lowered("immediate_length.ll", &[]);
    assert_eq!(text.matches("ptrtoint").count(), 1, "{text}");
    assert!(!text.contains("gc-live"), "{text}");
}

#[test]
fn a_pinned_buffer_is_reported_while_its_address_is_used() {
    let text = lowered("pinned_buffer_kept_alive.ll", &[]);
    assert_eq!(text.matches("\"deopt\"(i64 %slots").count(), 2, "{text}");
    assert_contains(&text, "store ptr addrspace(1) %buffer, ptr %slot");
}

#[test]
fn a_copy_out_of_the_heap_has_read_barriers() {
    let text = lowered("copy_out_of_heap.ll", &[]);
    assert_eq!(
        text.matches("= call ptr addrspace(1) @after_load").count(),
        2,
        "{text}"
    );
}

#[test]
fn an_address_follows_its_object_across_a_callee_that_may_be_replaced() {
    let text = lowered("interposed_callee.ll", &[]);
    let (_, after) = text.split_once("invoke void @on_event()").unwrap();
    let (before_use, _) = after.split_once("%n = load").unwrap();
    assert_contains(before_use, "= load ptr addrspace(1)");
}

#[test]
#[ignore = "needs LLVM"]
fn a_copy_of_one_word_keeps_its_barrier_through_the_optimiser() {
    assert_contains(
        &lowered("small_copy_after_opt.ll", &["--optimize"]),
        "call void @after_copy",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn the_optimiser_has_the_layout_of_llc() {
    assert_contains(
        &lowered("bare_layout.ll", &["--optimize"]),
        "%object, i64 8",
    );
}

//! Each ready-made strategy against a small runtime that loses objects without it.
//!
//! Every program prints 1 and 2, the numbers in two objects. A lost object reads as -1.

#[path = "../support/mod.rs"]
mod support;

use support::{Scratch, project_file, run};

const INTACT: &str = "1\n2\n";
const NO_COPY_BARRIER: &str =
    "barriers.copy = false\n[diagnostics]\nallow = ['copy-without-barrier']";

/// Builds and runs the program of a strategy. `keys` are laid over that strategy.
fn output(name: &str, keys: Option<&str>, edit: impl Fn(String) -> String) -> String {
    let scratch = Scratch::new();
    let source = project_file(&format!("tests/ready_made/{name}.ll"));
    scratch.write("in.ll", edit(std::fs::read_to_string(&source).unwrap()));
    match keys {
        Some(keys) => {
            scratch.write(
                "tenure.toml",
                format!("[strategy.{name}]\nextends = '{name}'\n{keys}"),
            );
            scratch
                .tenure(&["lower", "--check", "in.ll", "-o", "out.ll"])
                .success();
        }
        None => drop(scratch.write(
            "out.ll",
            scratch.read("in.ll").replace(&format!("gc \"{name}\""), ""),
        )),
    }
    scratch
        .llvm("llc", &["-O2", "-filetype=obj", "out.ll", "-o", "out.o"])
        .success();
    let mut cc = scratch.command("cc");
    cc.args([
        "-O1", "-Wall", "-Werror", "-no-pie", "out.o", "-o", "program",
    ]);
    run(cc.arg(source.with_extension("c"))).success();
    run(&mut scratch.command(scratch.path("program"))).success()
}

fn lowered(name: &str, keys: &str) -> String {
    output(name, Some(keys), |text| text)
}

#[test]
#[ignore = "needs LLVM"]
fn dirty_cards_keep_young_objects_alive() {
    assert_eq!(lowered("card-marking", ""), INTACT);
    assert_eq!(
        lowered("card-marking", "barriers.post-write = false"),
        "-1\n2\n"
    );
    assert_eq!(lowered("card-marking", NO_COPY_BARRIER), "1\n-1\n");
    assert_eq!(lowered("card-marking", "options.dirty = 255"), "-1\n-1\n");
}

#[test]
#[ignore = "needs LLVM"]
fn the_snapshot_keeps_unlinked_objects_alive() {
    assert_eq!(lowered("satb", ""), INTACT);
    assert_eq!(lowered("satb", "barriers.pre-write = false"), "-1\n2\n");
    assert_eq!(lowered("satb", NO_COPY_BARRIER), "1\n-1\n");
}

#[test]
#[ignore = "needs LLVM"]
fn loads_find_objects_that_have_moved() {
    assert_eq!(lowered("load-barrier", ""), INTACT);
    assert_eq!(lowered("load-barrier", "barriers.read = false"), "-1\n-1\n");
}

#[test]
#[ignore = "needs LLVM"]
fn a_conservative_scan_finds_the_base_of_an_outside_pointer() {
    assert_eq!(lowered("conservative", ""), INTACT);
    assert_ne!(output("conservative", None, |text| text), INTACT);
}

#[test]
#[ignore = "needs LLVM"]
fn barriers_follow_the_address_space_and_work_with_other_roots() {
    let in_space_3 = |text: String| {
        text.replace("addrspace(1)", "addrspace(3)")
            .replace(".p1", ".p3")
    };
    for name in ["card-marking", "satb", "load-barrier"] {
        assert_eq!(
            output(name, Some("address-spaces = [3]"), in_space_3),
            INTACT,
            "{name}"
        );
        assert_eq!(lowered(name, "roots = 'shadow-stack'"), INTACT, "{name}");
    }
}

//! Hook libraries: whose definition wins, and linking many modules that each got a copy.

use crate::support::{Scratch, assert_contains, run};
use crate::{GOOD, samples};

const PARAMETERS: &str =
    "(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value)";

/// A barrier that counts stores in one variable of each linkage, through a helper that stays a call.
fn with_library() -> Scratch {
    let scratch = samples();
    let table = "[strategy.counting]\nextends = 'coreclr'\nlibrary = 'hooks.ll'\nbarriers.post-write = 'stored'";
    scratch.write("gc/tenure.toml", table);
    let library = format!(
        "@calls = internal global i32 0
@total = global i32 0
define hidden void @count() noinline {{
  %calls = atomicrmw add ptr @calls, i32 1 monotonic
  %total = atomicrmw add ptr @total, i32 %calls monotonic
  ret void
}}
define void @stored{PARAMETERS} {{
  call void @count()
  ret void
}}"
    );
    scratch.write("gc/hooks.ll", library);
    scratch
}

fn lower(scratch: &Scratch, text: &str) -> String {
    scratch.write("in.ll", text);
    scratch
        .tenure(&[
            "lower",
            "in.ll",
            "--check",
            "--config=gc/tenure.toml",
            "--gc=counting",
        ])
        .success()
}

#[test]
fn functions_come_in_as_internal_and_variables_as_weak() {
    let scratch = with_library();
    let lowered = lower(&scratch, GOOD);
    assert_contains(&lowered, "define internal void @count()");
    assert_contains(&lowered, "@total = weak_odr global");
    assert_contains(&lowered, "@tenure.library.calls = weak_odr global");
    assert!(!lowered.contains("@stored"), "{lowered}");
    assert_eq!(lower(&scratch, &lowered), lowered);
    assert!(!lower(&scratch, "define void @plain() {\n  ret void\n}").contains("@total"));
}

#[test]
fn the_module_s_own_definition_wins_and_keeps_its_linkage() {
    let scratch = with_library();
    for linkage in ["internal ", "linkonce_odr ", ""] {
        let helper = format!(
            "define {linkage}void @count() noinline \"gc-leaf-function\" {{\n  fence seq_cst\n  ret void\n}}"
        );
        let lowered = lower(&scratch, &format!("{GOOD}{helper}\n@total = global i32 5"));
        assert_contains(&lowered, &format!("define {linkage}void @count()"));
        assert_contains(&lowered, "call void @count()");
        assert_contains(&lowered, "@total = global i32 5");
        assert!(!lowered.contains("atomicrmw"), "{lowered}");
    }
    let hook =
        format!("define internal void @stored{PARAMETERS} {{\n  fence seq_cst\n  ret void\n}}");
    let lowered = lower(&scratch, &format!("{GOOD}{hook}"));
    assert!(
        lowered.contains("fence") && !lowered.contains("call void @count"),
        "{lowered}"
    );
}

#[test]
fn a_mistake_in_a_library_is_blamed_on_its_file() {
    let scratch = with_library();
    scratch.write("gc/hooks.ll", "\ndefine void @stored() {\n  ret void\n}");
    let arguments = [
        "verify",
        "good.ll",
        "--config=gc/tenure.toml",
        "--gc=counting",
        "--format=short",
    ];
    assert_contains(
        &scratch.tenure(&arguments).failure(1),
        "gc/hooks.ll:2:1: error[hook-signature]",
    );
}

#[test]
fn two_libraries_may_not_disagree_about_a_name() {
    let scratch = samples();
    let function = |name: &str| format!("define void @{name}() gc \"{name}\" {{\n  ret void\n}}\n");
    scratch.write(
        "in.ll",
        function("card-marking") + &function("satb") + &function("mine"),
    );
    let table = "[strategy.mine]\nextends = 'card-marking'\n";
    scratch.write("tenure.toml", table);
    scratch.tenure(&["lower", "in.ll"]).success();
    scratch.write("tenure.toml", format!("{table}options.card-shift = 10"));
    assert_contains(
        &scratch.tenure(&["lower", "in.ll"]).failure(1),
        "error[library-conflict]",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn separately_lowered_modules_link_and_share_the_library_s_state() {
    let scratch = with_library();
    for name in ["a", "b"] {
        let lowered = lower(&scratch, &GOOD.replace("@keep", &format!("@{name}")));
        scratch.write(&format!("{name}.ll"), lowered);
        scratch
            .llvm("llc", &["-filetype=obj", &format!("{name}.ll")])
            .success();
    }
    scratch.tenure(&["link", "a.ll", "b.ll"]).success();
    let main = "extern int total; void *a(void *), *b(void *), *cell;
                void collect(void) {}
                int main(void) { a(&cell); b(&cell); a(&cell); return total; }";
    scratch.write("main.c", main);
    run(scratch
        .command("cc")
        .args(["-no-pie", "main.c", "a.o", "b.o", "-o", "program"]))
    .success();
    run(&mut scratch.command(scratch.path("program"))).with_status(1 + 2);
}

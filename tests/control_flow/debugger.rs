//! gdb, on programs whose objects all move at each allocation. An old address cannot be read.

use crate::support::{Scratch, assert_contains, run};
use crate::{ROOTS, file, folder_with, lower};

/// What the `print` commands show, in a program that `folder_with` compiled.
fn printed_by_gdb(scratch: &Scratch, strategy: &str, commands: &str) -> String {
    lower(scratch, strategy, 0).success();
    let split = ["-O0", "-S", "out.ll", "-o", "split.ll"];
    scratch.llvm("opt", &split).success();
    assert_eq!(scratch.judge("split.ll", "-O0", &[]).success(), "33\n");
    scratch.write("commands", commands.replace(';', "\n"));
    let options = "120 gdb -nx -batch -x commands ./judged";
    let mut gdb = scratch.command("timeout");
    let said = run(gdb.args(options.split(' ')).env_remove("DEBUGINFOD_URLS")).success();
    let values = said.lines().filter(|it| it.starts_with('$'));
    Vec::from_iter(values.filter_map(|it| Some(it.split_once(" = ")?.1))).join(" ")
}

#[test]
#[ignore = "needs LLVM and gdb"]
fn locals_are_shown_at_their_current_addresses() {
    let commands = "\
        break work; break stop; break 20; run; print arg->v; set $before = arg;\
        continue; finish; print arg != $before; print arg->v; print local->v; print unused->v;\
        print changed == arg; print *inside; print inside - words == index; print pair.first == local;\
        continue; print changed->v; next; print changed->v;\
        continue; up; print scoped->v; print *inside; continue; finish; print local->v";
    // The second has no `optnone`, as with most other front ends.
    for flags in [&["-g"][..], &["-g", "-Xclang", "-disable-O0-optnone"]] {
        let scratch = folder_with(&file("debugger/locals.c"), flags);
        for strategy in ROOTS {
            let shown = printed_by_gdb(&scratch, strategy, commands);
            assert_eq!(shown, "11 1 11 22 33 1 44 1 1 11 66 66 55 22", "{strategy}");
        }
    }
}

#[test]
#[ignore = "needs LLVM and gdb"]
fn so_are_those_of_a_coroutine() {
    let scratch = folder_with(&file("debugger/suspended.cpp"), &["-g"]);
    let commands = "break stop; run; finish; print local->v; print later->v; print arg->v";
    assert_eq!(printed_by_gdb(&scratch, "statepoint", commands), "22 33 11");
}

#[test]
#[ignore = "needs LLVM"]
fn an_optimised_function_pays_nothing_for_its_debug_info() {
    let scratch = folder_with(&file("debugger/locals.c"), &["-g", "-O2"]);
    lower(&scratch, "statepoint", 0).success();
    let lowered = scratch.read("out.ll");
    assert_contains(&lowered, "dbg_value(");
    assert!(!lowered.contains("%home"));
}

//! The keys that choose hooks.

use crate::support::assert_contains;
use crate::{assert_refused, judged, lower, pipeline, program};

const LOAD_AND_STORE: &str = "barriers.load = 'load'\nbarriers.store = 'store'";
const EXCHANGE: &str = "barriers.exchange = 'exchange'";
const COMPARE: &str = "barriers.compare-exchange = 'compare'";
const NATIVE: &str =
    "native = { functions = ['snpr*', '__cxa_throw'], enter = 'enter', leave = 'leave' }";
const ARGUMENTS: &str = "{ attribute = 'swiftself' }, { global = 'thread' }, { integer = -4 }";

fn polls(first: &str) -> String {
    format!("poll = {{ hook = 'poll', at = ['loops'], arguments = [{first}, {ARGUMENTS}] }}")
}

fn function(parameters: &str, code: &str) -> String {
    let text = format!("define void @f({parameters}) gc \"s\" {{\n{code}\nret void\n}}\n");
    text.replace("REF", "ptr addrspace(1)")
}

#[test]
#[ignore = "needs LLVM"]
fn hooks_do_the_accesses() {
    let keys = [LOAD_AND_STORE, EXCHANGE, COMPARE].join("\n");
    assert_eq!(judged(&keys, &program("replaced")), "7 7 0 8 1 8 7 0");
}

#[test]
fn an_access_that_would_go_round_the_hooks_is_refused() {
    let text = program("replaced");
    for (other, culprit) in [(EXCHANGE, "cmpxchg"), (COMPARE, "atomicrmw")] {
        let keys = format!("{LOAD_AND_STORE}\n{other}");
        assert_refused(&keys, &text, "none replaces this access", culprit);
    }
    let copy = "call void @llvm.memmove.p0.p1.i64(ptr %to, REF %from, i64 %n, i1 false)";
    let text = function("ptr %to, REF %from, i64 %n", copy)
        + "declare void @llvm.memmove.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)";
    for globals in [false, true] {
        let keys = format!("barriers = {{ read = 'read', globals = {globals} }}");
        assert_refused(&keys, &text, "no read barrier", "memmove");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_copy_hook_gets_the_source() {
    let printed = judged("barriers.copy-from = 'copy_from'", &program("copies"));
    assert_eq!(printed, "8 1 0 8 16 1 1 16 0 0 0 24 7");
}

#[test]
#[ignore = "needs LLVM"]
fn the_ready_made_strategies_serve_globals() {
    for (name, globals, expected) in [
        ("satb", false, "99"),
        ("satb", true, "1 2 0 8 99"),
        // Its table is null, so marking a card would fault.
        ("card-marking", true, "99"),
        ("load-barrier", true, "1 2 99"),
    ] {
        let keys = format!("extends = '{name}'\nbarriers.globals = {globals}");
        assert_eq!(judged(&keys, &program("globals")), expected, "{keys}");
    }
}

#[test]
fn a_typed_copy_into_a_global_becomes_stores() {
    let copy = "call void @llvm.memcpy.p0.p0.i64(ptr @pair, ptr %from, i64 24, i1 false)";
    let text = function("ptr %from", copy)
        + "@pair = global { ptr addrspace(1), i64, ptr addrspace(1) } zeroinitializer
           declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)";
    let lowered = lower("barriers = { post-write = 'after', globals = true }", &text).unwrap();
    assert_eq!(
        lowered
            .matches("call void @after(ptr addrspace(1) null")
            .count(),
        2
    );
}

#[test]
#[ignore = "needs LLVM"]
fn the_poll_gets_its_arguments() {
    let printed = judged(&polls("{ parameter = 0 }"), &program("polls"));
    assert_eq!(printed, "2 35 -4 7 2 35 -4 7 7");
}

#[test]
fn a_function_must_have_what_the_poll_takes() {
    let text = program("polls");
    assert_refused(
        &polls("{ parameter = 3 }"),
        &text,
        "no parameter 3",
        "@spin",
    );
    assert_refused(
        &polls("{ parameter = 1 }"),
        &text,
        "would call it as",
        "@spin",
    );
    let keys = polls("{ attribute = 'nest' }");
    assert_refused(&keys, &text, "no `nest` parameter", "@spin");
}

#[test]
#[ignore = "needs LLVM"]
fn both_transitions_may_collect() {
    for roots in ["statepoint", "shadow-stack"] {
        let printed = judged(&format!("roots = '{roots}'\n{NATIVE}"), &program("native"));
        assert_eq!(printed, "100 200 5 100 200 -3 100 200 7 100 200 7");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn transitions_can_come_from_a_library() {
    let library =
        "declare void @rt_collect()\ndefine void @pause() {\ncall void @rt_collect()\nret void\n}";
    let keys = format!(
        "native = {{ functions = ['snprintf'], leave = 'pause' }}\nlibrary-text = '''{library}'''"
    );
    assert_eq!(judged(&keys, &program("native")), "5 -3 7 7");
}

#[test]
fn verifying_leaves_no_trace_of_transitions() {
    let mut pipeline = pipeline(NATIVE).unwrap();
    let text = program("native").replace("@leave", "@unused");
    let module = pipeline.parse("in.ll", text).unwrap();
    let (mut before, mut after) = (Vec::new(), Vec::new());
    pipeline.print(module, &mut before).unwrap();
    pipeline.verify(module).unwrap();
    pipeline.print(module, &mut after).unwrap();
    assert_eq!(String::from_utf8(after), String::from_utf8(before));
    pipeline.lower(module).unwrap();
    pipeline.check_lowered(module).unwrap();
}

#[test]
fn a_native_call_takes_a_reference_only_where_nothing_moves() {
    let takes = function("ptr %f, REF %a", "call void %f(REF %a) \"tenure-native\"");
    assert_refused(NATIVE, &takes, "could not report its argument", "call");
    let lowered = lower(&format!("moving = false\n{NATIVE}"), &takes).unwrap();
    assert_contains(&lowered, "store ptr addrspace(1) %a, ptr %slot");
    let gives = function("ptr %f", "call REF %f() \"tenure-native\"");
    assert_refused(NATIVE, &gives, "could not report its result", "call");
}

#[test]
fn keys_that_contradict_are_refused_on_their_line() {
    for (keys, complaint) in [
        (
            "space.2.arguments-kept-by = 'callee'",
            "holds no references",
        ),
        (
            "space.2.derived = true\nunmanaged-spaces = [2]",
            "holds no references",
        ),
        ("space.0.derived = true", "cannot be derived"),
        ("space.16777216.derived = true", "cannot be derived"),
        ("space.1.derived = true", "that is not derived"),
        ("space.one.derived = true", "number of an address space"),
        ("arguments-kept-by = 'caller'", "needs `moving = false`"),
        (
            "space.1.arguments-kept-by = 'caller'",
            "needs `moving = false`",
        ),
        ("native.functions = ['read']", "nothing would run"),
        (
            "native = { functions = ['@read'], enter = 'a' }",
            "without the `@`",
        ),
        ("native.enter = 'llvm.trap'", "cannot be the name"),
        (
            "barriers = { load = 'a', store = 'a' }",
            "cannot serve as both",
        ),
        (
            "poll = { hook = 'a', arguments = [{ global = '' }] }",
            "cannot be the name",
        ),
        (
            "poll = { hook = 'a', arguments = [{ global = 'a' }] }",
            "cannot be the name",
        ),
        ("roots = 'absent'", "`own-frames`"),
    ] {
        let shown = pipeline(keys).err().expect(keys).to_string();
        assert_contains(&shown, complaint);
        assert_contains(&shown, "tenure.toml:3:");
    }
}

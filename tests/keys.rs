//! Every key of a strategy changes what lowering does.

mod support;

use support::Scratch;

const PROGRAM: &str = r#"
@global = global REF null

declare REF @new()
declare void @outside() "tenure-native"
declare void @helper()
declare void @llvm.memcpy.p1.p1.i64(REF, REF, i64, i1)

define internal void @harmless() gc "s" {
  ret void
}

define void @g() gc "s" {
  call void @helper()
  call REF @new()
  call REF @new()
  ret void
}

define REF @f(REF %old, ptr addrspace(2) %foreign) gc "s" {
entry:
  %object = call REF @new()
  store REF %old, REF %object
  br label %count
count:
  %k = phi i64 [ 0, %entry ], [ %k.next, %count ]
  %k.next = add i64 %k, 1
  %counting = icmp ult i64 %k.next, 100
  br i1 %counting, label %count, label %loop
loop:
  %i = phi i64 [ 0, %count ], [ %next, %loop ]
  call void @helper()
  call void @harmless()
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  call void @llvm.memcpy.p1.p1.i64(REF %old, REF %object, i64 8, i1 false)
  call void @outside()
  call void @outside()
  call void @outside()
  store REF %old, ptr @global
  atomicrmw xchg REF %old, REF %old monotonic
  cmpxchg REF %old, REF null, REF %old monotonic monotonic
  store i8 0, ptr addrspace(2) %foreign
  %loaded = load REF, REF %old
  %inside = getelementptr i8, REF %loaded, i64 8
  ret REF %inside
}
"#;

const LIBRARY: &str = "define void @poll() {\n  fence seq_cst\n  ret void\n}
define i64 @size() {\n  ret i64 200\n}";
const POLL: &str = "poll.hook = 'poll'";
const MERGED: &str = "allocators = ['new']\nlibrary = 'hooks.ll'
merge.allocators.new = { size = 'size', place = 'place' }";
const SWAPS: &str = "barriers.exchange = 'swap'\nbarriers.compare-exchange = 'cas'";
const FRESH: &str = "barriers.post-write = 'after'\nbarriers.elide = ['fresh-object']";

/// A setting, the other settings that it needs, some text, and whether the setting makes that text
/// more frequent in the output or rarer.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, bool)] = &[
    ("address-spaces = [1, 2]\nunmanaged-spaces = []", "prefer-relocates = true", "relocate.p2", true),
    ("unmanaged-spaces = []", "", "error[unlisted-space]", true),
    ("roots = 'stack-slots'", "prefer-relocates = true", "\"deopt\"", true),
    ("roots = 'shadow-stack'", "", "gc.statepoint", false),
    ("roots = 'gcroot'", "", "@llvm.gcroot", true),
    ("roots = 'none'", "moving = false", "gc.statepoint", false),
    ("moving = false", "", "load ptr addrspace(1), ptr addrspace(1) %old\n", true),
    ("interior-pointers = 'allow'", "", "warning[interior", false),
    ("interior-pointers = 'deny'", "", "error[interior", true),
    ("leaf = ['help*']", "", "call void @helper", true),
    ("infer-leaves = false", "", "call void @harmless", false),
    ("allocators = ['new']", FRESH, "call void @after", false),
    ("merge.reserve = 'reserve'\nmerge.limit = 400", MERGED, "@place", true),
    ("merge.limit = 400\nmerge.reserve = 'reserve'", MERGED, "i64 400", true),
    ("merge.allocators = { new = { size = 'size', place = 'place' } }", "allocators = ['new']\nmerge.reserve = 'reserve'", "nothing would be merged", false),
    ("prefer-relocates = true", "", "gc.relocate", true),
    ("relocate-limit = 0", "prefer-relocates = true", "gc.relocate", false),
    ("table-format = 'ocaml'", "roots = 'gcroot'", "gc \"ocaml\"", true),
    ("library = 'hooks.ll'", POLL, "fence", true),
    ("library-text = \"define void @poll() {\\n fence acquire\\n ret void\\n}\"", POLL, "fence", true),
    (POLL, "", "@poll", true),
    ("poll.at = ['every-entry', 'loops']", POLL, "@poll", true),
    ("poll.only-if-defined = true", POLL, "@poll", false),
    ("poll.max-unpolled-trips = 100", "poll.hook = 'poll'\npoll.at = ['loops']", "@poll", false),
    ("poll.strip-trips = 0", POLL, "strip", false),
    ("poll.allocations = false", "poll.hook = 'poll'\nallocators = ['new']", "@poll", true),
    ("barriers.pre-write = 'before'", "", "call void @before", true),
    ("barriers.post-write = 'after'", "", "call void @after", true),
    ("barriers.read = 'heal'", "", "call ptr addrspace(1) @heal", true),
    ("barriers.copy = 'copy'", "", "call void @copy", true),
    ("barriers.copy-from = 'copy'", "", "call void @copy", true),
    ("barriers.load = 'get'", SWAPS, "call ptr addrspace(1) @get", true),
    ("barriers.store = 'put'", SWAPS, "call void @put", true),
    ("barriers.exchange = 'swap'", "", "call ptr addrspace(1) @swap", true),
    ("barriers.compare-exchange = 'cas'", "", "call ptr addrspace(1) @cas", true),
    ("barriers.globals = true", "barriers.post-write = 'after'", "call void @after", true),
    ("poll.arguments = [{ integer = 4321 }]", POLL, "i64 4321", true),
    ("native.functions = ['help*']", "native.enter = 'enter'", "@tenure.native", true),
    ("native.enter = 'enter'", "", "@enter", true),
    ("native.leave = 'leave'", "", "@leave", true),
    ("off-heap.add = 'add'", "off-heap.remove = 'remove'", "set both", false),
    ("off-heap.remove = 'remove'", "off-heap.add = 'add'", "set both", false),
    ("pins.pin = 'pin'", "pins.unpin = 'unpin'", "set both", false),
    ("pins.unpin = 'unpin'", "pins.pin = 'pin'", "set both", false),
    ("arguments-kept-by = 'caller'", "moving = false\nroots = 'stack-slots'", "%old, ptr %slot", false),
    ("barriers.elide = ['fresh-object']", "barriers.post-write = 'after'\nallocators = ['new']", "call void @after", false),
];

fn scratch_with(settings: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.ll", PROGRAM.replace("REF", "ptr addrspace(1)"));
    scratch.write("hooks.ll", LIBRARY);
    let base =
        "[strategy.base]\naddress-spaces = [1]\ninterior-pointers = 'warn'\nunmanaged-spaces = [2]";
    scratch.write(
        "tenure.toml",
        format!("diagnostics.allow = ['copy-without-barrier']\n{base}\n[strategy.s]\nextends = 'base'\n{settings}"),
    );
    scratch
}

#[test]
fn each_key_changes_the_result() {
    support::judge::check_all(CASES, |&(setting, others, text, adds)| {
        let [without, with] = [others, &format!("{others}\n{setting}")].map(|settings| {
            let outcome = scratch_with(settings).tenure(&["lower", "in.ll", "--format", "short"]);
            assert!(
                outcome.status == Some(0) || outcome.stderr.contains(text),
                "{outcome:?}"
            );
            (outcome.stdout + &outcome.stderr).matches(text).count()
        });
        assert_eq!(
            with.cmp(&without),
            adds.cmp(&!adds),
            "{without} then {with}"
        );
    });
}

#[test]
fn no_key_lacks_a_case() {
    let barriers = "barriers = { pre-write = 'a', post-write = 'b', read = 'c', copy = 'd' }";
    let scratch = scratch_with(&format!("{POLL}\n{barriers}"));
    let printed = scratch.tenure(&["strategies", "s"]).success();
    let printed: toml::Table = printed.parse().unwrap();
    for (key, value) in printed["strategy"]["s"].as_table().unwrap() {
        let paths = match value.as_table() {
            Some(table) => table
                .keys()
                .map(|inner| format!("{key}.{inner} ="))
                .collect(),
            None => vec![format!("{key} =")],
        };
        for path in paths {
            assert!(CASES.iter().any(|case| case.0.starts_with(&path)), "{path}");
        }
    }
}

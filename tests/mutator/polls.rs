//! The wait for a poll is bounded, and strip-mining changes no loop's trips.

use std::fmt::Write;

use crate::support::judge::check_all;
use crate::{lower, numbers, optimize};

const NEVER_COLLECT: &[(&str, &str)] = &[("JUDGE_EVERY", "0")];
const COUNTERS: &str = "
@steps = global i64 0
@last_poll = global i64 0
@longest_wait = global i64 0
declare void @poll()
declare void @rt_print(i64)
";

/// A `main` that runs `code`, and prints the number of steps and the longest wait.
fn main_with(code: &str) -> String {
    format!(
        "{COUNTERS}define i32 @main() gc \"timed\" {{\n{code}
  call void @poll()
  %steps = load i64, ptr @steps
  call void @rt_print(i64 %steps)
  %wait = load i64, ptr @longest_wait
  call void @rt_print(i64 %wait)
  ret i32 0\n}}\n"
    )
}

#[test]
#[ignore = "needs LLVM"]
fn no_way_of_calling_escapes_the_polls() {
    let mut functions = include_str!("recursion.ll").to_owned();
    // Without recursion or a loop, each calls the next twice.
    for level in 0..=18 {
        let call = match level {
            18 => "  call i64 @step()\n".to_owned(),
            _ => format!("  call void @case.chain{}()\n", level + 1).repeat(2),
        };
        let head = format!("define void @case.chain{level}() gc \"timed\"");
        writeln!(functions, "{head} {{\n{call}  ret void\n}}").unwrap();
    }
    let cases = [
        "tree",
        "seldom_allocates",
        "allocates_last",
        "tail_calls",
        "exceptions",
        "longjmp",
        "short_loops",
        "chain0",
    ];
    check_all(&cases, |case| {
        let main = main_with(&format!("  call void @case.{case}()"));
        let scratch = lower(&(main + &functions), "timed");
        let [steps, wait] = numbers(&scratch, NEVER_COLLECT)[..] else {
            panic!("two numbers");
        };
        assert!(steps > 200_000 && wait < 10_000, "{steps} steps, {wait}");
    });
}

/// A function of a start and a bound, which returns a hash of its counter's values. It gives up after
/// 300 trips, since some of these loops never end.
fn counted_loop(name: &str, rng: &mut fastrand::Rng) -> String {
    let ty = ["i8", "i16", "i64"][rng.usize(..3)];
    let predicates = [
        "ne", "eq", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge",
    ];
    let predicate = predicates[rng.usize(..predicates.len())];
    let step = [1, 1, -1, -1, 2, -2, 3, -3, 4][rng.usize(..9)];
    let mut operands = [["%i", "%next", "%ahead"][rng.usize(..3)], "%bound"];
    let is_in_header = rng.bool();
    let mut arms = [if is_in_header { "%body" } else { "%loop" }, "%done"];
    rng.shuffle(&mut operands);
    rng.shuffle(&mut arms);
    let test = format!(
        "%test = icmp {predicate} {ty} {}\n  br i1 %test, label {}",
        operands.join(", "),
        arms.join(", label ")
    );
    let (in_header, in_latch, tester) = match is_in_header {
        true => (&*test, "br label %loop", "%loop"),
        false => ("br label %body", &*test, "%latch"),
    };
    let narrow = |name| match ty {
        "i64" => format!("%{name} = add i64 %wide.{name}, 0"),
        _ => format!("%{name} = trunc i64 %wide.{name} to {ty}"),
    };
    let (start, bound) = (narrow("start"), narrow("bound"));
    let widen = if ty == "i64" { "bitcast" } else { "zext" };
    format!(
        "define i64 @{name}(i64 %wide.start, i64 %wide.bound) noinline gc \"timed\" {{
entry:
  {start}
  {bound}
  br label %loop
loop:
  %i = phi {ty} [ %start, %entry ], [ %next, %latch ]
  %hash = phi i64 [ 1, %entry ], [ %mixed, %latch ]
  %trips = phi i64 [ 0, %entry ], [ %trips.next, %latch ]
  %next = add {ty} %i, {step}
  %ahead = add {ty} %i, 7
  {in_header}
body:
  %wide = {widen} {ty} %i to i64
  %scaled = mul i64 %hash, 31
  %mixed = add i64 %scaled, %wide
  %old = load i64, ptr @steps
  %new = add i64 %old, 1
  store i64 %new, ptr @steps
  %trips.next = add i64 %trips, 1
  %endless = icmp eq i64 %trips, 300
  br i1 %endless, label %done, label %latch
latch:
  {in_latch}
done:
  %result = phi i64 [ %hash, {tester} ], [ %mixed, %body ]
  ret i64 %result
}}\n"
    )
}

#[test]
#[ignore = "needs LLVM"]
fn strips_keep_the_trips_of_any_counted_loop() {
    const EDGES: [i64; 6] = [0, 127, 32767, 65535, i64::MAX, -1];
    let (mut rng, mut functions, mut calls) =
        (fastrand::Rng::with_seed(1), String::new(), String::new());
    for number in 0..150 {
        functions += &counted_loop(&format!("loop{number}"), &mut rng);
        for round in 0..12 {
            let edge = EDGES[rng.usize(..EDGES.len())];
            let [start, bound] = [(); 2].map(|()| edge.wrapping_add(rng.i64(-25..25)));
            let hash = format!("%hash{number}.{round}");
            let call = format!("call i64 @loop{number}(i64 {start}, i64 {bound})");
            let rest = format!("call void @rt_print(i64 {hash})\n  call void @poll()");
            writeln!(calls, "  {hash} = {call}\n  {rest}").unwrap();
        }
    }
    let program = main_with(&calls) + &functions;
    let [plain, mined] = ["unpolled", "short-strips"].map(|it| lower(&program, it));
    assert!(mined.read("lowered.ll").matches("\nstrip.next").count() > 50);
    let [mut expected, mut found] = [plain, mined].map(|it| numbers(&it, NEVER_COLLECT));
    let waits = [expected.pop().unwrap(), found.pop().unwrap()];
    assert_eq!(found, expected);
    assert!(waits[0] > 300 && waits[1] <= 7, "{waits:?}");
}

#[test]
#[ignore = "needs LLVM"]
fn a_polled_loop_over_an_object_vectorises() {
    let program = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"\n{COUNTERS}
define i32 @sum(ptr addrspace(1) %array, i64 %length) gc \"timed\" {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %test = icmp slt i64 %i, %length
  br i1 %test, label %body, label %done
body:
  %at = getelementptr inbounds i32, ptr addrspace(1) %array, i64 %i
  %element = load i32, ptr addrspace(1) %at
  %more = add i32 %sum, %element
  %next = add nsw i64 %i, 1
  br label %loop
done:
  ret i32 %sum
}}"
    );
    let scratch = lower(&program, "timed");
    optimize(&scratch);
    let code = scratch.read("lowered.ll");
    assert!(
        code.contains("load <4 x i32>") && code.contains("@last_poll, align"),
        "{code}"
    );
}

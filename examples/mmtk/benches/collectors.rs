//! Times three programs under each `roots` value and each collector, and prints Markdown tables.
//!
//! An argument picks the programs whose names contain it. `ROUNDS` sets the number of runs.

#[path = "../tests/support/mod.rs"]
mod support;

use std::{env, mem};

use support::Collector::{self, Boehm, Mmtk, Stress};
use support::{Program, run};

/// Names, arguments and heap sizes in MiB. Binary trees keep up to 24 MiB alive under MMTk.
const PROGRAMS: [Workload; 4] = [
    ("binary_trees", "18", 128),
    ("binary_trees", "18", 256),
    ("mutation", "30000000", 128),
    ("calls", "2000000", 128),
];
const MOVING_ROOTS: [&str; 3] = ["statepoint", "stack-slots", "shadow-stack"];

type Workload = (&'static str, &'static str, u32);

struct Case {
    collector: Collector,
    /// Absent when the program is not lowered.
    roots: Option<&'static str>,
    polls: bool,
}

/// The first is the baseline. Under Boehm's collector, rows differ only in the cost of their roots.
fn cases() -> Vec<Case> {
    let case = |collector, roots, polls| Case {
        collector,
        roots,
        polls,
    };
    let mut cases = vec![case(Boehm, None, false)];
    let all_roots = ["none"].into_iter().chain(MOVING_ROOTS).chain(["gcroot"]);
    cases.extend(all_roots.map(|roots| case(Boehm, Some(roots), false)));
    for plan in ["SemiSpace", "Immix", "GenImmix"] {
        cases.extend(MOVING_ROOTS.map(|roots| case(Mmtk(plan), Some(roots), true)));
        cases.push(case(Mmtk(plan), Some("statepoint"), false));
    }
    cases.extend(MOVING_ROOTS.map(|roots| case(Stress, Some(roots), false)));
    cases
}

impl Case {
    fn build(&self, name: &str) -> Program {
        let polls = if self.polls { "" } else { "poll.hook = false" };
        let settings = self
            .roots
            .map(|roots| format!("roots = '{roots}'\n{polls}"));
        Program::build(name, self.collector, settings.as_deref())
    }

    fn label(&self) -> String {
        let collector = match self.collector {
            Mmtk(plan) => format!("MMTk {plan}"),
            other => format!("{other:?}"),
        };
        let roots = self
            .roots
            .map_or("not lowered".to_owned(), |roots| format!("`{roots}`"));
        format!(
            "{collector} | {roots} | {}",
            if self.polls { "yes" } else { "no" }
        )
    }
}

/// User and system time of all finished children, on all their threads.
fn child_seconds() -> f64 {
    // SAFETY: zero is a valid `rusage`, and `getrusage` only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
        .sum()
}

/// The least time and the collections of each case. Cases take turns, so that drift hits all alike.
fn measure((name, size, heap): Workload, cases: &[Case], rounds: u32) -> Vec<(f64, i64)> {
    let programs: Vec<_> = cases.iter().map(|case| case.build(name)).collect();
    let mut best = vec![(f64::INFINITY, 0); cases.len()];
    let mut expected = None;
    for _ in 0..rounds {
        for ((case, program), best) in cases.iter().zip(&programs).zip(&mut best) {
            let mut command = program.command(heap);
            command
                .arg(size)
                .env("MMTK_THREADS", "1")
                .env("GC_MARKERS", "1");
            let before = child_seconds();
            let (results, collections) = run(&mut command);
            *best = (best.0.min(child_seconds() - before), collections);
            assert_eq!(
                &results,
                expected.get_or_insert_with(|| results.clone()),
                "{}",
                case.label()
            );
        }
    }
    best
}

fn main() {
    let filter = env::args()
        .skip(1)
        .find(|argument| argument != "--bench")
        .unwrap_or_default();
    let rounds = env::var("ROUNDS").map_or(5, |text| text.parse().expect("ROUNDS is a number"));
    let programs: Vec<_> = PROGRAMS
        .iter()
        .filter(|(name, ..)| name.contains(&filter))
        .collect();
    let cases = cases();
    let columns: Vec<_> = programs
        .iter()
        .map(|&&program| measure(program, &cases, rounds))
        .collect();

    println!("Each cell: CPU seconds, the ratio to the first row, and collections.\n");
    let names: String = programs
        .iter()
        .map(|(name, _, heap)| format!(" {name}, {heap} MiB |"))
        .collect();
    println!(
        "| Collector | `roots` | Polls |{names}\n|{}",
        "---|".repeat(3 + programs.len())
    );
    for (row, case) in cases.iter().enumerate() {
        print!("| {} |", case.label());
        for column in &columns {
            let (seconds, collections) = column[row];
            print!(
                " {seconds:.2} s, {:.2}×, {collections} |",
                seconds / column[0].0
            );
        }
        println!();
    }
}

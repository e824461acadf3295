//! Times three programs under each `roots` value and each collector, and prints a Markdown table.
//!
//! An argument picks the programs whose names contain it.

#[path = "../tests/support/mod.rs"]
mod support;

use std::{env, mem};

use support::Collector::{self, Boehm, Mmtk, Stress};
use support::{Program, run};

/// Binary trees keep up to 24 MiB alive under MMTk. The differences in `calls` are small, so it
/// needs more rounds.
const WORKLOADS: [Workload; 4] = [
    Workload::new("binary_trees", "18", 128, 7),
    Workload::new("binary_trees", "18", 256, 7),
    Workload::new("mutation", "30000000", 128, 7),
    Workload::new("calls", "1000000", 128, 21),
];
const MOVING_ROOTS: [&str; 3] = ["statepoint", "stack-slots", "shadow-stack"];

struct Workload {
    program: &'static str,
    argument: &'static str,
    /// In MiB.
    heap: u32,
    rounds: u32,
}

impl Workload {
    const fn new(program: &'static str, argument: &'static str, heap: u32, rounds: u32) -> Self {
        Self {
            program,
            argument,
            heap,
            rounds,
        }
    }
}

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

/// The median time and the collections of each case. Cases take turns, so that drift hits all alike.
fn measure(workload: &Workload, cases: &[Case]) -> Vec<(f64, i64)> {
    let programs: Vec<_> = cases
        .iter()
        .map(|case| case.build(workload.program))
        .collect();
    let mut samples = vec![Vec::new(); cases.len()];
    let mut expected = None;
    for round in 1..=workload.rounds {
        // Where functions happen to lie changes their speed by more than statepoints do.
        let shuffle = format!("-Wl,--shuffle-sections=.text*={round}");
        for ((case, program), samples) in cases.iter().zip(&programs).zip(&mut samples) {
            // It is slow by design, and no comparison depends on it.
            if case.collector == Stress && round > 1 {
                continue;
            }
            program.link(&["-no-pie", "-fuse-ld=lld", &shuffle]);
            let mut command = program.command(workload.heap);
            command
                .arg(workload.argument)
                .env("MMTK_THREADS", "1")
                .env("GC_MARKERS", "1");
            let before = child_seconds();
            let (results, collections) = run(&mut command);
            samples.push((child_seconds() - before, collections));
            assert_eq!(
                &results,
                expected.get_or_insert_with(|| results.clone()),
                "{}",
                case.label()
            );
        }
    }
    samples.into_iter().map(median).collect()
}

fn median(mut samples: Vec<(f64, i64)>) -> (f64, i64) {
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    samples[samples.len() / 2]
}

fn main() {
    let filter = env::args()
        .skip(1)
        .find(|argument| argument != "--bench")
        .unwrap_or_default();
    let chosen: Vec<_> = WORKLOADS
        .iter()
        .filter(|load| load.program.contains(&filter))
        .collect();
    let cases = cases();
    let columns: Vec<_> = chosen.iter().map(|load| measure(load, &cases)).collect();

    println!(
        "The first row has CPU seconds, and the others ratios to it. Collections are in brackets.\n"
    );
    let names: String = chosen
        .iter()
        .map(|load| format!(" {}, {} MiB |", load.program, load.heap))
        .collect();
    println!(
        "| Collector | `roots` | Polls |{names}\n|{}",
        "---|".repeat(3 + chosen.len())
    );
    for (row, case) in cases.iter().enumerate() {
        print!("| {} |", case.label());
        for column in &columns {
            let (seconds, collections) = column[row];
            match row {
                0 => print!(" {seconds:.2} s ({collections}) |"),
                _ => print!(" {:.2} ({collections}) |", seconds / column[0].0),
            }
        }
        println!();
    }
}

//! On random control-flow graphs, the sparse analyses blame the lines that a search of all paths does.

use std::collections::BTreeSet;

use tenure_core::Context;
use tenure_core::diagnostic::SourceId;
use tenure_core::strategy::Registry;
use tenure_strategies as _;

const REF: &str = "ptr addrspace(1)";
const STATEPOINT: &str = "call token (i64, i32, ptr, i32, i32, ...) \
    @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) null, \
    i32 0, i32 0, i32 0, i32 0)";
/// The lines before the first step.
const PROLOGUE: usize = 5;
/// Each block is a label, this many steps and a branch.
const STEPS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Label,
    Safepoint,
    /// A safepoint that reports the slot.
    Reporting,
    Define,
    /// Uses the value that this line defines.
    Use(usize),
    /// Has a callee put a reference into the slot.
    Fill,
    Clear,
    Reload,
    Branch(usize, usize),
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// The lines that can run after `start`, without going on from a line that `stops`.
fn reach(steps: &[Step], start: usize, stops: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(line) = pending.pop() {
        let next = match steps[line] {
            Step::Branch(a, b) => [a, b],
            _ => [line + 1; 2],
        };
        pending.extend(
            next.into_iter()
                .filter(|&next| seen.insert(next) && !stops(next)),
        );
    }
    seen
}

fn generate(random: &mut Random) -> Vec<Step> {
    use Step::*;
    let (blocks, mut steps) = (2 + random.below(12), Vec::new());
    for block in 0..blocks {
        steps.push(Label);
        let kinds = [
            Safepoint, Reporting, Define, Define, Define, Define, Define, Fill, Clear, Reload,
            Reload,
        ];
        steps.extend([(); STEPS].map(|()| kinds[random.below(kinds.len())]));
        // Mostly forwards, since a graph that is all one loop makes everything stale.
        let mut target = || match random.below(5) {
            0 => random.below(blocks),
            _ => (block + 1 + random.below(3)).min(blocks - 1),
        };
        steps.push(Branch(target() * (STEPS + 2), target() * (STEPS + 2)));
    }
    for line in 0..steps.len() {
        let earlier = line.saturating_sub(1 + random.below(12));
        let dominates = !reach(&steps, 0, |at| at == earlier).contains(&line);
        if steps[line] == Define && steps[earlier] == Define && dominates {
            steps[line] = Use(earlier);
        }
    }
    steps
}

fn print(steps: &[Step]) -> String {
    let line = |(line, step): (usize, &Step)| match step {
        Step::Label => format!("b{line}:\n"),
        Step::Safepoint => format!("%t{line} = {STATEPOINT}\n"),
        Step::Reporting => format!("%t{line} = {STATEPOINT} [ \"gc-live\"(ptr %slot) ]\n"),
        Step::Define => format!("%v{line} = load {REF}, ptr %global\n"),
        Step::Use(defined) => format!("store i8 0, {REF} %v{defined}\n"),
        Step::Fill => format!("call void %global(ptr sret({REF}) %slot) \"gc-leaf-function\"\n"),
        Step::Clear => format!("store {REF} null, ptr %slot\n"),
        Step::Reload => format!("%v{line} = load {REF}, ptr %slot freeze {REF} %v{line}\n"),
        Step::Branch(a, b) => format!("br i1 %c, label %b{a}, label %b{b}\n"),
    };
    let lines: String = steps.iter().enumerate().map(line).collect();
    format!(
        "define void @f(ptr %global, i1 %c) gc \"coreclr\" {{\n%slot = alloca {REF}\n\
         store {REF} null, ptr %slot\n%first = {STATEPOINT}\nbr label %b0\n{lines}}}\n"
    )
}

fn faulty_lines(steps: &[Step]) -> BTreeSet<usize> {
    let mut faulty = BTreeSet::new();
    for start in reach(steps, 0, |_| false) {
        let (harmful, victim): (&[Step], _) = match steps[start] {
            Step::Define => (&[Step::Safepoint, Step::Reporting], Step::Use(start)),
            Step::Fill => (&[Step::Safepoint], Step::Reload),
            _ => continue,
        };
        let overwrites = |line: usize| matches!(steps[line], Step::Clear | Step::Fill);
        let stops = |line: usize| line == start || (victim == Step::Reload && overwrites(line));
        let safepoints = reach(steps, start, stops)
            .into_iter()
            .filter(|&line| harmful.contains(&steps[line]));
        let later = safepoints.flat_map(|safepoint| reach(steps, safepoint, stops));
        faulty.extend(later.filter(|&line| steps[line] == victim));
    }
    faulty
}

#[test]
fn findings_agree_with_a_search_of_all_paths() {
    let mut context = Context::new(Registry::linked().unwrap());
    let (mut random, mut faulty, mut reads) = (Random(1), 0, 0);
    for _ in 0..400 {
        let steps = generate(&mut random);
        let text = print(&steps);
        let module = tenure_text::parse(&mut context, SourceId(0), text.as_bytes()).unwrap();
        let offsets = tenure_verifier::verify(&context, module)
            .into_iter()
            .map(|finding| finding.location.unwrap().offset);
        let blamed: BTreeSet<_> = offsets
            .map(|offset| text[..offset as usize].matches('\n').count() - PROLOGUE)
            .collect();
        assert_eq!(blamed, faulty_lines(&steps), "{text}");
        faulty += blamed.len();
        reads += steps
            .iter()
            .filter(|step| matches!(step, Step::Use(_) | Step::Reload))
            .count();
    }
    assert!(faulty > 200 && reads - faulty > 200, "{faulty} of {reads}");
}

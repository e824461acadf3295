//! `tenure link` and `global-dce`, on the files of `cases/` and beside LLVM's own tools.
//!
//! A case is one or more files, each begun by `; FILE name`. Several `.ll` files are linked, and a
//! single one goes through `global-dce`. The output must have each `; HAS text` and no `; LACKS text`.
//! A case that fails has `; ERROR text` on the offending line. `; UNLIKE LLVM` gives the reason why
//! LLVM's result differs.

mod objects;
mod random;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use fastrand::Rng;
use support::{Outcome, Scratch, assert_contains, project_files};

struct Inputs {
    scratch: Scratch,
    modules: Vec<String>,
    text: String,
}

impl Inputs {
    fn new(text: String) -> Self {
        let (scratch, mut modules) = (Scratch::new(), Vec::new());
        for part in text.split("; FILE ").skip(1) {
            let (name, contents) = part.split_once('\n').unwrap();
            scratch.write(name, contents);
            modules.extend(name.ends_with(".ll").then(|| name.to_owned()));
        }
        Self {
            scratch,
            modules,
            text,
        }
    }

    fn read(path: &Path) -> Self {
        println!("{}", path.display());
        Self::new(fs::read_to_string(path).unwrap())
    }

    fn marks(&self, mark: &str) -> impl Iterator<Item = &str> {
        let lines = self.text.lines();
        lines.filter_map(move |line| line.strip_prefix(mark))
    }

    fn arguments<'a>(&'a self, first: &[&'a str]) -> Vec<&'a str> {
        let modules = self.modules.iter().map(String::as_str);
        first.iter().copied().chain(modules).collect()
    }

    fn ours(&self) -> Outcome {
        self.scratch.tenure(&match self.modules.len() {
            1 => self.arguments(&["opt", "--format=short", "--passes=global-dce"]),
            _ => self.arguments(&["link", "--format=short"]),
        })
    }

    fn theirs(&self) -> Outcome {
        match self.modules.len() {
            1 => self
                .scratch
                .llvm("opt", &self.arguments(&["-S", "-passes=globaldce"])),
            _ => self.scratch.llvm("llvm-link", &self.arguments(&["-S"])),
        }
    }

    /// Each top-level entity as LLVM prints it, sorted, and without the numbers that tools invent.
    fn entities(&self, module: &str) -> Vec<String> {
        self.scratch.write("result", module);
        let text = self
            .scratch
            .llvm("opt", &["-S", "-passes=verify", "result"])
            .success();
        let mut plain = String::new();
        for character in text
            .replace("\n  ", " ")
            .replace("distinct !{", "!{")
            .chars()
        {
            if !(character.is_ascii_digit() && plain.ends_with(['.', '!', '@', '#'])) {
                plain.push(character);
            }
        }
        let is_entity = |line: &&str| !line.starts_with([';', '}']) && !line.starts_with("source_");
        let entities = plain
            .lines()
            .filter(is_entity)
            .map(|line| line.replace('.', ""));
        let mut entities: Vec<_> = entities.filter(|line| !line.is_empty()).collect();
        entities.sort();
        entities
    }

    /// Returns whether both tools succeeded; they may also both fail.
    fn assert_like_llvm(&self) -> bool {
        let (ours, theirs) = (self.ours(), self.theirs());
        let succeeded = theirs.status == Some(0);
        let story = format!("{}\n{}{}", self.text, ours.stderr, theirs.stderr);
        assert_eq!(ours.status, Some((!succeeded).into()), "{story}");
        if succeeded {
            let [ours, theirs] = [ours, theirs].map(|outcome| self.entities(&outcome.stdout));
            let only = |one: &[String], other: &[String]| {
                Vec::from_iter(one.iter().filter(|line| !other.contains(line)).cloned())
            };
            let (extra, missing) = (only(&ours, &theirs), only(&theirs, &ours));
            assert!(
                ours == theirs,
                "{story}\nextra: {extra:#?}\nmissing: {missing:#?}"
            );
        }
        succeeded
    }
}

#[test]
fn each_case_has_its_expected_result() {
    for path in project_files("tests/linking/cases", "ll") {
        let case = Inputs::read(&path);
        let mut errors = Vec::new();
        for name in &case.modules {
            for (line, number) in case.scratch.read(name).lines().zip(1..) {
                let error = line.split_once("; ERROR ");
                errors
                    .extend(error.map(|(_, text)| (format!("{name}:{number}:"), text.to_owned())));
            }
        }
        let outcome = case.ours().with_status((!errors.is_empty()).into());
        assert_eq!(
            outcome.stderr.matches(": error[").count(),
            errors.len(),
            "{outcome:?}"
        );
        for (place, text) in &errors {
            let found = |line: &str| line.starts_with(place) && line.contains(text);
            assert!(
                outcome.stderr.lines().any(found),
                "{place} {text}\n{}",
                outcome.stderr
            );
        }
        let output = outcome.stdout + &outcome.stderr;
        assert!(case.marks("; HAS ").count() + errors.len() > 0);
        case.marks("; HAS ")
            .for_each(|text| assert_contains(&output, text));
        for text in case.marks("; LACKS ") {
            assert!(!output.contains(text), "unexpected `{text}` in:\n{output}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn each_case_agrees_with_llvm() {
    for path in project_files("tests/linking/cases", "ll") {
        let case = Inputs::read(&path);
        if case.marks("; UNLIKE LLVM").count() == 0 {
            case.assert_like_llvm();
        } else if let Outcome {
            status: Some(0),
            stdout,
            ..
        } = case.ours()
        {
            assert!(!case.entities(&stdout).is_empty());
        }
    }
}

/// `TENURE_SEEDS` sets how many links there are.
#[test]
#[ignore = "needs LLVM"]
fn random_modules_agree_with_llvm() {
    let seeds = std::env::var("TENURE_SEEDS").map_or(60, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        // With the other kinds, llvm-link often rejects its own result. The cases cover those.
        let kind = ["any", "any", "samesize"][rng.usize(..3)];
        let file = |number| format!("; FILE {number}.ll\n{}", random::module(&mut rng, kind));
        let files = (0..1 + seed % 3).map(file).collect::<String>();
        println!("seed {seed}");
        compared += u64::from(Inputs::new(files).assert_like_llvm());
    }
    assert!(compared * 2 > seeds, "only {compared} succeeded");
}

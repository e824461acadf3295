//! The rules that lowering checks against its plan. In `legality/`, a line that draws a finding ends
//! with `; error: CODE` or `; warning: CODE`, and no other line may draw one.
//!
//! `UPDATE_EXPECT=1 cargo test --test legality` rewrites those marks.

mod support;

use std::path::Path;
use std::{env, fs};

use support::{project_file, project_files};
use tenure::ir::ModuleId;
use tenure::{Error, Finding, Pipeline};

type Step = fn(&mut Pipeline, ModuleId) -> Result<(), Error>;

fn pipeline_with(path: &Path) -> (Pipeline, ModuleId) {
    let mut pipeline = Pipeline::with_config(project_file("tests/legality/tenure.toml")).unwrap();
    let module = pipeline.read(path).unwrap();
    (pipeline, module)
}

/// The text of a file, with the marks that a step's findings call for.
fn marked(path: &Path, step: Step) -> String {
    let (mut pipeline, module) = pipeline_with(path);
    let findings = match step(&mut pipeline, module) {
        Ok(()) => pipeline.take_warnings(),
        Err(error) => error.into_findings(),
    };
    let text = fs::read_to_string(path).unwrap();
    let unmarked = |line: &str| {
        let end = [" ; error: ", " ; warning: "]
            .iter()
            .filter_map(|mark| line.find(mark))
            .min();
        line[..end.unwrap_or(line.len())].to_owned()
    };
    let mut lines: Vec<_> = text.lines().map(unmarked).collect();
    for finding in findings.iter().map(Finding::to_string) {
        let parts: Vec<_> = finding.split(':').collect();
        let (severity, code) = parts[3].trim_end_matches(']').split_once('[').unwrap();
        lines[parts[1].parse::<usize>().unwrap() - 1] += &format!(" ;{severity}: {code}");
    }
    lines.join("\n") + "\n"
}

#[test]
fn verify_explain_and_lower_blame_the_marked_lines() {
    let explain: Step = |pipeline, module| pipeline.explain(module).map(drop);
    for path in project_files("tests/legality", "ll") {
        if env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, marked(&path, Pipeline::verify)).unwrap();
        }
        let expected = fs::read_to_string(&path).unwrap();
        for step in [Pipeline::verify, Pipeline::lower, explain] {
            for (actual, expected) in marked(&path, step).lines().zip(expected.lines()) {
                assert_eq!(actual, expected, "{}", path.display());
            }
        }
    }
}

#[test]
fn verify_leaves_the_module_as_it_was() {
    for name in ["hidden", "interior", "leaves"] {
        let (mut pipeline, module) =
            pipeline_with(&project_file(&format!("tests/legality/{name}.ll")));
        let (mut before, mut after) = (Vec::new(), Vec::new());
        pipeline.print(module, &mut before).unwrap();
        pipeline.verify(module).unwrap_err();
        pipeline.print(module, &mut after).unwrap();
        assert!(before == after, "{name}");
    }
}

//! The manual's commands print what it says that they print.
//!
//! A code block marked `title=NAME` or `append=NAME` is a file, and a `console` block is a session.

mod support;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use support::{Scratch, assert_contains, llvm_tool, project_file, project_files, run};

struct Block {
    /// The words after the opening fence.
    info: String,
    text: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let page = fs::read_to_string(project_file(page)).unwrap();
    let fenced = page.split("\n```").skip(1).step_by(2);
    let block = |(info, text): (&str, &str)| Block {
        info: info.to_owned(),
        text: format!("{text}\n"),
    };
    fenced
        .filter_map(|fenced| fenced.split_once('\n'))
        .map(block)
        .collect()
}

/// Runs a line with `tenure` on the `PATH`, and returns all that it prints.
fn shell(scratch: &Scratch, line: &str) -> support::Outcome {
    let tenure = Path::new(env!("CARGO_BIN_EXE_tenure")).parent().unwrap();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(
        [tenure.to_owned()]
            .into_iter()
            .chain(env::split_paths(&path)),
    );
    run(scratch
        .command("sh")
        .env("PATH", path.unwrap())
        .env("LIBRARY_PATH", tenure)
        .args(["-c", &format!("exec 2>&1\n{line}")]))
}

/// Does what a page says in an empty folder, and returns the folder and the number of commands.
fn follow(page: &str) -> (Scratch, usize) {
    let (scratch, mut commands) = (Scratch::new(), 0);
    for Block { info, text } in blocks(page) {
        if let Some((_, name)) = info.split_once(" title=") {
            scratch.write(name, text);
        } else if let Some((_, name)) = info.split_once(" append=") {
            scratch.write(name, scratch.read(name) + &text);
        } else if info == "console" {
            for exchange in format!("\n{text}").split("\n$ ").skip(1) {
                let (line, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
                let outcome = shell(&scratch, line);
                assert_eq!(outcome.stdout.trim_end(), expected.trim_end(), "{line}");
                outcome.with_status(expected.starts_with("error").into());
                commands += 1;
            }
        }
    }
    (scratch, commands)
}

#[test]
#[ignore = "needs LLVM, and builds MMTk"]
fn the_tutorial_works() {
    let mut cargo = Command::new(env!("CARGO"));
    run(cargo.args(["build", "-ptenure", "-ptenure-stress", "-ptenure-mmtk"])).with_status(0);
    assert!(follow("docs/tutorial.md").1 > 5);
}

#[test]
fn the_readme_s_example_lowers_and_its_diagnostic_is_real() {
    let (scratch, commands) = follow("README.md");
    assert!(commands > 0);
    let example = project_file("examples/list.ll");
    let lowered = scratch.tenure(&[
        "lower",
        "--check",
        example.to_str().unwrap(),
        "--gc=coreclr",
    ]);
    assert_contains(&lowered.success(), "gc.relocate");
}

#[test]
fn the_reference_s_examples_load_and_it_names_every_key() {
    let page = "docs/configuration.md";
    let scratch = Scratch::new();
    let examples = blocks(page)
        .into_iter()
        .filter(|block| block.info == "toml");
    scratch.write(
        "tenure.toml",
        examples.map(|block| block.text).collect::<String>(),
    );
    let listing = scratch.tenure(&["strategies"]).success();
    assert_contains(&listing, "mylang");

    let reference = fs::read_to_string(project_file(page)).unwrap();
    for name in listing.lines().filter_map(|line| line.split(' ').next()) {
        let printed = scratch.tenure(&["strategies", name]).success();
        let settings = printed.lines().filter(|line| !line.starts_with('#'));
        for (key, _) in settings.filter_map(|line| line.split_once(" = ")) {
            assert!(
                reference.contains(&format!("`{key}`")),
                "{page} lacks `{key}`"
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM, Make and CMake"]
fn the_make_and_cmake_rules_build_a_stack_map() {
    let llc = llvm_tool("llc");
    let llc = llc.display();
    for (line, object) in [
        (format!("make LLC='{llc}' program.o"), "program.o"),
        (
            format!("cmake -B build -DLLC='{llc}' && cmake --build build"),
            "build/libprogram.a",
        ),
    ] {
        let (scratch, _) = follow("docs/migrating.md");
        fs::copy(project_file("examples/list.ll"), scratch.path("program.ll")).unwrap();
        shell(&scratch, &line).success();
        assert_contains(&scratch.read(object), "llvm_stackmaps");
    }
}

#[test]
fn links_between_pages_lead_somewhere() {
    let mut broken = Vec::new();
    for page in project_files("docs", "md")
        .into_iter()
        .chain([project_file("README.md")])
    {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split("\n```").step_by(2);
        let targets = prose.flat_map(|prose| prose.split("](").skip(1));
        for target in targets.filter_map(|rest| rest.split([')', '#']).next()) {
            if !target.contains("://") && !page.with_file_name("").join(target).exists() {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

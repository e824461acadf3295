//! A stranger's way in: packages, `cargo install`, and a plugin crate outside the workspace.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{Scratch, assert_contains, project_file, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Cargo, with one build folder for all tests here, so that dependencies are compiled once.
fn cargo(scratch: &Scratch) -> Command {
    let mut cargo = scratch.command(env!("CARGO"));
    cargo.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("packaging"),
    );
    cargo
}

/// Packages the workspace, unpacks the packages, and makes them stand in for published ones.
fn publish_locally(scratch: &Scratch) {
    let mut package = cargo(scratch);
    package.args([
        "package",
        "--workspace",
        "--allow-dirty",
        "--no-verify",
        "--target-dir",
        "packed",
    ]);
    run(package
        .arg("--manifest-path")
        .arg(project_file("Cargo.toml")))
    .success();

    let mut patches = String::from("[patch.crates-io]\n");
    for entry in fs::read_dir(scratch.path("packed/package")).unwrap() {
        let archive = entry.unwrap().path();
        let file_name = archive.file_name().unwrap().to_string_lossy();
        if let Some(name) = file_name.strip_suffix(&format!("-{VERSION}.crate")) {
            run(scratch.command("tar").arg("-xmf").arg(&archive)).success();
            patches += &format!("{name}.path = '{name}-{VERSION}'\n");
        }
    }
    scratch.write(".cargo/config.toml", patches);
}

fn assert_installs_and_runs(scratch: &Scratch, source: &[&str]) {
    run(cargo(scratch)
        .args(["install", "--debug", "--root", "installed"])
        .args(source))
    .success();
    fs::copy(project_file("examples/list.ll"), scratch.path("list.ll")).unwrap();
    let tenure = |command| {
        run(scratch
            .command(scratch.path("installed/bin/tenure"))
            .args([command, "list.ll"]))
    };
    assert_contains(&tenure("lower").success(), "gc.relocate");
    assert_eq!(tenure("run").success(), "55\n");
}

#[test]
#[ignore = "needs LLVM and the package registry, and builds tenure again"]
fn the_packages_install_and_serve_an_outside_plugin() {
    let scratch = Scratch::new();
    publish_locally(&scratch);
    assert_installs_and_runs(&scratch, &["--path", &format!("tenure-{VERSION}")]);

    for file in ["Cargo.toml", "src/lib.rs", "src/main.rs", "field.ll"] {
        let text = fs::read_to_string(project_file("examples/plugin").join(file)).unwrap();
        scratch.write(
            &format!("plugin/{file}"),
            text.replace(r#", path = "../..""#, "")
                .replace(r#", path = "../../capi""#, ""),
        );
    }
    let mut plugin = cargo(&scratch);
    plugin
        .current_dir(scratch.path("plugin"))
        .args(["run", "--", "lower", "field.ll"]);
    assert_contains(
        &run(&mut plugin).success(),
        r#""tenure-strategy"="tracked""#,
    );
}

#[test]
#[ignore = "needs LLVM, a Git checkout and the package registry, and builds tenure again"]
fn the_last_commit_installs_from_git() {
    let url = format!("file://{}", env!("CARGO_MANIFEST_DIR"));
    assert_installs_and_runs(&Scratch::new(), &["--locked", "--git", &url, "tenure"]);
}

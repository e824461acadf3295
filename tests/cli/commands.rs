//! Commands, shared options and exit statuses.

use serde_json::Value;

use crate::support::{assert_contains, project_file, run};
use crate::{GOOD, samples};

#[test]
fn the_exit_status_tells_bad_ir_from_bad_use() {
    let scratch = samples();
    for (arguments, status, said) in [
        ("verify good.ll dubious.ll", 0, "warning["),
        ("verify bad.ll", 1, "did you mean `coreclr`?"),
        ("verify absent.ll", 2, "cannot read absent.ll"),
        ("verify .", 2, "cannot read ."),
        (
            "verify good.ll --config absent.toml",
            2,
            "cannot read absent.toml",
        ),
        ("verify good.ll --gc satbb", 2, "did you mean `satb`?"),
        ("verify good.ll --jobs 0", 2, "--jobs"),
        ("opt good.ll --passes dce", 2, "global-dce"),
        (
            "lower good.ll -o absent/out.ll",
            2,
            "cannot write absent/out.ll",
        ),
        ("strategies nothing", 2, "unknown strategy"),
        ("lower", 2, "Usage"),
    ] {
        let outcome = scratch
            .tenure(&Vec::from_iter(arguments.split(' ')))
            .with_status(status);
        assert_contains(&outcome.stderr, said);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn verify_goes_on_after_a_bad_file() {
    let arguments = [
        "verify",
        "--format=short",
        "bad.ll",
        "absent.ll",
        "dubious.ll",
    ];
    let said = samples().tenure(&arguments).failure(2);
    let starts: Vec<_> = said
        .lines()
        .filter_map(|line| line.split('[').next())
        .collect();
    assert_eq!(
        starts,
        [
            "bad.ll:1:1: error",
            "tenure: error",
            "dubious.ll:3:3: warning"
        ]
    );
}

#[test]
fn opt_and_link_need_no_strategy() {
    let scratch = samples();
    assert_contains(
        &scratch.tenure(&["opt", "bad.ll"]).success(),
        "gc \"coreclrr\"",
    );
    let linked = scratch.tenure(&["link", "good.ll", "bad.ll"]).success();
    assert_eq!(linked.matches("define ").count(), 2);
    assert_contains(
        &scratch.tenure(&["link", "good.ll", "good.ll"]).failure(1),
        "@keep",
    );
}

#[test]
fn gc_overrides_only_unlowered_functions_that_have_a_clause() {
    let scratch = samples();
    scratch.write(
        "in.ll",
        format!("{GOOD}define void @plain() {{\n  ret void\n}}\n"),
    );
    scratch
        .tenure(&["lower", "in.ll", "--gc", "card-marking", "-o", "once.ll"])
        .success();
    let once = scratch.read("once.ll");
    assert_contains(&once, r#""tenure-strategy"="card-marking""#);
    assert_contains(&once, "define void @plain() {");
    for strategy in ["card-marking", "satb"] {
        assert_eq!(
            scratch
                .tenure(&["lower", "once.ll", "--gc", strategy])
                .success(),
            once
        );
    }
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let scratch = samples();
    let function = |n| {
        GOOD.replace("@keep", &format!("@keep{n}"))
            .replace("@collect", &format!("@c{n}"))
    };
    scratch.write("many.ll", (0..300).map(function).collect::<String>());
    let lower = |jobs| {
        scratch
            .tenure(&["lower", "many.ll", "--gc=satb", "--jobs", jobs])
            .success()
    };
    let serial = lower("1");
    assert_eq!([lower("2"), lower("7")], [serial.clone(), serial]);
}

#[test]
fn stats_give_each_phase_and_the_counts() {
    let scratch = samples();
    let said = scratch
        .tenure(&["lower", "good.ll", "--stats", "--format=json"])
        .with_status(0);
    let stats: Value = serde_json::from_str(&said.stderr).unwrap();
    let phases = stats["phases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|phase| &phase["name"]);
    assert_eq!(
        Vec::from_iter(phases),
        ["read", "parse", "verify", "lower", "print"]
    );
    assert_eq!(stats["counts"]["bytes read"], GOOD.len());
    assert_contains(
        &scratch.tenure(&["verify", "good.ll", "--stats"]).stderr,
        " ms  verify\n",
    );
}

#[test]
fn help_version_and_completions_work_beside_a_broken_configuration() {
    let scratch = samples();
    scratch.write("tenure.toml", "[");
    let version = scratch.tenure(&["--version"]).success();
    assert_eq!(version, concat!("tenure ", env!("CARGO_PKG_VERSION"), "\n"));
    assert_contains(&scratch.tenure(&["lower", "--help"]).success(), "Examples:");
    assert_contains(
        &scratch.tenure(&["completions", "bash"]).success(),
        "--list-passes",
    );
    assert_contains(
        &scratch.tenure(&["verify", "good.ll"]).failure(2),
        "tenure.toml:1:",
    );
}

#[test]
fn the_shipped_schema_is_current() {
    let (schema, path) = (
        samples().tenure(&["schema"]).success(),
        project_file("docs/tenure.schema.json"),
    );
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        std::fs::write(&path, &schema).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == schema,
        "run this test with UPDATE_EXPECT=1"
    );
}

/// `script` gives the command a terminal, and the slow pipe makes it last.
#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_gets_colour_and_after_a_second_progress() {
    let scratch = samples();
    let line = r#"(sleep 4; cat dubious.ll) | "$TENURE" verify -"#;
    let mut script = scratch.command("script");
    script
        .env("TENURE", env!("CARGO_BIN_EXE_tenure"))
        .env("TERM", "xterm")
        .env_remove("NO_COLOR");
    let screen =
        run(script.args(["--quiet", "--return", "--command", line, "/dev/null"])).success();
    assert_contains(&screen, "\rtenure: read (");
    assert_contains(&screen, "\x1b[");
}

#[test]
fn adopt_leaves_lowered_functions_alone() {
    let scratch = samples();
    scratch
        .tenure(&["lower", "good.ll", "--gc", "conservative", "-o", "once.ll"])
        .success();
    let twice = scratch.tenure(&["lower", "once.ll", "--gc", "conservative", "--adopt"]);
    assert_eq!(twice.success(), scratch.read("once.ll"));
}

#[test]
fn each_stage_is_dumped_but_never_over_an_input() {
    let scratch = samples();
    scratch
        .tenure(&["lower", "good.ll", "--dump-stages", "."])
        .success();
    assert!(!scratch.read("3-emit.ll").contains("gc.relocate"));
    assert_contains(&scratch.read("4-roots.ll"), "gc.relocate");

    scratch.write("4-roots.ll", GOOD);
    for command in [&["lower"][..], &["compile"], &["verify", "good.ll"]] {
        let outcome = scratch.tenure(&[command, &["4-roots.ll", "--dump-stages", "."]].concat());
        assert_contains(&outcome.failure(2), "4-roots.ll is the input");
        assert_eq!(scratch.read("4-roots.ll"), GOOD);
    }
}

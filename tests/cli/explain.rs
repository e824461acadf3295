//! `tenure explain`.

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, assert_contains};

fn explain(arguments: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("tenure.toml", include_str!("explain/tenure.toml"));
    scratch.write("program.ll", include_str!("explain/program.ll"));
    scratch.tenure(&[&["explain", "program.ll"], arguments].concat())
}

#[test]
fn text_gives_what_is_live_and_the_reason_for_each_call_and_barrier() {
    assert_eq!(explain(&[]).success(), include_str!("explain/expected.txt"));
}

#[test]
fn json_gives_the_base_and_the_lines_of_each_reference() {
    let line = explain(&["--format", "json", "--function", "<script>"]).success();
    let function: Value = serde_json::from_str(&line).unwrap();
    let field = json!({ "name": "%field", "line": 17, "base": "%owner", "ranges": [[17, 19]] });
    assert_eq!(function["references"][2], field);
    assert_eq!(function["steps"][0]["live-count"], 3);
}

#[test]
fn the_page_escapes_names_and_draws_ranges() {
    let page = explain(&["--format", "html"]).success();
    assert!(!page.contains("<script") && !page.contains("a&b"));
    assert_contains(&page, "@&lt;script&gt;");
    assert_contains(
        &page,
        r#"grid-row:3/6;--lane:2" title="%field, derived from %owner""#,
    );
}

#[test]
fn an_absent_function_and_html_for_another_command_are_bad_usage() {
    assert_contains(&explain(&["--function", "absent"]).failure(2), "`absent`");
    let refused = Scratch::new().tenure(&["strategies", "--format", "html"]);
    assert_contains(&refused.failure(2), "only for `explain`");
}

#[test]
fn the_output_may_not_replace_the_source() {
    let scratch = crate::samples();
    for output in ["good.ll", "./good.ll"] {
        let outcome = scratch.tenure(&["explain", "good.ll", "-o", output]);
        assert_contains(&outcome.failure(2), "good.ll is the input");
        assert_eq!(scratch.read("good.ll"), crate::GOOD);
    }
}

#[test]
fn a_native_call_goes_by_the_name_of_its_callee() {
    let scratch = crate::samples();
    let keys = "[strategy.n]\naddress-spaces = [1]\n\
                native = { enter = 'enter', leave = 'leave', functions = ['collect'] }";
    scratch.write("tenure.toml", keys);
    assert_contains(
        &scratch
            .tenure(&["explain", "good.ll", "--gc", "n"])
            .success(),
        "native call of @collect: safepoint, because another thread may collect",
    );
}

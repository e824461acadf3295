//! How findings are shown, allowed and denied.

use serde_json::{Value, json};

use crate::support::assert_contains;
use crate::{DUBIOUS, LAX, samples};

/// An address that hides in an integer across a call in a function without `gc`, compiled from line 7 of `main.src`.
const HIDDEN: &str = r#"declare void @collect()
define i8 @"é \22f"(ptr addrspace(1) %object) !dbg !1 {
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %unrelated = add i64 1, 2
  call void @collect(), !dbg !4
  %again = inttoptr i64 %bits to ptr addrspace(1), !dbg !4
  %byte = load i8, ptr addrspace(1) %again, !dbg !4
  ret i8 %byte
}
declare void @managed() gc "coreclr"
!1 = distinct !DISubprogram(name: "f", file: !2, line: 5)
!2 = !DIFile(filename: "main.src", directory: "/")
!3 = distinct !DILexicalBlock(scope: !1)
!4 = !DILocation(line: 7, column: 9, scope: !3)
"#;

fn verify(text: impl AsRef<[u8]>, options: &[&str]) -> String {
    let scratch = samples();
    scratch.write("in.ll", text);
    scratch
        .tenure(&[&["verify", "in.ll"], options].concat())
        .failure(1)
}

#[test]
fn people_get_lines_labels_help_and_the_front_end_s_position() {
    let said = verify(HIDDEN, &[]);
    for part in [
        "error[hidden-reference]: ",
        "--> in.ll:6:3",
        "3 |   %bits = ptrtoint",
        "4 |   %unrelated = add",
        "5 |   call void @collect()",
        "= note: compiled from main.src:7:9",
        "= help: ",
    ] {
        assert_contains(&said, part);
    }
    assert!(!said.contains('\x1b'), "colour without a terminal");
}

#[test]
fn tools_get_one_line_for_each_finding() {
    let short = verify(HIDDEN, &["--format=short"]);
    assert!(
        short.starts_with("in.ll:6:3: error[hidden-reference]: "),
        "{short}"
    );
    assert!(
        short.ends_with(" (from main.src:7:9)\n") && short.lines().count() == 1,
        "{short}"
    );

    let found: Value = serde_json::from_str(&verify(HIDDEN, &["--format=json"])).unwrap();
    assert_eq!(found["severity"], "error");
    assert_eq!(found["global"], "é \"f");
    assert_eq!(
        found["position"],
        json!({ "file": "in.ll", "line": 6, "column": 3 })
    );
    assert_eq!(
        found["origin"],
        json!({ "file": "main.src", "line": 7, "column": 9 })
    );
    assert!(
        found["labels"]
            .as_array()
            .unwrap()
            .iter()
            .any(|label| label["position"]["line"] == 5)
    );
}

#[test]
fn columns_count_characters_after_any_byte_order_mark() {
    let said = verify("\u{FEFF}@\"é\" = global i8 ?\r\n", &["--format=short"]);
    assert!(said.starts_with("in.ll:1:18: error"), "{said}");
}

#[test]
fn a_huge_line_is_cut_and_control_codes_are_defused() {
    let filler = "x".repeat(1_000_000);
    let line = format!("@\"{filler}\x1b[2J\" = global i8 ? ; \x1b[2J{filler}");
    for format in ["human", "short", "json"] {
        let said = verify(&line, &["--format", format]);
        assert!(said.len() < 2000 && !said.contains('\x1b'), "{said}");
        assert_contains(&said, "1000021");
    }
}

#[test]
fn all_of_many_findings_are_shown() {
    let function = |n| DUBIOUS.replace("@field", &format!("@f{n}"));
    let said = verify(
        (0..2000).map(function).collect::<String>(),
        &["-D", "warnings"],
    );
    assert_contains(&said, "--> in.ll:7999:3");
    assert!(said.ends_with("\n2000 errors, 0 warnings\n"));
}

#[test]
fn flags_beat_the_file_and_a_code_beats_all_warnings() {
    let scratch = samples();
    for (table, flags, shown) in [
        ("", "", "warning"),
        ("allow = ['interior-pointer']", "", ""),
        ("deny = ['interior-pointer']", "", "error"),
        ("deny = ['warnings']", "", "error"),
        ("deny = ['warnings']\nallow = ['interior-pointer']", "", ""),
        (
            "deny = ['interior-pointer']",
            "--allow=interior-pointer",
            "",
        ),
        (
            "allow = ['warnings', 'my/rule']",
            "--deny=interior-pointer",
            "error",
        ),
    ] {
        scratch.write("tenure.toml", format!("{LAX}[diagnostics]\n{table}"));
        let arguments = format!("lower dubious.ll {flags}");
        let outcome = scratch.tenure(&Vec::from_iter(arguments.split_whitespace()));
        assert_eq!(
            outcome.stderr.split('[').next(),
            Some(shown),
            "{table} {flags}"
        );
        assert_eq!(outcome.stdout.is_empty(), shown == "error");
        outcome.with_status((shown == "error").into());
    }
}

#[test]
fn only_errors_that_may_be_false_alarms_can_be_allowed() {
    let scratch = samples();
    scratch.write("in.ll", HIDDEN);
    scratch
        .tenure(&["verify", "in.ll", "--allow=warnings"])
        .failure(1);
    scratch
        .tenure(&["verify", "in.ll", "--allow=hidden-reference"])
        .success();
    let refusal = scratch
        .tenure(&["verify", "in.ll", "--allow=stale-reference"])
        .failure(2);
    assert_contains(&refusal, "cannot be allowed");

    scratch.write("tenure.toml", "[diagnostics]\ndeny = ['interior-pointers']");
    let typo = scratch
        .tenure(&["verify", "good.ll", "--format=short"])
        .failure(2);
    assert_contains(&typo, "tenure.toml:2:9: error[config]: unknown code");
    assert_contains(&typo, "did you mean `interior-pointer`?");
}

#[test]
fn the_keywords_of_a_newer_llvm_pass_through_if_allowed() {
    let scratch = crate::support::Scratch::new();
    for (text, place) in [
        ("declare void @f(ptr sealed)\n", "1:1"),
        (
            "!all = !{!0}\n\n!0 = !DISubrange(count: 1, colour: 2)\n",
            "3:28",
        ),
        ("!all = !{!0}\n\n!0 = !DIFile(filename: \"a\")\n", "3:6"),
        ("!all = !{!0}\n\n!0 = !DINovelty()\n", "3:6"),
        ("$c = comdat smallest\n", "1:13"),
    ] {
        scratch.write("new.ll", text);
        let refusal = scratch.tenure(&["opt", "new.ll", "--format", "short"]);
        assert_contains(
            &refusal.failure(1),
            &format!("new.ll:{place}: error[unknown-keyword]"),
        );
        let allowed = scratch.tenure(&["lower", "new.ll", "--allow", "unknown-keyword"]);
        assert_eq!(allowed.success(), text);
    }
}

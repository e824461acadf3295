//! The pass runs from the command line, and its result depends on the strategy.

use std::process::Command;

fn polls_left_under(strategy: &str) -> usize {
    let mut program = Command::new(env!("CARGO_BIN_EXE_tenure-merge-polls"));
    program.args([
        "opt",
        "polls.ll",
        "--passes",
        "merge-polls",
        "--gc",
        strategy,
    ]);
    let output = program.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout).unwrap();
    text.matches("call void @gc.safepoint_poll()").count()
}

#[test]
fn only_the_strategy_s_own_polls_are_merged() {
    assert_eq!(polls_left_under("statepoint-example"), 2);
    assert_eq!(polls_left_under("shadow-stack"), 3);
}

//! Valid IR that has no correct lowering. In `refusals/`, each line that ends in `; error: TEXT` must
//! get an error that says so, and no other line may get one.

mod support;

use std::fs;

use support::{Scratch, assert_contains, project_files};

#[test]
fn each_marked_line_is_refused() {
    for path in project_files("tests/refusals", "ll") {
        let (scratch, text) = (Scratch::new(), fs::read_to_string(&path).unwrap());
        scratch.write("in.ll", &text);
        let command = ["lower", "in.ll", "-o", "out.ll", "--format", "short"];
        let said = scratch.tenure_for_judge(&command).failure(1);
        let marked = (1..).zip(text.lines());
        let marked =
            marked.filter_map(|(number, line)| Some((number, line.split_once("; error: ")?.1)));
        let marked = Vec::from_iter(marked);
        assert_eq!(said.lines().count(), marked.len(), "{said}");
        for (error, (number, expected)) in said.lines().zip(marked) {
            assert_contains(error, &format!("in.ll:{number}:"));
            assert_contains(error, expected);
        }
        assert!(!scratch.path("out.ll").exists());
    }
}

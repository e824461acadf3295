//! A shadow frame is in the chain just where some reference needs it.

use crate::{lower, numbers, optimize};

#[test]
#[ignore = "needs LLVM"]
fn only_the_paths_that_need_a_frame_link_it() {
    let scratch = lower(include_str!("frames.ll"), "shadow");
    let expected = [
        &[0, 0][..],      // no path of `@branches` needs it
        &[0, 1, 7, 0],    // the first does
        &[0, 1, 1, 7, 0], // both do
        &[0, 0, 7],       // `@loops`, with a cold safepoint on its last trip
        &[0],             // `@throws` before it links its frame
        &[0],             // and after
    ];
    assert_eq!(numbers(&scratch, &[]), expected.concat());
    optimize(&scratch);
    assert_eq!(numbers(&scratch, &[]), expected.concat());
}

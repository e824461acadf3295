//! What lowering costs a program that computes with tagged integers.

use std::fs;
use std::process::Command;

use crate::Result;
use crate::measure::{Job, folder, output, race};
use crate::sections::table;

const STRATEGY: &str = "[strategy.odd]\naddress-spaces = [1]\nspace.1.immediate-bits = 1\n";
/// Where a function lies in a cache line changes its speed by more than lowering does.
const PADDINGS: [u32; 4] = [16, 32, 48, 64];

pub(crate) fn values() -> Result<String> {
    fs::write(folder().join("odd.toml"), STRATEGY)?;
    fs::write(folder().join("fib.ll"), include_str!("inputs/fib.ll"))?;
    let tags = compare("A test of the argument's tag")?;
    fs::write(folder().join("fib.c"), include_str!("inputs/fib.c"))?;
    Job::llvm(
        "clang",
        "-O2 -Xclang -disable-llvm-passes -S -emit-llvm fib.c",
    )?
    .output()?;
    let all = compare("Generic sums, with tests of both tags and of overflow")?;
    Ok(table(
        "Checks | With no `gc` | With `tenure compile --optimize` | Ratio",
        &[tags, all],
    ))
}

fn compare(title: &str) -> Result<String> {
    Job::llvm("opt", "-O2 fib.ll -o fib.bc")?.output()?;
    Job::llvm(
        "llc",
        "-O2 -relocation-model=pic -filetype=obj fib.bc -o fib-plain.o",
    )?
    .output()?;
    Job::tenure("compile fib.ll --config odd.toml --adopt --gc odd --optimize -o fib-tagged.o")
        .output()?;
    let (mut plain, mut tagged) = (0.0, 0.0);
    for padding in PADDINGS {
        let text = format!(
            ".section .note.GNU-stack,\"\"
.text
.p2align 6
.skip {padding}
"
        );
        fs::write(folder().join("padding.s"), text)?;
        let link = |name: &str| -> Result<Job> {
            let arguments = ["padding.s", &format!("{name}.o"), "-o", name];
            output(Command::new("cc").args(arguments).current_dir(folder()))?;
            Ok(Job::program(folder().join(name)))
        };
        let costs = race([&link("fib-plain")?, &link("fib-tagged")?], 9)?;
        plain += costs[0].cpu / PADDINGS.len() as f64;
        tagged += costs[1].cpu / PADDINGS.len() as f64;
    }
    Ok(format!(
        "{title} | {plain:.3} s | {tagged:.3} s | **{:.2}**",
        tagged / plain
    ))
}

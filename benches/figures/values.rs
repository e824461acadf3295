//! What lowering costs a program that computes with tagged integers.

use std::fs;
use std::process::Command;

use crate::Result;
use crate::measure::{Job, folder, median_pair, output};
use crate::sections::table;

const STRATEGY: &str = "[strategy.odd]\naddress-spaces = [1]\nspace.1.immediate-bits = 1\n";

pub(crate) fn values() -> Result<String> {
    fs::write(folder().join("fib.c"), include_str!("inputs/fib.c"))?;
    fs::write(folder().join("odd.toml"), STRATEGY)?;
    let jobs = [
        Job::llvm(
            "clang",
            "-O2 -Xclang -disable-llvm-passes -S -emit-llvm fib.c",
        )?,
        Job::llvm("opt", "-O2 fib.ll -o fib.bc")?,
        Job::llvm(
            "llc",
            "-O2 -relocation-model=pic -filetype=obj fib.bc -o fib-plain.o",
        )?,
        Job::tenure("compile fib.ll --config odd.toml --adopt --gc odd --optimize -o fib-tagged.o"),
    ];
    jobs.iter().try_for_each(|job| job.output().map(drop))?;
    let program = |name: &str| -> Result<Job> {
        output(
            Command::new("cc")
                .args([&format!("{name}.o"), "-o", name])
                .current_dir(folder()),
        )?;
        Ok(Job::program(folder().join(name)))
    };
    let [plain, tagged] =
        median_pair(&program("fib-plain")?, &program("fib-tagged")?, 41)?.map(|it| it.cpu);
    let row = format!("{plain:.3} s | {tagged:.3} s | **{:.2}**", tagged / plain);
    Ok(table(
        "With no `gc` | With `tenure compile --optimize` | Ratio",
        &[row],
    ))
}

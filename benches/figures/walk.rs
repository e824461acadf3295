//! The time that the runtime takes to walk a deep stack, by each format of table.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::measure::{Job, folder, output};
use crate::sections::table;
use crate::{Result, project_file};

const FORMATS: [(&str, &str); 2] = [("llvm", "Format 1"), ("compact", "Format 2")];
const ROUNDS: usize = 15;

pub(crate) fn walk() -> Result<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--release", "-p", "tenure-runtime"]);
    output(cargo.current_dir(project_file("")))?;
    let runtime =
        Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release/libtenure_runtime.a");
    fs::write(folder().join("deep.ll"), include_str!("walk/deep.ll"))?;
    fs::write(folder().join("timer.c"), include_str!("walk/timer.c"))?;
    for (format, _) in FORMATS {
        Job::tenure(&format!("compile deep.ll --table {format}")).output()?;
        let mut link = Command::new("cc");
        link.args(["-O2", "timer.c", "deep.o", "-o", format, "-I"]);
        link.arg(project_file("gc-runtime/include")).arg(&runtime);
        output(link.current_dir(folder()))?;
    }
    let mut least = [[f64::INFINITY; 2]; FORMATS.len()];
    for _ in 0..ROUNDS {
        for ((format, _), least) in FORMATS.iter().zip(&mut least) {
            let times = output(&mut Command::new(folder().join(format)))?;
            for (time, least) in times.split_whitespace().zip(least) {
                *least = least.min(time.parse()?);
            }
        }
    }
    let row = |((_, name), [first, later]): (&(_, &str), [f64; 2])| {
        format!("{name} | {first:.2} ms | {later:.2} ms")
    };
    let rows = Vec::from_iter(FORMATS.iter().zip(least).map(row));
    Ok(table(
        "Table | Start-up and the first walk | A later walk",
        &rows,
    ))
}

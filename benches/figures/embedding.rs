//! The time of one small lowering, from text to text, through each interface.

use std::path::Path;
use std::process::Command;

use tenure::Pipeline;

use crate::measure::{folder, output};
use crate::sections::table;
use crate::{Result, project_file};

const SMALL: &str = include_str!("embedding/small.ll");
const CALLS: u32 = 5000;
const ROUNDS: usize = 9;

const BUILD: &str = r#"
    cmake -S "$ROOT/capi" -B capi -DTENURE_PROFILE="$PROFILE" -DTENURE_TARGET_DIR="$TARGET"
    cmake --build capi
    cc -O2 -Wall -Werror "$ROOT/benches/figures/embedding/timer.c" -I "$ROOT/capi/include" \
        -L capi -ltenure -Wl,-rpath,"$PWD/capi" -o small-timer
    python3 -m venv venv
    MATURIN_PEP517_ARGS="--profile $PROFILE" venv/bin/pip install --force-reinstall "$ROOT/python""#;

/// Microseconds for a linker, and for a JIT.
type Times = [f64; 2];

pub(crate) fn embedding() -> Result<String> {
    // The libraries get the profile of this benchmark.
    let built = Path::new(env!("CARGO_BIN_EXE_tenure")).with_file_name("");
    let mut build = Command::new("sh");
    build.args(["-ec", BUILD]).env("ROOT", project_file(""));
    build.env("PROFILE", built.file_name().ok_or("no profile")?);
    build.env("TARGET", built.parent().ok_or("no target folder")?);
    output(build.current_dir(folder()))?;

    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut least = [[f64::INFINITY; 2]; 3];
    for _ in 0..ROUNDS {
        let mut python = Command::new(folder().join("venv/bin/python"));
        let round = [
            pool.install(in_rust)?,
            in_program(&mut Command::new(folder().join("small-timer")))?,
            in_program(python.arg(project_file("benches/figures/embedding/timer.py")))?,
        ];
        for (least, time) in least
            .as_flattened_mut()
            .iter_mut()
            .zip(round.as_flattened())
        {
            *least = least.min(*time);
        }
    }
    let row = |(name, [plain, jit]): (&str, Times)| format!("{name} | {plain:.0} µs | {jit:.0} µs");
    let names = [
        "Rust, a kept `Pipeline`",
        "C, a kept session",
        "Python, a kept `Session`",
    ];
    let rows = Vec::from_iter(names.into_iter().zip(least).map(row));
    Ok(table("Interface | For a linker | For a JIT", &rows))
}

fn in_rust() -> std::result::Result<Times, tenure::Error> {
    let (mut pipeline, mut times) = (Pipeline::new()?, Times::default());
    for (time, is_for_jit) in times.iter_mut().zip([false, true]) {
        let start = cpu_microseconds();
        for _ in 0..CALLS {
            let module = pipeline.parse("small.ll", SMALL)?;
            match is_for_jit {
                true => pipeline.lower_for_jit(module, "tables")?,
                false => pipeline.lower(module)?,
            }
            pipeline.print(module, Vec::new())?;
            pipeline.context_mut().remove_module(module);
            pipeline.collect_if_due();
        }
        *time = (cpu_microseconds() - start) / f64::from(CALLS);
    }
    Ok(times)
}

fn cpu_microseconds() -> f64 {
    let mut now = libc::timespec::default();
    // SAFETY: it only writes `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    now.tv_sec as f64 * 1e6 + now.tv_nsec as f64 / 1e3
}

fn in_program(timer: &mut Command) -> Result<Times> {
    let printed = output(timer.args([SMALL, &CALLS.to_string()]))?;
    let (plain, jit) = printed.trim().split_once('\n').ok_or("a time is missing")?;
    Ok([plain.parse()?, jit.parse()?])
}

//! The benchmarks. Each returns its part of the page, as Markdown.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, thread};

use tenure::Context;
use tenure::diagnostic::SourceId;

use crate::inputs::{APP, LINK, SHAPES, Shape};
use crate::measure::{Cost, Job, folder, median_pair, output, race};
use crate::{Result, chart, heap, project_file};

const REWRITE: &str = "-passes=rewrite-statepoints-for-gc -S -o theirs.ll";

pub(crate) fn input(shape: &Shape, size: usize) -> Result<Vec<PathBuf>> {
    Ok(shape.write(size, &folder())?)
}

pub(crate) fn table(header: &str, rows: &[String]) -> String {
    let rule = "|---".repeat(header.split('|').count());
    let rows: String = rows.iter().map(|row| format!("| {row} |\n")).collect();
    format!("| {header} |\n{rule}|\n{rows}")
}

pub(crate) fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors
        .lines()
        .find(|line| line.starts_with("model name"));
    let model = model.and_then(|line| line.split_once(": "));
    let llvm = Job::llvm("opt", "--version")?.output()?;
    let llvm = llvm.lines().find(|line| line.contains("LLVM version"));
    let rust = output(Command::new("rustc").arg("--version"))?;
    Ok(format!(
        "Measured on {} cores of {}, with {} and Rust {}.\n",
        thread::available_parallelism()?,
        model.map_or("an unnamed processor", |(_, model)| model),
        llvm.ok_or("opt gives no version")?.trim(),
        rust.split(' ').nth(1).ok_or("rustc gives no version")?,
    ))
}

pub(crate) fn speed() -> Result<String> {
    let (app, modules) = (input(&APP, 10_000)?, input(&LINK, 10_000)?);
    let jobs = [
        (
            "lower",
            Job::tenure("lower -o ours.ll").on(&app),
            Job::llvm("opt", REWRITE)?.on(&app),
            3,
        ),
        // Both check what LLVM has just lowered.
        (
            "verify",
            Job::tenure("verify theirs.ll"),
            Job::llvm(
                "opt",
                "-passes=verify<safepoint-ir> -disable-output theirs.ll",
            )?,
            3,
        ),
        (
            "link",
            Job::tenure("link -o ours.ll").on(&modules),
            Job::llvm("llvm-link", "-S -o theirs.ll")?.on(&modules),
            2,
        ),
    ];
    let (mut rows, mut bars) = (Vec::new(), Vec::new());
    for (name, ours, theirs, rounds) in jobs {
        let [theirs, serial, ours] =
            race([&theirs, &ours.clone().with("--jobs 1"), &ours], rounds)?;
        let ratios = [
            theirs.cpu / serial.cpu,
            theirs.wall / ours.wall,
            theirs.memory / ours.memory,
        ];
        let cell = |theirs: f64, ours: f64, unit: &str, digits: usize| {
            let ratio = theirs / ours;
            format!("{theirs:.digits$} {unit} / {ours:.digits$} {unit} = **{ratio:.1}×**")
        };
        rows.push(format!(
            "`{name}` | {} | {} | {}",
            cell(theirs.cpu, serial.cpu, "s", 2),
            cell(theirs.wall, ours.wall, "s", 2),
            cell(theirs.memory, ours.memory, "MiB", 0),
        ));
        bars.push((name, ratios));
    }
    fs::write(project_file("docs/performance.svg"), chart::svg(&bars))?;
    Ok(table(
        "LLVM / tenure | CPU time, one job | Wall time | Peak memory",
        &rows,
    ))
}

pub(crate) fn growth() -> Result<String> {
    let costs = |shape: &Shape, size| -> Result<([Cost; 2], f64)> {
        let verb = if shape.name == LINK.name {
            "link"
        } else {
            "lower"
        };
        let main = Job::tenure(verb)
            .with("--jobs 1 -o ours.ll")
            .on(&input(shape, size)?);
        let costs = race([&main, &Job::tenure("verify --jobs 1 ours.ll")], 3)?;
        Ok((costs, fs::metadata(folder().join("ours.ll"))?.len() as f64))
    };
    let mut rows = Vec::new();
    for shape in &SHAPES {
        let ((small, bytes), (large, more_bytes)) =
            (costs(shape, shape.size)?, costs(shape, 10 * shape.size)?);
        rows.push(format!(
            "`{}`: {} | {} | {:.2} s | {:.1}× | {:.1}× | {:.1}× | {:.1}×",
            shape.name,
            shape.meaning,
            10 * shape.size,
            large[0].cpu,
            large[0].cpu / small[0].cpu,
            large[1].cpu / small[1].cpu,
            large[0].memory / small[0].memory,
            more_bytes / bytes,
        ));
    }
    Ok(table(
        "Shape | N | CPU time at N | Time | Time to verify | Memory | Output",
        &rows,
    ))
}

pub(crate) fn jit() -> Result<String> {
    let mut example = Command::new(env!("CARGO"));
    example.args(["run", "--quiet", "--release", "--example", "jit"]);
    let text = output(example.current_dir(project_file("")))?;
    Ok(format!("```text\n{text}```\n"))
}

pub(crate) fn reclamation() -> Result<String> {
    let link = Job::tenure("link --jobs 1 -o ours.ll").on(&input(&LINK, 10_000)?);
    fs::write(folder().join("off.toml"), "collection.enabled = false")?;
    fs::write(folder().join("on.toml"), "collection.enabled = true")?;
    let [off, on] =
        ["--config off.toml", "--config on.toml"].map(|config| link.clone().with(config));
    let [off, on] = median_pair(&off, &on, 101)?;
    let row = |name, cost: Cost| format!("{name} | {:.3} s | {:.1} MiB", cost.cpu, cost.memory);
    let change = |on: f64, off: f64| 100.0 * (on / off - 1.0);
    let change = format!(
        "Change | **{:+.1}%** | {:+.1}%",
        change(on.cpu, off.cpu),
        change(on.memory, off.memory)
    );
    Ok(table(
        "Reclamation | CPU time | Peak memory",
        &[row("Off", off), row("On", on), change],
    ))
}

pub(crate) fn footprint() -> Result<String> {
    let text = fs::read(folder().join(&input(&APP, 10_000)?[0]))?;
    let before = heap::in_use();
    let mut context = Context::default();
    let module = tenure::text::parse(&mut context, SourceId(0), &text)?;
    let bytes = heap::in_use() - before;
    let bodies = context.bodies(module);
    let instructions: usize = bodies.map(|(_, body)| body.all_insts().count()).sum();
    let row = format!(
        "{:.1} MB | {instructions} | {:.1} MB | **{:.1}**",
        text.len() as f64 / 1e6,
        bytes as f64 / 1e6,
        bytes as f64 / instructions as f64
    );
    Ok(table(
        "Text | Instructions | Heap | Bytes per instruction",
        &[row],
    ))
}

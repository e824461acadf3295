//! From IR to an object file: the time, the code and the tables of each way there.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::inputs::APP;
use crate::measure::{Job, folder, output, race};
use crate::sections::{input, table};
use crate::{Result, project_file};

const SPROUT_PROGRAMS: [&str; 4] = ["closures", "structures", "table", "trees"];
const SPROUT_COPIES: usize = 30;

pub(crate) fn build() -> Result<String> {
    let mut rows = compare("`app`", &input(&APP, 500)?)?;
    rows.extend(compare("Sprout", &[sprout()?])?);
    Ok(table(
        "Input | Compiled by | CPU time | Bytes of code | Bytes of root tables | Of those, for each safepoint",
        &rows,
    ))
}

/// The example's programs, optimised, as one module. Copies make it outweigh the start of `llc`.
fn sprout() -> Result<PathBuf> {
    let mut modules = Vec::new();
    for name in SPROUT_PROGRAMS {
        let mut sprout = Command::new(env!("CARGO"));
        sprout.args(["run", "--quiet", "-p", "sprout", "--", "--no-lower"]);
        sprout.arg("--gc=statepoint-example");
        sprout.arg(format!("examples/sprout/programs/{name}.sprout"));
        fs::write(
            folder().join("built.ll"),
            output(sprout.current_dir(project_file("")))?,
        )?;
        let text = Job::llvm("opt", "-O2 -S built.ll")?.output()?;
        for copy in 0..SPROUT_COPIES {
            let path = PathBuf::from(format!("{name}-{copy}.ll"));
            fs::write(
                folder().join(&path),
                text.replace("@main(", &format!("@{name}.{copy}(")),
            )?;
            modules.push(path);
        }
    }
    Job::tenure("link -o sprout.ll").on(&modules).output()?;
    Ok("sprout.ll".into())
}

fn compare(title: &str, module: &[PathBuf]) -> Result<Vec<String>> {
    let text = fs::read_to_string(folder().join(&module[0]))?;
    fs::write(
        folder().join("plain.ll"),
        text.replace(" gc \"statepoint-example\"", ""),
    )?;
    let llc = |files| {
        Job::llvm(
            "llc",
            &format!("-O2 -relocation-model=pic -filetype=obj {files}"),
        )
    };
    let jobs = [
        Job::llvm("opt", "-passes=rewrite-statepoints-for-gc -o theirs.bc")?.on(module),
        llc("theirs.bc -o theirs.o")?,
        Job::tenure("lower --jobs 1 -o lowered.ll").on(module),
        llc("lowered.ll -o lowered.o")?,
        Job::tenure("compile --jobs 1 -o compiled.o").on(module),
        llc("plain.ll -o plain.o")?,
    ];
    let [rewrite, theirs, lower, lowered, compile, plain] =
        race(jobs.each_ref(), 9)?.map(|it| it.cpu);
    let peer = Object::measure("theirs.o", rewrite + theirs)?;
    let mut rows = vec![format!(
        "{title} | LLVM's pass, then `llc` | {}",
        peer.cells(None)
    )];
    for (way, file, cpu) in [
        ("`tenure lower`, then `llc`", "lowered.o", lower + lowered),
        ("**`tenure compile`**", "compiled.o", compile),
        ("`llc`, with no collector", "plain.o", plain),
    ] {
        let cells = Object::measure(file, cpu)?.cells(Some(&peer));
        rows.push(format!("{title} | {way} | {cells}"));
    }
    Ok(rows)
}

struct Object {
    cpu: f64,
    code: f64,
    tables: f64,
    safepoints: f64,
}

impl Object {
    fn measure(file: &str, cpu: f64) -> Result<Self> {
        let listing = Job::llvm("llvm-size", &format!("-A {file}"))?.output()?;
        let bytes = |prefixes: &[&str]| -> f64 {
            let rows = listing
                .lines()
                .filter(|row| prefixes.iter().any(|it| row.starts_with(it)));
            rows.filter_map(|row| row.split_whitespace().nth(1)?.parse::<f64>().ok())
                .sum()
        };
        let (tables, mut safepoints) = (bytes(&["tenure_roots", ".llvm_stackmaps"]), 0.0);
        if tables > 0.0 {
            let summary = Job::tenure(&format!("stackmap --format short {file}")).output()?;
            let total = summary
                .lines()
                .last()
                .and_then(|it| it.split_whitespace().next());
            safepoints = total.ok_or("`tenure stackmap` gives no total")?.parse()?;
        }
        Ok(Self {
            cpu,
            code: bytes(&[".text"]),
            tables,
            safepoints,
        })
    }

    fn cells(&self, peer: Option<&Self>) -> String {
        let Self {
            cpu,
            code,
            tables,
            safepoints,
        } = *self;
        let [faster, share, smaller] = peer.map_or_else(Default::default, |peer| {
            [
                format!(" ({:.2}× as fast)", peer.cpu / cpu),
                format!(" ({:.2})", code / peer.code),
                format!(" ({:.1}× smaller)", peer.tables / tables),
            ]
        });
        let tables = match tables > 0.0 {
            true => format!("{tables}{smaller} | {:.1}", tables / safepoints),
            false => "none | ".to_owned(),
        };
        format!("{cpu:.2} s{faster} | {code}{share} | {tables}")
    }
}

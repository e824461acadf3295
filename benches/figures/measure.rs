//! Running a program and finding what it cost.

use std::ffi::OsString;
use std::fs;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::Result;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cost {
    /// User and system time, in seconds.
    pub(crate) cpu: f64,
    pub(crate) wall: f64,
    /// Peak resident memory, in MiB.
    pub(crate) memory: f64,
}

impl Cost {
    /// Other work on the machine only ever adds to a cost, so the least one is the truest.
    fn least(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.min(other.cpu),
            wall: self.wall.min(other.wall),
            memory: self.memory.min(other.memory),
        }
    }
}

/// Where inputs and outputs are, and where programs run.
pub(crate) fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("figures")
}

/// A program with its arguments.
#[derive(Clone)]
pub(crate) struct Job(Vec<OsString>);

impl Job {
    pub(crate) fn tenure(arguments: &str) -> Self {
        Self(vec![env!("CARGO_BIN_EXE_tenure").into()]).with(arguments)
    }

    pub(crate) fn program(path: PathBuf) -> Self {
        Self(vec![path.into()])
    }

    pub(crate) fn llvm(tool: &str, arguments: &str) -> Result<Self> {
        Ok(Self(vec![tenure::llvm::find_tool(tool)?.into()]).with(arguments))
    }

    /// Adds arguments that are separated by spaces.
    pub(crate) fn with(mut self, arguments: &str) -> Self {
        self.0.extend(arguments.split(' ').map(OsString::from));
        self
    }

    pub(crate) fn on(mut self, files: &[PathBuf]) -> Self {
        self.0.extend(files.iter().map(OsString::from));
        self
    }

    /// Runs it, and returns its standard output.
    pub(crate) fn output(&self) -> Result<String> {
        output(
            Command::new(&self.0[0])
                .args(&self.0[1..])
                .current_dir(folder()),
        )
    }

    /// GNU time reports the memory, since a child of this process would inherit its peak.
    pub(crate) fn cost(&self) -> Result<Cost> {
        let mut command = Command::new("/usr/bin/time");
        command.args(["-f", "%M", "-o", "peak"]).args(&self.0);
        let (cpu, start) = (cpu_time_of_children(), Instant::now());
        output(command.current_dir(folder()))?;
        Ok(Cost {
            wall: start.elapsed().as_secs_f64(),
            cpu: cpu_time_of_children() - cpu,
            memory: fs::read_to_string(folder().join("peak"))?
                .trim()
                .parse::<f64>()?
                / 1024.0,
        })
    }
}

/// The least costs of some jobs, which take turns so that a change in load affects them alike.
pub(crate) fn race<const N: usize>(jobs: [&Job; N], rounds: usize) -> Result<[Cost; N]> {
    let mut least = [Cost {
        cpu: f64::INFINITY,
        wall: f64::INFINITY,
        memory: f64::INFINITY,
    }; N];
    for _ in 0..rounds {
        for (job, least) in jobs.iter().zip(&mut least) {
            *least = least.least(job.cost()?);
        }
    }
    Ok(least)
}

/// Of many pairs of runs, the one with the median ratio of CPU times. Runs that follow each other
/// meet the same load, so this finds differences far smaller than the noise of one run.
pub(crate) fn median_pair(first: &Job, second: &Job, rounds: usize) -> Result<[Cost; 2]> {
    let pairs = (0..rounds).map(|_| Ok([first.cost()?, second.cost()?]));
    let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
    let ratio = |[first, second]: &[Cost; 2]| second.cpu / first.cpu;
    pairs.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    Ok(pairs[rounds / 2])
}

pub(crate) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let outcome = command
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    let text = String::from_utf8(outcome.stdout)?;
    match outcome.status.success() {
        true => Ok(text),
        false => {
            let complaint = String::from_utf8_lossy(&outcome.stderr);
            let arguments: Vec<_> = command.get_args().take(8).collect();
            Err(format!("{program} {arguments:?}: {}\n{complaint}", outcome.status).into())
        }
    }
}

fn cpu_time_of_children() -> f64 {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the pointer is valid for the call, and all zeros is a valid `rusage`.
    let usage = unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

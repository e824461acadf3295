//! The loop of a JIT: it compiles, discards and drops functions, and its memory stays level.
//!
//! Each function has its own constants, metadata, attributes and host object. The most recent
//! thousand are in use. `cargo run --release --example jit [FUNCTIONS]`

use std::collections::VecDeque;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs};

use tenure::Pipeline;
use tenure::ir::ModuleId;
use tenure::lifetime::Pinned;

const IN_USE: usize = 1000;

static OBJECTS_DROPPED: AtomicUsize = AtomicUsize::new(0);

/// Stands for a value of the embedding language, which a constant in the IR mirrors.
struct HostValue;

impl Drop for HostValue {
    fn drop(&mut self) {
        OBJECTS_DROPPED.fetch_add(1, Relaxed);
    }
}

/// What the front end emits for one hot function.
fn trace(number: usize) -> String {
    format!(
        r#"@value.{number} = internal constant {{ i64, double }} {{ i64 {number}, double {number}.0 }}

declare ptr addrspace(1) @rt_box(ptr)
declare void @rt_deoptimize(ptr addrspace(1))

define internal ptr addrspace(1) @trace.{number}(ptr addrspace(1) %self) gc "statepoint-example" {{
entry:
  %shape = load i64, ptr addrspace(1) %self, !range !{{i64 0, i64 {limit}}}
  %expected = icmp eq i64 %shape, {number}
  br i1 %expected, label %fast, label %slow
fast:
  %boxed = call ptr addrspace(1) @rt_box(ptr @value.{number}) "statepoint-id"="{number}"
  %field = getelementptr i8, ptr addrspace(1) %self, i64 8
  store ptr addrspace(1) %boxed, ptr addrspace(1) %field
  ret ptr addrspace(1) %boxed
slow:
  call void @rt_deoptimize(ptr addrspace(1) %self)
  ret ptr addrspace(1) %self
}}
"#,
        limit = number + 1
    )
}

struct Jit {
    pipeline: Pipeline,
    /// Every function that has been compiled and is not dead yet.
    session: ModuleId,
    /// What a code generator would be handed.
    assembly: Vec<u8>,
}

impl Jit {
    /// The function lives until the pin is dropped.
    fn compile(&mut self, number: usize) -> Result<Pinned, Box<dyn Error>> {
        let module = self.pipeline.parse("trace", trace(number))?;
        self.pipeline.lower(module)?;
        self.assembly.clear();
        self.pipeline.print(module, &mut self.assembly)?;

        let context = self.pipeline.context_mut();
        let find = |stem| context.find_global(module, format!("{stem}.{number}"));
        let (function, value) = find("trace")
            .zip(find("value"))
            .ok_or("a global is missing")?;
        context.attach_host_object(value, Arc::new(HostValue))?;
        context.discard_body(function);
        let pin = context.pin(function);
        self.pipeline.link_into(self.session, module)?;
        Ok(pin)
    }
}

/// The most memory that this process has had, in KiB, where Linux tells.
fn peak_memory() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim().strip_suffix(" kB")?.parse().ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let functions = env::args()
        .nth(1)
        .map_or(Ok(200_000), |count| count.parse())?;
    // One small function gives threads nothing to share, and waking them takes time.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global()?;
    let mut pipeline = Pipeline::new()?;
    let session = pipeline.context_mut().add_module();
    let mut jit = Jit {
        pipeline,
        session,
        assembly: Vec::new(),
    };

    let (start, mut collecting) = (Instant::now(), Duration::ZERO);
    let (mut in_use, mut early_peak) = (VecDeque::new(), None);
    for number in 1..=functions {
        in_use.push_back(jit.compile(number)?);
        if in_use.len() > IN_USE {
            in_use.pop_front();
        }
        let pause = Instant::now();
        jit.pipeline.collect_if_due();
        collecting += pause.elapsed();
        if number == functions / 10 {
            early_peak = peak_memory();
        }
    }
    let total = start.elapsed().as_secs_f64();

    if let Some((early, late)) = early_peak.zip(peak_memory()) {
        println!(
            "peak memory after {} functions: {:.1} MiB",
            functions / 10,
            early / 1024.0
        );
        let change = 100.0 * (late / early - 1.0);
        println!(
            "peak memory after {functions} functions: {:.1} MiB ({change:+.1}%)",
            late / 1024.0
        );
    }
    let share = 100.0 * collecting.as_secs_f64() / total;
    println!("time: {total:.2} s, of which collection {share:.1}%");
    println!("{}", jit.pipeline.stats().collections);

    let collected = OBJECTS_DROPPED.load(Relaxed);
    drop(jit);
    let at_end = OBJECTS_DROPPED.load(Relaxed) - collected;
    println!("host objects dropped: {collected} by collections, {at_end} with the context");
    assert_eq!(collected + at_end, functions);
    Ok(())
}

#[test]
fn the_context_stops_growing() -> Result<(), Box<dyn Error>> {
    let mut pipeline = Pipeline::new()?;
    let session = pipeline.context_mut().add_module();
    let mut jit = Jit {
        pipeline,
        session,
        assembly: Vec::new(),
    };
    let mut sizes = Vec::new();
    for round in [1000, 2000, 3000] {
        let pins = (round..round + 50).map(|number| jit.compile(number));
        let _newest = pins.last().transpose()?;
        jit.pipeline.collect();
        sizes.push(jit.pipeline.context().census());
    }
    assert_eq!(sizes, [sizes[0]; 3]);
    assert_eq!(OBJECTS_DROPPED.load(Relaxed), 149);
    assert!(String::from_utf8(jit.assembly)?.contains("gc.relocate"));
    Ok(())
}

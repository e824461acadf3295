//! The cost of a warm strategy lookup on one and two threads, beside a locked map of names.
//!
//! Run it with `cargo bench -p tenure-core --bench lookup`.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Instant;

use tenure_core::Context;
use tenure_core::ir::{Global, Type};
use tenure_core::strategy::{Registry, StrategySpec};

const NAME: &str = "statepoint-example";
const LOOKUPS: u32 = 200_000;
/// Many short rounds, of which the best counts, so that other work on the machine matters little.
const ROUNDS: usize = 50;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut spec = StrategySpec::default();
    spec.address_spaces = vec![1];
    let locked_map = Mutex::new(HashMap::from([(NAME.to_owned(), spec.clone())]));
    let mut registry = Registry::default();
    registry.add_spec(NAME, spec)?;

    let mut context = Context::new(registry);
    let (module, name) = (context.add_module(), context.gc_name(NAME));
    let mut function = Global::function("f", context.function_type(Type::VOID, &[]));
    function.as_function_mut().ok_or("not a function")?.gc = Some(name);
    let function = context.add_global(module, function)?;

    println!(
        "{:28}{:>12}{:>12}",
        "ns per lookup", "1 thread", "2 threads"
    );
    measure("Context::strategy", || {
        black_box(&context).strategy(black_box(name)).is_ok()
    });
    measure("Context::strategy_of", || {
        black_box(&context).strategy_of(black_box(function)).is_ok()
    });
    measure("a locked map, by name", || {
        locked_map
            .lock()
            .is_ok_and(|map| map.contains_key(black_box(NAME)))
    });
    Ok(())
}

fn measure(title: &str, look_up: impl Fn() -> bool + Sync) {
    let [one, two] = [1, 2].map(|threads| {
        let rounds = (0..ROUNDS).map(|_| slowest_thread(threads, &look_up));
        rounds.fold(f64::INFINITY, f64::min)
    });
    println!("{title:28}{one:12.1}{two:12.1}");
}

fn slowest_thread(threads: usize, look_up: &(impl Fn() -> bool + Sync)) -> f64 {
    let ready = Barrier::new(threads);
    let work = || {
        ready.wait();
        let start = Instant::now();
        (0..LOOKUPS).for_each(|_| assert!(look_up()));
        start.elapsed().as_secs_f64() * 1e9 / f64::from(LOOKUPS)
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let times = workers
            .into_iter()
            .map(|worker| worker.join().expect("a lookup failed"));
        times.fold(0.0, f64::max)
    })
}

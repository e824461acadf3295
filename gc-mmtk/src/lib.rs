//! `libtenure_mmtk.a`: the functions of `tenure_gc.h`, on [MMTk](https://www.mmtk.io).
//!
//! Link it with code of the strategies `mmtk` or `mmtk-generational`, whose hooks are its fast paths.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

mod frontier;
mod heap;
mod hooks;
mod huge;
mod lists;
mod minor;
mod mutators;
mod nursery;
mod object;
mod pages;
mod pauses;
mod setup;
mod sizing;
mod tracing;
mod workers;

use std::panic;

use mmtk::vm::VMBinding;
use mmtk::vm::slot::UnimplementedMemorySlice;
use tenure_runtime::collector::{self, fail, lock};

const WORD: usize = size_of::<usize>();

#[derive(Default)]
struct Tenure;

impl VMBinding for Tenure {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = object::Field;
    // Only MMTk's own barriers would describe one.
    type VMMemorySlice = UnimplementedMemorySlice<object::Field>;

    // A wider alignment holds by itself, since it divides every size and the start of every buffer.
    const MIN_ALIGNMENT: usize = WORD;
    const MAX_ALIGNMENT: usize = WORD;
    const USE_ALLOCATION_OFFSET: bool = false;
}

tenure_runtime::export_collector!(start);

extern "C" fn start() {
    // A panic in a collector thread must not leave the program waiting for it.
    panic::set_hook(Box::new(|panic| fail(format_args!("MMTk {panic}"))));
    // SAFETY: it gives the address of this thread's chain.
    unsafe { collector::start(&Tenure, hooks::tenure_mmtk_chain) };
}

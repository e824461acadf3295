//! What the functions of `tenure_gc.h` ask of MMTk.

use std::sync::atomic::Ordering::Relaxed;

use mmtk::memory_manager;
use mmtk::util::options::PlanSelector;
use tenure_runtime::collector::{self, Heap, Turns, fail, model};

use crate::hooks::STOPPING;
use crate::setup::{self, instance, started};
use crate::{Tenure, huge, mutators, nursery, object, pauses, sizing};

impl Heap for Tenure {
    fn turns(&self) -> Turns {
        Turns::Together
    }

    fn confine(&self, reach: usize, is_base_zero: bool) -> usize {
        setup::confine(reach, is_base_zero)
    }

    fn use_barrier(&self, is_present: bool) {
        setup::use_barrier(is_present);
    }

    fn limit(&self, bytes: usize) {
        sizing::set_limit(bytes);
    }

    unsafe fn allocate(&self, header: usize, bytes: usize) -> Option<usize> {
        // Lowering counts an allocation as a poll.
        // SAFETY: the caller's promise.
        unsafe { self.poll() };
        instance();
        // SAFETY: the caller's promise.
        let start = unsafe {
            match nursery::exists() && bytes <= sizing::largest_young() {
                true => allocate_young(bytes)?,
                false => allocate_old(bytes)?,
            }
        };
        // SAFETY: the memory was just allocated.
        unsafe { (start as *mut usize).write(header) };
        Some(start + model().prefix())
    }

    unsafe fn poll(&self) {
        if STOPPING.load(Relaxed) {
            collector::park(0);
        }
    }

    unsafe fn collect(&self) {
        // Before the first allocation, the program may yet describe its objects.
        if started().is_some() {
            pauses::collect_full();
        }
    }

    fn object(&self, reference: usize) -> Option<usize> {
        let mut addresses = model().encodings.addresses(reference, None);
        addresses.find(|&it| nursery::contains(it) || object::at(it).is_some())
    }

    fn write(&self, object: usize, _slot: usize) {
        let old = object::at(object).filter(|_| nursery::exists());
        if old.is_some_and(|it| nursery::unwatch(it.to_raw_address().as_usize())) {
            // SAFETY: it is this thread's.
            unsafe { (*mutators::current()).remembered.push(object) };
        }
    }

    fn pin(&self, object: usize) -> bool {
        let Some(old) = object::at(object) else {
            return false;
        };
        if old.is_movable() && *instance().get_options().plan == PlanSelector::SemiSpace {
            fail("tenure_pin: this plan moves every small object; unset MMTK_PLAN");
        }
        memory_manager::pin_object(old);
        true
    }

    unsafe fn make_pinnable(&self, _: usize) {
        // SAFETY: the caller's promise.
        unsafe { pauses::collect_minor() };
        if sizing::is_full_collection_due(0) {
            pauses::collect_full();
        }
    }

    fn unpin(&self, object: usize) {
        object::at(object).map(memory_manager::unpin_object);
    }

    fn end_thread(&self) {
        mutators::end_current();
    }
}

/// # Safety
/// As for [`Heap::collect`].
unsafe fn allocate_young(bytes: usize) -> Option<usize> {
    loop {
        // SAFETY: it is this thread's.
        let buffer = unsafe { &mut (*mutators::current()).young_buffer };
        if let Some(start) = nursery::allocate(buffer, bytes) {
            // SAFETY: it was just allocated.
            unsafe { (start as *mut u8).write_bytes(0, bytes) };
            return Some(start);
        }
        // SAFETY: the caller's promise.
        unsafe { pauses::collect_minor() };
        if sizing::is_full_collection_due(0) {
            pauses::collect_full();
            // Immix picks the blocks to evacuate by what the collection before found in them.
            if sizing::lacks_room_for_nursery() {
                pauses::collect_full();
            }
            if sizing::lacks_room_for_nursery() {
                return None;
            }
        }
    }
}

/// # Safety
/// As for [`Heap::collect`].
unsafe fn allocate_old(bytes: usize) -> Option<usize> {
    let bytes = huge::rounded(bytes);
    if sizing::is_full_collection_due(bytes) {
        pauses::collect_full();
    }
    let thread = mutators::current();
    // SAFETY: it is this thread's.
    let allocate = || unsafe { (*thread).allocate_old(bytes) };
    // After a collection MMTk tries only empty blocks. A new call also tries the gaps in the others.
    let object = allocate().or_else(|| (!sizing::is_over_limit()).then(allocate)?)?;
    huge::note(object, bytes);
    if nursery::exists() {
        // Lowering leaves out the barriers of a new object.
        // SAFETY: it is this thread's.
        unsafe { (*thread).remembered.push(object::to_program(object)) };
    }
    Some(object.to_raw_address().as_usize())
}

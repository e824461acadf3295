//! What the functions of `tenure_gc.h` ask of MMTk.

use std::sync::atomic::Ordering::Relaxed;

use mmtk::util::ObjectReference;
use mmtk::util::options::PlanSelector;
use mmtk::{AllocationSemantics, memory_manager};
use tenure_runtime::collector::{self, Heap, Slot, Turns, fail};

use crate::hooks::STOPPING;
use crate::object::{self, Field};
use crate::setup::{self, instance, started};
use crate::{Tenure, WORD, mutators, sizing, upcalls};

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
        let constraints = instance().get_plan().constraints();
        let semantics = match bytes < constraints.max_non_los_default_alloc_bytes {
            true => AllocationSemantics::Default,
            false => AllocationSemantics::Los,
        };
        // SAFETY: the mutator is this thread's.
        let mutator = unsafe { &mut *mutators::current() };
        let start = memory_manager::alloc(mutator, bytes, WORD, 0, semantics);
        let object = ObjectReference::from_raw_address(start)?;
        // SAFETY: the memory was just allocated.
        unsafe { start.store(header) };
        memory_manager::post_alloc(mutator, object, bytes, semantics);
        Some(object::to_program(object))
    }

    unsafe fn poll(&self) {
        if STOPPING.load(Relaxed) {
            collector::park(0);
        }
    }

    unsafe fn collect(&self) {
        // Before the first allocation, the program may yet describe its objects.
        let Some(mmtk) = started() else { return };
        // Another thread may have asked for a minor collection first.
        let before = upcalls::full_collections();
        while upcalls::full_collections() == before {
            mmtk.handle_user_collection_request(mutators::name(mutators::current()), true, true);
        }
    }

    fn object(&self, reference: usize) -> Option<usize> {
        object::in_reference(reference, None).map(object::to_program)
    }

    fn write(&self, object: usize, slot: usize) {
        if let Some(object) = object::at(object) {
            // SAFETY: the mutator is this thread's.
            let barrier = unsafe { &mut (*mutators::current()).barrier };
            barrier.object_reference_write_post(object, Field(Slot::whole(slot)), None);
        }
    }

    fn pin(&self, object: usize) -> bool {
        let can_stay = |&object: &ObjectReference| match *instance().get_options().plan {
            _ if !object.is_movable() => true,
            PlanSelector::Immix | PlanSelector::StickyImmix => true,
            PlanSelector::GenImmix => !setup::is_young(object),
            plan => fail(format_args!(
                "tenure_pin: the plan {plan:?} moves every small object; unset MMTK_PLAN"
            )),
        };
        let object = object::at(object).filter(can_stay);
        object.map(memory_manager::pin_object).is_some()
    }

    unsafe fn make_pinnable(&self, _: usize) {
        instance().handle_user_collection_request(mutators::name(mutators::current()), true, false);
    }

    fn unpin(&self, object: usize) {
        object::at(object).map(memory_manager::unpin_object);
    }

    fn end_thread(&self) {
        mutators::end_current();
    }
}

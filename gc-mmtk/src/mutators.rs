//! Each thread's allocators and barrier buffers.

use std::cell::Cell;
use std::ptr;
use std::sync::{Mutex, MutexGuard};

use mmtk::util::alloc::AllocatorInfo;
use mmtk::util::{Address, OpaquePointer, VMMutatorThread, VMThread};
use mmtk::vm::ActivePlan;
use mmtk::{AllocationSemantics, Mutator, memory_manager};

use crate::Tenure;
use crate::hooks::tenure_mmtk_set_buffer;
use crate::setup::instance;

/// Their addresses. Only a thread that runs changes this, so it is fixed during a collection.
static ALL: Mutex<Vec<usize>> = Mutex::new(Vec::new());

thread_local! {
    static CURRENT: Cell<*mut Mutator<Tenure>> = const { Cell::new(ptr::null_mut()) };
}

fn all() -> MutexGuard<'static, Vec<usize>> {
    ALL.lock().expect("a panic ends the process")
}

/// This thread's, which is made when first needed.
pub(crate) fn current() -> *mut Mutator<Tenure> {
    if CURRENT.get().is_null() {
        bind();
    }
    CURRENT.get()
}

/// MMTk's name for a program thread is the address of its mutator.
pub(crate) fn name(mutator: *mut Mutator<Tenure>) -> VMMutatorThread {
    let address = Address::from_mut_ptr(mutator);
    VMMutatorThread(VMThread(OpaquePointer::from_address(address)))
}

#[cold]
fn bind() {
    let mmtk = instance();
    let allocator = memory_manager::get_allocator_mapping(mmtk, AllocationSemantics::Default);
    let AllocatorInfo::BumpPointer {
        bump_pointer_offset,
    } = AllocatorInfo::new::<Tenure>(allocator)
    else {
        unreachable!("each supported plan allocates by bumping a pointer");
    };
    // The name is an address, so the memory has to come first.
    let mutator = Box::into_raw(Box::<Mutator<Tenure>>::new_uninit()).cast::<Mutator<Tenure>>();
    // SAFETY: it was just allocated.
    unsafe { mutator.write(*memory_manager::bind_mutator(mmtk, name(mutator))) };
    all().push(mutator as usize);
    CURRENT.set(mutator);
    tenure_mmtk_set_buffer(mutator.wrapping_byte_add(bump_pointer_offset).cast());
}

pub(crate) fn end_current() {
    let mutator = CURRENT.replace(ptr::null_mut());
    if mutator.is_null() {
        return;
    }
    tenure_mmtk_set_buffer(ptr::null_mut());
    all().retain(|&it| it != mutator as usize);
    // SAFETY: `bind` made this box, and no collection starts while this thread runs.
    let mut owned = unsafe { Box::from_raw(mutator) };
    memory_manager::flush_mutator(&mut owned);
    memory_manager::destroy_mutator(&mut owned);
}

impl ActivePlan<Tenure> for Tenure {
    fn is_mutator(thread: VMThread) -> bool {
        !CURRENT.get().is_null() && name(CURRENT.get()).0 == thread
    }

    fn mutator(thread: VMMutatorThread) -> &'static mut Mutator<Tenure> {
        // SAFETY: `name` made the name from this address.
        unsafe { thread.0.0.to_address().as_mut_ref() }
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Tenure>> + 'a> {
        // SAFETY: MMTk asks while no thread runs.
        let borrow = |address| unsafe { &mut *(address as *mut Mutator<Tenure>) };
        Box::new(all().clone().into_iter().map(borrow))
    }

    fn number_of_mutators() -> usize {
        all().len()
    }
}

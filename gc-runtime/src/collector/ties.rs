//! What is tied to objects from outside: weak fields, finalizers, hashes, pins and coroutine frames.
//!
//! Each is kept in a table by the object's address, so that objects need no bits for them.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::hash::Hash;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::{mem, ptr};

use rustc_hash::FxHashMap;

use super::handles::{handle_get, handle_new};
use super::{Heap, Slot, WORD, attached_heap, fail, heap, lock, model, while_running};

/// `TenureFinalizer` in C.
pub type FinalizerCallback = extern "C-unwind" fn(object: usize, data: *mut c_void);

pub(super) struct Finalizer {
    /// With its tag.
    pub(super) reference: usize,
    run: FinalizerCallback,
    data: usize,
}

/// A coroutine's frame that lives as long as an object does.
#[derive(Clone, Copy)]
pub(super) struct OwnedFrame {
    pub(super) table: usize,
    pub(super) memory: usize,
}

/// What a weak field is the first of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weak {
    Alone,
    /// An ephemeron: the next field lives as long as this one's object and the owner both do.
    WithValue,
}

struct Pin {
    /// A root, which never changes.
    reference: usize,
    count: usize,
}

/// A table of which a minor collection sees only the entries made since the last collection.
pub(super) struct Aged<K, V> {
    recent: FxHashMap<K, V>,
    pub(super) settled: FxHashMap<K, V>,
}

#[derive(Default)]
pub(super) struct Ties {
    /// By owner and offset.
    pub(super) weak: Aged<(usize, isize), Weak>,
    pub(super) hashes: Aged<usize, u64>,
    /// By their number, which is the order in which they run.
    pub(super) finalizers: Aged<u64, Finalizer>,
    pub(super) due: VecDeque<Finalizer>,
    /// By owner. No barrier watches a frame, so every collection sees them all.
    pub(super) frames: FxHashMap<usize, OwnedFrame>,
    pins: FxHashMap<usize, Pin>,
    last_number: u64,
}

pub(super) fn ties() -> MutexGuard<'static, Ties> {
    static TIES: LazyLock<Mutex<Ties>> = LazyLock::new(Mutex::default);
    lock(&TIES)
}

impl<K, V> Default for Aged<K, V> {
    fn default() -> Self {
        Self {
            recent: FxHashMap::default(),
            settled: FxHashMap::default(),
        }
    }
}

impl<K: Hash + Eq, V> Aged<K, V> {
    /// Takes out the entries that a collection must see.
    pub(super) fn take(&mut self, is_full: bool) -> Vec<(K, V)> {
        let settled = is_full.then(|| mem::take(&mut self.settled));
        let recent = mem::take(&mut self.recent).into_iter();
        recent.chain(settled.into_iter().flatten()).collect()
    }
}

/// Visits the roots that these tables hold: pinned objects, and those whose finalizers are due.
/// The slots last until the collection's [`Sweep`](super::Sweep) begins.
/// A pinned object is old, so a minor collection gets no pins.
pub fn visit_held(is_full: bool, mut visit: impl FnMut(Slot)) {
    let Ties { pins, due, .. } = &mut *ties();
    let pinned = pins.values_mut().take_while(|_| is_full);
    let pinned = pinned.map(|it| &mut it.reference);
    for slot in pinned.chain(due.iter_mut().map(|it| &mut it.reference)) {
        visit(Slot::whole(ptr::from_mut(slot) as usize));
    }
}

fn object_for(function: &str, reference: usize) -> usize {
    attached_heap().object(reference).unwrap_or_else(|| {
        fail(format_args!(
            "{function}: {reference:#x} is not an object of the heap"
        ))
    })
}

/// Where a reference leads, in the heap or outside it. An immediate has 0.
fn address_in(heap: &dyn Heap, reference: usize) -> usize {
    let outside = || model().encodings.addresses(reference, None).max();
    heap.object(reference).or_else(outside).unwrap_or(0)
}

/// # Safety
/// The owner must have room for `references` at that offset, which its layout must not visit.
unsafe fn set_weak_fields(function: &str, owner: usize, offset: isize, references: &[usize]) {
    let owner = object_for(function, owner);
    let first = owner.wrapping_add_signed(offset);
    // SAFETY: it is an object.
    let end = owner - model().prefix() + unsafe { model().size(owner) };
    let after_header = owner - model().prefix() + WORD;
    if !first.is_multiple_of(WORD) || first < after_header || first > end - size_of_val(references)
    {
        fail(format_args!(
            "{function}: the object has no aligned field at offset {offset}"
        ));
    }
    let kind = [Weak::Alone, Weak::WithValue][references.len() - 1];
    let Aged { recent, settled } = &mut ties().weak;
    let earlier = settled.remove(&(owner, offset));
    if recent.insert((owner, offset), kind).or(earlier) == Some(Weak::WithValue) {
        // SAFETY: an ephemeron has two fields. Nothing would update the second any more.
        unsafe { (first as *mut usize).add(1).write_volatile(0) };
    }
    for (index, &reference) in references.iter().enumerate() {
        // SAFETY: that lies in the object.
        unsafe { (first as *mut usize).add(index).write_volatile(reference) };
    }
}

/// `tenure_set_weak` in C.
///
/// # Safety
/// As for `set_weak_fields`.
pub unsafe fn set_weak(owner: usize, offset: isize, target: usize) {
    // SAFETY: the caller's promise.
    unsafe { set_weak_fields("tenure_set_weak", owner, offset, &[target]) }
}

/// `tenure_set_ephemeron` in C.
///
/// # Safety
/// As for `set_weak_fields`.
pub unsafe fn set_ephemeron(owner: usize, offset: isize, key: usize, value: usize) {
    // SAFETY: the caller's promise.
    unsafe { set_weak_fields("tenure_set_ephemeron", owner, offset, &[key, value]) }
}

/// `tenure_get_weak` in C.
///
/// # Safety
/// The field must be zero, or have been set by one of the two functions above.
pub unsafe fn get_weak(owner: usize, offset: isize) -> usize {
    let field = object_for("tenure_get_weak", owner).wrapping_add_signed(offset);
    // SAFETY: the caller's promise.
    unsafe { (field as *const usize).read_volatile() }
}

/// `tenure_add_finalizer` in C.
pub fn add_finalizer(reference: usize, run: FinalizerCallback, data: *mut c_void) {
    object_for("tenure_add_finalizer", reference);
    let (mut ties, data) = (ties(), data as usize);
    ties.last_number += 1;
    let number = ties.last_number;
    let finalizer = Finalizer {
        reference,
        run,
        data,
    };
    ties.finalizers.recent.insert(number, finalizer);
}

/// `tenure_run_finalizers` in C.
pub fn run_finalizers() -> u64 {
    attached_heap();
    let next = || ties().due.pop_front();
    let mut count = 0;
    while let Some(finalizer) = next() {
        (finalizer.run)(finalizer.reference, finalizer.data as *mut c_void);
        count += 1;
    }
    count
}

/// `tenure_hash` in C.
pub fn hash(reference: usize) -> u64 {
    let Some(object) = attached_heap().object(reference) else {
        return scramble(reference as u64);
    };
    let ties = &mut *ties();
    let Aged { recent, settled } = &mut ties.hashes;
    *settled.get(&object).unwrap_or_else(|| {
        recent.entry(object).or_insert_with(|| {
            ties.last_number += 1;
            scramble(!ties.last_number)
        })
    })
}

/// One to one, and each bit of the result depends on many of the number.
fn scramble(number: u64) -> u64 {
    let mixed = (number ^ number >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ mixed >> 29
}

/// `tenure_pin` in C.
///
/// # Safety
/// As for [`Heap::collect`].
pub unsafe fn pin(mut reference: usize) -> usize {
    let heap = attached_heap();
    loop {
        let (address, mut ties) = (address_in(heap, reference), ties());
        if heap.object(reference).is_none_or(|object| heap.pin(object)) {
            let count = 0;
            ties.pins
                .entry(address)
                .or_insert(Pin { reference, count })
                .count += 1;
            return address;
        }
        drop(ties);
        let held = handle_new(reference);
        // SAFETY: the caller's promise.
        unsafe { heap.make_pinnable(address) };
        reference = handle_get(&held);
    }
}

/// `tenure_unpin` in C.
pub fn unpin(address: usize) {
    while_running(|| {
        let pins = &mut ties().pins;
        let Some(pin) = pins.get_mut(&address) else {
            fail(format_args!(
                "tenure_unpin: nothing is pinned at {address:#x}"
            ));
        };
        pin.count -= 1;
        if pin.count == 0 {
            if let Some(object) = heap().object(pin.reference) {
                heap().unpin(object);
            }
            pins.remove(&address);
        }
    });
}

/// `tenure_own_frame` in C.
///
/// # Safety
/// `table` must be as [`trace_frame`](crate::trace_frame) asks, and `memory` null or from `malloc`.
pub unsafe fn own_frame(owner: usize, table: *const c_void, memory: *mut c_void) {
    let owner = object_for("tenure_own_frame", owner);
    let (table, memory) = (table as usize, memory as usize);
    let frames = &mut ties().frames;
    if table == 0 {
        frames.remove(&owner);
    } else if frames.insert(owner, OwnedFrame { table, memory }).is_some() {
        fail("tenure_own_frame: this object owns a frame already");
    }
}

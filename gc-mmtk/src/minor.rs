//! Emptying the nursery, on one thread: each object that a root or an old object reaches moves to MMTk's heap.

use std::ops::Range;
use std::sync::Mutex;
use std::{mem, ptr};

use mmtk::util::ObjectReference;
use tenure_runtime::collector::{
    Model, Slot, Sweep, Tracer, fail, fibers, model, visit_held, with_roots,
};

use crate::frontier::Frontier;
use crate::mutators::{self, Thread};
use crate::{WORD, lock, nursery, object, sizing};

/// A bit for each word of the nursery, set where a header has become the address of a copy. A header may
/// have any value, so it cannot show that itself.
static MOVED: Mutex<Vec<u64>> = Mutex::new(Vec::new());

struct Evacuation<'a> {
    model: &'static Model,
    prefix: usize,
    /// The addresses that the program has for young objects.
    young: Range<usize>,
    moved: &'a mut [u64],
    promoter: &'a mut Thread,
    unscanned: Vec<usize>,
    /// Present while the sweep waits for objects.
    reached: Option<Vec<usize>>,
    objects: usize,
    fields: usize,
}

/// Returns the number of objects that it moved.
///
/// # Safety
/// No thread may run, and the program's tables and layout must be truthful.
pub(crate) unsafe fn collect(is_before_full: bool) -> usize {
    let (model, used, mut moved) = (model(), nursery::used(), lock(&MOVED));
    moved.clear();
    moved.resize(used.len().div_ceil(64 * WORD), 0);
    let mut evacuation = Evacuation {
        model,
        prefix: model.prefix(),
        young: used.start + model.prefix()..used.end + model.prefix(),
        moved: &mut moved,
        // SAFETY: only a collection uses it.
        promoter: unsafe { &mut *mutators::promoter() },
        unscanned: Vec::new(),
        reached: None,
        objects: 0,
        fields: 0,
    };
    // SAFETY: the caller's promise.
    unsafe {
        for object in mutators::take_remembered() {
            nursery::watch(object - model.prefix());
            evacuation.unscanned.push(object);
        }
        evacuation.move_roots();
        let mut sweep = Sweep::begin(false);
        if is_before_full {
            sweep.spare_finalizable(&mut evacuation);
        }
        evacuation.scan();
        while sweep.step(&mut evacuation) {
            evacuation.scan();
        }
    }
    nursery::empty();
    sizing::after_minor(evacuation.objects, evacuation.fields);
    evacuation.objects
}

impl Evacuation<'_> {
    unsafe fn move_roots(&mut self) {
        let encodings = &self.model.encodings;
        // SAFETY: the promise of `collect`; roots are valid slots.
        let mut update = |slot| unsafe {
            self.fields += 1;
            self.retain(slot);
        };
        with_roots(|roots| {
            // SAFETY: the promise of `collect`.
            let walk = unsafe { roots.visit_fibers(fibers(), |it| update(encodings.root(it))) };
            walk.unwrap_or_else(|error| fail(error));
            roots.visit_globals(|it| update(encodings.root(it)));
        });
        visit_held(false, update);
    }

    /// Updates the fields of each object in `unscanned`, until that makes no more copies.
    unsafe fn scan(&mut self) {
        // SAFETY: the promise of `collect`.
        unsafe {
            if self.model.encodings.are_plain() {
                return self.scan_plain();
            }
            let model = self.model;
            while let Some(object) = self.unscanned.pop() {
                model.visit_fields(object, |slot| {
                    self.fields += 1;
                    object::check_space(model, slot);
                    self.retain(slot);
                });
            }
        }
    }

    /// The same for plain addresses.
    unsafe fn scan_plain(&mut self) {
        let (model, young, mut count) = (self.model, self.young.clone(), 0);
        let mut frontier = Frontier::default();
        let mut push_fields = |frontier: &mut Frontier, object| {
            let push = |field: *mut usize| {
                count += 1;
                // SAFETY: it lies in the object.
                if is_object_in(&young, unsafe { field.read_unaligned() }) {
                    frontier.push(field);
                }
            };
            // SAFETY: the promise of `collect`.
            unsafe { model.visit_plain_fields(object, push) };
        };
        while let Some(object) = self.unscanned.pop() {
            push_fields(&mut frontier, object);
            let is_last = self.unscanned.is_empty();
            // SAFETY: they are fields. One that was pushed twice may have been updated since.
            unsafe {
                while let Some(field) = frontier.pop(self.prefix, is_last) {
                    let object = field.read_unaligned();
                    if is_object_in(&young, object) {
                        let (copy, is_new) = self.forward(object);
                        field.write_unaligned(copy);
                        if is_new {
                            push_fields(&mut frontier, copy);
                        }
                    }
                }
            }
        }
        self.fields += count;
    }

    #[inline]
    fn is_young(&self, address: usize) -> bool {
        is_object_in(&self.young, address)
    }

    /// Where the bit of a young object is in `moved`.
    #[inline]
    fn bit_of(&self, object: usize) -> (usize, u64) {
        let word = (object - self.young.start) / WORD;
        (word / 64, 1 << (word % 64))
    }

    /// The copy of a young object, and whether it had to make that.
    #[inline(always)]
    unsafe fn forward(&mut self, object: usize) -> (usize, bool) {
        let (header, (index, bit)) = ((object - self.prefix) as *mut usize, self.bit_of(object));
        // SAFETY: it is an object, and its copy is as large.
        unsafe {
            if self.moved[index] & bit != 0 {
                return (*header, false);
            }
            self.moved[index] |= bit;
            let size = self.model.size(object);
            let start = self
                .promoter
                .bump(size)
                .unwrap_or_else(|| self.make_room(size));
            copy_words(header, start as *mut usize, size / WORD);
            *header = start + self.prefix;
            self.objects += 1;
            if let Some(reached) = &mut self.reached {
                reached.push(object);
            }
            (*header, true)
        }
    }

    /// Watches the rest of the promoter's buffer too, so that the copies which go there need not be.
    #[cold]
    fn make_room(&mut self, size: usize) -> usize {
        let room = self.promoter.allocate_old(size);
        let room = room.map(ObjectReference::to_raw_address);
        let start = room.unwrap_or_else(|| fail("the heap is full")).as_usize();
        nursery::watch(start);
        // SAFETY: MMTk gave that buffer, and this is a collection.
        unsafe { nursery::watch_all(self.promoter.free_part()) };
        start
    }
}

#[inline(always)]
fn is_object_in(young: &Range<usize>, address: usize) -> bool {
    young.contains(&address) && address.is_multiple_of(WORD)
}

/// Most objects are too small to repay a call of `memcpy`.
#[inline(always)]
unsafe fn copy_words(from: *const usize, to: *mut usize, count: usize) {
    // SAFETY: the caller has room for `count` words in both.
    unsafe {
        let copy_at =
            |first: usize, words| ptr::copy_nonoverlapping(from.add(first), to.add(first), words);
        match count {
            2..=4 => {
                copy_at(0, 2);
                copy_at(count - 2, 2);
            }
            5..=8 => {
                copy_at(0, 4);
                copy_at(count - 4, 4);
            }
            _ => copy_at(0, count),
        }
    }
}

impl Tracer for Evacuation<'_> {
    /// An old object is as good as a static one here.
    fn object(&self, reference: usize) -> Option<usize> {
        let mut addresses = self.model.encodings.addresses(reference, None);
        addresses.find(|&it| self.is_young(it))
    }

    fn survivor(&self, object: usize) -> Option<usize> {
        if !self.is_young(object) {
            return Some(object);
        }
        let (index, bit) = self.bit_of(object);
        // SAFETY: an object's header can be read.
        (self.moved[index] & bit != 0).then(|| unsafe { *((object - self.prefix) as *const usize) })
    }

    unsafe fn retain(&mut self, slot: Slot) {
        let encodings = &self.model.encodings;
        // SAFETY: the caller's promise.
        unsafe {
            let reference = encodings.load(slot);
            let mut addresses = encodings.addresses(reference, Some(slot));
            if let Some(object) = addresses.find(|&it| self.is_young(it)) {
                let (copy, is_new) = self.forward(object);
                encodings.store(slot, copy | (reference ^ object));
                self.unscanned.extend(is_new.then_some(copy));
            }
        }
    }

    fn newly_reached(&mut self) -> Vec<usize> {
        mem::take(self.reached.get_or_insert_default())
    }
}

//! Objects and references, as MMTk sees them.
//!
//! MMTk names an object by its first byte, since it needs an address inside even an empty one. Its
//! own bits lie in side tables, so the header is all the program's.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::{
    ObjectModel, VMGlobalLogBitSpec, VMLocalForwardingBitsSpec, VMLocalForwardingPointerSpec,
    VMLocalLOSMarkNurserySpec, VMLocalMarkBitSpec, VMLocalPinningBitSpec,
};
use tenure_runtime::collector::{Model, Slot, fail, model};

use crate::hooks::BOUNDS;
use crate::{Tenure, WORD, nursery, tracing};

/// The object that has this address in the program. Null, odd numbers, and static and young objects
/// are none of MMTk's.
#[inline]
pub(crate) fn at(address: usize) -> Option<ObjectReference> {
    let start = address.wrapping_sub(BOUNDS.prefix.load(Relaxed));
    let is_inside = start.wrapping_sub(BOUNDS.start.load(Relaxed)) < BOUNDS.length.load(Relaxed);
    // SAFETY: the address is aligned, and the heap does not include zero.
    (is_inside && start.is_multiple_of(WORD))
        .then(|| unsafe { ObjectReference::from_raw_address_unchecked(Address::from_usize(start)) })
}

#[inline]
pub(crate) fn to_program(object: ObjectReference) -> usize {
    object.to_raw_address().as_usize() + BOUNDS.prefix.load(Relaxed)
}

#[inline]
pub(crate) fn in_reference(reference: usize, slot: Option<Slot>) -> Option<ObjectReference> {
    model().encodings.addresses(reference, slot).find_map(at)
}

#[inline]
pub(crate) fn size(object: ObjectReference) -> usize {
    // SAFETY: MMTk asks only about objects that have not been forwarded.
    unsafe { model().size(to_program(object)) }
}

/// Where an object is now, if this collection has reached it.
pub(crate) fn survivor(object: ObjectReference) -> Option<ObjectReference> {
    object
        .is_reachable()
        .then(|| object.get_forwarded_object().unwrap_or(object))
}

#[inline]
pub(crate) fn check_space(model: &Model, field: Slot) {
    if model.is_ambiguous() && field.lacks_space() {
        fail(
            "an immediate of one address space can look like an object of another, so the program \
             needs a layout that names the space of each field",
        );
    }
}

/// A root, or a field of an object that is being scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field(pub(crate) Slot);

impl mmtk::vm::slot::Slot for Field {
    #[inline]
    fn load(&self) -> Option<ObjectReference> {
        // SAFETY: the slot stays valid until the threads resume.
        in_reference(unsafe { model().encodings.load(self.0) }, Some(self.0))
    }

    #[inline]
    fn store(&self, object: ObjectReference) {
        let encodings = &model().encodings;
        // SAFETY: as for `load`.
        unsafe {
            let old = encodings.load(self.0);
            let tag = in_reference(old, Some(self.0)).map_or(0, |it| old ^ to_program(it));
            encodings.store(self.0, to_program(object) | tag);
        }
    }
}

impl ObjectModel<Tenure> for Tenure {
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::side_first();
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec =
        VMLocalMarkBitSpec::side_after(Self::LOCAL_FORWARDING_BITS_SPEC.as_spec());
    const LOCAL_PINNING_BIT_SPEC: VMLocalPinningBitSpec =
        VMLocalPinningBitSpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_PINNING_BIT_SPEC.as_spec());
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;
    const VM_WORST_CASE_COPY_EXPANSION: f64 = 1.0;

    #[inline]
    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Tenure>,
    ) -> ObjectReference {
        let size = size(from);
        let start = context.alloc_copy(from, size, WORD, 0, semantics);
        let to = Self::get_reference_when_copied_to(from, start);
        // SAFETY: MMTk reserved that many bytes.
        unsafe {
            ptr::copy_nonoverlapping(
                from.to_raw_address().to_ptr::<u8>(),
                start.to_mut_ptr(),
                size,
            );
        }
        context.post_copy(to, size, semantics);
        if nursery::exists() {
            nursery::watch(start.as_usize());
        }
        tracing::note_reached(from);
        to
    }

    fn copy_to(_: ObjectReference, _: ObjectReference, _: Address) -> Address {
        unreachable!("no supported plan compacts in place");
    }

    #[inline]
    fn get_reference_when_copied_to(_from: ObjectReference, to: Address) -> ObjectReference {
        ObjectReference::from_raw_address(to).expect("MMTk reserves room for copies")
    }

    #[inline]
    fn get_current_size(object: ObjectReference) -> usize {
        size(object)
    }

    fn get_size_when_copied(object: ObjectReference) -> usize {
        size(object)
    }

    fn get_align_when_copied(_object: ObjectReference) -> usize {
        WORD
    }

    fn get_align_offset_when_copied(_object: ObjectReference) -> usize {
        0
    }

    fn get_type_descriptor(_object: ObjectReference) -> &'static [i8] {
        &[]
    }

    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn ref_to_header(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn dump_object(object: ObjectReference) {
        eprintln!("{object}: {} bytes", size(object));
    }
}

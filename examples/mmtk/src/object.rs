//! Objects: a header word, then the references, then raw data.
//!
//! The program points just past the header. MMTk points at it, because it needs an address inside
//! the object even when that is empty.

use std::ptr;

use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::heap::vm_layout::vm_layout;
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::slot::Slot;
use mmtk::vm::{
    ObjectModel, VMGlobalLogBitSpec, VMLocalForwardingBitsSpec, VMLocalForwardingPointerSpec,
    VMLocalLOSMarkNurserySpec, VMLocalMarkBitSpec,
};

use crate::Tenure;

pub const WORD: usize = size_of::<usize>();

/// As `hooks.ll` writes it. Sizes are multiples of eight, which leaves MMTk the two low bits to
/// mark the word as a forwarding pointer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    /// In bytes, with the header.
    size: u32,
    references: u32,
}

impl Header {
    /// Nothing, if the object would take 4 GiB or more.
    pub fn new(references: usize, bytes: usize) -> Option<Self> {
        let words = references.checked_add(bytes.div_ceil(WORD) + 1)?;
        Some(Self {
            size: words.checked_mul(WORD)?.try_into().ok()?,
            references: references.try_into().ok()?,
        })
    }

    fn of(object: ObjectReference) -> Self {
        // SAFETY: MMTk asks only about objects that have not been forwarded.
        unsafe { object.to_raw_address().load() }
    }

    pub fn size(self) -> usize {
        self.size as usize & !(WORD - 1)
    }
}

/// The object that the program's `reference` points to. Null, small numbers, tagged integers and
/// static objects are none of MMTk's.
pub fn from_program(reference: usize) -> Option<ObjectReference> {
    let layout = vm_layout();
    let heap = layout.heap_start.as_usize()..layout.heap_end.as_usize();
    let header = reference.wrapping_sub(WORD);
    // SAFETY: the address is aligned, and the heap does not include zero.
    (header.is_multiple_of(WORD) && heap.contains(&header)).then(|| unsafe {
        ObjectReference::from_raw_address_unchecked(Address::from_usize(header))
    })
}

pub fn to_program(object: ObjectReference) -> usize {
    object.to_raw_address().as_usize() + WORD
}

/// Those that are not null, which would only lengthen MMTk's queues.
pub fn fields(object: ObjectReference) -> impl Iterator<Item = Field> {
    let first = to_program(object);
    (0..Header::of(object).references as usize)
        .map(move |index| Field(first + index * WORD))
        .filter(|field| field.get() != 0)
}

/// The address of a root or of an object's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field(pub usize);

impl Field {
    fn get(self) -> usize {
        // SAFETY: fields stay valid until the threads resume.
        unsafe { (self.0 as *const usize).read_unaligned() }
    }
}

impl Slot for Field {
    fn load(&self) -> Option<ObjectReference> {
        from_program(self.get())
    }

    fn store(&self, object: ObjectReference) {
        // SAFETY: as for `get`.
        unsafe { (self.0 as *mut usize).write_unaligned(to_program(object)) }
    }
}

impl ObjectModel<Tenure> for Tenure {
    // The write barrier relies on this being the first table.
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::in_header(0);
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;
    const VM_WORST_CASE_COPY_EXPANSION: f64 = 1.0;

    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Tenure>,
    ) -> ObjectReference {
        let size = Header::of(from).size();
        let start = context.alloc_copy(from, size, WORD, 0, semantics);
        let to = Self::get_reference_when_copied_to(from, start);
        Self::copy_to(from, to, start);
        context.post_copy(to, size, semantics);
        to
    }

    fn copy_to(from: ObjectReference, to: ObjectReference, _region: Address) -> Address {
        let size = Header::of(from).size();
        let (from, to) = (from.to_raw_address(), to.to_raw_address());
        // SAFETY: MMTk reserved that many bytes.
        unsafe { ptr::copy(from.to_ptr::<u8>(), to.to_mut_ptr(), size) };
        to + size
    }

    fn get_reference_when_copied_to(_from: ObjectReference, to: Address) -> ObjectReference {
        ObjectReference::from_raw_address(to).expect("MMTk reserves room for copies")
    }

    fn get_current_size(object: ObjectReference) -> usize {
        Header::of(object).size()
    }

    fn get_size_when_copied(object: ObjectReference) -> usize {
        Header::of(object).size()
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
        let header = Header::of(object);
        eprintln!(
            "{object}: {} bytes, {} references",
            header.size(),
            header.references
        );
    }
}

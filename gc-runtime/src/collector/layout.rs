//! How large an object is, and where its references lie.

use std::ffi::c_void;
use std::{ptr, slice};

use super::{WORD, fail};

/// `TenureSize` in C.
pub type SizeCallback = unsafe extern "C" fn(object: usize) -> usize;
/// `TenureTrace` in C.
pub type TraceCallback = unsafe extern "C" fn(object: usize, FieldVisitor, data: *mut c_void);
type FieldVisitor = extern "C" fn(field: usize, space: u32, data: *mut c_void);

/// `TenureShape` in C.
#[repr(C)]
pub struct ForeignShape {
    size: u32,
    space: u32,
    fields: *const i32,
    field_count: u32,
    element_size: u32,
    element_fields: *const i32,
    element_field_count: u32,
    length_offset: i32,
}

/// The objects of one type: a fixed part, then any number of elements.
#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    size: usize,
    space: u32,
    fields: Vec<i32>,
    element_size: usize,
    element_fields: Vec<i32>,
    length_offset: i32,
}

#[derive(Clone, PartialEq)]
pub(super) enum Layout {
    /// The header has the size in its low half, and the number of references in its high half.
    Counted,
    Callbacks(Callbacks),
    Table {
        shapes: Vec<Shape>,
        /// The bits of the header that number the shape.
        index_mask: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Callbacks {
    pub(super) size: SizeCallback,
    pub(super) trace: TraceCallback,
}

impl PartialEq for Callbacks {
    fn eq(&self, other: &Self) -> bool {
        ptr::fn_addr_eq(self.size, other.size) && ptr::fn_addr_eq(self.trace, other.trace)
    }
}

impl Layout {
    /// The bytes of the object whose first byte is at `start`, and to which references point at `object`.
    ///
    /// # Safety
    /// It must be an object.
    #[inline]
    pub(super) unsafe fn size(&self, start: usize, object: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Counted => header(start) as u32 as usize,
                Self::Callbacks(callbacks) => (callbacks.size)(object),
                Self::Table { shapes, index_mask } => {
                    let shape = shape_of(header(start), shapes, *index_mask);
                    shape.size + shape.length(object) * shape.element_size
                }
            }
        }
    }

    /// Gives `visit` the address and the space of each field that may hold a reference.
    ///
    /// # Safety
    /// As for `size`.
    #[inline(always)]
    pub(super) unsafe fn visit_fields<V: FnMut(usize, u32)>(
        &self,
        [start, object]: [usize; 2],
        field_size: usize,
        mut visit: V,
    ) {
        extern "C" fn pass_on<V: FnMut(usize, u32)>(field: usize, space: u32, data: *mut c_void) {
            // SAFETY: the callback hands back what it was given below.
            unsafe { (*data.cast::<V>())(field, space) }
        }

        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Counted => {
                    (0..header(start) >> 32).for_each(|at| visit(object + at * field_size, 0));
                }
                Self::Callbacks(callbacks) => {
                    (callbacks.trace)(object, pass_on::<V>, (&raw mut visit).cast());
                }
                Self::Table { shapes, index_mask } => {
                    let shape = shape_of(header(start), shapes, *index_mask);
                    let mut visit_part = |part: usize, offsets: &[i32]| {
                        for &offset in offsets {
                            visit(part.wrapping_add_signed(offset as isize), shape.space);
                        }
                    };
                    visit_part(object, &shape.fields);
                    if !shape.element_fields.is_empty() {
                        for index in 0..shape.length(object) {
                            let element = start + shape.size + index * shape.element_size;
                            visit_part(element, &shape.element_fields);
                        }
                    }
                }
            }
        }
    }
}

/// # Safety
/// An object must start there.
#[inline]
unsafe fn header(start: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { *(start as *const usize) }
}

#[inline]
fn shape_of(header: usize, shapes: &[Shape], index_mask: usize) -> &Shape {
    let index = (header & index_mask).unbounded_shr(index_mask.trailing_zeros());
    shapes.get(index).unwrap_or_else(|| {
        fail(format_args!(
            "an object's header, {header:#x}, names shape {index} of {}",
            shapes.len()
        ))
    })
}

impl Shape {
    /// Copies a shape of objects to which references point `prefix` bytes after their start.
    ///
    /// # Safety
    /// Its lists must be as long as it says.
    pub(super) unsafe fn read(given: &ForeignShape, prefix: usize) -> Result<Self, &'static str> {
        // SAFETY: the caller's promise.
        let shape = unsafe {
            Self {
                size: given.size as usize,
                space: given.space,
                fields: list(given.fields, given.field_count as usize).to_vec(),
                element_size: given.element_size as usize,
                element_fields: list(given.element_fields, given.element_field_count as usize)
                    .to_vec(),
                length_offset: given.length_offset,
            }
        };
        let fits = |offset: i32, before: usize, size: usize| {
            let from_start = before.checked_add_signed(offset as isize);
            from_start.is_some_and(|it| it + size_of::<u32>() <= size)
        };
        let in_fixed_part = |&offset: &i32| fits(offset, prefix, shape.size);
        let in_element = |&offset: &i32| fits(offset, 0, shape.element_size);
        if shape.size < WORD.max(prefix) {
            Err("is smaller than its header")
        } else if !shape.fields.iter().all(in_fixed_part) {
            Err("has a field outside its fixed part")
        } else if !shape.element_fields.iter().all(in_element) {
            Err("has a field outside its element")
        } else if shape.element_size > 0 && !in_fixed_part(&shape.length_offset) {
            Err("has its length outside its fixed part")
        } else {
            Ok(shape)
        }
    }

    /// # Safety
    /// `object` must have this shape.
    #[inline]
    unsafe fn length(&self, object: usize) -> usize {
        let at = object.wrapping_add_signed(self.length_offset as isize) as *const u32;
        match self.element_size {
            0 => 0,
            // SAFETY: the caller's promise, and `read` checked the offset.
            _ => (unsafe { at.read_unaligned() }) as usize,
        }
    }
}

/// An array from C, where an empty one may be null.
///
/// # Safety
/// It must have that many items.
pub(super) unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { slice::from_raw_parts(first, count) },
    }
}

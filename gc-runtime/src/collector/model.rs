//! What a program says of its objects and references before it allocates.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::encodings::{Compression, Encodings, Slot, Tags};
use super::layout::{Callbacks, ForeignShape, Layout, Shape, SizeCallback, TraceCallback, list};
use super::{WORD, fail, heap, lock};

/// The layout of objects, and the encoding of references.
#[derive(Clone, PartialEq)]
pub struct Model {
    /// How references are written.
    pub encodings: Encodings,
    layout: Layout,
    prefix: usize,
    alignment: usize,
    is_ambiguous: bool,
}

static DEFAULT: Model = Model {
    encodings: Encodings {
        tags: Vec::new(),
        compression: None,
    },
    layout: Layout::Counted,
    prefix: WORD,
    alignment: WORD,
    is_ambiguous: false,
};
/// Each change leaks a copy, so that a collector reads it without a lock.
static CURRENT: AtomicPtr<Model> = AtomicPtr::new(ptr::from_ref(&DEFAULT).cast_mut());
static CHANGING: Mutex<()> = Mutex::new(());
static IS_FIXED: AtomicBool = AtomicBool::new(false);

/// The program's model. After the first allocation it no longer changes.
#[inline]
pub fn model() -> &'static Model {
    // SAFETY: it points to a static, or to a box that is never freed.
    unsafe { &*CURRENT.load(Ordering::Acquire) }
}

/// The model, which can no longer change.
pub(super) fn fixed_model() -> &'static Model {
    if !IS_FIXED.load(Ordering::Acquire) {
        let _last_change = lock(&CHANGING);
        IS_FIXED.store(true, Ordering::Release);
    }
    model()
}

impl Model {
    /// The bytes of an object that lie before the address in a reference.
    #[inline]
    pub fn prefix(&self) -> usize {
        self.prefix
    }

    /// It divides the address and the size of each object.
    #[inline]
    pub fn alignment(&self) -> usize {
        self.alignment
    }

    /// Whether an immediate of one space can have the bits of an object in another.
    #[inline]
    pub fn is_ambiguous(&self) -> bool {
        self.is_ambiguous
    }

    /// Whether the program has described its objects itself.
    #[inline]
    pub fn has_own_layout(&self) -> bool {
        !matches!(self.layout, Layout::Counted)
    }

    /// All the bytes of an object, with its prefix and padding.
    ///
    /// # Safety
    /// It must be an object that has not been moved.
    #[inline]
    pub unsafe fn size(&self, object: usize) -> usize {
        // SAFETY: the caller's promise.
        let size = unsafe { self.layout.size(object - self.prefix, object) };
        (size + self.alignment - 1) & !(self.alignment - 1)
    }

    /// Visits each field that may hold a reference.
    ///
    /// # Safety
    /// As for [`size`](Self::size).
    #[inline(always)]
    pub unsafe fn visit_fields(&self, object: usize, mut visit: impl FnMut(Slot)) {
        let encodings = &self.encodings;
        let addresses = [object - self.prefix, object];
        // SAFETY: the caller's promise.
        unsafe {
            self.layout
                .visit_fields(addresses, encodings.field_size(), |field, space| {
                    visit(encodings.field(field, space));
                });
        }
    }

    /// The same, without asking how each is encoded.
    ///
    /// # Safety
    /// As for [`size`](Self::size), and the encodings must be [plain](Encodings::are_plain).
    #[inline(always)]
    pub unsafe fn visit_plain_fields(&self, object: usize, mut visit: impl FnMut(*mut usize)) {
        let addresses = [object - self.prefix, object];
        // SAFETY: the caller's promise.
        unsafe {
            self.layout
                .visit_fields(addresses, WORD, |field, _| visit(field as *mut usize))
        }
    }

    /// The header and the size of an object of `tenure_alloc`, unless it would take 4 GiB or more.
    pub(super) fn counted(&self, references: usize, bytes: usize) -> Option<(usize, usize)> {
        let fields = references.checked_mul(self.encodings.field_size())?;
        let size = self.padded(fields.checked_add(bytes)?.checked_add(self.prefix)?)?;
        u32::try_from(size).ok()?;
        Some((references << 32 | size, size))
    }

    pub(super) fn padded(&self, bytes: usize) -> Option<usize> {
        bytes.checked_next_multiple_of(self.alignment)
    }
}

/// Each lowered module may repeat what another has said, even after the first allocation.
fn change(function: &str, edit: impl FnOnce(&mut Model)) {
    let _one_at_a_time = lock(&CHANGING);
    let mut changed = model().clone();
    edit(&mut changed);
    changed.alignment = changed.encodings.alignment();
    changed.is_ambiguous = changed.encodings.are_ambiguous();
    if !changed.has_own_layout() {
        changed.prefix = changed.alignment;
    }
    if changed == *model() {
        return;
    }
    if IS_FIXED.load(Ordering::Acquire) {
        fail(format_args!("call {function} before the first allocation"));
    }
    if !changed.prefix.is_multiple_of(changed.alignment) {
        fail(format_args!(
            "the layout's prefix is {} bytes, and must be a multiple of {}",
            changed.prefix, changed.alignment
        ));
    }
    CURRENT.store(Box::leak(Box::new(changed)), Ordering::Release);
}

/// `tenure_use_tags` in C.
///
/// # Safety
/// `pointer_tags` must point to `count` numbers.
pub unsafe fn use_tags(
    space: u32,
    mask: usize,
    immediate_bits: usize,
    pointer_tags: *const usize,
    count: usize,
) {
    let tags = Tags {
        space,
        mask,
        immediate_bits,
        // SAFETY: the caller's promise.
        pointer_tags: unsafe { list(pointer_tags, count) }.to_vec(),
    };
    change("tenure_use_tags", |model| {
        let known = &mut model.encodings.tags;
        match known.iter().find(|it| it.space == space) {
            Some(earlier) if *earlier == tags => {}
            Some(_) => fail(format_args!(
                "tenure_use_tags: space {space} has other tags already"
            )),
            None if known.len() == Slot::MOST_SPACES => fail(format_args!(
                "tenure_use_tags: at most {} spaces may have tags",
                Slot::MOST_SPACES
            )),
            None => known.push(tags),
        }
    });
}

/// `tenure_use_compression` in C.
///
/// # Safety
/// `base` must be null or writable.
pub unsafe fn use_compression(shift: u32, base: *mut usize) {
    if shift > 12 {
        fail(format_args!(
            "tenure_use_compression cannot shift by {shift}"
        ));
    }
    change("tenure_use_compression", |model| {
        if model.encodings.compression.is_none() && IS_FIXED.load(Ordering::Acquire) {
            fail("call tenure_use_compression before the first allocation");
        }
        let how = *model.encodings.compression.get_or_insert_with(|| {
            let base = heap().confine(1 << (32 + shift), base.is_null());
            Compression { base, shift }
        });
        if how.shift != shift || base.is_null() && how.base != 0 {
            fail("references can be compressed in one way only");
        }
        // SAFETY: the caller's promise.
        if let Some(base) = unsafe { base.as_mut() } {
            *base = how.base;
        }
    });
}

/// `tenure_use_layout` in C.
pub fn use_layout(prefix: usize, size: Option<SizeCallback>, trace: Option<TraceCallback>) {
    let (Some(size), Some(trace)) = (size, trace) else {
        fail("tenure_use_layout needs both callbacks");
    };
    change("tenure_use_layout", |model| {
        (model.prefix, model.layout) = (prefix, Layout::Callbacks(Callbacks { size, trace }));
    });
}

/// `tenure_use_shapes` in C.
///
/// # Safety
/// `shapes` must point to `count` truthful shapes.
pub unsafe fn use_shapes(
    prefix: usize,
    index_mask: usize,
    shapes: *const ForeignShape,
    count: usize,
) {
    let read = |(index, shape)| {
        // SAFETY: the caller's promise.
        unsafe { Shape::read(shape, prefix) }
            .unwrap_or_else(|why| fail(format_args!("tenure_use_shapes: shape {index} {why}")))
    };
    // SAFETY: the caller's promise.
    let shapes = unsafe { list(shapes, count) }.iter().enumerate();
    let shapes = shapes.map(read).collect();
    change("tenure_use_shapes", |model| {
        (model.prefix, model.layout) = (prefix, Layout::Table { shapes, index_mask });
    });
}

//! Tracing along a list.
//!
//! MMTk makes a packet of work from what the last one reached, and a packet costs as much as many objects.
//! A list would get one for each of its cells.

use mmtk::util::ObjectReference;
use mmtk::vm::ObjectTracer;
use tenure_runtime::collector::Slot;

use crate::object;
use crate::tracing::trace_fields;

/// A packet of at most this many objects is not worth its cost.
pub(crate) const NARROW: usize = 16;
const AHEAD: usize = 256;
/// MMTk scans each object again, which is cheap for one of at most this many bytes.
const SMALL: usize = 4096;

/// Notes the objects that are reached for the first time.
struct Scout<'a, T> {
    tracer: &'a mut T,
    reached: Vec<ObjectReference>,
}

impl<T: ObjectTracer> ObjectTracer for Scout<'_, T> {
    fn trace_object(&mut self, object: ObjectReference) -> ObjectReference {
        let is_new = !object.is_reachable();
        let traced = self.tracer.trace_object(object);
        self.reached.extend(is_new.then_some(traced));
        traced
    }
}

/// Traces an object's fields, and then those of what it leads to, so that the next packet is wide.
///
/// # Safety
/// As for [`trace_fields`].
#[cold]
pub(crate) unsafe fn trace_ahead(object: ObjectReference, tracer: &mut impl ObjectTracer) {
    if object::size(object) > SMALL {
        // SAFETY: the caller's promise.
        return unsafe { trace_fields(object, tracer, |_| true) };
    }
    let reached = Vec::new();
    let (mut scout, mut next) = (Scout { tracer, reached }, 0);
    // SAFETY: the caller's promise.
    unsafe { trace_fields(object, &mut scout, |_| true) };
    while let Some(&ahead) = scout.reached.get(next)
        && scout.reached.len() < AHEAD
    {
        if object::size(ahead) <= SMALL {
            // SAFETY: it has been traced, to this address. If another worker scans it meanwhile, both
            // store the same addresses, and neither sees half of one.
            unsafe { trace_fields(ahead, &mut scout, Slot::is_aligned) };
        }
        next += 1;
    }
}

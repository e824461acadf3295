//! Keeps garbage out of regions: nulls where their lifetimes begin, and where they end unseen.

use tenure_core::emit::zero_memory;
use tenure_core::ir::{Body, Builder, Inst, Type};

use super::extents::reports_throughout;
use super::{Extent, Region};
use crate::lower::scope::Scope;

impl Region {
    /// Nulls it when it is allocated. A `byval` parameter arrives filled.
    pub(super) fn null_at_birth(
        &self,
        scope: &Scope,
        body: &mut Body,
        start: Inst,
        is_reported: bool,
    ) {
        let is_seen_to = is_reported && (self.is_dynamic || reports_throughout(scope));
        let anchor = match self.object.address.as_inst() {
            _ if is_seen_to || self.extent == Extent::Scoped => None,
            Some(alloca) if self.is_dynamic => body.next(alloca),
            alloca => alloca.and(Some(start)),
        };
        if let Some(anchor) = anchor {
            self.null(
                scope,
                &mut scope.before(body, anchor),
                self.hides_references,
            );
        }
    }

    /// Nulls it after each start. Unless the markers stay, nulls also take the place of each end, so
    /// that it keeps nothing alive.
    pub(super) fn null_at_markers(&self, scope: &Scope, body: &mut Body, is_merged: bool) {
        for marker in &self.markers {
            let Some(next) = body.next(marker.inst) else {
                continue;
            };
            let mut builder = scope.before(body, next);
            if marker.starts {
                self.null(scope, &mut builder, self.hides_references || is_merged);
            } else if self.extent != Extent::Scoped {
                self.null(scope, &mut builder, false);
            }
            if marker.starts && is_merged {
                make_volatile(&mut builder, next);
            }
            if self.extent != Extent::Scoped {
                body.remove(marker.inst);
            }
        }
    }

    /// Zeroes the whole object, or the bytes from its first reference to its last.
    fn null(&self, scope: &Scope, builder: &mut Builder, is_whole: bool) {
        let (object, runs) = (&self.object, self.object.runs.iter());
        let Some(size) = object.size else {
            let size = object.compute_size(scope.layout, builder);
            return zero_memory(scope, builder, object.address, size);
        };
        let width = scope.layout.size_of(scope.context, scope.reference_type());
        let first = runs.clone().map(|run| run.offset).min();
        let end = runs
            .map(|run| run.last().saturating_add(run.width(width)))
            .max();
        let (first, end) = first.zip(end).filter(|_| !is_whole).unwrap_or((0, size));
        let [offset, size] = [first, end - first].map(|it| builder.int(Type::I64, it as i64));
        let address = match first {
            0 => object.address,
            _ => builder.gep(Type::I8, object.address, &[offset]),
        };
        zero_memory(scope, builder, address, size);
    }
}

/// Alias metadata may say that the accesses of two locals never meet, which merging makes untrue. The
/// `memset` before `next` keeps them in order, as long as no optimiser shortens it.
fn make_volatile(builder: &mut Builder, next: Inst) {
    let (yes, body) = (builder.int(Type::I1, 1), builder.body());
    if let Some([.., is_volatile]) = body.previous(next).map(|it| body.operands_mut(it)) {
        *is_volatile = yes;
    }
}

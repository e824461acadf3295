//! No root of lowered code points into the middle of an object.

use tenure_core::diagnostic::{Diagnostic, Severity};
use tenure_core::strategy::InteriorPointers;

use crate::analysis::{Offset, Offsets, Reports, Subject};
use crate::codes::INTERIOR_POINTER;

/// Inlined hooks may do as they please, so only what is stored in a root is judged.
pub(super) fn check_roots(subject: &Subject, reports: &Reports, found: &mut Vec<Diagnostic>) {
    let severity = match subject.strategy.interior_pointers() {
        InteriorPointers::Allow => return,
        InteriorPointers::Warn => Severity::Warning,
        _ => Severity::Error,
    };
    let stores = reports.stores(subject);
    let stores: Vec<_> = stores.filter(|&(_, value)| subject.holds(value)).collect();
    let values = stores.iter().map(|&(_, value)| value);
    let Some(offsets) = (!stores.is_empty())
        .then(|| Offsets::new(subject, values))
        .flatten()
    else {
        return;
    };
    for (inst, value) in stores {
        let (offset, cause) = offsets.of(value);
        let place = match offset {
            _ if !offset.is_interior() => continue,
            Offset::Exact(bytes) => format!("points {bytes} bytes into an object"),
            _ => "can point into the middle of an object".to_owned(),
        };
        let message = format!("{} {place}, and is stored", subject.body.describe(value));
        let mut finding = subject.error(INTERIOR_POINTER, inst, message);
        finding.severity = severity;
        let derived = cause.and_then(|cause| subject.body.location(cause));
        found.push(finding.label(derived, "derived here").help(
            "keep the base in the root, or set `interior-pointers = \"allow\"` if the collector finds bases itself",
        ));
    }
}

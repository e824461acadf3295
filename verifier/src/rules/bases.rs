//! Each `gc.relocate` names the start of the object that its pointer points into.

mod matcher;

use tenure_core::diagnostic::Diagnostic;
use tenure_core::strategy::InteriorPointers;

use self::matcher::Matcher;
use crate::analysis::{Offset, Offsets, Subject};
use crate::codes::WRONG_BASE;

pub(super) fn check(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let calls = subject.calls.iter().map(|call| call.inst());
    let relocations = calls.filter_map(|call| Some((call, subject.relocation(call)?)));
    let relocations: Vec<_> = relocations.collect();
    if relocations.is_empty() || subject.strategy.interior_pointers() == InteriorPointers::Allow {
        return;
    }
    let offsets = Offsets::new(subject, relocations.iter().map(|(_, of)| of.base));
    let mut matcher = None;
    for (relocate, of) in relocations {
        let name = |value| subject.body.describe(value);
        let (offset, cause) = offsets
            .as_ref()
            .map(|all| all.of(of.base))
            .unwrap_or_default();
        let finding = if offset.is_interior() || offset == Offset::Varying {
            let message = format!(
                "{} is named as a base, but is derived from another pointer",
                name(of.base)
            );
            let derived = cause.and_then(|cause| subject.body.location(cause));
            subject
                .error(WRONG_BASE, relocate, message)
                .label(derived, "derived here")
        } else if of.base != of.derived
            && !matcher
                .get_or_insert_with(|| Matcher::new(subject))
                .agree(of.base, of.derived)
        {
            let message = format!("{} is not the base of {}", name(of.base), name(of.derived));
            let finding = subject.error(WRONG_BASE, relocate, message);
            finding.label(
                subject.definition(of.derived),
                "the pointer is defined here",
            )
        } else {
            continue;
        };
        let finding = finding.label(
            subject.body.location(of.statepoint),
            "the indices refer to this \"gc-live\"",
        );
        found.push(finding.help(
            "the first index must name the start of the object, and the second the pointer into it",
        ));
    }
}

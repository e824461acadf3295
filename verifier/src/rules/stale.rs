//! In lowered code, a reference that is used after a safepoint was relocated or reloaded there.

use rustc_hash::FxHashSet;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Attachment, Inst, Intrinsic, Opcode, Value};
use tenure_core::strategy::Encoding;

use super::roots::Roots;
use crate::analysis::{Epochs, Fault, Reports, Safepoints, StaleUse, Staleness, Subject};
use crate::codes::{STALE_COMPARISON, STALE_REFERENCE, STALE_TOKEN};

/// Returns the instructions that it blames.
pub(super) fn check(
    subject: &Subject,
    safepoints: &Safepoints,
    reports: &Reports,
    found: &mut Vec<Diagnostic>,
) -> FxHashSet<Inst> {
    let mut blamed = FxHashSet::default();
    if safepoints.is_empty() || !subject.holds_any() {
        return blamed;
    }
    let epochs = Epochs::new(subject, safepoints);
    let Some(staleness) = Staleness::new(subject, &epochs) else {
        return blamed;
    };
    let kept = (!subject.strategy.moves()).then(|| Kept::new(subject, reports));
    for stale in staleness.uses() {
        let finding = match &kept {
            None => moved(subject, stale),
            Some(kept) if kept.may_be_freed(subject, stale) => freed(subject, stale),
            Some(_) => continue,
        };
        blamed.insert(stale.user);
        found.push(finding);
    }
    blamed
}

fn moved(subject: &Subject, stale: StaleUse) -> Diagnostic {
    let body = subject.body;
    let (operand, crosser) = (body.describe(stale.operand), body.describe(stale.crosser));
    let is_statepoint = subject.intrinsic(stale.safepoint) == Some(Intrinsic::Statepoint);
    let refresh = match is_statepoint {
        true => format!("list {crosser} in \"gc-live\" and use its `gc.relocate` from there on"),
        false => format!("keep {crosser} in a root, and load it again after the call"),
    };
    let (code, message, help) = match stale.fault {
        Fault::Use => (
            STALE_REFERENCE,
            format!("{operand} is used after a safepoint that may have moved its object"),
            refresh,
        ),
        Fault::Comparison => (
            STALE_COMPARISON,
            format!(
                "{operand} is from before a safepoint, and what it is compared with may not be"
            ),
            format!("compare before the safepoint, or {refresh}"),
        ),
        Fault::Token => (
            STALE_TOKEN,
            format!("this takes the token {operand}, but another safepoint has followed it"),
            "take each value right after its statepoint, and relocate it again at the next"
                .to_owned(),
        ),
    };
    let definition = match stale.operand == stale.crosser {
        true => format!("{crosser} is defined here"),
        false => format!("{operand} comes from {crosser}, which is defined here"),
    };
    let finding = subject.error(code, stale.user, message).help(help);
    let finding = finding.label(subject.definition(stale.crosser), definition);
    finding.label(body.location(stale.safepoint), "objects may move here")
}

fn freed(subject: &Subject, stale: StaleUse) -> Diagnostic {
    let name = subject.body.describe(stale.operand);
    let message = format!("{name} is used after a safepoint that did not report its object");
    let finding = subject.error(STALE_REFERENCE, stale.user, message);
    let finding = finding.label(subject.definition(stale.crosser), "defined here");
    let finding = finding.label(
        subject.body.location(stale.safepoint),
        "the object may be freed here",
    );
    finding.help("relocate its base, or store the base in a reported slot")
}

/// The bases that are shown to a collector which moves nothing, so that old values stay usable.
struct Kept {
    roots: Roots,
    in_slots: FxHashSet<Value>,
    at_statepoints: FxHashSet<(Inst, Value)>,
}

impl Kept {
    fn new(subject: &Subject, reports: &Reports) -> Self {
        let roots = Roots::new(subject);
        let in_slots = reports.stores(subject).map(|(_, value)| roots.of(value));
        let mut at_statepoints = FxHashSet::default();
        for call in &subject.calls {
            let deopt = call.bundle("deopt").into_iter().flatten();
            at_statepoints.extend(deopt.map(|&value| (call.inst(), roots.of(value))));
            if call.intrinsic() == Some(Intrinsic::Relocate) {
                let relocation = subject.relocation(call.inst());
                at_statepoints.extend(relocation.map(|of| (of.statepoint, roots.of(of.derived))));
            }
        }
        Self {
            in_slots: in_slots.collect(),
            at_statepoints,
            roots,
        }
    }

    fn may_be_freed(&self, subject: &Subject, stale: StaleUse) -> bool {
        let root = self.roots.of(stale.crosser);
        stale.fault == Fault::Use
            && needs_own_root(subject, root)
            && !self.in_slots.contains(&root)
            && !self.at_statepoints.contains(&(stale.safepoint, root))
    }
}

/// Where nothing moves. A merge may be kept alive by another value, so only plain bases are judged.
pub(super) fn needs_own_root(subject: &Subject, base: Value) -> bool {
    let (context, ty) = (subject.context, subject.body.type_of(base));
    let Some(space) = context
        .address_space(ty)
        .filter(|_| ty == context.scalar_type(ty))
    else {
        return false;
    };
    let is_plain = |inst| {
        matches!(
            subject.body.opcode(inst),
            Opcode::Load | Opcode::Call | Opcode::Invoke
        ) && !subject.body.has_metadata(context, inst, Attachment::KEPT)
    };
    subject.strategy.encoding(space) == Some(Encoding::Address)
        && !base.is_constant()
        && base
            .as_inst()
            .map_or(!subject.strategy.caller_keeps(space), is_plain)
}

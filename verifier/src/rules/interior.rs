//! No pointer into the middle of an object goes where it would be taken for a base.

use rustc_hash::FxHashMap;
use tenure_core::analysis::StackObject;
use tenure_core::diagnostic::{Diagnostic, Severity};
use tenure_core::ir::{Inst, Intrinsic, Opcode, Value};
use tenure_core::strategy::InteriorPointers;

use crate::analysis::{Offset, Offsets, Reports, Subject, is_hook};
use crate::codes::INTERIOR_POINTER;
use crate::function::describe_call;

pub(super) fn check(subject: &Subject, found: &mut Vec<Diagnostic>) {
    if !subject.holds_any() || is_hook(subject.strategy, subject.context.global(subject.id).name())
    {
        return;
    }
    let slots = promotable_slots(subject);
    let mut escapes = Vec::new();
    for &inst in &subject.insts {
        let leaving = leaving(subject, &slots, inst).iter();
        escapes.extend(
            leaving
                .filter(|&&value| subject.holds(value))
                .map(|&value| (inst, value)),
        );
    }
    judge(subject, &slots, escapes, found);
}

/// Lowered code has inlined hooks, which may do as they please, so only its roots are judged.
pub(super) fn check_roots(subject: &Subject, reports: &Reports, found: &mut Vec<Diagnostic>) {
    let stores = reports
        .stores(subject)
        .filter(|&(_, value)| subject.holds(value));
    judge(subject, &FxHashMap::default(), stores.collect(), found);
}

fn judge(
    subject: &Subject,
    slots: &FxHashMap<Value, usize>,
    escapes: Vec<(Inst, Value)>,
    found: &mut Vec<Diagnostic>,
) {
    let severity = match subject.strategy.spec().interior_pointers {
        InteriorPointers::Allow => return,
        _ if escapes.is_empty() => return,
        InteriorPointers::Warn => Severity::Warning,
        _ => Severity::Error,
    };
    let Some(offsets) = Offsets::new(subject, slots, escapes.iter().map(|&(_, value)| value))
    else {
        return;
    };
    for (inst, value) in escapes {
        let (offset, cause) = offsets.of(value);
        let Some(fate) = offset
            .is_interior()
            .then(|| fate(subject, inst, value))
            .flatten()
        else {
            continue;
        };
        let name = subject.body.describe(value);
        let message = match offset {
            Offset::Exact(bytes) => {
                format!("{name} points {bytes} bytes into an object, and is {fate}")
            }
            _ => format!("{name} can point into the middle of an object, and is {fate}"),
        };
        let mut finding = subject.error(INTERIOR_POINTER, inst, message);
        finding.severity = severity;
        let finding = finding.label(
            cause.and_then(|cause| subject.body.location(cause)),
            "derived here",
        );
        found.push(finding.help(
            "hand over the base and an offset, or set `interior-pointers = \"allow\"` if the collector finds bases itself",
        ));
    }
}

/// The operands that an instruction hands to other code.
#[inline]
fn leaving<'a>(subject: &Subject<'a>, slots: &FxHashMap<Value, usize>, inst: Inst) -> &'a [Value] {
    let operands = subject.body.operands(inst);
    match (subject.body.opcode(inst), subject.intrinsic(inst)) {
        (Opcode::Ret, _) => operands,
        (Opcode::Store, _) if !slots.contains_key(&operands[1]) => &operands[..1],
        (Opcode::CmpXchg | Opcode::AtomicRmw, _) => &operands[operands.len() - 1..],
        (_, Some(Intrinsic::GcWrite)) => &operands[1..2],
        (opcode, None) if opcode.is_call() => {
            subject.call(inst).map_or(&[], |call| call.arguments())
        }
        _ => &[],
    }
}

/// What becomes of such an operand; `None` if no harm can come of it.
fn fate(subject: &Subject, inst: Inst, value: Value) -> Option<String> {
    let Some(call) = subject.call(inst).filter(|call| call.intrinsic().is_none()) else {
        let is_returned = subject.body.opcode(inst) == Opcode::Ret;
        return Some(if is_returned { "returned" } else { "stored" }.to_owned());
    };
    let is_copied = |position| {
        subject
            .context
            .has_attribute(call.details().attributes.param(position), "byval")
    };
    let mut arguments = call.arguments().iter().enumerate();
    let is_passed =
        arguments.any(|(position, &argument)| argument == value && !is_copied(position));
    (is_passed && subject.may_collect(&call))
        .then(|| format!("passed to {}, which may collect", describe_call(&call)))
}

/// The `alloca`s that lowering turns into SSA values, each with its place among the stack objects.
/// It promotes none in a function that has funclets.
pub(super) fn promotable_slots(subject: &Subject) -> FxHashMap<Value, usize> {
    let objects = subject.accesses().objects().iter().enumerate();
    let promotable =
        objects.filter(|(_, memory)| !memory.runs.is_empty() && is_promotable(subject, memory));
    let slots: FxHashMap<_, _> = promotable
        .map(|(object, memory)| (memory.address, object))
        .collect();
    let is_funclet = |&inst: &Inst| {
        matches!(
            subject.body.opcode(inst),
            Opcode::CatchSwitch | Opcode::CleanupPad
        )
    };
    match slots.is_empty() || !subject.insts.iter().any(is_funclet) {
        true => slots,
        false => FxHashMap::default(),
    }
}

/// Whether an object is only loaded and stored, from its start and with one type.
fn is_promotable(subject: &Subject, memory: &StackObject) -> bool {
    let (context, body, layout) = (subject.context, subject.body, &subject.survey.layout);
    let size = layout.size_of(context, memory.ty);
    let mut first_type = None;
    let mut is_plain = |user: Inst, accessed: Value| {
        let ty = body.type_of(accessed);
        accessed != memory.address
            && *first_type.get_or_insert(ty) == ty
            && layout.access_size(context, ty) <= size
            && !subject.details(user).has_flag("volatile")
    };
    let only_accesses = |&user: &Inst| match body.opcode(user) {
        Opcode::Load => is_plain(user, user.into()),
        Opcode::Store => is_plain(user, body.operands(user)[0]),
        _ => matches!(
            subject.intrinsic(user),
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
        ),
    };
    let alloca = memory
        .address
        .as_inst()
        .filter(|_| memory.size == Some(size));
    alloca.is_some_and(|alloca| subject.users(alloca).iter().all(only_accesses))
}

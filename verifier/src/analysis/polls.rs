//! The loops that lowering is sure to poll.

use tenure_core::ir::{Block, Inst, Opcode};
use tenure_core::strategy::PollSite;

use super::Subject;

/// Their headers. A loop that counts from a constant to a constant may be too short for a poll, so
/// it is left for the lowering to judge.
pub(crate) fn polled_headers(subject: &Subject) -> Vec<Block> {
    if !subject.survey.polls(subject.id, PollSite::Loops) {
        return Vec::new();
    }
    let headers = subject.cfg.order().iter().copied().filter(|&block| {
        let mut edges = subject.cfg.predecessors(block).iter();
        edges.any(|&from| subject.dominators.dominates(block, from))
            && !subject
                .body
                .phis(block)
                .any(|phi| is_bounded_counter(subject, phi))
    });
    headers.collect()
}

fn is_bounded_counter(subject: &Subject, phi: Inst) -> bool {
    let body = subject.body;
    let has_constant = |inst| {
        body.operands(inst)
            .iter()
            .any(|&operand| subject.int(operand).is_some())
    };
    let is_tested = |counter| {
        let mut users = subject.users(counter).iter();
        users.any(|&user| body.opcode(user) == Opcode::ICmp && has_constant(user))
    };
    let mut steps = subject
        .users(phi)
        .iter()
        .filter(|&&user| matches!(body.opcode(user), Opcode::Add | Opcode::Sub));
    has_constant(phi) && (is_tested(phi) || steps.any(|&step| is_tested(step)))
}

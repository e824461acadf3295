//! The frames of a back end that says how they are read.

use tenure_core::ir::Inst;

use super::reports::Report;
use super::{Bounds, Reach, Reports, Safepoints, Subject};
use crate::codes::INVALID_ROOTS;

pub(super) fn add(reports: &mut Reports, subject: &Subject, safepoints: &Safepoints) {
    let positions = |insts: &[Inst]| {
        let placed = insts
            .iter()
            .filter(|&&it| it.index() < subject.body.inst_count() && subject.is_reachable(it));
        let mut positions = Vec::from_iter(placed.map(|&it| subject.position(it)));
        positions.sort_unstable();
        positions
    };
    for frame in subject
        .strategy
        .roots()
        .frames(subject.context, subject.body)
    {
        let (links, unlinks) = (positions(&frame.links), positions(&frame.unlinks));
        let bounds = Bounds {
            holds_on_entry: false,
            begins: &links,
            ends: &unlinks,
        };
        let mut exits = Safepoints::default();
        for &inst in subject.insts.iter().filter(|&&it| subject.is_exit(it)) {
            exits.push(subject.position(inst));
        }
        if let Some(place) = Reach::new(subject, &exits, &bounds)
            .on_some_path
            .first_from(0)
        {
            let exit = subject.insts[exits.all()[place] as usize];
            let message = "the function ends here while its frame is still linked";
            reports.findings.push(
                subject
                    .error(INVALID_ROOTS, exit, message)
                    .help("unlink the frame before each exit"),
            );
        }
        let at = Reach::new(subject, safepoints, &bounds).on_every_path;
        for (object, _) in subject.accesses().memory.targets(frame.address) {
            let runs = Vec::from_iter(
                (frame.slots.count > 0 && frame.slots.stride > 0).then_some(frame.slots),
            );
            reports.add(
                object,
                Report {
                    runs,
                    at: Some(at.clone()),
                    is_certain: true,
                    needs_initialization: true,
                },
            );
        }
    }
}

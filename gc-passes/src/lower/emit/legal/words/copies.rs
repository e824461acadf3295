//! Bytes that leave an object for untyped stack memory, and enter another after a safepoint.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::StackMemory;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Value};

use super::{Fields, Planned};
use crate::lower::prepare::{BulkCopy, telling_words};

impl Fields<'_> {
    pub(super) fn check_copies(&mut self, memory: &StackMemory) {
        let Planned { scope, body, .. } = *self.planned;
        let copies = body
            .all_insts()
            .filter_map(|inst| BulkCopy::of(scope, body, inst));
        // A mark of our own rests on the type of the stack memory, which is what is in doubt here.
        let is_ours = |inst| body.attachments(inst).contains(&scope.shared.data_mark);
        let copies: Vec<_> = copies
            .filter(|it| is_ours(it.inst) || !it.is_data(scope, body))
            .collect();
        let mut suspects = Suspects::default();
        for copy in &copies {
            for (object, _) in memory.targets(copy.to) {
                suspects
                    .fills
                    .entry(object)
                    .or_default()
                    .insert(copy.inst, *copy);
            }
        }
        suspects.steps = 16 * body.inst_count();
        for copy in Vec::from_iter(copies.iter().filter(|it| self.is_in_heap(it.to))) {
            let Some((fill, safepoint)) = self.stale_fill(memory, &mut suspects, copy) else {
                continue;
            };
            let message = "these bytes left an object before a safepoint, and any reference among them is stale";
            scope.report(
                Diagnostic::error("untyped-copy", message)
                    .at_inst(body, copy.inst)
                    .label(body.location(fill), "copied to untyped stack memory here")
                    .label(body.location(safepoint), "objects may move here")
                    .help("copy references with typed loads and stores, or mark a copy of data `!tenure.data`"),
            );
        }
    }

    /// Whether a word that a copy takes from or gives to a stack object may be an unreported reference.
    fn is_doubtful(
        &mut self,
        memory: &StackMemory,
        copy: &BulkCopy,
        in_stack: Value,
        in_heap: Value,
    ) -> bool {
        let (scope, size) = (self.planned.scope, copy.size.unwrap_or(u64::MAX));
        let field = self.locate(in_heap);
        let known: Vec<i64> = field
            .iter()
            .flat_map(|&it| self.references_in(it, size))
            .map(|it| it.0)
            .collect();
        memory.targets(in_stack).any(|(object, start)| {
            let (object, start) = (&memory.objects()[object], start.unwrap_or(0));
            let end = start
                .saturating_add(size)
                .min(object.size.unwrap_or(u64::MAX));
            let fields = known.iter().map(|&it| start.saturating_add_signed(it));
            let fields = fields.filter(|&it| it < end && it % self.word == 0);
            let mut words = telling_words(scope, object, start..end)
                .into_iter()
                .chain(fields);
            words.any(|offset| {
                !object.runs.iter().any(|run| run.contains(offset))
                    && (known.contains(&((offset - start) as i64))
                        || object.is_untyped(scope.context, scope.layout, offset))
            })
        })
    }

    /// A copy out of the heap whose bytes reach `copy` past a safepoint, and that safepoint.
    fn stale_fill(
        &mut self,
        memory: &StackMemory,
        suspects: &mut Suspects,
        copy: &BulkCopy,
    ) -> Option<(Inst, Inst)> {
        let Planned {
            body,
            cfg,
            safepoints,
            ..
        } = *self.planned;
        let is_doubtful = self.is_doubtful(memory, copy, copy.from, copy.to);
        let objects = memory.targets(copy.from);
        let mut pending: Vec<_> = objects
            .map(|(object, _)| (copy.inst, object, None))
            .collect();
        let mut seen = FxHashSet::default();
        while let Some((after, object, crossed)) = pending.pop() {
            let Some(fills) = suspects.fills.get(&object) else {
                continue;
            };
            let before = match body.previous(after) {
                Some(previous) => vec![previous],
                None => Vec::from_iter(
                    cfg.predecessors(body.block_of(after)?)
                        .iter()
                        .filter_map(|&it| body.last(it)),
                ),
            };
            for inst in before {
                if !seen.insert((inst, object, crossed.is_some())) {
                    continue;
                }
                // Past the budget, every fill is taken to reach this copy past a safepoint.
                suspects.steps = suspects.steps.saturating_sub(1);
                let (fill, passed) = match suspects.steps {
                    0 => (fills.values().next(), safepoints.all().first().copied()),
                    _ => (
                        fills.get(&inst),
                        crossed.or(safepoints.contains(inst).then_some(inst)),
                    ),
                };
                if let Some(fill) = fill {
                    if let Some(safepoint) = passed
                        && self.is_in_heap(fill.from)
                        && (is_doubtful || self.is_doubtful(memory, fill, fill.to, fill.from))
                    {
                        return Some((fill.inst, safepoint));
                    }
                    pending.extend(
                        memory
                            .targets(fill.from)
                            .map(|(from, _)| (inst, from, passed)),
                    );
                    let whole = memory.objects()[object].size;
                    if suspects.steps == 0
                        || fill.size.is_none()
                        || fill.size == whole
                        || fill.size == copy.size
                    {
                        continue;
                    }
                }
                pending.push((inst, object, passed));
            }
        }
        None
    }
}

#[derive(Default)]
struct Suspects {
    /// For each stack object, the copies into it.
    fills: FxHashMap<usize, BTreeMap<Inst, BulkCopy>>,
    /// Keeps the searches linear together.
    steps: usize,
}

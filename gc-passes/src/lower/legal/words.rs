//! No reference is carried as plain words: loaded or stored as an integer, or copied through stack
//! memory that nobody reports.
//!
//! The heap has no types, so a field is known to be a reference only where this function also accesses
//! it as one.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::{Dominators, StackMemory};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Opcode, Type, Value};
use tenure_core::strategy::Roots;

use super::Planned;
use crate::lower::liveness::Liveness;
use crate::lower::prepare::{BulkCopy, Features};
use crate::lower::provenance::{Offset, Provenance};

/// How many accesses of one field, and how many words of one copy, are looked at.
const SAMPLE: usize = 64;

/// An object, by its base, and an offset in it.
type Field = (Value, i64);

struct Fields<'a> {
    planned: &'a Planned<'a>,
    provenance: &'a mut Provenance,
    /// The loads and stores of each field that take it for a reference.
    references: BTreeMap<Field, Vec<Inst>>,
    word: u64,
}

pub(super) fn check(
    planned: &Planned,
    provenance: &mut Provenance,
    features: Features,
) -> Result<(), Diagnostic> {
    let Planned { scope, body, .. } = *planned;
    let mut fields = Fields {
        planned,
        provenance,
        references: BTreeMap::new(),
        word: scope.layout.size_of(scope.context, Type::PTR),
    };
    let carriers = if features.reinterprets {
        fields.carriers()
    } else {
        Vec::new()
    };
    let may_lose =
        scope.strategy.spec().roots != Roots::None && !planned.safepoints.all().is_empty();
    let has_copies = may_lose && features.copies && (features.allocas || features.byval);
    if carriers.is_empty() && !has_copies {
        return Ok(());
    }
    for inst in body.all_insts() {
        if let Some((address, value)) = accessed(planned, inst)
            && scope.is_reference(body.type_of(value))
            && let Some(field) = fields.locate(address)
        {
            fields.references.entry(field).or_default().push(inst);
        }
    }
    fields.check_words(&carriers, may_lose)?;
    if has_copies {
        fields.check_copies(&scope.stack_memory(body, planned.cfg));
    }
    Ok(())
}

/// The address and the value of a load or a store.
fn accessed(planned: &Planned, inst: Inst) -> Option<(Value, Value)> {
    match (planned.body.opcode(inst), planned.body.operands(inst)) {
        (Opcode::Load, &[address]) => Some((address, inst.into())),
        (Opcode::Store, &[value, address]) => Some((address, value)),
        _ => None,
    }
}

impl Fields<'_> {
    fn locate(&mut self, address: Value) -> Option<Field> {
        let Planned {
            scope, body, cfg, ..
        } = *self.planned;
        let offset = match scope.is_reference(body.type_of(address))
            && !self.provenance.is_foreign(address)
        {
            true if self.provenance.is_derived(address) => {
                self.provenance.offset(scope, body, cfg, address)
            }
            true => Offset::Exact(0),
            false => return None,
        };
        let Offset::Exact(offset) = offset else {
            return None;
        };
        Some((self.provenance.peek(address), offset))
    }

    fn references_in(
        &self,
        (base, start): Field,
        size: u64,
    ) -> impl Iterator<Item = (i64, &[Inst])> {
        let end = start.saturating_add_unsigned(size.saturating_sub(self.word));
        let inside = self
            .references
            .range((base, start)..=(base, end))
            .take(SAMPLE);
        inside.map(move |(field, accesses)| {
            (field.1 - start, &accesses[..accesses.len().min(SAMPLE)])
        })
    }

    /// The uses that take a word as it was loaded, and store it or make a reference of it. Where there
    /// are write barriers, also every other store of a word. Each comes with that word.
    fn carriers(&self) -> Vec<(Inst, Value)> {
        let Planned { scope, body, .. } = *self.planned;
        let is_word = |value: Value| {
            let ty = body.type_of(value);
            !scope.holds_references(ty) && scope.layout.access_size(scope.context, ty) >= self.word
        };
        let carrier = |inst: Inst| {
            let value = match body.opcode(inst) {
                Opcode::Store => body.operands(inst)[0],
                Opcode::IntToPtr if scope.is_reference(body.type_of(inst)) => {
                    body.operands(inst)[0]
                }
                _ => return None,
            };
            let is_loaded = body.defined_by(value, Opcode::Load).is_some();
            let counts = is_loaded
                || scope.watches_writes() && !self.provenance.class(body, value).is_address();
            (counts && is_word(value)).then_some((inst, value))
        };
        body.all_insts().filter_map(carrier).collect()
    }

    fn check_words(
        &mut self,
        carriers: &[(Inst, Value)],
        may_lose: bool,
    ) -> Result<(), Diagnostic> {
        let Planned {
            scope,
            body,
            cfg,
            safepoints,
        } = *self.planned;
        let (dominators, mut places) = (Dominators::new(cfg), FxHashMap::default());
        places.extend(body.all_insts().zip(0u32..));
        let precedes = |a: Inst, b: Inst| match body.block_of(a).zip(body.block_of(b)) {
            Some((first, second)) if first != second => dominators.dominates(first, second),
            _ => places[&a] < places[&b],
        };
        let mut suspects = Vec::new();
        for &(user, word) in carriers {
            let size = scope.layout.access_size(scope.context, body.type_of(word));
            // Each arm of a tagged union has accesses of its own, which neither precede the other's.
            let load = body.defined_by(word, Opcode::Load);
            let was = load.and_then(|load| Some((load, self.locate(body.operands(load)[0])?)));
            let was = was.and_then(|(load, field)| {
                let mut accesses = self.references_in(field, size).flat_map(|it| it.1);
                accesses.find(|&&it| precedes(it, load)).copied()
            });
            let target = accessed(self.planned, user).and_then(|(address, _)| self.locate(address));
            let becomes = target.and_then(|field| {
                let accesses = Vec::from_iter(self.references_in(field, size).flat_map(|it| it.1));
                let mut later = accesses.into_iter().filter(|&&it| precedes(user, it));
                later
                    .next()
                    .copied()
                    .filter(|&it| body.opcode(it) == Opcode::Load)
            });
            suspects.extend(
                was.or(becomes)
                    .map(|evidence| (user, word, evidence, target.is_some())),
            );
        }
        let words: FxHashSet<Value> = suspects.iter().map(|it| it.1).collect();
        let liveness = Liveness::new(body, cfg, safepoints, |it| may_lose && words.contains(&it))?;
        for (user, word, evidence, is_in_heap) in suspects {
            let crosses = liveness.variable(body, word).is_some()
                && body.defined_by(word, Opcode::Load).is_some();
            let problem = match crosses {
                true => "crosses a safepoint as plain data",
                false if is_in_heap && scope.watches_writes() => {
                    "is stored as plain data, without barriers"
                }
                false => continue,
            };
            let message = format!(
                "{} stands for a reference, but {problem}",
                body.describe(word)
            );
            let finding = Diagnostic::error("hidden-reference", message).at_inst(body, user);
            scope.report(finding.label(body.location(evidence), "the field is a reference here").help(
                "load and store the field as a reference; if `opt` made this of a copy, use `--optimize` instead",
            ));
        }
        Ok(())
    }

    fn check_copies(&mut self, memory: &StackMemory) {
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
        for copy in copies
            .iter()
            .filter(|it| scope.is_reference(body.type_of(it.to)))
        {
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

    /// The words that a copy takes from or gives to a stack object, and that may be unreported references.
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
            let bytes: Range<u64> = start
                ..start
                    .saturating_add(size)
                    .min(object.size.unwrap_or(u64::MAX));
            let words = (bytes.start.div_ceil(self.word)..bytes.end / self.word).take(SAMPLE);
            words.map(|word| word * self.word).any(|offset| {
                !object.runs.iter().any(|run| run.contains(offset))
                    && (known.contains(&((offset - start) as i64))
                        || object.is_bytes(scope.context, scope.layout, offset))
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
            scope,
            body,
            cfg,
            safepoints,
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
                        && scope.is_reference(body.type_of(fill.from))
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

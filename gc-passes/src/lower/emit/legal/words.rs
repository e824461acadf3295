//! No reference is carried as plain words: loaded or stored as an integer, or copied through stack
//! memory that nobody reports.
//!
//! The heap has no types, so a field is known to be a reference only where this function also accesses
//! it as one, or makes a reference of its word.

mod copies;
mod flow;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::Dominators;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Inst, Opcode, TypeKind, Value};

use self::flow::Flow;
use super::Planned;
use crate::lower::analysis::provenance::{Offset, Provenance};
use crate::lower::prepare::Features;

/// How many accesses of one field, and how many fields of one access, are looked at.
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
        word: scope.least_reference_size(),
    };
    let carriers = if features.reinterprets {
        fields.carriers()
    } else {
        Vec::new()
    };
    let may_lose =
        !scope.strategy.roots().is_conservative() && !planned.safepoints.all().is_empty();
    let has_copies = may_lose && features.copies && (features.allocas || features.byval);
    let is_root = |address| {
        let variable = body
            .constant(address)
            .and_then(|it| scope.context.as_global(it));
        variable.is_some_and(|it| scope.is_reference(scope.context.global(it).value_type))
    };
    let flow = Flow::behind(planned, carriers.iter().map(|it| it.1), |it| {
        fields.is_in_heap(it) || is_root(it)
    });
    let has_words = !flow.loads().is_empty() || scope.watched.writes && !carriers.is_empty();
    if !has_words && !has_copies {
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
    if has_words {
        fields.check_words(&carriers, &flow, may_lose)?;
    }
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
        let offset = match self.is_in_heap(address) && !self.provenance.is_foreign(address) {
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

    fn is_in_heap(&self, address: Value) -> bool {
        let Planned { scope, body, .. } = *self.planned;
        self.provenance.is_address(scope, body, address)
    }

    /// Each store of a word that is no plain assignment to a local, and each conversion to a reference.
    fn carriers(&self) -> Vec<(Inst, Value)> {
        let Planned { scope, body, .. } = *self.planned;
        let carrier = |inst: Inst| {
            let value = match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Store, &[value, to]) if body.defined_by(to, Opcode::Alloca).is_none() => {
                    value
                }
                (Opcode::AtomicRmw, &[_, value]) => value,
                (Opcode::IntToPtr, &[value]) if scope.is_reference(body.type_of(inst)) => value,
                _ => return None,
            };
            let ty = body.type_of(value);
            let is_word = !scope.holds_references(ty)
                && (scope.watched.writes || !value.is_constant())
                && scope.layout.access_size(scope.context, ty) >= self.word;
            (is_word && !self.provenance.class(body, value).is_address()).then_some((inst, value))
        };
        body.all_insts().filter_map(carrier).collect()
    }

    fn check_words(
        &mut self,
        carriers: &[(Inst, Value)],
        flow: &Flow,
        may_lose: bool,
    ) -> Result<(), Diagnostic> {
        let Planned {
            scope, body, cfg, ..
        } = *self.planned;
        let (dominators, mut places) = (Dominators::new(cfg), FxHashMap::default());
        places.extend(body.all_insts().zip(0u32..));
        let precedes = |a: Inst, b: Inst| match body.block_of(a).zip(body.block_of(b)) {
            Some((first, second)) if first != second => dominators.dominates(first, second),
            _ => places[&a] < places[&b],
        };
        let size_of = |word: Value| scope.layout.access_size(scope.context, body.type_of(word));
        // Each arm of a tagged union has accesses of its own, and none precedes those of another arm.
        let were = Vec::from_iter(flow.loads().iter().filter_map(|&load| {
            let field = self.locate(body.accessed(load))?;
            let mut accesses = self
                .references_in(field, size_of(load.into()))
                .flat_map(|it| it.1);
            Some((load.into(), *accesses.find(|&&it| precedes(it, load))?))
        }));
        let is_integer = |&&load: &&Inst| {
            matches!(
                scope.context.type_kind(body.type_of(load)),
                TypeKind::Int(_)
            )
        };
        let integers = flow.loads().iter().filter(is_integer);
        let integers = flow.spread(integers.map(|&it| (it.into(), ())));
        let were = flow.spread(were);

        let mut suspects = Vec::new();
        for &(user, word) in carriers {
            let target = match (body.opcode(user), body.operands(user)) {
                (Opcode::Store, &[_, address]) | (Opcode::AtomicRmw, &[address, _]) => {
                    self.locate(address)
                }
                _ => None,
            };
            let becomes = target.and_then(|field| {
                let mut accesses = self.references_in(field, size_of(word)).flat_map(|it| it.1);
                let next = accesses.find(|&&it| precedes(user, it));
                next.copied().filter(|&it| body.opcode(it) == Opcode::Load)
            });
            let is_converted =
                body.opcode(user) == Opcode::IntToPtr && integers.contains_key(&word);
            let evidence = were
                .get(&word)
                .copied()
                .or(becomes)
                .or(is_converted.then_some(user));
            suspects.extend(evidence.map(|evidence| (user, word, evidence, target.is_some())));
        }
        let stale = match may_lose && !suspects.is_empty() {
            true => flow.stale(self.planned, suspects.iter().map(|it| (it.0, it.1)))?,
            false => FxHashSet::default(),
        };
        for (user, word, evidence, is_in_heap) in suspects {
            let problem = match stale.contains(&user) {
                true => "crosses a safepoint as plain data",
                false if is_in_heap && scope.watched.writes => {
                    "is stored as plain data, without barriers"
                }
                false => continue,
            };
            let message = format!(
                "{} stands for a reference, but {problem}",
                body.describe(word)
            );
            let finding = Diagnostic::error("hidden-reference", message).at_inst(body, user);
            scope.report(finding.label(body.location(evidence), "it is a reference here").help(
                "load and store the field as a reference; if `opt` made this of a copy, use `--optimize` instead",
            ));
        }
        Ok(())
    }
}

//! Finds where a new object gets its tag.
//!
//! A collector may read an object's layout off its tag, or take an untagged address for an immediate. So
//! from its allocation on, a new object is reported with the tag that it is going to get.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::{Body, Inst, Opcode, Type, Value};
use tenure_core::strategy::Tags;

use super::addressing::{Addressing, accessed, accessed_untagged};
use super::bits::{operands, operation, original};
use super::early::{interpose, is_marked, tag_early, was_tagged};
use super::flows::{copied, copies, handed_over, is_copy, uncast, used_as_values};
use super::knowledge::Knowledge;
use super::proofs::Tests;
use super::untagged::{is_allocated, is_ready_made};
use crate::lower::scope::Scope;

#[derive(Default)]
pub(super) struct Taggings {
    /// The references that are a new object with its tag.
    bases: Vec<Inst>,
    /// The tag of each new object that is to have one from its definition on.
    pub(super) early: BTreeMap<Inst, i64>,
}

/// A sum that may put a tag on an object.
struct Sum {
    /// What has the tag: a reference, or an integer on its way to one.
    result: Inst,
    step: Inst,
    /// The start of the object, untagged.
    raw: Value,
    /// `None` if it is not constant.
    tag: Option<i64>,
}

/// Why a tag is taken for an object's. A later reason overrules an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// The sum may as well be the address of a byte.
    Offset,
    /// A merge that the object flows into gets it.
    Merge,
    Value,
}

/// The tags that values get. `None` stands for several, or for one that is not constant.
#[derive(Default)]
struct Claims(FxHashMap<Value, (Reason, Option<i64>)>);

impl Claims {
    /// Returns whether that is news.
    fn add(&mut self, raw: Value, reason: Reason, tag: Option<i64>) -> bool {
        let new = match self.0.get(&raw) {
            Some(&old) if old.0 > reason => old,
            Some(&old) if old.0 == reason => (reason, tag.filter(|_| old.1 == tag)),
            _ => (reason, tag),
        };
        self.0.insert(raw, new) != Some(new)
    }

    fn tag(&self, raw: Value) -> Option<i64> {
        self.0.get(&raw)?.1
    }
}

struct Finder<'a> {
    scope: &'a Scope<'a>,
    body: &'a Body,
    addressing: &'a Addressing,
    knowledge: &'a Knowledge<'a>,
    tests: &'a Tests,
    filled: FxHashSet<Value>,
    places: FxHashSet<Value>,
    values: FxHashSet<Value>,
}

pub(super) fn find(
    scope: &Scope,
    body: &Body,
    addressing: &Addressing,
    knowledge: &Knowledge,
    tests: &Tests,
) -> Taggings {
    let places = body.all_insts().flat_map(|it| accessed(scope, body, it));
    let finder = Finder {
        scope,
        body,
        addressing,
        knowledge,
        tests,
        filled: accessed_untagged(scope, body),
        places: places.map(|&it| original(scope, body, it)).collect(),
        values: used_as_values(scope, body),
    };
    finder.taggings()
}

impl Finder<'_> {
    fn taggings(&self) -> Taggings {
        let (scope, body) = (self.scope, self.body);
        let (marked, sums): (Vec<_>, Vec<_>) = (body.all_insts().filter_map(|it| self.sum(it)))
            .partition(|it| is_marked(scope, body, it.result));
        let (of_merges, direct): (Vec<_>, Vec<_>) =
            (sums.iter()).partition(|it| is_copy(scope, body, it.raw));
        let direct = Vec::from_iter(direct.into_iter().filter(|it| self.tags_start(it)));
        let of_merges = Vec::from_iter(of_merges.into_iter().filter(|it| self.tags_merge(it)));

        let mut claims = self.claims_through(&of_merges);
        for sum in &direct {
            let ty = body.type_of(sum.result);
            if !scope.is_reference(ty) || ty == body.type_of(sum.raw) {
                claims.add(sum.raw, self.reason(sum), sum.tag);
            }
        }
        let (done, handed) = (
            FxHashSet::from_iter(marked.iter().filter_map(|it| it.tag.and(Some(it.raw)))),
            handed_over(scope, body),
        );
        let early = body.all_insts().filter_map(|inst| {
            let raw = Value::from(inst);
            if done.contains(&raw) || was_tagged(scope, body, raw) {
                return None;
            }
            // Whoever is handed a bare object gives it its tag.
            let stand_in = || self.stand_in(inst).filter(|_| !handed.contains(&raw));
            Some((inst, claims.tag(raw).or_else(stand_in)?))
        });
        let early = BTreeMap::from_iter(early);

        let is_overruled = |sum: &Sum| {
            let tag = sum.raw.as_inst().and_then(|it| early.get(&it));
            self.reason(sum) == Reason::Offset && tag.is_some_and(|&it| Some(it) != sum.tag)
        };
        let direct = direct.into_iter().filter(|it| !is_overruled(it));
        let bases = direct.chain(self.of_new_objects_alone(of_merges));
        let bases = bases.filter(|it| scope.is_reference(body.type_of(it.result)));
        Taggings {
            bases: bases.map(|it| it.result).collect(),
            early,
        }
    }

    fn sum(&self, result: Inst) -> Option<Sum> {
        let (scope, body) = (self.scope, self.body);
        let step = uncast(scope, body, result.into()).as_inst()?;
        let (Opcode::Add | Opcode::Or | Opcode::Xor, &[raw, tag]) =
            (operation(scope, body, step)?, operands(body, step))
        else {
            return None;
        };
        let known = |it| self.knowledge.at_definition(it);
        let (raw, tag) = match known(tag).origin.object {
            Some(_) => (tag, raw),
            None => (raw, tag),
        };
        let (raw, bits) = (uncast(scope, body, raw), known(tag).bits);
        let sum = Sum {
            result,
            step,
            raw,
            tag: bits.value().map(u64::cast_signed),
        };
        let tags = self.tags(&sum)?;
        let is_tag = match sum.tag {
            Some(tag) => tag != 0 && tags.is_pointer_tag(tag as u64),
            None => !bits.zero & !tags.mask == 0,
        };
        is_tag.then_some(sum)
    }

    fn tags(&self, sum: &Sum) -> Option<Tags<'_>> {
        let mut types = [sum.result.into(), sum.raw]
            .into_iter()
            .map(|it| self.body.type_of(it));
        (self.scope).tags(types.find(|&it| self.scope.is_reference(it))?)
    }

    fn reason(&self, sum: &Sum) -> Reason {
        let is_offset = self.body.opcode(sum.step) != Opcode::Or;
        match is_offset && !self.values.contains(&sum.step.into()) {
            true => Reason::Offset,
            false => Reason::Value,
        }
    }

    /// Whether a reference is the start of an object, given that it seems to get one of these tags.
    fn is_bare(&self, raw: Value, tags: Tags) -> bool {
        let (scope, body) = (self.scope, self.body);
        let is_tagless = scope.tags(body.type_of(raw)).is_none();
        let (is_filled, may_lack_tag) = (self.filled.contains(&raw), tags.is_pointer_tag(0));
        let is_bare = match raw.as_inst().map(|it| (it, body.call(scope.context, it))) {
            Some((inst, Some(_))) if is_allocated(scope, body, inst) => true,
            Some((_, Some(call))) => {
                let seems_bare = match self.tests.tested.contains(&raw) {
                    true => is_filled && !may_lack_tag,
                    false => is_filled || !may_lack_tag,
                };
                scope.strategy.may_collect(&call) && (is_tagless || seems_bare)
            }
            Some((inst, None)) if body.opcode(inst) == Opcode::Load => is_tagless,
            Some(_) => was_tagged(scope, body, raw),
            None => is_tagless && !raw.is_constant(),
        };
        is_bare && scope.is_reference(body.type_of(raw))
    }

    fn tags_start(&self, sum: &Sum) -> bool {
        (self.tags(sum)).is_some_and(|it| self.is_bare(sum.raw, it) && !self.is_field(sum, it))
    }

    fn tags_merge(&self, sum: &Sum) -> bool {
        self.reason(sum) == Reason::Value
            && self.tags(sum).is_some_and(|it| !self.is_field(sum, it))
    }

    /// The offset of a field may look like a tag.
    fn is_field(&self, sum: &Sum, tags: Tags) -> bool {
        let (scope, body) = (self.scope, self.body);
        let is_place = self.places.contains(&sum.step.into());
        if tags.is_pointer_tag(0) {
            return is_place || self.addressing.is_untagged(sum.step);
        }
        let is_surely_bare = (sum.raw.as_inst()).is_some_and(|it| is_ready_made(scope, body, it))
            || self.filled.contains(&sum.raw)
            || was_tagged(scope, body, sum.raw)
            || scope.tags(body.type_of(sum.raw)).is_none();
        let word = scope.layout.size_of(scope.context, Type::PTR);
        let leads_to_word = |bytes: i64| {
            let mut others = tags.pointer_tags.iter();
            others.any(|it| it.wrapping_add_signed(bytes) == word)
        };
        let is_new = || (sum.raw.as_inst()).is_some_and(|it| is_allocated(scope, body, it));
        match self.reason(sum) {
            // The optimiser has one sum for the value and for the address of a byte.
            Reason::Value => is_place && !is_surely_bare && !is_new(),
            _ => is_place || !is_surely_bare && sum.tag.is_some_and(leads_to_word),
        }
    }

    /// The optimiser makes one tagging of those on the ways into a merge.
    fn claims_through(&self, of_merges: &[&Sum]) -> Claims {
        let (scope, body) = (self.scope, self.body);
        let mut claims = Claims::default();
        let mut pending = Vec::from_iter(of_merges.iter().map(|it| (it.raw, it.tag)));
        while let Some((value, tag)) = pending.pop() {
            if let Some(inst) = value.as_inst()
                && claims.add(value, Reason::Merge, tag)
            {
                pending.extend(copied(scope, body, inst).map(|it| (it, claims.tag(value))));
            }
        }
        claims.0.retain(|&raw, &mut (_, tag)| {
            let tags = scope.tags(body.type_of(raw)).zip(tag);
            tags.is_some_and(|(it, tag)| it.is_pointer_tag(tag as u64) && self.is_bare(raw, it))
        });
        claims
    }

    /// The tagging of any other merge stays derived from what flows into it.
    fn of_new_objects_alone<'s>(&self, mut of_merges: Vec<&'s Sum>) -> Vec<&'s Sum> {
        let (scope, body) = (self.scope, self.body);
        let is_other = |value: Value| {
            let is_new = (value.as_inst()).is_some_and(|it| is_allocated(scope, body, it));
            !(is_new || is_copy(scope, body, value) || was_tagged(scope, body, value))
        };
        if !of_merges.is_empty() {
            let mixes = |&it: &Inst| copied(scope, body, it).any(is_other);
            let mixed = copies(scope, body, body.all_insts().filter(mixes));
            of_merges.retain(|it| !mixed.contains(&it.raw));
        }
        of_merges
    }

    /// A tag for a new object that is surely bare, where it must have one and any is as good as its own.
    fn stand_in(&self, call: Inst) -> Option<i64> {
        let (scope, body) = (self.scope, self.body);
        let tags = scope.tags(body.type_of(call))?;
        let is_only_filled =
            || self.filled.contains(&call.into()) && !self.values.contains(&call.into());
        let tag = match *tags.pointer_tags {
            _ if tags.is_pointer_tag(0) || scope.strategy.roots().is_conservative() => return None,
            [first, ..] if is_ready_made(scope, body, call) => first,
            // Some machines access through a tag in the top byte.
            [only] if only << 8 != 0 && is_only_filled() => only,
            _ => return None,
        };
        is_allocated(scope, body, call).then_some(tag as i64)
    }
}

pub(super) fn mark(scope: &Scope, body: &mut Body, taggings: Taggings) {
    for base in taggings.bases {
        scope.attach_once(body, base, scope.shared.base_mark);
    }
    let first_made = body.inst_count();
    interpose(scope, body, taggings.early, |builder, object, tag| {
        let tagged = tag_early(scope.shared, builder, object.into(), tag);
        builder.offset(tagged, tag.wrapping_neg())
    });
    for tagged in (first_made..body.inst_count()).map(Inst::from_index) {
        if is_marked(scope, body, tagged) {
            body.name_after(tagged, body.input(tagged));
        }
    }
}

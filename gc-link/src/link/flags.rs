//! `llvm.module.flags`: each is `!{i32 behaviour, !"key", value}`, and the behaviour says how two
//! values of one key combine.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location, Severity, excerpt};
use tenure_core::ir::{Bytes, Metadata, MetadataNode, Module, ModuleId, NodeId, Type};
use tenure_core::pass::Report;

use super::files::Files;

pub(super) const NAME: &[u8] = b"llvm.module.flags";

pub(super) const ERROR: i64 = 1;
const WARNING: i64 = 2;
const REQUIRE: i64 = 3;
pub(super) const OVERRIDE: i64 = 4;
const APPEND: i64 = 5;
const APPEND_UNIQUE: i64 = 6;
pub(super) const MAX: i64 = 7;
pub(super) const MIN: i64 = 8;

#[derive(Clone, Copy)]
pub(super) struct Flag<'a> {
    node: NodeId,
    pub(super) behaviour: i64,
    pub(super) key: &'a [u8],
    pub(super) value: &'a Metadata,
}

pub(super) fn int(context: &Context, metadata: &Metadata) -> Option<i64> {
    match *metadata {
        Metadata::Constant(constant) => context.as_int(constant),
        _ => None,
    }
}

pub(super) fn node(context: &Context, behaviour: i64, key: &[u8], value: Metadata) -> NodeId {
    let behaviour = Metadata::Constant(context.int(Type::I32, behaviour));
    context.add_node(MetadataNode::tuple([
        behaviour,
        Metadata::String(key.into()),
        value,
    ]))
}

fn items<'a>(
    context: &'a Context,
    metadata: &Metadata,
) -> impl Iterator<Item = &'a Metadata> + use<'a> {
    let fields = match *metadata {
        Metadata::Node(node) => &*context.node(node).fields,
        _ => &[],
    };
    fields.iter().map(|field| &field.value)
}

impl<'a> Flag<'a> {
    pub(super) fn read(context: &'a Context, node: NodeId) -> Option<Self> {
        let [behaviour, key, value] = &*context.node(node).fields else {
            return None;
        };
        let Metadata::String(key) = &key.value else {
            return None;
        };
        let (behaviour, value) = (int(context, &behaviour.value)?, &value.value);
        Some(Self {
            node,
            behaviour,
            key,
            value,
        })
    }

    /// A node for this key with another behaviour or value.
    fn with(self, context: &Context, behaviour: i64, value: Metadata) -> NodeId {
        if behaviour == self.behaviour && value == *self.value {
            return self.node;
        }
        node(context, behaviour, self.key, value)
    }

    fn describe(self, context: &Context) -> String {
        let value = match (int(context, self.value), self.value) {
            (Some(number), _) => format!("is {number}"),
            (_, Metadata::String(text)) => format!("is \"{}\"", excerpt(text)),
            _ => "has its own value".to_owned(),
        };
        format!("{value} with behaviour {}", self.behaviour)
    }
}

/// Whether two operands have the same structure.
fn equal(context: &Context, first: &Metadata, second: &Metadata) -> bool {
    let (mut pending, mut assumed) = (vec![(first, second)], FxHashSet::default());
    while let Some(pair) = pending.pop() {
        match pair {
            (first, second) if first == second => {}
            (&Metadata::Node(first), &Metadata::Node(second)) => {
                let (one, other) = (context.node(first), context.node(second));
                let same_shape = one.kind == other.kind && one.fields.len() == other.fields.len();
                if one.distinct || other.distinct || !same_shape {
                    return false;
                }
                if assumed.insert((first, second)) {
                    let fields = one.fields.iter().zip(&other.fields);
                    pending.extend(fields.map(|(one, other)| (&one.value, &other.value)));
                }
            }
            _ => return false,
        }
    }
    true
}

/// The destination lists one flag for each key, and then the pieces that are still to be appended.
/// Keeping those in the module protects them from a sweep.
#[derive(Debug, Default)]
pub(super) struct Flags {
    pieces: usize,
    /// The module that first gave each key.
    origins: FxHashMap<Bytes, Option<Location>>,
}

/// The destination's flags after one more module.
#[derive(Default)]
struct Merged {
    flags: Vec<NodeId>,
    pieces: Vec<NodeId>,
    findings: Vec<Diagnostic>,
}

fn listed(module: &Module) -> &[NodeId] {
    module.named_metadata.get(NAME).map_or(&[], Vec::as_slice)
}

impl Flags {
    pub(super) fn compare(
        &self,
        context: &Context,
        files: &Files,
        old: &Module,
        new: &Module,
    ) -> Vec<Diagnostic> {
        self.merged(context, files, old, new).findings
    }

    /// Takes the flags out of `source`, whose nodes are the destination's by now.
    pub(super) fn merge(
        &mut self,
        context: &mut Context,
        files: &Files,
        destination: ModuleId,
        source: &mut Module,
    ) {
        if listed(source).is_empty() {
            return;
        }
        let merged = self.merged(context, files, context.module(destination), source);
        for node in source.named_metadata.remove(NAME).unwrap_or_default() {
            if let Some(flag) = Flag::read(context, node) {
                self.origins
                    .entry(flag.key.into())
                    .or_insert(source.location);
            }
        }
        let named = &mut context.module_mut(destination).named_metadata;
        let list = named.entry(NAME.into()).or_default();
        list.splice(..list.len() - self.pieces, merged.flags);
        self.pieces += merged.pieces.len();
        list.extend(merged.pieces);
    }

    fn origin(&self, key: &[u8], destination: &Module) -> Option<Location> {
        self.origins
            .get(key)
            .copied()
            .unwrap_or(destination.location)
    }

    fn merged(&self, context: &Context, files: &Files, old: &Module, new: &Module) -> Merged {
        let mut merged = Merged::default();
        if listed(new).is_empty() {
            return merged;
        }
        merged.flags = listed(old)[..listed(old).len() - self.pieces].to_vec();
        let mut unmatched = FxHashMap::default();
        for (place, &node) in merged.flags.iter().enumerate() {
            let flag = Flag::read(context, node).filter(|flag| flag.behaviour != REQUIRE);
            unmatched.extend(flag.map(|flag| (flag.key, (place, flag))));
        }
        for &node in listed(new) {
            let flag = Flag::read(context, node);
            let Some(flag) = flag.filter(|flag| flag.behaviour != REQUIRE) else {
                if !merged.flags.contains(&node) {
                    merged.flags.push(node);
                }
                continue;
            };
            let Some((place, held)) = unmatched.remove(flag.key) else {
                let is_first = listed(old).is_empty();
                merged.flags.push(if is_first {
                    node
                } else {
                    unopposed(context, flag)
                });
                continue;
            };
            let (outcome, severity) = combine(context, held, flag, &mut merged.pieces);
            merged.flags[place] = outcome;
            merged.findings.extend(severity.map(|severity| {
                let subject = format!("module flag \"{}\"", excerpt(flag.key));
                let was = (self.origin(flag.key, old), &*held.describe(context));
                let is = (
                    new.location,
                    &*flag.describe(context).replace("its own", "another"),
                );
                let mut finding = files.clash("flag-clash", &subject, was, is);
                finding.severity = severity;
                finding
            }));
        }
        for (place, flag) in unmatched.into_values() {
            merged.flags[place] = unopposed(context, flag);
        }
        merged
    }

    pub(super) fn finish(
        self,
        context: &mut Context,
        module: ModuleId,
        files: &Files,
        report: &mut Report,
    ) {
        if self.origins.is_empty() {
            return;
        }
        let named = &mut context.module_mut(module).named_metadata;
        let mut nodes = named.get_mut(NAME).map(mem::take).unwrap_or_default();
        let pieces = nodes.split_off(nodes.len() - self.pieces);
        let mut pieces_of: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for piece in pieces
            .into_iter()
            .filter_map(|node| Flag::read(context, node))
        {
            pieces_of.entry(piece.key).or_default().push(piece.value);
        }
        for node in &mut nodes {
            if let Some(flag) = Flag::read(context, *node)
                && matches!(flag.behaviour, APPEND | APPEND_UNIQUE)
                && let Some(pieces) = pieces_of.get(flag.key)
            {
                *node = joined(context, flag, pieces);
            }
        }
        report
            .diagnostics
            .extend(self.unmet_requirements(context, module, files, &nodes));
        context
            .module_mut(module)
            .named_metadata
            .insert(NAME.into(), nodes);
    }

    fn unmet_requirements(
        &self,
        context: &Context,
        module: ModuleId,
        files: &Files,
        nodes: &[NodeId],
    ) -> Vec<Diagnostic> {
        let flags = nodes.iter().filter_map(|&node| Flag::read(context, node));
        let (requirements, others): (Vec<_>, Vec<_>) =
            flags.partition(|flag| flag.behaviour == REQUIRE);
        let values: FxHashMap<_, _> = others.iter().map(|flag| (flag.key, flag.value)).collect();
        let unmet = |requirement: Flag| {
            let [Metadata::String(key), wanted] =
                items(context, requirement.value).collect::<Vec<_>>()[..]
            else {
                return None;
            };
            if values
                .get(&**key)
                .is_some_and(|value| equal(context, value, wanted))
            {
                return None;
            }
            let [asker, giver] =
                [requirement.key, key].map(|key| self.origin(key, context.module(module)));
            let message = format!(
                "module flag \"{}\", first set in {}, lacks the value that {} requires",
                excerpt(key),
                files.name(giver),
                files.name(asker),
            );
            Some(
                Diagnostic::error("flag-clash", message)
                    .at(asker)
                    .label(giver, "it is first set here"),
            )
        };
        requirements.into_iter().filter_map(unmet).collect()
    }
}

/// A flag that the other module lacks. For a minimum, that counts as zero.
fn unopposed(context: &Context, flag: Flag) -> NodeId {
    match *flag.value {
        Metadata::Constant(value) if flag.behaviour == MIN => {
            let zero = context.zero(context.constant(value).ty);
            flag.with(context, MIN, Metadata::Constant(zero))
        }
        _ => flag.node,
    }
}

/// The flag that results from two of one key, and how bad their difference is.
fn combine(
    context: &Context,
    old: Flag,
    new: Flag,
    pieces: &mut Vec<NodeId>,
) -> (NodeId, Option<Severity>) {
    let if_unequal = |severity| (!equal(context, old.value, new.value)).then_some(severity);
    match (old.behaviour, new.behaviour) {
        (OVERRIDE, OVERRIDE) | (ERROR, ERROR) => (old.node, if_unequal(Severity::Error)),
        (OVERRIDE, _) => (old.node, None),
        (_, OVERRIDE) => (new.node, None),
        (WARNING, WARNING) => (old.node, if_unequal(Severity::Warning)),
        (APPEND, APPEND) | (APPEND_UNIQUE, APPEND_UNIQUE) => {
            pieces.push(new.node);
            (old.node, None)
        }
        (MAX, MAX) | (MIN, MIN) => (extreme(context, old.behaviour, old, new), None),
        (WARNING, bound @ (MAX | MIN)) | (bound @ (MAX | MIN), WARNING) => (
            extreme(context, bound, old, new),
            if_unequal(Severity::Warning),
        ),
        _ => (old.node, Some(Severity::Error)),
    }
}

fn extreme(context: &Context, bound: i64, old: Flag, new: Flag) -> NodeId {
    let [was, is] = [old, new].map(|flag| int(context, flag.value).map(i64::cast_unsigned));
    let replaces = if bound == MAX { is > was } else { is < was };
    let chosen = if replaces { new } else { old };
    chosen.with(context, bound, chosen.value.clone())
}

fn joined(context: &Context, flag: Flag, pieces: &[&Metadata]) -> NodeId {
    let all = [&flag.value].into_iter().chain(pieces);
    let all = all.flat_map(|piece| items(context, piece));
    // Equal nodes were merged on the way in, so their handles are equal.
    let mut seen = FxHashSet::default();
    let kept = all.filter(|&item| flag.behaviour == APPEND || seen.insert(item));
    let list = context.add_node(MetadataNode::tuple(kept.cloned()));
    flag.with(context, flag.behaviour, Metadata::Node(list))
}

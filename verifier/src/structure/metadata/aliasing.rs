//! The metadata of alias analysis.

use smallvec::SmallVec;
use tenure_core::Context;
use tenure_core::ir::{Metadata, MetadataField, NodeId};

use super::fields::{int, operands, type_of};
use crate::structure::verdict::{Verdict, require};

/// No type is nested this deeply, so a longer walk is in a circle.
const MOST_STEPS: usize = 1024;

/// Enough of a node's operands to tell its form. Many tags can share a struct of many members.
fn head(context: &Context, node: NodeId) -> SmallVec<[&Metadata; 4]> {
    let fields = context.node(node).fields.iter().take(4);
    fields.map(|field| &field.value).collect()
}

pub(super) fn check_access_tag(context: &Context, tag: &[&Metadata]) -> Verdict {
    let (base, access, offset, rest) = match *tag {
        [
            &Metadata::Node(base),
            &Metadata::Node(access),
            offset,
            ref rest @ ..,
        ] => (base, access, offset, rest),
        // The oldest form is a scalar type alone.
        [Metadata::String(_), Metadata::Node(parent), ..] => {
            return require(
                leads_to_root(context, *parent),
                "has a type that leads to no root",
            );
        }
        _ => return Err("needs a base type, an access type and an offset".into()),
    };
    let width = type_of(context, offset);
    let offset = int(context, offset).ok_or("needs an integer offset")?;
    // The sized form, which few front ends write, names a type's parent first.
    if matches!(head(context, access)[..], [Metadata::Node(_), _, _, ..]) {
        return require(matches!(rest.len(), 1 | 2), "needs the size of the access");
    }
    let widths = head(context, base).get(2).map(|it| type_of(context, it));
    require(
        widths.is_none_or(|it| it == width),
        "needs offsets that are all of one type",
    )?;
    let is_switch = |it| matches!(int(context, it), Some(0 | 1));
    require(
        rest.len() < 2 && rest.iter().all(|it| is_switch(it)),
        "can have only a 0 or a 1 after its offset",
    )?;
    require(
        parent(context, access).is_some() && leads_to_root(context, access),
        "needs an access type that is a scalar and leads to a root",
    )?;
    require(
        has_at(context, base, offset, access).is_some(),
        "has a base type that lacks its access type at that offset",
    )
}

fn parent(context: &Context, scalar: NodeId) -> Option<NodeId> {
    match head(context, scalar)[..] {
        [Metadata::String(_), Metadata::Node(parent)] => Some(*parent),
        [Metadata::String(_), Metadata::Node(parent), offset]
            if int(context, offset) == Some(0) =>
        {
            Some(*parent)
        }
        _ => None,
    }
}

fn leads_to_root(context: &Context, scalar: NodeId) -> bool {
    let chain = std::iter::successors(Some(scalar), |&ty| parent(context, ty));
    chain
        .take(MOST_STEPS)
        .any(|ty| context.node(ty).fields.len() < 2)
}

/// Descends through the members that cover `offset`. A struct is its name, then pairs of a type and
/// a rising offset.
fn has_at(context: &Context, mut ty: NodeId, mut offset: i64, wanted: NodeId) -> Option<()> {
    for _ in 0..MOST_STEPS {
        // Nodes are not interned, so one type may be written twice.
        if ty == wanted || is_namesake(context, ty, wanted) {
            return (offset == 0).then_some(());
        }
        if let Some(parent) = parent(context, ty) {
            ty = parent;
            continue;
        }
        let (name, members) = context.node(ty).fields.split_first()?;
        let (members, rest) = members.as_chunks::<2>();
        if !matches!(name.value, Metadata::String(_)) || !rest.is_empty() {
            return None;
        }
        let start = |member: &[MetadataField; 2]| int(context, &member[1].value);
        let after = members.partition_point(|it| start(it).is_some_and(|start| start <= offset));
        let member = members.get(after.checked_sub(1)?)?;
        let Metadata::Node(inner) = member[0].value else {
            return None;
        };
        (ty, offset) = (inner, offset.checked_sub(start(member)?)?);
    }
    None
}

fn is_namesake(context: &Context, one: NodeId, other: NodeId) -> bool {
    context.node(one).fields.first() == context.node(other).fields.first()
}

pub(super) fn check_scopes(context: &Context, scopes: &[&Metadata]) -> Verdict {
    // A scope or a domain is known by a string or by itself, and may end with a description.
    let is_named = |node, name: &Metadata, description: &[&Metadata]| {
        (matches!(name, Metadata::String(_)) || *name == Metadata::Node(node))
            && matches!(description, [] | [Metadata::String(_)])
    };
    let is_domain =
        |node| matches!(&head(context, node)[..], [name, rest @ ..] if is_named(node, name, rest));
    let is_scope = |scope: &&Metadata| match **scope {
        Metadata::Node(node) => matches!(
            &head(context, node)[..],
            [name, Metadata::Node(domain), rest @ ..] if is_named(node, name, rest) && is_domain(*domain)
        ),
        _ => false,
    };
    require(
        scopes.iter().all(is_scope),
        "needs a list of scopes, each with a name and a domain",
    )
}

pub(super) fn check_groups(context: &Context, node: NodeId) -> Verdict {
    let is_group = |node| context.node(node).distinct && context.node(node).fields.is_empty();
    let names_group = |it: &&Metadata| matches!(it, Metadata::Node(node) if is_group(*node));
    require(
        operands(context, node).iter().all(names_group),
        "needs a `distinct !{}`, or a list of such",
    )
}

//! The front end's own source position of a finding, from debug information.

use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Metadata, MetadataNode};

use super::Position;

/// How far out to look for a scope that names its file. Scopes in bad input can form a cycle.
const MOST_SCOPES: usize = 64;

/// Reads the `!dbg` of the finding's instruction, or of its function if it has no instruction.
pub(super) fn debug_position(context: &Context, found: &Diagnostic) -> Option<Position> {
    let global = context.try_global(found.global?).ok()?;
    let attachments = match found.inst {
        Some(inst) => {
            let body = global
                .body()
                .filter(|body| inst.index() < body.inst_count())?;
            body.attachments(inst)
        }
        None => &global.attachments,
    };
    let debug = context.symbol("dbg");
    let attachment = attachments.iter().find(|attached| attached.kind == debug)?;
    let place = context.try_node(attachment.node).ok()?;

    let number = |label| match place.field(context.symbol(label))? {
        Metadata::Word(digits) => digits.parse().ok(),
        _ => None,
    };
    let scopes = std::iter::successors(Some(place), |scope| node_at(context, scope, "scope"));
    let file = scopes
        .take(MOST_SCOPES)
        .find_map(|scope| node_at(context, scope, "file"))?;
    let Metadata::Quoted(name) = file.field(context.symbol("filename"))? else {
        return None;
    };
    Some(Position {
        file: String::from_utf8_lossy(name).into_owned(),
        line: number("line").filter(|&line| line > 0)?,
        column: number("column").unwrap_or(0),
        quote: None,
    })
}

fn node_at<'a>(context: &'a Context, node: &MetadataNode, label: &str) -> Option<&'a MetadataNode> {
    match node.field(context.symbol(label))? {
        Metadata::Node(id) => context.try_node(*id).ok(),
        _ => None,
    }
}

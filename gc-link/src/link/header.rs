//! What a module has besides globals and flags: target, assembly, types and named metadata.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Severity, excerpt};
use tenure_core::emit::OWN_ASSEMBLY;
use tenure_core::ir::{Bytes, Module, ModuleId, NodeId, Type, TypeKind};

use super::files::Files;

/// A data layout that differs is an error; a triple, a warning. An absent one agrees with any.
pub(super) fn compare(
    files: &Files,
    old: &Module,
    new: &Module,
) -> impl Iterator<Item = Diagnostic> {
    let clash = |code, subject, pair: [&Option<Bytes>; 2]| {
        let [was, is] = pair.map(|text| text.as_deref().filter(|text| !text.is_empty()));
        let (was, is) = was.zip(is).filter(|(was, is)| was != is)?;
        let [was, is] = [was, is].map(|text| format!("is \"{}\"", excerpt(text)));
        Some(files.clash(code, subject, (old.location, &was), (new.location, &is)))
    };
    let layout = clash(
        "layout-clash",
        "the data layout",
        [&old.data_layout, &new.data_layout],
    );
    let mut triple = clash(
        "triple-clash",
        "the target triple",
        [&old.triple, &new.triple],
    );
    if let Some(finding) = &mut triple {
        finding.severity = Severity::Warning;
    }
    layout.into_iter().chain(triple)
}

/// Gives the destination the target of `source`, where it has none.
pub(super) fn adopt_target(destination: &mut Module, source: &mut Module) {
    let is_absent = |text: &Option<Bytes>| text.as_deref().is_none_or(<[u8]>::is_empty);
    if is_absent(&destination.data_layout) && !is_absent(&source.data_layout) {
        destination.data_layout = source.data_layout.take();
        destination.location = source.location;
    }
    if is_absent(&destination.triple) && !is_absent(&source.triple) {
        destination.triple = source.triple.take();
        if destination.data_layout.is_none() {
            destination.location = source.location;
        }
    }
    destination.location = destination.location.or(source.location);
}

/// The destination's lists as sets, each made when it is first needed.
#[derive(Debug, Default)]
pub(super) struct Header {
    has_own_assembly: [Option<bool>; OWN_ASSEMBLY.len()],
    types: Option<FxHashSet<Type>>,
    named_metadata: BTreeMap<Bytes, FxHashSet<NodeId>>,
}

impl Header {
    pub(super) fn merge(&mut self, destination: &mut Module, source: Module) {
        self.merge_assembly(&mut destination.assembly, source.assembly);
        if !source.types.is_empty() {
            let listed = &mut destination.types;
            let known = self
                .types
                .get_or_insert_with(|| listed.iter().copied().collect());
            listed.extend(source.types.into_iter().filter(|&ty| known.insert(ty)));
        }
        for (name, nodes) in source.named_metadata {
            let listed = destination.named_metadata.entry(name.clone()).or_default();
            let known = self.named_metadata.entry(name);
            let known = known.or_insert_with(|| listed.iter().copied().collect());
            listed.extend(nodes.into_iter().filter(|&node| known.insert(node)));
        }
    }

    /// Every lowered module has the lines that announce its stack map, and one copy is enough.
    fn merge_assembly(&mut self, listed: &mut Vec<Bytes>, mut lines: Vec<Bytes>) {
        for (own, is_listed) in OWN_ASSEMBLY.into_iter().zip(&mut self.has_own_assembly) {
            let find = |lines: &[Bytes]| {
                let wanted = own.iter().map(|line| line.as_bytes());
                let mut runs = lines.windows(own.len());
                runs.position(|run| run.iter().map(|line| &**line).eq(wanted.clone()))
            };
            if let Some(start) = find(&lines)
                && is_listed
                    .replace(true)
                    .unwrap_or_else(|| find(listed).is_some())
            {
                lines.drain(start..start + own.len());
            }
        }
        listed.extend(lines);
    }

    /// Merges each opaque type into the struct of its name. Other types of one name merged when they
    /// were interned, if their bodies are equal.
    pub(super) fn finish(self, context: &mut Context, module: ModuleId) {
        if self.types.is_none() {
            return;
        }
        let (mut defined, mut opaque) = (BTreeMap::new(), Vec::new());
        for &ty in &context.module(module).types {
            if let TypeKind::Named {
                name,
                numbered: false,
                body,
            } = context.type_kind(ty)
            {
                match body {
                    Some(_) => _ = defined.entry(name).or_insert(ty),
                    None => opaque.push((name, ty)),
                }
            }
        }
        let merge = |(name, ty)| Some((ty, *defined.get(name)?));
        let merged: FxHashMap<_, _> = opaque.into_iter().filter_map(merge).collect();
        if merged.is_empty() {
            return;
        }
        for id in context.module(module).globals().to_vec() {
            let global = context.global_mut(id);
            if global.is_declaration() {
                global.value_type = *merged.get(&global.value_type).unwrap_or(&global.value_type);
            }
        }
        context.prune_types(module);
        // If an opaque type is still in use, the printer renames it rather than the struct.
        let types = &mut context.module_mut(module).types;
        types.sort_by_key(|ty| merged.contains_key(ty));
    }
}

//! The parallel stage: bodies, initializers and metadata.

use std::ops::Range;

use tenure_core::ir::{Bytes, Definition, GlobalId, GlobalKind, NodeId};
use tenure_core::parallel;

use super::body::{BodyParser, ParsedBody};
use super::error::Result;
use super::globals::Rest;
use super::outline::Kind;
use super::parser::BlockUse;
use super::reader::{Declared, Reader};
use super::resolve::LooseEnds;

/// How much text a thread takes at once. A smaller file is read without waking any thread.
const BATCH_BYTES: usize = 256 << 10;

/// What one stretch of the file holds.
#[derive(Default)]
struct Batch {
    globals: Vec<(GlobalId, Rest, Option<ParsedBody>)>,
    named_metadata: Vec<(Bytes, Vec<NodeId>)>,
    block_uses: Vec<BlockUse>,
}

impl Reader<'_, '_> {
    pub(super) fn read_contents(&mut self, declared: &[Declared]) -> LooseEnds {
        let batches = self.split_into_batches();
        let read = |entities: &Range<usize>| self.read_batch(entities.clone(), declared);
        let batches: Vec<_> = match batches.len() {
            ..=1 => batches.iter().map(read).collect(),
            _ => parallel::map(&batches, 1, read),
        };
        let mut loose_ends = LooseEnds::default();
        for batch in batches {
            let Some(batch) = self.errors.keep_last_stage(batch) else {
                break;
            };
            loose_ends.block_uses.extend(batch.block_uses);
            let named = &mut self.context.module_mut(self.module).named_metadata;
            for (name, nodes) in batch.named_metadata {
                named.entry(name).or_default().extend(nodes);
            }
            for (id, rest, body) in batch.globals {
                self.complete(id, rest);
                if let Some(body) = body {
                    self.install(id, body, &mut loose_ends);
                }
            }
        }
        loose_ends
    }

    /// Ranges of entities, as far as the first error known.
    fn split_into_batches(&self) -> Vec<Range<usize>> {
        let entities = &self.outline.entities;
        let last = self.errors.offset().unwrap_or(usize::MAX);
        let count = entities.partition_point(|entity| entity.span().start < last);
        let mut batches = Vec::new();
        let mut first = 0;
        for (index, entity) in entities[..count].iter().enumerate() {
            let bytes = entity.span().end - entities[first].span().start;
            if bytes >= BATCH_BYTES || index + 1 == count {
                batches.push(first..index + 1);
                first = index + 1;
            }
        }
        batches
    }

    fn read_batch(&self, entities: Range<usize>, declared: &[Declared]) -> Result<Batch> {
        let entities = &self.outline.entities[entities];
        let skipped = declared.partition_point(|held| held.end <= entities[0].span().start);
        let mut declared = declared[skipped..].iter().peekable();
        let mut bodies = BodyParser::new(self.parser(self.input));
        let mut batch = Batch::default();
        batch.globals.reserve(declared.len().min(entities.len()));
        for entity in entities {
            let parser = &mut bodies.parser;
            parser.input = self.cursor(entity);
            if entity.kind == Kind::Node {
                parser.node_definition()?;
            } else if entity.kind == Kind::NamedMetadata {
                batch.named_metadata.push(parser.named_metadata()?);
            } else if let Some(global) = declared.next_if(|held| held.end == entity.span().end) {
                let (rest, body) = self.read_global(&mut bodies, global)?;
                batch.globals.push((global.id, rest, body));
            }
        }
        batch.block_uses = bodies.parser.block_uses;
        Ok(batch)
    }

    fn read_global(
        &self,
        bodies: &mut BodyParser,
        Declared { id, resume, .. }: &Declared,
    ) -> Result<(Rest, Option<ParsedBody>)> {
        let global = self.context.global(*id);
        bodies.parser.input.at = resume.rest_at;
        let (rest, body) = match self.context.signature(global.value_type) {
            Some(signature) if global.as_function().is_some() => {
                let rest = bodies.parser.function_rest(global, resume)?;
                let body = || bodies.body(&signature.params, &resume.param_names);
                (rest, resume.is_definition.then(body).transpose()?)
            }
            _ => (bodies.parser.variable_rest(global, resume)?, None),
        };
        bodies.parser.input.expect_end()?;
        Ok((rest, body))
    }

    fn complete(&mut self, id: GlobalId, rest: Rest) {
        for (kind, data) in rest.data {
            self.context.set_function_data(id, kind, Some(data));
        }
        let global = self.context.global_mut(id);
        global.attributes.function = rest.attributes;
        global.properties = rest.properties;
        global.comdat = rest.comdat;
        global.attachments = rest.attachments;
        match (&mut global.kind, rest.value) {
            (GlobalKind::Function(function), _) => function.gc = rest.gc,
            (GlobalKind::Variable { initializer, .. }, value) => *initializer = value,
            (GlobalKind::Alias(target) | GlobalKind::IFunc(target), Some(value)) => *target = value,
            _ => {}
        }
    }

    fn install(&mut self, id: GlobalId, parsed: ParsedBody, loose_ends: &mut LooseEnds) {
        if let Some(function) = self.context.global_mut(id).as_function_mut() {
            function.definition = Definition::Body(parsed.body);
        }
        if !parsed.undeclared.is_empty() {
            loose_ends.undeclared.push((id, parsed.undeclared));
        }
        if !parsed.numbered_blocks.is_empty() {
            loose_ends
                .numbered_blocks
                .insert(id, parsed.numbered_blocks);
        }
    }
}

//! The references in a value, one by one, since each needs its own barrier.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Builder, Inst, Type, TypeKind, Value};

use crate::lower::prepare::Leaf;
use crate::lower::scope::{Scope, cannot_lower};

/// One reference in the value that an access moves.
pub(super) struct Field<'a> {
    leaf: &'a Leaf,
    lane: Option<u32>,
    offset: u64,
}

impl Field<'_> {
    pub(super) fn address(&self, builder: &mut Builder, start: Value) -> Value {
        if self.offset == 0 {
            return start;
        }
        let offset = builder.int(Type::I64, self.offset as i64);
        builder.gep(Type::I8, start, &[offset])
    }

    fn member(&self, builder: &mut Builder, whole: Value) -> Value {
        match self.leaf.path.is_empty() {
            true => whole,
            false => builder.extract_value(whole, &self.leaf.path),
        }
    }

    pub(super) fn get(&self, builder: &mut Builder, whole: Value) -> Value {
        let context = builder.context();
        if builder
            .body()
            .constant(whole)
            .is_some_and(|it| context.is_zero(it))
        {
            return builder.zero(context.scalar_type(self.leaf.ty));
        }
        let member = self.member(builder, whole);
        self.lane
            .map_or(member, |lane| builder.extract_lane(member, lane))
    }

    pub(super) fn set(&self, builder: &mut Builder, whole: Value, mut value: Value) -> Value {
        if let Some(lane) = self.lane {
            let vector = self.member(builder, whole);
            value = builder.insert_lane(vector, value, lane);
        }
        match self.leaf.path.is_empty() {
            true => value,
            false => builder.insert_value(whole, value, &self.leaf.path),
        }
    }
}

pub(super) fn fields<'l>(
    scope: &Scope,
    body: &Body,
    leaves: &'l [Leaf],
    access: Inst,
) -> Result<Vec<Field<'l>>, Diagnostic> {
    const MAX_FIELDS: usize = 4096;
    let (context, mut fields) = (scope.context, Vec::new());
    for leaf in leaves {
        match *context.type_kind(leaf.ty) {
            TypeKind::Vector {
                len,
                scalable: false,
                element,
            } if fields.len() + len as usize <= MAX_FIELDS => {
                let width = scope.layout.size_of(context, element);
                let offset = |lane| leaf.offset.saturating_add(u64::from(lane) * width);
                fields.extend((0..len).map(|lane| Field {
                    leaf,
                    lane: Some(lane),
                    offset: offset(lane),
                }));
            }
            TypeKind::Vector { .. } => {
                let message = format!(
                    "barriers need a vector of fixed length, and at most {MAX_FIELDS} references"
                );
                return Err(
                    cannot_lower(body, access, message).help("access the references one by one")
                );
            }
            _ => fields.push(Field {
                leaf,
                lane: None,
                offset: leaf.offset,
            }),
        }
    }
    Ok(fields)
}

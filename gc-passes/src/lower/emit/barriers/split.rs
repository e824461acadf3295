//! Takes the access of an aggregate or a vector apart, since each reference needs its own barrier.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::cannot_lower;
use tenure_core::ir::{Body, Builder, Inst, Opcode, Type, TypeKind, Value};

use crate::lower::scope::Scope;

const MOST_PARTS: usize = 4096;

/// One reference, or a member that holds none.
struct Part {
    path: Vec<u32>,
    lane: Option<u32>,
    ty: Type,
    offset: u64,
}

fn parts(scope: &Scope, ty: Type) -> Option<Vec<Part>> {
    let (context, mut parts) = (scope.context, Vec::new());
    let mut pending = vec![Part {
        path: Vec::new(),
        lane: None,
        ty,
        offset: 0,
    }];
    while let Some(part) = pending.pop() {
        let (count, is_vector) = match *context.type_shape(part.ty) {
            TypeKind::Struct { ref fields, .. } if scope.holds_references(part.ty) => {
                (fields.len() as u64, false)
            }
            TypeKind::Array { len, .. } if scope.holds_references(part.ty) => (len, false),
            TypeKind::Vector { len, scalable, .. } if scope.holds_references(part.ty) => {
                ((!scalable).then_some(len.into())?, true)
            }
            _ => {
                parts.push(part);
                continue;
            }
        };
        if count > MOST_PARTS.saturating_sub(parts.len() + pending.len()) as u64 {
            return None;
        }
        for index in (0..count).rev() {
            let (mut path, element) = (part.path.clone(), context.scalar_type(part.ty));
            let (ty, start) = match is_vector {
                true => (element, index * scope.layout.size_of(context, element)),
                false => (
                    context.member_type(part.ty, index)?,
                    scope.layout.offset_of(context, part.ty, index)?,
                ),
            };
            path.extend((!is_vector).then_some(index as u32));
            let (lane, offset) = (
                is_vector.then_some(index as u32),
                part.offset.saturating_add(start),
            );
            pending.push(Part {
                path,
                lane,
                ty,
                offset,
            });
        }
    }
    Some(parts)
}

impl Part {
    fn member(&self, builder: &mut Builder, whole: Value) -> Value {
        match self.path.is_empty() {
            true => whole,
            false => builder.extract_value(whole, &self.path),
        }
    }

    fn get(&self, builder: &mut Builder, whole: Value) -> Value {
        let context = builder.context();
        if (builder.body().constant(whole)).is_some_and(|it| context.is_zero(it)) {
            return builder.zero(self.ty);
        }
        let member = self.member(builder, whole);
        self.lane
            .map_or(member, |lane| builder.extract_lane(member, lane))
    }

    fn set(&self, builder: &mut Builder, whole: Value, mut value: Value) -> Value {
        if let Some(lane) = self.lane {
            let vector = self.member(builder, whole);
            value = builder.insert_lane(vector, value, lane);
        }
        match self.path.is_empty() {
            true => value,
            false => builder.insert_value(whole, value, &self.path),
        }
    }
}

/// Writes the parts of a load or a store before it. Returns those of references, and what a load gives.
pub(super) fn split(
    scope: &Scope,
    body: &mut Body,
    inst: Inst,
) -> Result<(Vec<Inst>, Option<Value>), Diagnostic> {
    let (context, old) = (scope.context, body.details(inst));
    let (stored, start) = match *body.operands(inst) {
        [value, address] => (Some(value), address),
        _ => (None, body.accessed(inst)),
    };
    let ty = body.type_of(stored.unwrap_or(inst.into()));
    let is_plain = matches!(body.opcode(inst), Opcode::Load | Opcode::Store)
        && !context.details(old).has_flag("atomic");
    let Some(parts) = parts(scope, ty).filter(|_| is_plain) else {
        let message = format!(
            "barriers need a vector of fixed length, at most {MOST_PARTS} references, and no atomic access of several"
        );
        return Err(cannot_lower(body, inst, message).help("access the references one by one"));
    };
    let align = context
        .details(old)
        .align
        .unwrap_or(scope.layout.align_of(context, ty));
    let mut attachments = body.attachments(inst).to_vec();
    attachments.retain(|it| !context.symbol_text(it.kind).starts_with(b"tbaa"));
    let mut builder = scope.before(body, inst);
    let (mut loaded, mut references) = (builder.zero(ty), Vec::new());
    for part in parts {
        let offset = builder.int(Type::I64, part.offset as i64);
        let address = match part.offset {
            0 => start,
            _ => builder.gep(Type::I8, start, &[offset]),
        };
        let align = 1 << (align | part.offset).trailing_zeros();
        let details = context.edit_details(old, |it| it.align = Some(align));
        let access = match stored.map(|whole| part.get(&mut builder, whole)) {
            Some(value) => builder.inst(Opcode::Store, Type::VOID, details, &[value, address]),
            None => builder.inst(Opcode::Load, part.ty, details, &[address]),
        };
        builder.body().set_attachments(access, &attachments);
        if stored.is_none() {
            loaded = part.set(&mut builder, loaded, access.into());
        }
        references.extend(scope.is_reference(part.ty).then_some(access));
    }
    Ok((references, stored.is_none().then_some(loaded)))
}

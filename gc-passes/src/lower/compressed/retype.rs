//! Puts `i32` in the place of each narrow pointer type.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{
    Attribute, AttributeList, AttributeSet, Body, Constant, ConstantKind, DetailsId, GlobalKind,
    ModuleId, Opcode, Signature, Type, TypeKind,
};

use super::Spaces;

/// The attributes of a pointer that an integer may have too.
const KEPT_ATTRIBUTES: [&str; 3] = ["noundef", "inreg", "returned"];
const POINTER_METADATA: [&str; 4] = [
    "nonnull",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
];

pub(super) struct Retyper<'a> {
    spaces: &'a Spaces,
    types: FxHashMap<Type, Type>,
    constants: FxHashMap<Constant, Option<Constant>>,
}

impl<'a> Retyper<'a> {
    pub(super) fn new(spaces: &'a Spaces) -> Self {
        Self {
            spaces,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    fn ty(&mut self, context: &Context, ty: Type) -> Type {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let mut kind = context.type_kind(ty).clone();
        let parts: Vec<&mut Type> = match &mut kind {
            TypeKind::Pointer(space) if self.spaces.0.contains_key(space) => return Type::I32,
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => vec![element],
            TypeKind::Struct { fields, .. } => fields.iter_mut().collect(),
            TypeKind::Named { body, .. } => body.iter_mut().collect(),
            TypeKind::Function(Signature { result, params, .. }) => {
                params.iter_mut().chain([result]).collect()
            }
            _ => return ty,
        };
        parts.into_iter().for_each(|it| *it = self.ty(context, *it));
        *self.types.entry(ty).or_insert(context.intern_type(&kind))
    }

    /// `None` if it compresses or expands an address, which no linker can compute.
    pub(super) fn constant(&mut self, context: &Context, constant: Constant) -> Option<Constant> {
        if let Some(&known) = self.constants.get(&constant) {
            return known;
        }
        let new = self.rebuild(context, constant);
        *self.constants.entry(constant).or_insert(new)
    }

    fn rebuild(&mut self, context: &Context, constant: Constant) -> Option<Constant> {
        let data = context.try_constant(constant).ok()?;
        let is_narrow = |ty| self.spaces.of(context, ty).is_some();
        let has_narrow = is_narrow(data.ty)
            || data
                .operands
                .iter()
                .any(|&it| is_narrow(context.constant(it).ty));
        let ty = self.ty(context, data.ty);
        let operands = data.operands.iter().map(|&it| self.constant(context, it));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let kind = match (&data.kind, &operands[..]) {
            (ConstantKind::Zero, _) => return Some(context.zero(ty)),
            (ConstantKind::Global(_), _) => return (!has_narrow).then_some(constant),
            (ConstantKind::Expression(Opcode::AddrSpaceCast, _), &[from]) if has_narrow => {
                return context.is_zero(from).then(|| context.zero(ty));
            }
            (ConstantKind::Expression(Opcode::IntToPtr | Opcode::PtrToInt, _), &[from])
                if has_narrow =>
            {
                return Some(context.int(ty, (context.as_int(from)? as u32).into()));
            }
            (ConstantKind::Expression(..), _) if has_narrow => return None,
            (&ConstantKind::Expression(opcode, details), _) => {
                ConstantKind::Expression(opcode, self.details(context, details, &[]))
            }
            (kind, _) => kind.clone(),
        };
        Some(context.intern_constant(ty, kind, &operands))
    }

    /// `types` are those of the result and the parameters, as they were.
    fn attributes(&mut self, context: &Context, list: &mut AttributeList, types: &[Type]) {
        let sets = [&mut list.result].into_iter().chain(list.params.iter_mut());
        for (set, &ty) in sets.zip(types) {
            *set = self.attribute_set(context, *set, self.spaces.of(context, ty).is_some());
        }
    }

    fn attribute_set(
        &mut self,
        context: &Context,
        set: AttributeSet,
        is_narrow: bool,
    ) -> AttributeSet {
        let fits = |it: &&Attribute| {
            !is_narrow || it.name().is_none_or(|it| KEPT_ATTRIBUTES.contains(&it))
        };
        let kept = context
            .attributes(set)
            .iter()
            .filter(fits)
            .map(|it| match it {
                Attribute::Typed(name, ty) => Attribute::Typed(name.clone(), self.ty(context, *ty)),
                other => other.clone(),
            });
        context.attribute_set(&Vec::from_iter(kept))
    }

    fn details(&mut self, context: &Context, details: DetailsId, types: &[Type]) -> DetailsId {
        context.edit_details(details, |it| {
            it.ty = it.ty.map(|ty| self.ty(context, ty));
            self.attributes(context, &mut it.call.attributes, types);
        })
    }

    pub(super) fn body(&mut self, context: &Context, body: &mut Body) {
        let unwanted = POINTER_METADATA.map(|it| context.symbol(it));
        for inst in Vec::from_iter(body.all_insts()) {
            let arguments = body
                .call(context, inst)
                .map_or(&[][..], |it| it.arguments());
            let values = [inst.into()].into_iter().chain(arguments.iter().copied());
            let types = Vec::from_iter(values.map(|it| body.type_of(it)));
            body.set_details(inst, self.details(context, body.details(inst), &types));
            if self.spaces.of(context, types[0]).is_some() {
                let mut kept = body.attachments(inst).to_vec();
                kept.retain(|it| !unwanted.contains(&it.kind));
                body.set_attachments(inst, &kept);
            }
        }
        let mut for_types = Self::new(self.spaces);
        body.retype(
            context,
            |it| for_types.ty(context, it),
            |it| self.constant(context, it).unwrap_or(it),
        );
    }

    pub(super) fn globals(&mut self, context: &mut Context, module: ModuleId) {
        for id in context.module(module).globals().to_vec() {
            let global = context.global(id);
            let (ty, mut attributes) = (
                self.ty(context, global.value_type),
                global.attributes.clone(),
            );
            if let Some(Signature { result, params, .. }) = context.signature(global.value_type) {
                self.attributes(context, &mut attributes, &[&[*result], &**params].concat());
            }
            let value = initial_value(&global.kind).and_then(|it| self.constant(context, it));
            let global = context.global_mut(id);
            (global.value_type, global.attributes) = (ty, attributes);
            if let Some(value) = value
                && let GlobalKind::Variable {
                    initializer: Some(held),
                    ..
                }
                | GlobalKind::Alias(held) = &mut global.kind
            {
                *held = value;
            }
        }
        let types = context
            .module(module)
            .types
            .iter()
            .map(|&it| self.ty(context, it));
        context.module_mut(module).types = types.collect();
    }
}

pub(super) fn initial_value(kind: &GlobalKind) -> Option<Constant> {
    match *kind {
        GlobalKind::Variable { initializer, .. } => initializer,
        GlobalKind::Alias(value) => Some(value),
        _ => None,
    }
}

//! What the calls that share a type and attributes become as statepoints.

use tenure_core::Context;
use tenure_core::analysis::{Architecture, Target};
use tenure_core::ir::{
    Attribute, AttributeList, AttributeSet, Call, Details, DetailsId, FloatKind, Signature, Type,
    TypeKind,
};

use crate::lower::scope::Scope;
use crate::lower::strip::{assumes_no_collection, assumes_no_move};

/// LLVM's ID for a statepoint that the front end gave none.
const DEFAULT_ID: u64 = 0xABCD_EF00;

/// The arguments of `gc.statepoint` that come before those of the call.
pub(super) const HEADER_LEN: usize = 5;

/// Attributes that decide how an argument is passed. `llc` ignores the callee's declaration.
const ABI: &[&str] = &[
    "align",
    "alignstack",
    "byref",
    "byval",
    "inalloca",
    "inreg",
    "nest",
    "preallocated",
    "signext",
    "sret",
    "swiftasync",
    "swifterror",
    "swiftself",
    "zeroext",
];

/// Function attributes that describe the callee, and are wrong or invalid on `gc.statepoint`.
const OF_CALLEE: &[&str] = &["allockind", "allocsize", "alwaysinline", "builtin"];
const DIRECTIVES: &[&str] = &[
    "statepoint-id",
    "statepoint-num-patch-bytes",
    "deopt-lowering",
    "alloc-family",
];

/// How the arguments and the result travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    Direct,
    /// The result is too large for registers, which crashes `llc`, so its hidden slot is spelt out.
    ResultSlot,
    /// A wrapper makes the call: of a variadic function, whose convention a statepoint breaks, or of
    /// one whose result may not fit registers, which the wrapper then stores.
    Wrapper {
        stores_result: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct CallShape {
    pub(super) passing: Passing,
    pub(super) id: u64,
    pub(super) patch_bytes: u32,
    pub(super) deopt_live_in: bool,
    /// Of the statepoint, without its bundles.
    pub(super) statepoint: DetailsId,
    /// Of the call as a wrapper makes it.
    pub(super) plain: DetailsId,
    /// The function type that the statepoint calls.
    pub(super) called: Type,
    pub(super) result_attributes: AttributeSet,
}

impl CallShape {
    pub(super) fn of(scope: &Scope, call: &Call, signature: &Signature, intrinsic: Type) -> Self {
        let context = scope.context;
        let mut plain = context.details(call.body().details(call.inst())).clone();
        (plain.call.tail, plain.call.bundles) = (None, Vec::new());
        plain.call.attributes = attributes(scope, call);
        let passing = passing(context, scope.target, signature, &plain);
        let mut statepoint = Details::of_type(intrinsic);
        let mut types: Vec<Type> = call
            .arguments()
            .iter()
            .map(|&it| call.body().type_of(it))
            .collect();
        let mut sets = plain.call.attributes.params.clone();
        let mut result = signature.result;
        if passing != Passing::Direct
            && passing
                != (Passing::Wrapper {
                    stores_result: false,
                })
        {
            let hidden =
                Attribute::Typed("sret".into(), std::mem::replace(&mut result, Type::VOID));
            types.insert(0, Type::PTR);
            sets.insert(0, context.attribute_set(&[hidden]));
        }
        if let Passing::Wrapper { .. } = passing {
            types.insert(0, call.body().type_of(call.callee()));
            sets.clear();
        } else {
            statepoint.call.convention = plain.call.convention.clone();
        }
        let called = context.function_type(result, &types);
        let mut header = [AttributeSet::default(); HEADER_LEN];
        header[2] = context.attribute_set(&[Attribute::Typed("elementtype".into(), called)]);
        statepoint.call.attributes.params = header.into_iter().chain(sets).collect();
        statepoint.call.attributes.function = plain.call.attributes.function;
        let directive = |key| {
            str::from_utf8(context.text_attribute(call.details().attributes.function, key)?).ok()
        };
        Self {
            passing,
            id: directive("statepoint-id")
                .and_then(|it| it.parse().ok())
                .unwrap_or(DEFAULT_ID),
            patch_bytes: directive("statepoint-num-patch-bytes")
                .and_then(|it| it.parse().ok())
                .filter(|&it| it <= i32::MAX as u32)
                .unwrap_or(0),
            deopt_live_in: call.text_attribute("deopt-lowering") == Some(b"live-in"),
            statepoint: context.intern_details(&statepoint),
            result_attributes: plain.call.attributes.result,
            plain: context.intern_details(&plain),
            called,
        }
    }
}

fn is_among(attribute: &Attribute, names: &[&str]) -> bool {
    attribute.name().is_some_and(|name| names.contains(&name))
}

/// Those of the call site that stay true, with what the callee's declaration says of the ABI.
fn attributes(scope: &Scope, call: &Call) -> AttributeList {
    let context = scope.context;
    let site = &call.details().attributes;
    let target = call
        .target()
        .map(|it| context.global(it))
        .filter(|it| it.value_type == call.function_type());
    let param = |position| {
        let is_untrue = |it: &Attribute| is_among(it, &["returned"]) || assumes_no_move(it);
        let mut set = context.without_attributes(site.param(position), is_untrue);
        let declared = target
            .map(|it| it.attributes.param(position))
            .unwrap_or_default();
        for attribute in context
            .attributes(declared)
            .iter()
            .filter(|it| is_among(it, ABI))
        {
            if !attribute
                .name()
                .is_some_and(|name| context.has_attribute(set, name))
            {
                set = context.with_attribute(set, attribute.clone());
            }
        }
        set
    };
    let is_dropped = |it: &Attribute| {
        assumes_no_collection(it)
            || is_among(it, OF_CALLEE)
            || DIRECTIVES.iter().any(|key| it.has_key(key))
    };
    let mut function = context.without_attributes(site.function, is_dropped);
    if call.returns_twice() {
        function = context.with_attribute(function, Attribute::keyword("returns_twice"));
    }
    AttributeList {
        function,
        result: context.without_attributes(site.result, assumes_no_move),
        params: (0..call.arguments().len()).map(param).collect(),
    }
}

/// The registers that a result would need.
#[derive(Default)]
struct Registers {
    integer: u64,
    float: u64,
    /// Whether it has a part whose passing we do not model.
    unusual: bool,
}

impl Registers {
    /// More than any target returns in.
    const PLENTY: u64 = 64;

    fn add(&mut self, context: &Context, word: u32, ty: Type) {
        match *context.type_shape(ty) {
            TypeKind::Void => {}
            TypeKind::Pointer(_) => self.integer += 1,
            TypeKind::Int(bits) => self.integer += u64::from(bits.div_ceil(word)),
            TypeKind::Float(FloatKind::Float | FloatKind::Double) => self.float += 1,
            TypeKind::Struct { ref fields, .. } => {
                self.add_all(context, word, fields.iter().copied())
            }
            TypeKind::Array { len, element } => {
                self.add_all(context, word, (0..len).map(|_| element))
            }
            _ => self.unusual = true,
        }
    }

    fn add_all(&mut self, context: &Context, word: u32, mut members: impl Iterator<Item = Type>) {
        for member in members.by_ref().take(Self::PLENTY as usize) {
            if context.leaf_count(member) > 0
                && self.integer + self.float < Self::PLENTY
                && !self.unusual
            {
                self.add(context, word, member);
            }
        }
        self.unusual |= members.next().is_some() && self.integer < Self::PLENTY;
    }
}

fn passing(context: &Context, target: Target, signature: &Signature, call: &Details) -> Passing {
    let mut needed = Registers::default();
    needed.add(context, target.pointer_bits(), signature.result);
    // Where the hidden slot of a large result is passed exactly as an `sret` argument is.
    let (available, has_plain_slot) = match target.architecture {
        Architecture::X86_64 => (3, true),
        Architecture::AArch64 => (8, true),
        Architecture::RiscV64 | Architecture::LoongArch64 => (2, true),
        _ => (2, false),
    };
    let is_small_alone = match *context.type_shape(signature.result) {
        TypeKind::Float(_) => true,
        TypeKind::Vector { len, .. } => {
            len <= 4 && target.architecture == Architecture::X86_64 || len <= 2
        }
        _ => false,
    };
    let is_usual = matches!(call.call.convention.as_str(), "" | "ccc" | "fastcc");
    let fits =
        is_small_alone || !needed.unusual && needed.integer <= available && needed.float <= 2;
    match (signature.variadic, fits) {
        (false, true) => Passing::Direct,
        (false, false) if has_plain_slot && is_usual && needed.integer > available => {
            Passing::ResultSlot
        }
        _ => Passing::Wrapper {
            stores_result: !fits,
        },
    }
}

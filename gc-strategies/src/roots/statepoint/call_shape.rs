//! What the calls that share a type and attributes become as statepoints.

use tenure_core::analysis::known_shapes::{
    Caller, ResultPlace, is_known_call, is_usual_convention, shapes_call,
};
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::{assumes_no_collection, assumes_no_move, cannot_lower};
use tenure_core::ir::{
    Attribute, AttributeList, AttributeSet, Call, Details, DetailsId, GlobalId, Signature, Type,
    attr,
};
use tenure_core::strategy::Scope;

/// LLVM's ID for a statepoint that the front end gave none.
pub(crate) const DEFAULT_ID: u64 = 0xABCD_EF00;

/// The arguments of `gc.statepoint` that come before those of the call.
pub(super) const HEADER_LEN: usize = 5;

/// Attributes that decide how an argument is passed. `llc` ignores the callee's declaration.
const ABI: &[&str] = &[
    "align",
    "alignstack",
    attr::BYREF,
    attr::BYVAL,
    attr::INALLOCA,
    attr::INREG,
    "nest",
    attr::PREALLOCATED,
    "signext",
    attr::SRET,
    "swiftasync",
    attr::SWIFTERROR,
    "swiftself",
    "zeroext",
];

/// Function attributes that describe the callee, and are wrong or invalid on `gc.statepoint`.
const OF_CALLEE: &[&str] = &["allockind", attr::ALLOCSIZE, attr::ALWAYSINLINE, "builtin"];
const DIRECTIVES: &[&str] = &[
    attr::STATEPOINT_ID,
    attr::STATEPOINT_NUM_PATCH_BYTES,
    attr::DEOPT_LOWERING,
    "alloc-family",
];

/// The intrinsics that run the program's code, and mean the same in any function.
const MOVABLE_INTRINSICS: &[&[u8]] = &[b"llvm.coro.destroy", b"llvm.coro.resume", b"llvm.objc."];

/// What matters of a call besides its types and attributes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Circumstances {
    caller: Caller,
    /// The callee, if it is an intrinsic, whose address cannot be taken.
    pub(super) intrinsic: Option<GlobalId>,
    /// Whether it may go through a register, in a function that guards such calls.
    is_guarded: bool,
    returns_twice: bool,
}

impl Circumstances {
    pub(super) fn of(call: &Call, caller: Caller) -> Self {
        let is_by_name = |callee| {
            let global = call.context().global(callee);
            global.as_function().is_some()
                && !call.has_attribute(attr::NONLAZYBIND)
                && !global
                    .qualifiers
                    .iter()
                    .any(|it| it.as_str() == "dllimport")
        };
        Self {
            caller,
            intrinsic: call.intrinsic().and(call.target()),
            is_guarded: caller.guards_indirect_calls && !call.target().is_some_and(is_by_name),
            returns_twice: call.returns_twice(),
        }
    }
}

/// How the arguments and the result travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Passing {
    /// The statepoint calls a wrapper, which makes the call.
    pub(super) is_wrapped: bool,
    /// The result comes back in a slot, whose address goes before the arguments.
    pub(super) has_result_slot: bool,
    /// The position of the `swifterror` argument. It reaches the wrapper in a plain slot.
    pub(super) error_argument: Option<usize>,
}

impl Passing {
    fn choose(scope: &Scope, signature: &Signature, plain: &Details, given: Circumstances) -> Self {
        let (context, call) = (scope.context, &plain.call);
        let place = ResultPlace::of(context, scope.target, given.caller, signature.result);
        let is_result_known = match place {
            ResultPlace::Registers => true,
            ResultPlace::HiddenSlot => is_usual_convention(call.convention.as_str()),
            ResultPlace::Unknown => false,
        };
        let is_known = is_result_known
            && !signature.variadic
            && given.intrinsic.is_none()
            && !given.is_guarded
            && is_known_call(context, scope.target, call);
        let mut params = call.attributes.params.iter();
        Self {
            is_wrapped: !is_known,
            has_result_slot: place != ResultPlace::Registers,
            error_argument: params.position(|&set| context.has_attribute(set, attr::SWIFTERROR)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct CallShape {
    pub(super) passing: Passing,
    /// The intrinsic that the wrapper calls. Any other callee is the wrapper's first argument.
    pub(super) intrinsic: Option<GlobalId>,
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
    /// `statepoint_type` gives the type of `gc.statepoint` for that of its callee.
    pub(super) fn of(
        scope: &Scope,
        call: &Call,
        given: Circumstances,
        statepoint_type: impl FnOnce(Type) -> Type,
    ) -> Result<Self, Diagnostic> {
        let (context, body) = (scope.context, call.body());
        let signature = context
            .signature(call.function_type())
            .ok_or_else(|| cannot_lower(body, call.inst(), "this call has no function type"))?;
        let directive = |key| {
            str::from_utf8(context.text_attribute(call.details().attributes.function, key)?).ok()
        };
        let patch_bytes = directive(attr::STATEPOINT_NUM_PATCH_BYTES)
            .and_then(|it| it.parse().ok())
            .filter(|&it| it <= i32::MAX as u32)
            .unwrap_or(0);
        // Space for a patch is no call, so there is nothing to guard.
        let given = Circumstances {
            is_guarded: given.is_guarded && patch_bytes == 0,
            ..given
        };
        let mut plain = context.details(body.details(call.inst())).clone();
        (plain.call.tail, plain.call.bundles) = (None, Vec::new());
        plain.call.attributes = attributes(scope, call);
        let passing = Passing::choose(scope, signature, &plain, given);
        if let Some((message, help)) = obstacle(call, &plain, given, passing, patch_bytes) {
            return Err(cannot_lower(body, call.inst(), message).help(help));
        }

        let mut types: Vec<Type> = call
            .arguments()
            .iter()
            .map(|&it| body.type_of(it))
            .collect();
        let mut sets = plain.call.attributes.params.clone();
        let (mut result, mut callee) = (signature.result, body.type_of(call.callee()));
        if passing.has_result_slot {
            let hidden = Attribute::Typed(
                attr::SRET.into(),
                std::mem::replace(&mut result, Type::VOID),
            );
            types.insert(0, Type::PTR);
            sets.insert(0, context.attribute_set(&[hidden]));
        }
        let mut result_attributes = plain.call.attributes.result;
        if passing.is_wrapped {
            let address = std::mem::replace(&mut callee, Type::PTR);
            types.splice(..0, given.intrinsic.is_none().then_some(address));
            sets.clear();
            result_attributes = AttributeSet::default();
        }
        let mut statepoint = Details::of_type(statepoint_type(callee));
        if !passing.is_wrapped {
            statepoint.call.convention = plain.call.convention.clone();
        }
        let called = context.function_type(result, &types);
        let mut header = [AttributeSet::default(); HEADER_LEN];
        header[2] = context.attribute_set(&[Attribute::Typed(attr::ELEMENTTYPE.into(), called)]);
        statepoint.call.attributes.params = header.into_iter().chain(sets).collect();
        statepoint.call.attributes.function =
            context.without_attributes(plain.call.attributes.function, shapes_call);
        Ok(Self {
            passing,
            intrinsic: given.intrinsic,
            id: directive(attr::STATEPOINT_ID)
                .and_then(|it| it.parse().ok())
                .unwrap_or(DEFAULT_ID),
            patch_bytes,
            deopt_live_in: call.text_attribute(attr::DEOPT_LOWERING) == Some(b"live-in"),
            statepoint: context.intern_details(&statepoint),
            result_attributes,
            plain: context.intern_details(&plain),
            called,
        })
    }
}

/// Why neither a statepoint nor a wrapper can make a call, and what to do about it.
fn obstacle(
    call: &Call,
    plain: &Details,
    given: Circumstances,
    passing: Passing,
    patch_bytes: u32,
) -> Option<(String, &'static str)> {
    let is_in_place = |&set: &AttributeSet| {
        let names = [attr::INALLOCA, attr::PREALLOCATED];
        names.iter().any(|it| call.context().has_attribute(set, it))
    };
    let intrinsic = given.intrinsic.and(call.target_name());
    if let Some(name) = intrinsic
        && !MOVABLE_INTRINSICS.iter().any(|it| name.starts_with(it))
    {
        let help = match name.starts_with(b"llvm.experimental.patchpoint") {
            true => {
                "make a plain call with \"statepoint-num-patch-bytes\", or mark this one \
                 \"gc-leaf-function\" if it never collects"
            }
            false => {
                "have `opt` expand it first, or mark the call \"gc-leaf-function\" if it never collects"
            }
        };
        let name = excerpt(name);
        return Some((
            format!("@{name} may collect, and cannot be a statepoint"),
            help,
        ));
    }
    let (message, help) = if plain.call.attributes.params.iter().any(is_in_place) {
        (
            "a statepoint cannot pass arguments that are built in place",
            "use `byval`",
        )
    } else if given.caller.has_matrix_state {
        (
            "a statepoint cannot switch streaming mode or save the matrix registers",
            "use `roots = \"shadow-stack\"`, or move the matrix code to a function without `gc`",
        )
    } else if passing.is_wrapped && given.returns_twice {
        (
            "this call needs a wrapper, which could not return twice",
            "call it directly with a fixed prototype, or mark it \"gc-leaf-function\"",
        )
    } else if passing.is_wrapped && patch_bytes > 0 {
        (
            "this call needs a wrapper, so it cannot be patched",
            "give it the C convention, fixed parameters and a result that fits one register",
        )
    } else {
        return None;
    };
    Some((message.into(), help))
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
        let is_untrue = |it: &Attribute| is_among(it, &[attr::RETURNED]) || assumes_no_move(it);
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
    let declared = target.map(|it| it.attributes.function).unwrap_or_default();
    for attribute in context.attributes(declared) {
        if shapes_call(attribute) {
            function = context.with_attribute(function, attribute.clone());
        }
    }
    if call.returns_twice() {
        function = context.with_attribute(function, Attribute::keyword(attr::RETURNS_TWICE));
    }
    let mut result = context.without_attributes(site.result, assumes_no_move);
    if target.is_some_and(|it| context.has_attribute(it.attributes.result, attr::INREG)) {
        result = context.with_attribute(result, Attribute::keyword(attr::INREG));
    }
    AttributeList {
        function,
        result,
        params: (0..call.arguments().len()).map(param).collect(),
    }
}

//! Small functions that make the calls which a statepoint cannot.
//!
//! A wrapper holds no reference during its call, so it needs no stack map. A runtime crosses its
//! frame by the unwind tables.

use tenure_core::analysis::known_shapes::keeps_frame_pointer;
use tenure_core::emit::entry_alloca;
use tenure_core::ir::{
    Attribute, AttributeList, AttributeSet, Body, Builder, CallDetails, Definition, Global,
    GlobalId, Inst, Linkage, Opcode, Type, Value, attr,
};
use tenure_core::strategy::Scope;

use super::call_shape::CallShape;

/// The caller's attributes that decide which registers carry what, or how a call is hardened.
const INHERITED: &[&str] = &[
    "branch-target-enforcement",
    "fn_ret_thunk_extern",
    "min-legal-vector-width",
    "noimplicitfloat",
    "noredzone",
    "prefer-vector-width",
    "probe-stack",
    "ptrauth-returns",
    "shadowcallstack",
    "sign-return-address",
    "sign-return-address-key",
    "strictfp",
    "target-abi",
    "target-cpu",
    attr::TARGET_FEATURES,
    "tune-cpu",
    attr::USE_SOFT_FLOAT,
    "vscale_range",
];

fn copy_pointer(builder: &mut Builder, from: Value, to: Value) {
    let held = builder.load(Type::PTR, from);
    builder.store(held, to);
}

/// Replaces a `swifterror` argument, which stands for a register, with a slot that has its value
/// from `call` until `after`.
pub(super) fn pass_error_in_slot(
    scope: &Scope,
    body: &mut Body,
    [call, after]: [Inst; 2],
    argument: &mut Value,
) {
    let mut builder = scope.before(body, call);
    let slot = entry_alloca(&mut builder, Type::PTR, "error");
    let error = std::mem::replace(argument, slot);
    copy_pointer(&mut builder, error, slot);
    copy_pointer(builder.at(after), slot, error);
}

fn error_slot(builder: &mut Builder) -> Value {
    let (context, slot) = (builder.context(), builder.alloca(Type::PTR));
    if let Some(alloca) = slot.as_inst() {
        let details = context.edit_details(builder.body().details(alloca), |details| {
            details.flags = "swifterror".into();
        });
        builder.body().set_details(alloca, details);
    }
    slot
}

/// A function of the callee unless that is an intrinsic, then the result's slot if it has one, then
/// the arguments.
pub(super) fn make_wrapper(
    scope: &Scope,
    shape: &CallShape,
    result: Type,
    name: String,
) -> GlobalId {
    let context = scope.context;
    let params = context.signature(shape.called).map(|it| &*it.params);
    let mut body = Body::new(params.unwrap_or_default());
    let mut operands: Vec<Value> = body.params().collect();
    let mut builder = Builder::new(context, &mut body);
    let entry = builder.block("entry");
    builder.at_end(entry);
    operands.splice(..0, shape.intrinsic.map(|it| builder.address_of(it)));
    let slot = shape.passing.has_result_slot.then(|| operands.remove(1));
    let errors = shape.passing.error_argument.map(|position| {
        let own = error_slot(&mut builder);
        let given = std::mem::replace(&mut operands[1 + position], own);
        copy_pointer(&mut builder, given, own);
        (given, own)
    });
    let returned = Value::from(builder.inst(Opcode::Call, result, shape.plain, &operands));
    if let Some((given, own)) = errors {
        copy_pointer(&mut builder, own, given);
    }
    if let Some(slot) = slot {
        builder.store(returned, slot);
    }
    builder.ret((slot.is_none() && result != Type::VOID).then_some(returned));

    let call = &context.details(shape.plain).call;
    add_wrapper(
        scope,
        name,
        shape.called,
        AttributeList::default(),
        body,
        call,
    )
}

/// Defines an internal function that makes `call` for the one at hand. `attributes` are those of its
/// parameters and its result.
pub(crate) fn add_wrapper(
    scope: &Scope,
    mut name: String,
    ty: Type,
    attributes: AttributeList,
    body: Body,
    call: &CallDetails,
) -> GlobalId {
    let context = scope.context;
    while context.find_global(scope.module, &name).is_some() {
        name.push_str(".0");
    }
    let mut wrapper = Global::function(&name, ty);
    (wrapper.linkage, wrapper.attributes) = (Linkage::Internal, attributes);
    wrapper.attributes.function = inherited_attributes(scope, call);
    if let Some(function) = wrapper.as_function_mut() {
        function.definition = Definition::Body(Box::new(body));
    }
    context.require_global(scope.module, name.as_bytes(), || wrapper)
}

fn inherited_attributes(scope: &Scope, call: &CallDetails) -> AttributeSet {
    let context = scope.context;
    let caller = context.attributes(context.global(scope.function).attributes.function);
    // An unwinder could not cross a frame whose pointer the callee has overwritten.
    let may_use_pointer = keeps_frame_pointer(context, scope.target, call);
    let is_inherited = |it: &&Attribute| {
        may_use_pointer && it.has_key(attr::FRAME_POINTER)
            || INHERITED
                .iter()
                .any(|&key| it.has_key(key) || it.name() == Some(key))
    };
    let own = [attr::NOINLINE, attr::UWTABLE].map(Attribute::keyword);
    let attributes: Vec<_> = own
        .into_iter()
        .chain(caller.iter().filter(is_inherited).cloned())
        .collect();
    context.attribute_set(&attributes)
}

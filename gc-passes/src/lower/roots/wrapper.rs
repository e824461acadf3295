//! Small functions that make the calls which a statepoint cannot.
//!
//! A wrapper holds no reference during its call, so it needs no stack map. A runtime crosses its
//! frame by the unwind tables.

use tenure_core::ir::{
    Attribute, Body, Builder, Definition, Global, GlobalId, Linkage, Opcode, Type, Value,
};

use super::call_shape::{CallShape, Passing};
use crate::lower::scope::Scope;

/// A function of the callee, then the result's slot if it has one, then the arguments.
pub(super) fn make_wrapper(scope: &Scope, shape: &CallShape, result: Type, name: &str) -> GlobalId {
    let context = scope.context;
    let params = context.signature(shape.called).map(|it| &*it.params);
    let mut body = Body::new(params.unwrap_or_default());
    let mut operands: Vec<Value> = body.params().collect();
    let slot = (shape.passing
        == Passing::Wrapper {
            stores_result: true,
        })
    .then(|| operands.remove(1));
    let mut builder = Builder::new(context, &mut body);
    let entry = builder.block("entry");
    let returned = Value::from(builder.at_end(entry).inst(
        Opcode::Call,
        result,
        shape.plain,
        &operands,
    ));
    if let Some(slot) = slot {
        builder.store(returned, slot);
    }
    builder.ret((slot.is_none() && result != Type::VOID).then_some(returned));

    let mut name = name.to_owned();
    while context.find_global(scope.module, &name).is_some() {
        name.push_str(".0");
    }
    let mut wrapper = Global::function(&name, shape.called);
    wrapper.linkage = Linkage::Internal;
    // The caller's target features decide which registers carry vectors.
    let caller = context.attributes(context.global(scope.function).attributes.function);
    let is_inherited = |it: &&Attribute| {
        ["target-cpu", "target-features", "frame-pointer"]
            .iter()
            .any(|key| it.has_key(key))
    };
    let own = ["noinline", "uwtable"].map(Attribute::keyword);
    let attributes: Vec<_> = own
        .into_iter()
        .chain(caller.iter().filter(is_inherited).cloned())
        .collect();
    wrapper.attributes.function = context.attribute_set(&attributes);
    if let Some(function) = wrapper.as_function_mut() {
        function.definition = Definition::Body(Box::new(body));
    }
    context.require_global(scope.module, name.as_bytes(), || wrapper)
}

//! The keys under `native`.
//!
//! A small function calls both hooks and the native function. To its caller that is one safepoint, so
//! the caller's roots lie still for as long as another thread may scan them.

use rustc_hash::FxHashMap;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{
    NATIVE_WRAPPER, assumes_no_collection, assumes_no_move, cannot_lower, convert,
};
use tenure_core::ir::{
    Attribute, AttributeList, Body, Builder, Call, Details, DetailsId, GlobalId, Inst, Opcode,
    TailKind, Type, TypeKind, Value, attr,
};
use tenure_core::strategy::Scope;

use crate::roots::add_wrapper;

const ATTRIBUTE: &str = "tenure-native";

pub(super) fn wrap_calls(scope: &Scope, body: &mut Body) -> Result<(), Diagnostic> {
    let native = &scope.strategy.spec().native;
    if native.enter.is_none() && native.leave.is_none() {
        return Ok(());
    }
    let is_native = |call: &Call| {
        let is_listed = |name| native.functions.matches(name) && !scope.strategy.is_hook(name);
        let is_managed = call
            .target()
            .is_some_and(|it| scope.context.strategy_name_of(it).is_some());
        (call.text_attribute(ATTRIBUTE).is_some() || call.target_name().is_some_and(is_listed))
            && !is_managed
            && call.intrinsic().is_none()
            && !call.is_inline_asm()
    };
    let calls = body
        .all_insts()
        .filter_map(|it| body.call(scope.context, it));
    let calls = calls
        .filter(is_native)
        .map(|call| check(scope, &call).map(|()| call.inst()));
    let mut wrappers = Wrappers::default();
    for inst in calls.collect::<Result<Vec<_>, _>>()? {
        wrap(scope, body, inst, &mut wrappers);
    }
    Ok(())
}

/// By the call that each makes.
type Wrappers = FxHashMap<(DetailsId, Type), GlobalId>;

fn check(scope: &Scope, call: &Call) -> Result<(), Diagnostic> {
    let (context, body) = (scope.context, call.body());
    let is_lost = |(position, &argument): (usize, &Value)| {
        let ty = body.type_of(argument);
        let copied = call.copied_type(position);
        let can_be_raw =
            !scope.strategy.moves() && scope.is_reference(ty) && context.lane_count(ty).is_none();
        scope.holds_references(ty) && !can_be_raw
            || copied.is_some_and(|it| scope.holds_references(it))
    };
    let (message, help) = if call.arguments().iter().enumerate().any(is_lost) {
        (
            "a collection may run during this native call, and could not report its argument",
            "pass a handle, or the address of an `alloca` that holds the reference",
        )
    } else if scope.holds_references(body.type_of(call.inst())) {
        (
            "a collection may run as this native call returns, and could not report its result",
            "have it store the reference in an `alloca`",
        )
    } else if call.returns_twice() || call.details().tail == Some(TailKind::MustTail) {
        (
            "no hook can run after this native call",
            "make a plain call, or do not list the callee as native",
        )
    } else {
        return Ok(());
    };
    Err(cannot_lower(body, call.inst(), message).help(help))
}

/// The wrapper takes the arguments, and then the callee.
fn wrap(scope: &Scope, body: &mut Body, inst: Inst, wrappers: &mut Wrappers) {
    let context = scope.context;
    let Some(call) = body.call(context, inst) else {
        return;
    };
    let (result, count) = (body.type_of(inst), call.arguments().len());
    let own = context.global(scope.function).attributes.function;
    let never_throws = call.never_unwinds()
        || call.invoke_targets().is_none() && context.has_attribute(own, attr::NOUNWIND);
    let declared = call.target().map(|it| &context.global(it).attributes);
    let (mut inner, mut operands) = (
        context.details(body.details(inst)).clone(),
        body.operands(inst).to_vec(),
    );
    inner.call.attributes = passing_attributes(scope, &inner.call.attributes, declared, count);
    let bundles = std::mem::take(&mut inner.call.bundles);
    inner.call.tail = None;
    if never_throws {
        inner.call.attributes.function = context.with_attribute(
            inner.call.attributes.function,
            Attribute::keyword(attr::NOUNWIND),
        );
    }
    // Where nothing moves, the caller keeps an object alive during a call that has its raw address.
    for argument in &mut operands[1..=count] {
        if scope.is_reference(body.type_of(*argument)) {
            *argument = convert(scope, &mut scope.before(body, inst), *argument, Type::PTR);
        }
    }
    operands[..=count].rotate_left(1);
    let params = Vec::from_iter(operands[..=count].iter().map(|&it| body.type_of(it)));
    let ty = context.function_type(result, &params);
    let number = wrappers.len();
    let wrapper = wrappers.entry((context.intern_details(&inner), ty));
    let wrapper = *wrapper.or_insert_with(|| make_wrapper(scope, &inner, &params, result, number));
    operands.insert(0, body.import(context, context.address_of(wrapper)));
    let mut outer = Details::of_type(ty);
    outer.call.attributes = inner.call.attributes.clone();
    outer.call.bundles = bundles;
    body.redefine(
        inst,
        body.opcode(inst),
        result,
        context.intern_details(&outer),
        &operands,
    );
}

/// Those of a call that stay true. The callee is no longer named, so its own are added.
fn passing_attributes(
    scope: &Scope,
    site: &AttributeList,
    declared: Option<&AttributeList>,
    count: usize,
) -> AttributeList {
    let context = scope.context;
    let joined = |site, declared: Option<_>| {
        let more = context.attributes(declared.unwrap_or_default()).iter();
        let all = more.fold(site, |set, it| {
            match it
                .name()
                .is_some_and(|name| context.has_attribute(set, name))
            {
                true => set,
                false => context.with_attribute(set, it.clone()),
            }
        });
        context.without_attributes(all, |it| {
            assumes_no_move(it) || it.name() == Some(attr::RETURNED)
        })
    };
    let is_untrue = |it: &Attribute| {
        assumes_no_collection(it) || it.has_key(Attribute::LEAF) || it.has_key(ATTRIBUTE)
    };
    AttributeList {
        function: context.without_attributes(site.function, is_untrue),
        result: joined(site.result, declared.map(|it| it.result)),
        params: (0..count)
            .map(|at| joined(site.param(at), declared.map(|it| it.param(at))))
            .collect(),
    }
}

fn make_wrapper(
    scope: &Scope,
    call: &Details,
    params: &[Type],
    result: Type,
    number: usize,
) -> GlobalId {
    let (context, native) = (scope.context, &scope.strategy.spec().native);
    let run = |builder: &mut Builder, hook: &Option<String>| {
        hook.iter()
            .for_each(|hook| _ = scope.call(builder, hook, Type::VOID, &[]));
    };
    let mut inner = call.clone();
    if let Some(signature) = call.ty.and_then(|ty| context.signature(ty)) {
        let mut signature = signature.clone();
        signature.params = params[..signature.params.len()].into();
        inner.ty = Some(context.intern_type(&TypeKind::Function(signature)));
    }
    let (details, mut body) = (context.intern_details(&inner), Body::new(params));
    let mut operands = Vec::from_iter(body.params());
    operands.rotate_right(1);
    let mut builder = Builder::new(context, &mut body);
    let entry = builder.block("entry");
    run(builder.at_end(entry), &native.enter);
    let given = if context.has_attribute(call.call.attributes.function, attr::NOUNWIND) {
        builder.inst(Opcode::Call, result, details, &operands)
    } else {
        let [returned, thrown] = ["returned", "thrown"].map(|name| builder.block(name));
        operands.extend([returned, thrown].map(Value::from));
        let given = builder.inst(Opcode::Invoke, result, details, &operands);
        let cleanup = context.edit_details(DetailsId::default(), |it| it.flags = "cleanup".into());
        let pad_type = context.struct_type(&[Type::PTR, Type::I32]);
        let pad = builder
            .at_end(thrown)
            .inst(Opcode::LandingPad, pad_type, cleanup, &[]);
        run(&mut builder, &native.leave);
        builder.inst(
            Opcode::Resume,
            Type::VOID,
            DetailsId::default(),
            &[pad.into()],
        );
        builder.at_end(returned);
        given
    };
    run(&mut builder, &native.leave);
    builder.ret((result != Type::VOID).then_some(given.into()));

    let name = format!("{NATIVE_WRAPPER}{}.{number}", scope.number);
    let (ty, call) = (context.function_type(result, params), &call.call);
    add_wrapper(scope, name, ty, call.attributes.clone(), body, call)
}

//! Turns calls into statepoints.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::analysis::known_shapes::Caller;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{
    after_definition, cannot_lower, declare_intrinsic, entry_alloca, keep_alive, opaque_copy,
};
use tenure_core::ir::{
    AttributeSet, Body, Bundle, Call, Constant, Details, DetailsId, GlobalId, Inst, Opcode,
    Signature, Symbol, Type, TypeKind, Value,
};
use tenure_core::strategy::{Relocator, Scope};

use super::call_shape::{CallShape, Circumstances};
use super::integers::Integers;
use super::other_spaces::llc_knows_references;
use super::parts::Parts;
use super::run_list::RunList;
use super::wrapper::{make_wrapper, pass_error_in_slot};

/// The most operands that `llc` can describe in one record, less some for its header.
const MAX_REPORTED: usize = 65_000;

/// An intrinsic, ready to call.
#[derive(Clone, Copy)]
struct Callee {
    address: Constant,
    details: DetailsId,
}

/// What one thread has worked out for one module and strategy. Calls repeat, and interning is dear.
#[derive(Default)]
pub(super) struct Memo {
    callers: FxHashMap<AttributeSet, Caller>,
    shapes: FxHashMap<ShapeKey, CallShape>,
    statepoints: FxHashMap<Type, GlobalId>,
    /// By the lengths of the bundles.
    bundled: FxHashMap<(DetailsId, [Option<usize>; 3]), DetailsId>,
    results: FxHashMap<(Type, AttributeSet), Callee>,
    relocates: FxHashMap<Type, Callee>,
}

/// The details of a call, the attributes of its target, and the types of all that it is given.
type ShapeKey = (
    DetailsId,
    SmallVec<[AttributeSet; 8]>,
    SmallVec<[Type; 8]>,
    Circumstances,
);

const BUNDLES: [&str; 3] = ["deopt", "gc-transition", "gc-live"];

pub(super) struct Statepoints<'a> {
    scope: &'a Scope<'a>,
    memo: &'a mut Memo,
    caller: Caller,
    runs: RunList,
    wrappers: FxHashMap<(DetailsId, Type, Option<GlobalId>), GlobalId>,
    integers: Integers,
    operands: Vec<Value>,
}

impl Relocator for Statepoints<'_> {
    /// If the call has a result, its instruction goes on as that.
    fn wrap(&mut self, body: &mut Body, inst: Inst, live: &[Value]) -> Result<Inst, Diagnostic> {
        let (scope, context) = (self.scope, self.scope.context);
        let call = body
            .call(context, inst)
            .filter(|_| body.opcode(inst) != Opcode::CallBr);
        let (call, after) = call
            .zip(after_definition(body, inst.into()))
            .ok_or_else(|| cannot_lower(body, inst, "this call cannot be a statepoint"))?;
        let mut shape = self.shape(&call)?;
        let mut parts = Parts::of(scope, &call)?;
        if let Some(position) = shape.passing.error_argument {
            pass_error_in_slot(scope, body, [inst, after], &mut parts.arguments[position]);
        }
        let slot = self.adapt(body, inst, &shape, &mut parts);
        self.end_with_runs(body, inst, &mut parts.deopt);
        // `live-in` would let `llc` leave the runs in registers that the callee overwrites.
        shape.deopt_live_in = shape.deopt_live_in && self.runs.count_at(inst) == 0;
        let reported = parts.deopt.as_ref().map_or(0, |it| 3 * it.len()) + 2 * live.len();
        if reported > MAX_REPORTED {
            let error = Diagnostic::error(
                "limit-exceeded",
                "this safepoint reports more than one stack map record can hold",
            );
            return Err(error
                .at_inst(body, inst)
                .help("keep the references in one array on the stack"));
        }
        let token = self.emit(body, inst, &shape, &parts, live);
        self.take_result(body, inst, token, &shape, slot, after);
        for (index, pair) in parts.pairs.chunks_exact(2).enumerate() {
            let base = live.len() + 2 * index;
            let moved = self.relocate(body, token, [base, base + 1], pair[1], after);
            keep_alive(&mut scope.before(body, after), moved);
        }
        Ok(token)
    }

    fn copy(
        &mut self,
        body: &mut Body,
        token: Inst,
        index: usize,
        old: Value,
        anchor: Inst,
    ) -> Value {
        self.relocate(body, token, [index; 2], old, anchor)
    }
}

impl<'a> Statepoints<'a> {
    pub(super) fn new(scope: &'a Scope<'a>, memo: &'a mut Memo, runs: RunList) -> Self {
        let attributes = scope.context.global(scope.function).attributes.function;
        let caller = memo.callers.entry(attributes);
        Self {
            caller: *caller.or_insert_with(|| Caller::new(scope.context, attributes)),
            scope,
            memo,
            runs,
            wrappers: FxHashMap::default(),
            integers: Integers::default(),
            operands: Vec::new(),
        }
    }

    fn number(&mut self, body: &mut Body, number: usize) -> Value {
        self.integers
            .get(self.scope.context, body, Type::I32, number as i64)
    }

    fn intrinsic(&mut self, callee: Type) -> GlobalId {
        *self.memo.statepoints.entry(callee).or_insert_with(|| {
            let ty = self
                .scope
                .context
                .intern_type(&TypeKind::Function(Signature {
                    result: Type::TOKEN,
                    params: [Type::I64, Type::I32, callee, Type::I32, Type::I32].into(),
                    variadic: true,
                }));
            declare_intrinsic(self.scope, "experimental.gc.statepoint", &[callee], ty)
        })
    }

    fn shape(&mut self, call: &Call) -> Result<CallShape, Diagnostic> {
        let (context, body) = (self.scope.context, call.body());
        let target = call
            .target()
            .map(|it| context.global(it))
            .filter(|it| it.value_type == call.function_type());
        let declared = target.into_iter().flat_map(|it| {
            [it.attributes.function, it.attributes.result]
                .into_iter()
                .chain(it.attributes.params.iter().copied())
        });
        let types = body.operands(call.inst())[..=call.arguments().len()]
            .iter()
            .map(|&it| body.type_of(it));
        let key: ShapeKey = (
            body.details(call.inst()),
            declared.collect(),
            types.collect(),
            Circumstances::of(call, self.caller),
        );
        if let Some(&shape) = self.memo.shapes.get(&key) {
            return Ok(shape);
        }
        let shape = CallShape::of(self.scope, call, key.3, |callee| {
            context.global(self.intrinsic(callee)).value_type
        })?;
        self.memo.shapes.insert(key, shape);
        Ok(shape)
    }

    /// Changes the callee and the arguments as the shape requires. Returns the slot of the result.
    fn adapt(
        &mut self,
        body: &mut Body,
        inst: Inst,
        shape: &CallShape,
        parts: &mut Parts,
    ) -> Option<Value> {
        let (scope, result) = (self.scope, body.type_of(inst));
        let mut builder = scope.before(body, inst);
        let has_slot = shape.passing.has_result_slot;
        let slot = has_slot.then(|| entry_alloca(&mut builder, result, "result"));
        slot.inspect(|&slot| parts.arguments.insert(0, slot));
        if shape.passing.is_wrapped {
            let name = format!("tenure.call.{}.{}", scope.number, self.wrappers.len());
            let wrapper = self
                .wrappers
                .entry((shape.plain, shape.called, shape.intrinsic));
            if shape.intrinsic.is_none() {
                parts.arguments.insert(0, parts.callee);
            }
            parts.callee = builder
                .address_of(*wrapper.or_insert_with(|| make_wrapper(scope, shape, result, name)));
        } else if parts.callee.as_inst().is_some() {
            // Given a member of a struct as the callee, `llc` calls the first member, and a later `opt`
            // would move a `freeze` out of the way.
            parts.callee = opaque_copy(&mut builder, parts.callee);
        }
        slot
    }

    fn end_with_runs(&mut self, body: &mut Body, inst: Inst, deopt: &mut Option<Vec<Value>>) {
        let (scope, context) = (self.scope, self.scope.context);
        let last = deopt.as_ref().and_then(|it| body.int(context, *it.last()?));
        let is_like_tag = last
            .is_some_and(|it| (Bundle::RUN_TAG..=Bundle::RUN_TAG + Bundle::MAX_RUNS).contains(&it));
        let mut builder = scope.before(body, inst);
        for operand in deopt
            .iter_mut()
            .flatten()
            .filter(|_| !llc_knows_references(scope.strategy.spec()))
        {
            let ty = builder.body().type_of(*operand);
            if context.address_space(ty).is_some() && !scope.is_reference(ty) {
                *operand = builder.cast(Opcode::PtrToInt, *operand, scope.address_type(ty));
            }
        }
        let count = self.runs.count_at(inst);
        if count > 0 || is_like_tag {
            let operands = deopt.get_or_insert_default();
            operands.reserve(4 * count + 1);
            self.runs
                .append_to(inst, &mut builder, &mut self.integers, operands);
            let tag = Bundle::RUN_TAG + count as i64;
            operands.push(self.integers.get(context, builder.body(), Type::I32, tag));
        }
    }

    fn emit(
        &mut self,
        body: &mut Body,
        inst: Inst,
        shape: &CallShape,
        parts: &Parts,
        live: &[Value],
    ) -> Inst {
        let context = self.scope.context;
        let intrinsic = context.address_of(self.intrinsic(body.type_of(parts.callee)));
        let flags = usize::from(parts.transition.is_some()) | usize::from(shape.deopt_live_in) << 1;
        let zero = self.number(body, 0);
        let header = [
            body.import(context, intrinsic),
            self.integers.get(context, body, Type::I64, shape.id as i64),
            if shape.patch_bytes == 0 {
                zero
            } else {
                body.import(context, context.int(Type::I32, shape.patch_bytes.into()))
            },
            parts.callee,
            self.number(body, parts.arguments.len()),
            self.number(body, flags),
        ];
        let (deopt, transition) = (parts.deopt.as_deref(), parts.transition.as_deref());
        let reported = Some(live.len() + parts.pairs.len()).filter(|&count| count > 0);
        let lengths = [deopt.map(<[_]>::len), transition.map(<[_]>::len), reported];
        let details = *self
            .memo
            .bundled
            .entry((shape.statepoint, lengths))
            .or_insert_with(|| {
                let bundle = |(tag, len): (&str, Option<usize>)| {
                    Some(Bundle {
                        tag: tag.as_bytes().into(),
                        len: len? as u32,
                    })
                };
                let bundles = BUNDLES
                    .into_iter()
                    .zip(lengths)
                    .filter_map(bundle)
                    .collect();
                context.edit_details(shape.statepoint, |details| details.call.bundles = bundles)
            });
        self.operands.clear();
        let (deopt, transition) = (deopt.unwrap_or_default(), transition.unwrap_or_default());
        for part in [
            &header[..],
            &parts.arguments,
            &[zero; 2],
            deopt,
            transition,
            live,
            &parts.pairs,
            &parts.targets,
        ] {
            self.operands.extend_from_slice(part);
        }
        let opcode = body.opcode(inst);
        let token =
            self.scope
                .before(body, inst)
                .inst(opcode, Type::TOKEN, details, &self.operands);
        if opcode == Opcode::Invoke && !body.attachments(inst).is_empty() {
            let kinds = [Symbol::DEBUG, context.symbol("prof")];
            let kept: Vec<_> = body
                .attachments(inst)
                .iter()
                .copied()
                .filter(|it| kinds.contains(&it.kind))
                .collect();
            body.set_attachments(token, &kept);
        }
        token
    }

    fn take_result(
        &mut self,
        body: &mut Body,
        inst: Inst,
        token: Inst,
        shape: &CallShape,
        slot: Option<Value>,
        after: Inst,
    ) {
        let (scope, ty) = (self.scope, body.type_of(inst));
        if ty == Type::VOID {
            return body.remove(inst);
        }
        body.insert_before(inst, after);
        body.inherit_position(inst, token, Symbol::DEBUG);
        // `llc` crashes when it carries a result without members to another block.
        if scope.context.leaf_count(ty) == 0 {
            let empty = body.import(scope.context, scope.context.zero(ty));
            return body.redefine(inst, Opcode::Freeze, ty, DetailsId::default(), &[empty]);
        }
        if let Some(slot) = slot {
            return body.redefine(inst, Opcode::Load, ty, DetailsId::default(), &[slot]);
        }
        let callee = *self
            .memo
            .results
            .entry((ty, shape.result_attributes))
            .or_insert_with(|| {
                projection(
                    scope,
                    "experimental.gc.result",
                    ty,
                    &[Type::TOKEN],
                    shape.result_attributes,
                )
            });
        let operands = [body.import(scope.context, callee.address), token.into()];
        body.redefine(inst, Opcode::Call, ty, callee.details, &operands);
    }

    /// Writes the relocate of `old` before `anchor`. `indices` are those of its base and of itself.
    fn relocate(
        &mut self,
        body: &mut Body,
        token: Inst,
        indices: [usize; 2],
        old: Value,
        anchor: Inst,
    ) -> Value {
        let (scope, ty) = (self.scope, body.type_of(old));
        let callee = *self.memo.relocates.entry(ty).or_insert_with(|| {
            let params = [Type::TOKEN, Type::I32, Type::I32];
            projection(
                scope,
                "experimental.gc.relocate",
                ty,
                &params,
                AttributeSet::default(),
            )
        });
        let [base, derived] = indices.map(|index| self.number(body, index));
        let operands = [
            body.import(scope.context, callee.address),
            token.into(),
            base,
            derived,
        ];
        let relocate =
            scope
                .before(body, token)
                .at(anchor)
                .inst(Opcode::Call, ty, callee.details, &operands);
        body.name_after(relocate, old);
        relocate.into()
    }
}

fn projection(
    scope: &Scope,
    stem: &str,
    ty: Type,
    params: &[Type],
    result: AttributeSet,
) -> Callee {
    let context = scope.context;
    let function = context.function_type(ty, params);
    let mut details = Details::of_type(function);
    details.call.attributes.result = result;
    Callee {
        address: context.address_of(declare_intrinsic(scope, stem, &[ty], function)),
        details: context.intern_details(&details),
    }
}

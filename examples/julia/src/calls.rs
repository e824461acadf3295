//! Turns Julia's pseudo-calls into plain code, once the roots are placed. Offsets are Julia 1.12's.

use std::collections::HashMap;

use tenure::ir::{Body, Builder, Opcode, Type, Value};
use tenure::strategy::Scope;

/// Where a task has its thread's state.
const THREAD_IN_TASK: i64 = 168;
const MARKED: i64 = 1;
const OLD_AND_MARKED: i64 = 3;

pub(crate) fn lower(scope: &Scope, body: &mut Body) {
    let mut results = HashMap::new();
    // From the end, so that a barrier which splits its block moves little.
    for inst in Vec::from_iter(body.all_insts()).into_iter().rev() {
        body.remove_bundle(scope.context, inst, "jl_roots");
        let Some(call) = body.call(scope.context, inst) else {
            continue;
        };
        let (ty, arguments) = (body.type_of(inst), call.arguments().to_vec());
        let name = call.target_name().unwrap_or_default().to_vec();
        let builder = &mut scope.before(body, inst);
        let result = match (&name[..], &arguments[..]) {
            (b"julia.gc_alloc_obj", &[task, size, tag]) => {
                let field = builder.offset(task, THREAD_IN_TASK);
                let thread = builder.load(Type::PTR, field);
                Some(scope.call(builder, "ijl_gc_alloc_typed", ty, &[thread, size, tag]))
            }
            (b"julia.write_barrier", &[parent, ref children @ ..]) => {
                write_barrier(scope, builder, parent, children);
                None
            }
            (b"julia.typeof", &[object]) => {
                let tag = header_bits(builder, object, !15);
                Some(builder.cast(Opcode::IntToPtr, tag, ty))
            }
            (b"julia.pointer_from_objref", &[address]) | (b"julia.gc_loaded", &[_, address]) => {
                let cast = builder.cast(Opcode::AddrSpaceCast, address, ty);
                builder.mark(cast, "tenure.kept");
                Some(cast)
            }
            // The runtime takes this page away to stop the thread.
            (b"julia.safepoint", &[page]) => {
                let touch = builder.load(Type::I64, page);
                builder.make_volatile(touch);
                None
            }
            (b"julia.call", &[callee, function, ref rest @ ..]) => {
                Some(generic_call(builder, callee, function, rest, None))
            }
            (b"julia.call2", &[callee, method, function, ref rest @ ..]) => {
                Some(generic_call(builder, callee, function, rest, Some(method)))
            }
            (
                b"llvm.julia.gc_preserve_begin"
                | b"llvm.julia.gc_preserve_end"
                | b"julia.gcroot_flush",
                _,
            ) => None,
            _ => continue,
        };
        results.extend(result.map(|result| (Value::from(inst), result)));
        body.remove(inst);
    }
    body.replace_values(|it| results.get(&it).copied().unwrap_or(it));
}

/// Some bits of the word before an object, which has its type and its age.
fn header_bits(builder: &mut Builder, object: Value, mask: i64) -> Value {
    let address = builder.offset(object, -8);
    let (header, mask) = (
        builder.load(Type::I64, address),
        builder.int(Type::I64, mask),
    );
    builder.make_atomic(header, "unordered", 8);
    builder.binary(Opcode::And, header, mask)
}

fn write_barrier(scope: &Scope, builder: &mut Builder, parent: Value, children: &[Value]) {
    let (age, old) = (
        header_bits(builder, parent, OLD_AND_MARKED),
        builder.int(Type::I64, OLD_AND_MARKED),
    );
    let is_old = builder.icmp("eq", age, old);
    builder.when(is_old, |builder| {
        let mut marks = builder.int(Type::I64, MARKED);
        for &child in children {
            let mark = header_bits(builder, child, MARKED);
            marks = builder.binary(Opcode::And, marks, mark);
        }
        let none = builder.zero(Type::I64);
        let has_young = builder.icmp("eq", marks, none);
        builder.when(has_young, |builder| {
            scope.call(builder, "ijl_gc_queue_root", Type::VOID, &[parent]);
        });
    });
}

/// The arguments go in an array, which needs no roots: the caller keeps each of them.
fn generic_call(
    builder: &mut Builder,
    callee: Value,
    function: Value,
    arguments: &[Value],
    method: Option<Value>,
) -> Value {
    let (context, reference) = (builder.context(), builder.body().type_of(function));
    let array = builder.local(context.array_type(reference, arguments.len() as u64));
    builder.mark(array, "tenure.data");
    for (index, &argument) in (0..).zip(arguments) {
        let element = builder.offset(array, 8 * index);
        builder.store(argument, element);
    }
    let count = builder.int(Type::I32, arguments.len() as i64);
    let operands = Vec::from_iter([function, array, count].into_iter().chain(method));
    let types = Vec::from_iter(operands.iter().map(|&it| builder.body().type_of(it)));
    builder.call_indirect(context.function_type(reference, &types), callee, &operands)
}

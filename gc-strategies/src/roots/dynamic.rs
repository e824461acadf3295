//! Regions that come and go while the function runs, and whose size may be known only then.

use tenure_core::analysis::{Run, StackObject};
use tenure_core::emit::{after_definition, entry_alloca, zero_memory};
use tenure_core::ir::{Body, Builder, Bundle, Inst, Intrinsic, Opcode, Type, Value};
use tenure_core::strategy::Scope;

pub(super) fn groups_of(object: &StackObject) -> impl Iterator<Item = Run> {
    object.runs.iter().flat_map(Run::groups)
}

/// The tag and the groups that describe it in a shadow frame.
pub(super) fn table_of(object: &StackObject) -> impl Iterator<Item = i64> {
    let groups = groups_of(object).flat_map(|run| [run.offset, run.count, run.stride]);
    let tag = Bundle::RUN_TAG + groups_of(object).count() as i64;
    [tag].into_iter().chain(groups.map(|number| number as i64))
}

/// Makes a dynamic region keep its address in `cell` while it exists. Returns a table on the
/// stack, laid out as [`table_of`], whose counts are right while the cell is not null.
pub(super) fn track(
    object: &StackObject,
    scope: &Scope,
    body: &mut Body,
    cell: Value,
    start: Inst,
) -> Value {
    let (context, address) = (scope.context, object.address);
    let table_type = context.array_type(Type::I64, table_of(object).count() as u64);
    let mut builder = scope.before(body, start);
    let table = entry_alloca(&mut builder, table_type, "runs");
    let numbers: Vec<_> = table_of(object)
        .map(|number| context.int(Type::I64, number))
        .collect();
    let initial = builder.constant(context.aggregate(table_type, &numbers));
    builder.store(initial, table);
    let Some(next) = address.as_inst().and_then(|it| body.next(it)) else {
        return table;
    };
    let mut builder = scope.before(body, next);
    let size = object.compute_size(scope.layout, &mut builder);
    zero_memory(scope, &mut builder, address, size);
    for (index, run) in groups_of(object).enumerate() {
        let count = fitting_count(scope, &mut builder, run, size);
        let place = count_address(&mut builder, table, index);
        builder.store(count, place);
    }
    builder.store(address, cell);
    forget_when_freed(scope, body, cell, body.type_of(address));
    table
}

pub(super) fn count_address(builder: &mut Builder, table: Value, run: usize) -> Value {
    let index = builder.int(Type::I64, 3 * run as i64 + 2);
    builder.gep(Type::I64, table, &[index])
}

/// How many references of a run lie within `size` bytes.
fn fitting_count(scope: &Scope, builder: &mut Builder, run: Run, size: Value) -> Value {
    let width = run.width(scope.layout.size_of(scope.context, scope.reference_type()));
    let numbers = [
        run.offset.saturating_add(width),
        run.stride,
        run.count,
        1,
        0,
    ];
    let [first_end, stride, most, one, zero] = numbers.map(|it| builder.int(Type::I64, it as i64));
    let room = builder.binary(Opcode::Sub, size, first_end);
    let more = builder.binary(Opcode::UDiv, room, stride);
    let fitting = builder.binary(Opcode::Add, more, one);
    let is_clipped = builder.icmp("ult", fitting, most);
    let count = builder.select(is_clipped, fitting, most);
    let has_room = builder.icmp("uge", size, first_end);
    builder.select(has_room, count, zero)
}

/// `llvm.stackrestore` frees it, and so does a `longjmp` back to an earlier `setjmp`.
fn forget_when_freed(scope: &Scope, body: &mut Body, cell: Value, ty: Type) {
    let context = scope.context;
    // The stack grows down, so all that lies below the new stack pointer is gone.
    let forget_below = |builder: &mut Builder, top: Value| {
        let (address, null) = (builder.load(ty, cell), builder.zero(ty));
        let is_freed = builder.icmp("ult", address, top);
        let remaining = builder.select(is_freed, null, address);
        builder.store(remaining, cell);
    };
    for inst in Vec::from_iter(body.all_insts()) {
        let Some(call) = body.call(context, inst) else {
            continue;
        };
        if call.intrinsic() == Some(Intrinsic::StackRestore) {
            let top = body.argument(inst, 0);
            forget_below(&mut scope.before(body, inst), top);
        } else if call.returns_twice()
            && let Some(next) = after_definition(body, inst.into())
        {
            // LLVM 16 has no suffix here, and later versions add it.
            let save = scope.declare("llvm.stacksave", context.function_type(ty, &[]));
            let mut builder = scope.before(body, next);
            let top = builder.call(save, &[]);
            forget_below(&mut builder, top);
        }
    }
}

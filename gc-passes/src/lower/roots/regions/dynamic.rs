//! Regions that come and go while the function runs, and whose size may be known only then.

use tenure_core::analysis::{Cfg, Dominators, Run};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Builder, Inst, Intrinsic, Opcode, Type, Value};

use super::Region;
use crate::lower::intrinsics::{resize, zero_memory};
use crate::lower::scope::{Scope, cannot_lower, entry_alloca};

/// Only the newest instance of a dynamic `alloca` is reported, so the last must be freed by then.
pub(super) fn check_single_instance(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    alloca: Inst,
) -> Result<(), Diagnostic> {
    let dominators = Dominators::new(cfg);
    let precedes = |save: Inst| match (body.block_of(save), body.block_of(alloca)) {
        (Some(a), Some(b)) if a == b => {
            std::iter::successors(Some(save), |&it| body.next(it)).any(|it| it == alloca)
        }
        (Some(a), Some(b)) => dominators.dominates(a, b),
        _ => false,
    };
    let frees = |inst: Inst| {
        let is = |inst, intrinsic| body.intrinsic(scope.context, inst) == Some(intrinsic);
        let saved = body.operands(inst).get(1).and_then(|it| it.as_inst());
        is(inst, Intrinsic::StackRestore)
            && saved.is_some_and(|save| is(save, Intrinsic::StackSave) && precedes(save))
    };
    let mut seen = vec![false; body.block_count()];
    let mut pending = Vec::from_iter(body.next(alloca));
    while let Some(inst) = pending.pop() {
        if inst == alloca {
            let message = format!(
                "each trip of a loop allocates more stack memory for references, in {}",
                body.describe(alloca)
            );
            let help = "move the `alloca` to the entry block, or free it with \
                        `llvm.stackrestore` on each trip";
            return Err(cannot_lower(body, alloca, message).help(help));
        }
        match (body.next(inst), body.block_of(inst)) {
            _ if frees(inst) => {}
            (None, Some(block)) => {
                let unseen = body
                    .successors(block)
                    .filter(|it| !std::mem::replace(&mut seen[it.index()], true));
                pending.extend(unseen.filter_map(|block| body.first(block)));
            }
            (next, _) => pending.extend(next),
        }
    }
    Ok(())
}

impl Region {
    /// Computes the bytes of its `alloca`.
    pub(super) fn size(&self, scope: &Scope, builder: &mut Builder) -> Value {
        let alloca = self.object.address.as_inst();
        let elements = alloca.and_then(|it| builder.body().operands(it).first().copied());
        let elements = elements.unwrap_or_else(|| builder.int(Type::I64, 1));
        let elements = resize(builder, Opcode::ZExt, elements, Type::I64);
        let element_size = scope.layout.size_of(scope.context, self.object.ty);
        let element_size = builder.int(Type::I64, element_size as i64);
        builder.binary(Opcode::Mul, elements, element_size)
    }

    /// Makes a dynamic region keep its address in `cell` while it exists. Returns a table on the
    /// stack, laid out as [`Region::table`], whose counts are right while the cell is not null.
    pub(in crate::lower::roots) fn track(
        &self,
        scope: &Scope,
        body: &mut Body,
        cell: Value,
        start: Inst,
    ) -> Value {
        let (context, address) = (scope.context, self.object.address);
        let table_type = context.array_type(Type::I64, self.table().count() as u64);
        let mut builder = scope.before(body, start);
        let table = entry_alloca(&mut builder, table_type, "runs");
        let numbers: Vec<_> = self
            .table()
            .map(|number| context.int(Type::I64, number))
            .collect();
        let initial = builder.constant(context.aggregate(table_type, &numbers));
        builder.store(initial, table);
        let Some(next) = address.as_inst().and_then(|it| body.next(it)) else {
            return table;
        };
        let mut builder = scope.before(body, next);
        let size = self.size(scope, &mut builder);
        zero_memory(scope, &mut builder, address, size);
        for (index, run) in self.object.runs.iter().enumerate() {
            let count = fitting_count(scope, &mut builder, *run, size);
            let place = count_address(&mut builder, table, index);
            builder.store(count, place);
        }
        builder.store(address, cell);
        forget_when_freed(scope, body, cell, body.type_of(address));
        table
    }
}

pub(super) fn count_address(builder: &mut Builder, table: Value, run: usize) -> Value {
    let index = builder.int(Type::I64, 3 * run as i64 + 2);
    builder.gep(Type::I64, table, &[index])
}

/// How many references of a run lie within `size` bytes.
fn fitting_count(scope: &Scope, builder: &mut Builder, run: Run, size: Value) -> Value {
    let width = scope.layout.size_of(scope.context, scope.reference_type());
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

/// The stack grows down, so a restore frees what lies below the pointer that it restores.
fn forget_when_freed(scope: &Scope, body: &mut Body, cell: Value, ty: Type) {
    let is_restore =
        |&inst: &Inst| body.intrinsic(scope.context, inst) == Some(Intrinsic::StackRestore);
    for restore in body.all_insts().filter(is_restore).collect::<Vec<_>>() {
        let restored = body.operands(restore)[1];
        let mut builder = scope.before(body, restore);
        let (address, null) = (builder.load(ty, cell), builder.zero(ty));
        let is_freed = builder.icmp("ult", address, restored);
        let remaining = builder.select(is_freed, null, address);
        builder.store(remaining, cell);
    }
}

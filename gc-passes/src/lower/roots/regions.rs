//! Stack memory that holds references and stays memory: it is nulled, and reported as runs.

use rustc_hash::FxHashSet;
use tenure_core::analysis::{Cfg, Conflict, Dominators, Run, StackObject};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Builder, Bundle, Inst, Intrinsic, Opcode, Type, Value};

use crate::lower::intrinsics::{resize, zero_memory};
use crate::lower::scope::{Scope, cannot_lower, entry_alloca, is_static_alloca};

pub(super) struct Region {
    pub(super) object: StackObject,
    /// Whether it comes and goes while the function runs.
    pub(super) is_dynamic: bool,
}

/// The stack objects to report, without their lifetime markers and with the static ones first in
/// the function. `declared` are the slots of `llvm.gcroot`, which count unless `llc` reports them.
pub(super) fn find_regions(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    declared: &[Inst],
    llc_reports_declared: bool,
) -> Result<Vec<Region>, Diagnostic> {
    let (context, layout) = (scope.context, scope.layout);
    let memory = scope.stack_memory(body, cfg);
    let declared: FxHashSet<Value> = declared.iter().map(|&slot| slot.into()).collect();
    let (mut regions, mut is_reported) = (Vec::new(), Vec::new());
    for object in memory.objects() {
        let mut object = object.clone();
        if declared.contains(&object.address) && llc_reports_declared {
            (object.runs, object.conflict) = (Vec::new(), None);
        } else if declared.contains(&object.address) && object.runs.is_empty() {
            if context.address_space(object.ty).is_none() {
                let message = "the stack map cannot carry the metadata that says where \
                               this root's references lie";
                return Err(cannot_lower(body, object.address, message)
                    .help("give the references a managed pointer type"));
            }
            object.runs.push(Run {
                offset: 0,
                count: 1,
                stride: layout.size_of(context, object.ty),
            });
        }
        check(body, &object)?;
        is_reported.push(!object.runs.is_empty());
        if !object.runs.is_empty() {
            let is_dynamic = object
                .address
                .as_inst()
                .is_some_and(|it| !is_static_alloca(body, it));
            regions.push(Region { object, is_dynamic });
        }
    }
    if regions.is_empty() {
        return Ok(regions);
    }
    // `llc` lets objects share memory outside their lifetimes, while we report them throughout.
    let is_marker = |&inst: &Inst| {
        matches!(
            body.intrinsic(context, inst),
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
        ) && body
            .operands(inst)
            .iter()
            .any(|&it| memory.targets(it).any(|(object, _)| is_reported[object]))
    };
    for marker in body.all_insts().filter(is_marker).collect::<Vec<_>>() {
        body.remove(marker);
    }
    for region in regions.iter().rev() {
        match region.object.address.as_inst() {
            Some(alloca) if region.is_dynamic => check_single_instance(scope, body, cfg, alloca)?,
            Some(alloca) => hoist(body, alloca),
            None => {}
        }
    }
    Ok(regions)
}

pub(super) fn hoist(body: &mut Body, alloca: Inst) {
    let first = body.entry().and_then(|entry| body.first(entry));
    if let Some(first) = first.filter(|&first| first != alloca) {
        body.insert_before(alloca, first);
    }
}

fn check(body: &Body, object: &StackObject) -> Result<(), Diagnostic> {
    let name = body.describe(object.address);
    let (blamed, message) = match object.conflict {
        None => return Ok(()),
        Some(Conflict::Mixed(inst)) => (
            Some(inst),
            format!("some bytes of {name} hold both references and data"),
        ),
        Some(Conflict::Irregular(inst)) => (inst, format!("cannot list the references in {name}")),
        Some(_) => (
            None,
            format!("cannot tell the references in {name} from its data"),
        ),
    };
    let error = cannot_lower(body, blamed.map_or(object.address, Value::from), message);
    Err(error.help("give the `alloca` a type that shows where its references are"))
}

/// Only the newest instance of a dynamic `alloca` is reported, so the last must be freed by then.
fn check_single_instance(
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
    /// The tag and the groups that describe it in a shadow frame.
    pub(super) fn table(&self) -> impl Iterator<Item = i64> {
        let groups = self
            .object
            .runs
            .iter()
            .flat_map(|run| [run.offset, run.count, run.stride]);
        let tag = Bundle::RUN_TAG + self.object.runs.len() as i64;
        [tag].into_iter().chain(groups.map(|number| number as i64))
    }

    /// Nulls a static region. A `byval` parameter arrives filled.
    pub(super) fn null(&self, scope: &Scope, builder: &mut Builder) {
        let runs = self.object.runs.iter();
        let width = scope.layout.size_of(scope.context, scope.reference_type());
        let start = runs.clone().map(|run| run.offset).min().unwrap_or_default();
        let end = runs
            .map(|run| run.last().saturating_add(width))
            .max()
            .unwrap_or_default();
        if self.object.address.as_inst().is_some() {
            let [offset, size] = [start, end - start].map(|it| builder.int(Type::I64, it as i64));
            let address = if start == 0 {
                self.object.address
            } else {
                builder.gep(Type::I8, self.object.address, &[offset])
            };
            zero_memory(scope, builder, address, size);
        }
    }

    /// Makes a dynamic region keep its address in `cell` while it exists. Returns a table on the
    /// stack, laid out as [`Region::table`], whose counts are right while the cell is not null.
    pub(super) fn track(&self, scope: &Scope, body: &mut Body, cell: Value, start: Inst) -> Value {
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
        let Some((alloca, next)) = address.as_inst().and_then(|it| Some((it, body.next(it)?)))
        else {
            return table;
        };
        let elements = body.operands(alloca).first().copied();
        let mut builder = scope.before(body, next);
        let elements = elements.unwrap_or_else(|| builder.int(Type::I64, 1));
        let elements = resize(&mut builder, Opcode::ZExt, elements, Type::I64);
        let element_size = builder.int(
            Type::I64,
            scope.layout.size_of(context, self.object.ty) as i64,
        );
        let size = builder.binary(Opcode::Mul, elements, element_size);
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

/// The runs that end the `"deopt"` bundle of each statepoint.
#[derive(Default)]
pub(super) struct RunList {
    /// Four operands for each run.
    fixed: Vec<Value>,
    /// The cell, the table and the runs of each dynamic region.
    dynamic: Vec<(Value, Value, Vec<Run>)>,
}

impl RunList {
    pub(super) fn new(scope: &Scope, body: &mut Body, regions: &[Region], start: Inst) -> Self {
        let mut list = Self::default();
        for region in regions {
            let mut builder = scope.before(body, start);
            if region.is_dynamic {
                let (cell, null) = (
                    entry_alloca(&mut builder, Type::PTR, "region"),
                    builder.zero(Type::PTR),
                );
                builder.store(null, cell);
                let table = region.track(scope, body, cell, start);
                list.dynamic.push((cell, table, region.object.runs.clone()));
            } else {
                region.null(scope, &mut builder);
                list.add(&mut builder, region.object.address, &region.object.runs);
            }
        }
        list
    }

    pub(super) fn add(&mut self, builder: &mut Builder, object: Value, runs: &[Run]) {
        // The cast also tells the optimiser that the memory escapes.
        let address = builder.cast(Opcode::PtrToInt, object, Type::I64);
        builder.body().name_after(address, object);
        for run in runs {
            let numbers =
                [run.offset, run.count, run.stride].map(|it| builder.int(Type::I64, it as i64));
            self.fixed.push(address);
            self.fixed.extend(numbers);
        }
    }

    /// How many runs a safepoint reports.
    pub(super) fn count_at(&self, _safepoint: Inst) -> usize {
        self.fixed.len() / 4
            + self
                .dynamic
                .iter()
                .map(|(.., runs)| runs.len())
                .sum::<usize>()
    }

    /// Appends the groups, without the tag. The builder is before the statepoint.
    pub(super) fn append_to(
        &self,
        _safepoint: Inst,
        builder: &mut Builder,
        operands: &mut Vec<Value>,
    ) {
        operands.extend_from_slice(&self.fixed);
        for (cell, table, runs) in &self.dynamic {
            let address = builder.load(Type::PTR, *cell);
            let (address, zero) = (
                builder.cast(Opcode::PtrToInt, address, Type::I64),
                builder.zero(Type::I64),
            );
            let exists = builder.icmp("ne", address, zero);
            for (index, run) in runs.iter().enumerate() {
                let place = count_address(builder, *table, index);
                let count = builder.load(Type::I64, place);
                let [offset, stride] =
                    [run.offset, run.stride].map(|it| builder.int(Type::I64, it as i64));
                operands.extend([address, offset, builder.select(exists, count, zero), stride]);
            }
        }
    }
}

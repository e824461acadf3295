//! The runs that end the `"deopt"` bundle of each statepoint.

use rustc_hash::FxHashMap;
use tenure_core::analysis::Run;
use tenure_core::emit::entry_alloca;
use tenure_core::ir::{Body, Builder, Inst, Opcode, Type, Value};
use tenure_core::strategy::{Extent, Live, Scope};

use super::integers::Integers;
use crate::roots::dynamic::{count_address, groups_of, track};

#[derive(Default)]
pub(super) struct RunList {
    /// Four operands for each run that every safepoint reports.
    fixed: Vec<Value>,
    /// The address and the runs of each region that only some of them report.
    scoped: Vec<(Value, Vec<Run>)>,
    /// For each of those safepoints, places in `scoped`.
    living: FxHashMap<Inst, Vec<u32>>,
    /// The address of the array of slots, and the runs of it that each safepoint reports.
    slots: Option<(Value, FxHashMap<Inst, Vec<Run>>)>,
    /// The cell, the table and the runs of each dynamic region.
    dynamic: Vec<(Value, Value, Vec<Run>)>,
}

/// The cast also tells the optimiser that the memory escapes.
fn address_of(builder: &mut Builder, object: Value) -> Value {
    let address = builder.cast(Opcode::PtrToInt, object, Type::I64);
    builder.body().name_after(address, object);
    address
}

fn append_groups(
    builder: &mut Builder,
    integers: &mut Integers,
    address: Value,
    runs: &[Run],
    operands: &mut Vec<Value>,
) {
    let mut number =
        |it: u64| integers.get(builder.context(), builder.body(), Type::I64, it as i64);
    for run in runs {
        operands.extend([
            address,
            number(run.offset),
            number(run.count),
            number(run.stride),
        ]);
    }
}

impl RunList {
    pub(super) fn new(scope: &Scope, body: &mut Body, live: &dyn Live) -> Self {
        let (mut list, start) = (Self::default(), live.start());
        for (index, region) in live.regions().iter().enumerate() {
            let (address, runs) = (
                region.object.address,
                Vec::from_iter(groups_of(&region.object)),
            );
            let mut builder = scope.before(body, start);
            if region.extent == Extent::Dynamic {
                let (cell, null) = (
                    entry_alloca(&mut builder, Type::PTR, "region"),
                    builder.zero(Type::PTR),
                );
                builder.store(null, cell);
                let table = track(&region.object, scope, body, cell, start);
                list.dynamic.push((cell, table, runs));
            } else if region.extent == Extent::Function {
                list.add(&mut builder, address, &runs);
            } else {
                let place = list.scoped.len() as u32;
                list.scoped.push((address, runs));
                for safepoint in live.safepoints_of(index) {
                    let living = list.living.entry(safepoint).or_default();
                    // The ranges of regions that were merged may overlap.
                    living.extend((living.last() != Some(&place)).then_some(place));
                }
            }
        }
        list
    }

    /// Has every safepoint report these runs.
    pub(super) fn add(&mut self, builder: &mut Builder, object: Value, runs: &[Run]) {
        let address = address_of(builder, object);
        append_groups(
            builder,
            &mut Integers::default(),
            address,
            runs,
            &mut self.fixed,
        );
    }

    /// Has each safepoint report its own runs of the array of slots.
    pub(super) fn add_slots(
        &mut self,
        builder: &mut Builder,
        array: Value,
        runs: impl Iterator<Item = (Inst, Vec<Run>)>,
    ) {
        self.slots = Some((address_of(builder, array), runs.collect()));
    }

    fn slots_at(&self, safepoint: Inst) -> Option<(Value, &[Run])> {
        let (address, runs) = self.slots.as_ref()?;
        Some((*address, runs.get(&safepoint)?))
    }

    fn living_at(&self, safepoint: Inst) -> impl Iterator<Item = &(Value, Vec<Run>)> {
        let places = self.living.get(&safepoint).into_iter().flatten();
        places.map(|&place| &self.scoped[place as usize])
    }

    /// How many runs a safepoint reports.
    pub(super) fn count_at(&self, safepoint: Inst) -> usize {
        let scoped = self.living_at(safepoint).map(|(_, runs)| runs.len());
        let dynamic = self.dynamic.iter().map(|(.., runs)| runs.len());
        let slots = self.slots_at(safepoint).map_or(0, |(_, runs)| runs.len());
        self.fixed.len() / 4 + slots + scoped.chain(dynamic).sum::<usize>()
    }

    /// Appends the groups, without the tag. The builder is before the statepoint.
    pub(super) fn append_to(
        &self,
        safepoint: Inst,
        builder: &mut Builder,
        integers: &mut Integers,
        operands: &mut Vec<Value>,
    ) {
        // Cast here, the address is a place in the frame to `llc`, and needs no slot of its own.
        for (object, runs) in self.living_at(safepoint) {
            let address = address_of(builder, *object);
            append_groups(builder, integers, address, runs, operands);
        }
        if let Some((address, runs)) = self.slots_at(safepoint) {
            append_groups(builder, integers, address, runs, operands);
        }
        operands.extend_from_slice(&self.fixed);
        for (cell, table, runs) in &self.dynamic {
            let address = builder.load(Type::PTR, *cell);
            let (address, zero) = (
                builder.cast(Opcode::PtrToInt, address, Type::I64),
                builder.zero(Type::I64),
            );
            let exists = builder.icmp("ne", address, zero);
            for (index, run) in runs.iter().enumerate() {
                let [offset, stride] =
                    [run.offset, run.stride].map(|it| builder.int(Type::I64, it as i64));
                let mut count = zero;
                if run.count > 0 {
                    let place = count_address(builder, *table, index);
                    let fitting = builder.load(Type::I64, place);
                    count = builder.select(exists, fitting, zero);
                }
                operands.extend([address, offset, count, stride]);
            }
        }
    }
}

//! Julia's frame: the number of roots times four, the caller's frame, then the roots.

use std::collections::HashMap;

use tenure::Context;
use tenure::analysis::Run;
use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, Opcode, Type, Value, View};
use tenure::strategy::{BackEnd, Extent, Frame, Live, Reading, Region, Scope, Unwinding};

const WORD: u64 = 8;
const HEADER: u64 = 2 * WORD;
/// Gives the address at which a task keeps its newest frame.
const NEWEST: &str = "julia.get_pgcstack";

struct JuliaFrames;

tenure::register_roots!(
    "julia",
    "In frames linked from `julia.get_pgcstack`.",
    JuliaFrames
);

impl BackEnd for JuliaFrames {
    fn reading(&self) -> Reading {
        Reading::Frames
    }

    fn emit(&self, scope: &Scope, body: &mut Body, live: &mut dyn Live) -> Result<(), Diagnostic> {
        let values = live.assign_slots(body).len() as u64;
        let sizes = live.regions().iter().map(|it| words(body, it));
        let count = values + sizes.sum::<Result<u64, _>>()?;
        if count == 0 {
            return Ok(());
        }
        let mut builder = scope.before(body, live.start());
        let frame = builder.local(scope.context.array_type(scope.reference_type(), 2 + count));
        builder.named(frame, "gcframe");
        scope.clear(&mut builder, frame, HEADER + count * WORD);
        let newest = scope.call(&mut builder, NEWEST, Type::PTR, &[]);
        let header = [
            builder.int(Type::I64, 4 * count as i64),
            builder.load(Type::PTR, newest),
        ];
        let caller = builder.offset(frame, WORD as i64);
        builder.store(header[0], frame);
        builder.store(header[1], caller);
        builder.store(frame, newest);

        let slot = |index| builder.offset(frame, (HEADER + index * WORD) as i64);
        let slots = Vec::from_iter((0..count).map(slot));
        let (own, mut rest) = slots.split_at(values as usize);
        live.spill(body, own)?;
        let mut moved = HashMap::new();
        for (index, region) in live.regions().iter().enumerate() {
            let (address, room) = (
                region.object.address,
                &rest[..words(body, region)? as usize],
            );
            rest = &rest[room.len()..];
            if region.object.size == Some(room.len() as u64 * WORD) && address.as_inst().is_some() {
                moved.insert(address, room[0]);
            } else {
                show_copies(scope, body, live, index, room);
            }
        }
        body.replace_values(|it| moved.get(&it).copied().unwrap_or(it));
        // Julia's exceptions are jumps, after which the runtime puts the newest frame back.
        for exit in live.exits(body, Unwinding::Handler)?.leaving {
            let mut builder = scope.before(body, exit);
            let older = builder.load(Type::PTR, caller);
            builder.store(older, newest);
        }
        Ok(())
    }

    fn frames(&self, context: &Context, body: &Body) -> Vec<Frame> {
        let stores = Vec::from_iter(body.all_insts().filter_map(|inst| match body.view(inst) {
            View::Store { value, address } => Some((inst, value, address)),
            _ => None,
        }));
        let is_newest = |address: Value| {
            let call = address.as_inst().and_then(|it| body.call(context, it));
            call.is_some_and(|it| it.target_name() == Some(NEWEST.as_bytes()))
        };
        let changes = stores.iter().filter(|it| is_newest(it.2));
        let (links, unlinks): (Vec<_>, Vec<_>) =
            changes.partition(|it| body.defined_by(it.1, Opcode::Alloca).is_some());
        let frame = |&(link, address, _): &_| {
            let size = stores.iter().find(|it| it.2 == address)?.1;
            let count = body.int(context, size)? as u64 / 4;
            Some(Frame {
                address,
                slots: Run {
                    offset: HEADER,
                    count,
                    stride: WORD,
                    space: None,
                },
                links: vec![link],
                unlinks: unlinks.iter().map(|it: &(_, _, _)| it.0).collect(),
            })
        };
        links.iter().filter_map(frame).collect()
    }
}

/// The roots that some stack memory needs.
fn words(body: &Body, region: &Region) -> Result<u64, Diagnostic> {
    match region.object.address.as_inst() {
        Some(alloca) if region.extent == Extent::Dynamic => {
            let error =
                Diagnostic::error("julia/dynamic-roots", "a frame has a fixed number of roots");
            Err(error
                .at_inst(body, alloca)
                .help("move the `alloca` to the entry block"))
        }
        _ => Ok(region.object.runs.iter().map(|run| run.count).sum()),
    }
}

/// Memory with data between its references cannot lie in the frame, so the frame gets copies.
fn show_copies(scope: &Scope, body: &mut Body, live: &dyn Live, region: usize, slots: &[Value]) {
    let object = &live.regions()[region].object;
    if let (Some(_), Some(size)) = (object.address.as_inst(), object.size) {
        scope.clear(&mut scope.before(body, live.start()), object.address, size);
    }
    scope
        .before(body, live.start())
        .mark(object.address, "tenure.data");
    let offsets = object
        .runs
        .iter()
        .flat_map(|run| (0..run.count).map(|it| run.offset + it * run.stride));
    for safepoint in live.safepoints_of(region) {
        let mut builder = scope.before(body, safepoint);
        for (offset, &slot) in offsets.clone().zip(slots) {
            let field = builder.offset(object.address, offset as i64);
            let reference = builder.load(scope.reference_type(), field);
            builder.store(reference, slot);
        }
    }
}

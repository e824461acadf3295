//! A sixth kind of roots, and each way to get it wrong.

use tenure::Context;
use tenure::analysis::Run;
use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, Opcode, Type, Value, View};
use tenure::strategy::{BackEnd, Frame, Live, Reading, Scope, Unwinding};

use crate::{lower, moved, pipeline, program};

/// The frames of `mover.c`, with at most one mistake. Stack memory must be a single reference.
struct OwnFrames(&'static str);

macro_rules! back_ends {
    ($($name:literal),*) => {
        $(tenure::register_roots!($name, "For tests.", OwnFrames($name));)*
        const NAMES: &[&str] = &[$($name),*];
    };
}

back_ends!(
    "own-frames",
    "skips-spill",
    "gives-too-few-slots",
    "counts-too-few",
    "aliases-slots",
    "never-links",
    "never-unlinks",
    "never-clears",
    "ignores-memory",
    "writes-malformed-code",
    "does-nothing"
);

impl BackEnd for OwnFrames {
    fn reading(&self) -> Reading {
        Reading::Frames
    }

    fn emit(&self, scope: &Scope, body: &mut Body, live: &mut dyn Live) -> Result<(), Diagnostic> {
        let is = |mistake| self.0 == mistake;
        let values = live.assign_slots(body).len();
        let count = (values + live.regions().len()) as i64;
        if count == 0 || is("does-nothing") {
            return Ok(());
        }
        let builder = &mut scope.before(body, live.start());
        let words = 2 + count as u64;
        let frame = builder.local(scope.context.array_type(scope.reference_type(), words));
        if !is("never-clears") {
            scope.clear(builder, frame, 8 * words);
        }
        let newest = scope.variable(builder, "newest_frame", Type::PTR);
        let older = builder.load(Type::PTR, newest);
        builder.store(older, frame);
        let size = builder.int(Type::I64, count - i64::from(is("counts-too-few")));
        let field = builder.offset(frame, 8);
        builder.store(size, field);
        if !is("never-links") {
            builder.store(frame, newest);
        }
        let mut slots = Vec::from_iter((0..count).map(|it| builder.offset(frame, 16 + 8 * it)));
        let for_memory = slots.split_off(values);
        match self.0 {
            "aliases-slots" if values > 1 => slots[1] = builder.offset(slots[0], 0),
            "gives-too-few-slots" => _ = slots.pop(),
            "writes-malformed-code" => _ = builder.store(size, size),
            _ => {}
        }
        if !is("skips-spill") {
            live.spill(body, &slots)?;
        }
        for (region, slot) in live.regions().iter().zip(for_memory) {
            let is_moved = |it| it == region.object.address && !is("ignores-memory");
            body.replace_values(|it| if is_moved(it) { slot } else { it });
        }
        for exit in live.exits(body, Unwinding::Function)?.leaving {
            if !is("never-unlinks") {
                scope.before(body, exit).store(older, newest);
            }
        }
        Ok(())
    }

    fn frames(&self, context: &Context, body: &Body) -> Vec<Frame> {
        let stores = Vec::from_iter(body.all_insts().filter_map(|inst| match body.view(inst) {
            View::Store { value, address } => Some((inst, value, address)),
            _ => None,
        }));
        let changes = stores.iter().filter(|it| it.2.is_constant());
        let (links, unlinks): (Vec<_>, Vec<_>) =
            changes.partition(|it| body.defined_by(it.1, Opcode::Alloca).is_some());
        let frame = |&(link, address, _): &(_, Value, _)| {
            let is_field =
                |it| matches!(body.view(it), View::GetElementPtr { base, .. } if base == address);
            let count = body.int(context, stores.iter().find(|it| is_field(it.2))?.1)? as u64;
            Some(Frame {
                address,
                slots: Run {
                    offset: 16,
                    count,
                    stride: 8,
                    space: None,
                },
                links: vec![link],
                unlinks: unlinks.iter().map(|it: &(_, _, _)| it.0).collect(),
            })
        };
        links.iter().filter_map(frame).collect()
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_moving_collector_finds_every_root_in_frames_of_its_own() {
    let printed = moved("roots = 'own-frames'", &program("chain"));
    assert_eq!(printed, "3 2 1 9 faults=0");
}

#[test]
fn only_the_right_back_end_passes_the_checks() {
    let mut misjudged = Vec::new();
    for (name, moving) in NAMES.iter().flat_map(|&it| [(it, true), (it, false)]) {
        let keys = format!("roots = '{name}'\nmoving = {moving}");
        let verdicts = [
            pipeline(&keys).unwrap().check_strategy("s"),
            lower(&keys, &program("chain")).map(drop),
        ];
        for (check, verdict) in ["probe", "chain"].into_iter().zip(verdicts) {
            let findings = verdict.map_or_else(tenure::Error::into_findings, |()| Vec::new());
            if findings.is_empty() != (name == "own-frames")
                || findings.iter().any(|it| it.position.is_none())
            {
                let shown = Vec::from_iter(findings.iter().map(ToString::to_string));
                misjudged.push(format!("{name}, moving = {moving}, {check}: {shown:?}"));
            }
        }
    }
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

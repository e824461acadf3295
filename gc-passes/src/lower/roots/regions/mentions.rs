//! The lifetime markers and the direct accesses of each stack object.

use tenure_core::analysis::{Cfg, StackMemory};
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};

use super::lifetimes::Marker;
use crate::lower::scope::Scope;

/// Those of one object, in the order of the graph.
#[derive(Default)]
pub(super) struct Mentions {
    pub(super) markers: Vec<Marker>,
    /// Markers that name a part of it, or one of several objects.
    pub(super) vague_markers: Vec<Inst>,
    pub(super) accesses: Vec<Inst>,
    pub(super) is_copied: bool,
}

pub(super) struct Survey {
    pub(super) objects: Vec<Mentions>,
    /// Whether control can come back to a call by a path that the graph does not show.
    pub(super) returns_twice: bool,
    pub(super) restores_stack: bool,
}

impl Survey {
    pub(super) fn new(scope: &Scope, body: &Body, cfg: &Cfg, memory: &StackMemory) -> Self {
        let objects = memory.objects().iter().map(|_| Mentions::default());
        let mut survey = Self {
            objects: objects.collect(),
            returns_twice: false,
            restores_stack: false,
        };
        for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            let addresses = match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw, operands) => &operands[..1],
                (Opcode::Store, operands) => &operands[1..],
                _ => survey.visit_call(scope, body, memory, inst),
            };
            for (object, _) in addresses.iter().flat_map(|&it| memory.targets(it)) {
                survey.objects[object].accesses.push(inst);
            }
        }
        survey
    }

    /// Returns the operands through which it may access memory.
    fn visit_call<'a>(
        &mut self,
        scope: &Scope<'a>,
        body: &'a Body,
        memory: &StackMemory,
        inst: Inst,
    ) -> &'a [Value] {
        use Intrinsic::{AtomicMemcpy, AtomicMemmove, LifetimeEnd, LifetimeStart, Memcpy, Memmove};
        let Some(call) = body.call(scope.context, inst) else {
            return &[];
        };
        match (call.intrinsic(), call.arguments()) {
            (Some(which @ (LifetimeStart | LifetimeEnd)), &[ref size @ .., address]) => {
                let size = size.first().and_then(|&it| body.int(scope.context, it));
                let (size, starts) = (size.map(|it| it as u64), which == LifetimeStart);
                let is_plain = memory.targets(address).count() == 1;
                for (object, offset) in memory.targets(address) {
                    let is_whole = size.is_none() || size >= memory.objects()[object].size;
                    match is_plain && is_whole && offset == Some(0) {
                        true => self.objects[object].markers.push(Marker { inst, starts }),
                        false => self.objects[object].vague_markers.push(inst),
                    }
                }
                return &[];
            }
            (Some(Memcpy | Memmove | AtomicMemcpy | AtomicMemmove), &[_, from, ..]) => {
                for (object, _) in memory.targets(from) {
                    self.objects[object].is_copied = true;
                }
            }
            (Some(Intrinsic::StackRestore), _) => self.restores_stack = true,
            _ => self.returns_twice |= call.returns_twice(),
        }
        call.arguments()
    }
}

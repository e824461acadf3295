//! One function, with the facts that most rules need.

use std::ops::Range;

use tenure_core::Context;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::diagnostic::{Diagnostic, Location, excerpt};
use tenure_core::ir::{
    Block, Body, Call, Details, GlobalId, Inst, Intrinsic, Opcode, TailKind, Value,
};

use crate::codes::Code;
use crate::statepoint::{Relocation, live_values};

const UNREACHABLE: u32 = u32::MAX;

/// A body whose reachable instructions are numbered so that each follows all that dominate it.
pub(crate) struct Function<'a> {
    pub(crate) context: &'a Context,
    pub(crate) id: GlobalId,
    pub(crate) body: &'a Body,
    pub(crate) cfg: Cfg,
    pub(crate) dominators: Dominators,
    /// The reachable instructions, by position.
    pub(crate) insts: Vec<Inst>,
    /// The reachable calls, in the same order.
    pub(crate) calls: Vec<Call<'a>>,
    positions: Vec<u32>,
    spans: Vec<Range<u32>>,
    /// For each reachable call, its place in `calls` and the intrinsic that it calls.
    callees: Vec<Option<(u32, Option<Intrinsic>)>>,
    /// What each of `calls` relocates. Empty if none relocates anything.
    relocations: Vec<Option<Relocation>>,
}

impl<'a> Function<'a> {
    pub(crate) fn new(context: &'a Context, id: GlobalId, body: &'a Body) -> Self {
        let cfg = Cfg::new(body);
        let mut insts = Vec::with_capacity(body.inst_count());
        let mut calls = Vec::new();
        let mut positions = vec![UNREACHABLE; body.inst_count()];
        let mut spans = vec![0..0; body.block_count()];
        let mut callees = vec![None; body.inst_count()];
        for &block in cfg.order() {
            let start = insts.len() as u32;
            for inst in body.insts(block) {
                positions[inst.index()] = insts.len() as u32;
                insts.push(inst);
                if let Some(call) = body.call(context, inst) {
                    callees[inst.index()] = Some((calls.len() as u32, call.intrinsic()));
                    calls.push(call);
                }
            }
            spans[block.index()] = start..insts.len() as u32;
        }
        let mut function = Self {
            context,
            id,
            body,
            dominators: Dominators::new(&cfg),
            cfg,
            insts,
            calls,
            positions,
            spans,
            callees,
            relocations: Vec::new(),
        };
        function.relocations = function.find_relocations();
        function
    }

    /// The place of a reachable instruction in [`Function::insts`].
    #[inline]
    pub(crate) fn position(&self, inst: Inst) -> u32 {
        self.positions[inst.index()]
    }

    #[inline]
    pub(crate) fn is_reachable(&self, inst: Inst) -> bool {
        self.position(inst) != UNREACHABLE
    }

    /// The positions of a block's instructions.
    pub(crate) fn span(&self, block: Block) -> Range<u32> {
        self.spans[block.index()].clone()
    }

    /// The block of a reachable instruction.
    #[inline]
    pub(crate) fn block(&self, inst: Inst) -> Block {
        self.body.block_of(inst).unwrap_or(self.cfg.order()[0])
    }

    /// The last instruction of a reachable block.
    #[inline]
    pub(crate) fn terminator(&self, block: Block) -> Inst {
        self.insts[self.span(block).end as usize - 1]
    }

    /// Whether every path to `later` passes `earlier` first. Both are reachable.
    pub(crate) fn dominates(&self, earlier: Inst, later: Inst) -> bool {
        self.position(earlier) < self.position(later)
            && (self.dominators).dominates(self.block(earlier), self.block(later))
    }

    /// The intrinsic that a reachable instruction calls.
    #[inline]
    pub(crate) fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        self.callees[inst.index()]?.1
    }

    /// What a reachable `gc.relocate` refers to; `None` if its token or an index names nothing.
    #[inline]
    pub(crate) fn relocation(&self, inst: Inst) -> Option<Relocation> {
        *self
            .relocations
            .get(self.callees[inst.index()]?.0 as usize)?
    }

    #[inline]
    pub(crate) fn call(&self, inst: Inst) -> Option<Call<'a>> {
        match self.callees[inst.index()] {
            Some((place, _)) => Some(self.calls[place as usize]),
            None if self.is_reachable(inst) => None,
            None => self.body.call(self.context, inst),
        }
    }

    #[inline]
    pub(crate) fn details(&self, inst: Inst) -> &'a Details {
        self.context.details(self.body.details(inst))
    }

    #[inline]
    pub(crate) fn int(&self, value: Value) -> Option<i64> {
        self.body.int(self.context, value)
    }

    /// The values of a phi that come from reachable blocks, each with the terminator that sends it.
    pub(crate) fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Value, Inst)> {
        let edges = self.body.incoming(phi);
        let taken = edges.filter(|&(_, from)| self.cfg.is_reachable(from));
        taken.map(|(value, from)| (value, self.terminator(from)))
    }

    /// The `alloca` that an address is the start of, seen through casts and zero indices.
    pub(crate) fn alloca_behind(&self, address: Value) -> Option<Inst> {
        use Opcode::{AddrSpaceCast, Alloca, BitCast, GetElementPtr};
        let mut inst = address.as_inst()?;
        loop {
            let is_zero = |&index| self.int(index) == Some(0);
            let source = match (self.body.opcode(inst), self.body.operands(inst)) {
                (Alloca, _) => return Some(inst),
                (BitCast | AddrSpaceCast | GetElementPtr, [source, rest @ ..])
                    if rest.iter().all(is_zero) =>
                {
                    source.as_inst()?
                }
                _ => return None,
            };
            // A malformed body may cast a value to itself.
            inst = Some(source).filter(|&source| self.position(source) < self.position(inst))?;
        }
    }

    /// Whether the frame ends at an instruction. With a `musttail` call it ends there, not at the `ret`.
    pub(crate) fn is_exit(&self, inst: Inst) -> bool {
        let is_tail_call = |inst| {
            self.call(inst)
                .is_some_and(|call| call.details().tail == Some(TailKind::MustTail))
        };
        match self.body.opcode(inst) {
            Opcode::Ret => !self.body.previous(inst).is_some_and(is_tail_call),
            Opcode::Resume => true,
            _ => is_tail_call(inst),
        }
    }

    /// Where the input defines a value: for a parameter, at the `define`.
    pub(crate) fn definition(&self, value: Value) -> Option<Location> {
        match value.as_inst() {
            Some(inst) => self.body.location(inst),
            None => self.context.global(self.id).location,
        }
    }

    pub(crate) fn error(&self, code: Code, inst: Inst, message: impl Into<String>) -> Diagnostic {
        code.error(message).at_inst(self.body, inst)
    }

    /// The statepoint that a token stands for: itself, or the one invoke that unwinds to its pad.
    pub(crate) fn statepoint_of(&self, token: Value) -> Option<Call<'a>> {
        let mut inst = token.as_inst()?;
        if self.body.opcode(inst) == Opcode::LandingPad {
            let &[from] = self.cfg.predecessors(self.body.block_of(inst)?) else {
                return None;
            };
            inst = self.body.last(from)?;
        }
        let call = self.call(inst)?;
        (call.intrinsic() == Some(Intrinsic::Statepoint)).then_some(call)
    }

    /// What each call relocates. The relocates of one token mostly stand together.
    fn find_relocations(&self) -> Vec<Option<Relocation>> {
        let is_relocate = |call: &Call| call.intrinsic() == Some(Intrinsic::Relocate);
        if !self.calls.iter().any(is_relocate) {
            return Vec::new();
        }
        let mut latest = None;
        let relocations = self.calls.iter().map(|call| {
            let &[_, token, base, derived] = self.body.operands(call.inst()) else {
                return None;
            };
            if !is_relocate(call) {
                return None;
            }
            if latest.is_none_or(|(known, _, _)| known != token) {
                let statepoint = self.statepoint_of(token)?;
                latest = Some((token, statepoint.inst(), live_values(&statepoint)));
            }
            let (_, statepoint, live) = latest?;
            let listed = |index| live.get(usize::try_from(self.int(index)?).ok()?).copied();
            Some(Relocation {
                statepoint,
                base: listed(base)?,
                derived: listed(derived)?,
            })
        });
        relocations.collect()
    }
}

/// A global as a message names it.
pub(crate) fn describe_global(context: &Context, id: GlobalId) -> String {
    format!("`@{}`", excerpt(context.global(id).name()))
}

/// A call as a message names it.
pub(crate) fn describe_call(call: &Call) -> String {
    match call.target() {
        _ if call.intrinsic() == Some(Intrinsic::Statepoint) => "this statepoint".to_owned(),
        Some(id) => format!("the call of {}", describe_global(call.context(), id)),
        None => "this indirect call".to_owned(),
    }
}

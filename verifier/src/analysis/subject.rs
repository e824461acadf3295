//! A well-formed function seen under one strategy.

use std::cell::{OnceCell, RefCell, RefMut};
use std::ops::Deref;

use tenure_core::analysis::Groups;
use tenure_core::ir::{Attachment, Call, Inst, Intrinsic, Opcode, Symbol, Type, Value};
use tenure_core::strategy::{GcName, GcStrategy};

use super::frontiers::Frontiers;
use super::{Accesses, Safepoints, Survey};
use crate::function::Function;

/// Analyses that correct code seldom needs are made on first use.
pub(crate) struct Subject<'a> {
    function: &'a Function<'a>,
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) strategy: &'a dyn GcStrategy,
    judge: Option<GcName>,
    /// Whether each parameter and instruction is or contains a reference.
    holds: Vec<bool>,
    base_marker: OnceCell<Symbol>,
    collecting: OnceCell<Safepoints>,
    accesses: OnceCell<Accesses>,
    frontiers: OnceCell<RefCell<Frontiers>>,
    users: OnceCell<Groups<Inst>>,
    needed: OnceCell<Vec<bool>>,
}

impl<'a> Deref for Subject<'a> {
    type Target = Function<'a>;

    fn deref(&self) -> &Function<'a> {
        self.function
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn new(
        survey: &'a Survey,
        function: &'a Function,
        judge: Option<GcName>,
        strategy: &'a dyn GcStrategy,
    ) -> Self {
        let body = function.body;
        let insts = (0..body.inst_count()).map(|index| Inst::from_index(index).into());
        let mut last = (Type::VOID, false);
        let holds = body.params().chain(insts).map(|value: Value| {
            let ty = body.type_of(value);
            if matches!(
                ty,
                Type::VOID | Type::TOKEN | Type::I1 | Type::I32 | Type::I64
            ) {
                return false;
            }
            if ty != last.0 {
                last = (ty, strategy.holds_references(function.context, ty));
            }
            last.1
        });
        Self {
            function,
            survey,
            strategy,
            judge,
            holds: holds.collect(),
            base_marker: OnceCell::new(),
            collecting: OnceCell::new(),
            accesses: OnceCell::new(),
            frontiers: OnceCell::new(),
            users: OnceCell::new(),
            needed: OnceCell::new(),
        }
    }

    /// Whether a value that is not a constant is or contains a reference.
    #[inline]
    pub(crate) fn holds(&self, value: impl Into<Value>) -> bool {
        let index = self.body.local_index(value.into());
        index.is_some_and(|index| self.holds[index])
    }

    pub(crate) fn holds_any(&self) -> bool {
        self.holds.contains(&true)
    }

    /// Whether any value, a constant included, is a reference or a vector of them.
    pub(crate) fn is_reference(&self, value: impl Into<Value>) -> bool {
        self.strategy
            .is_reference(self.context, self.body.type_of(value))
    }

    /// The bytes of a reference.
    pub(crate) fn reference_size(&self) -> u64 {
        u64::from(self.survey.layout.pointer_bits(self.strategy.plain_space()) / 8)
    }

    /// Whether an instruction gives the result of an inlined allocator or read hook.
    pub(crate) fn is_marked_base(&self, inst: Inst) -> bool {
        let marker = || {
            *self
                .base_marker
                .get_or_init(|| self.context.symbol(Attachment::BASE))
        };
        let mut attachments = self.body.attachments(inst).iter();
        attachments.any(|held| held.kind != Symbol::DEBUG && held.kind == marker())
    }

    pub(crate) fn may_collect(&self, call: &Call) -> bool {
        self.survey.graph.may_collect(self.id, self.judge, call)
    }

    /// Every call that may collect, whether it is a statepoint or not.
    pub(crate) fn collecting_calls(&self) -> &Safepoints {
        self.collecting
            .get_or_init(|| Safepoints::among_calls(self, |call| self.may_collect(call)))
    }

    pub(crate) fn accesses(&self) -> &Accesses {
        self.accesses
            .get_or_init(|| Accesses::new(self, &self.survey.layout, self.strategy))
    }

    pub(super) fn frontiers(&self) -> RefMut<'_, Frontiers> {
        self.frontiers
            .get_or_init(|| Frontiers::new(self).into())
            .borrow_mut()
    }

    /// The reachable instructions that have `inst` as an operand, or that relocate it.
    pub(crate) fn users(&self, inst: Inst) -> &[Inst] {
        let users = self.users.get_or_init(|| {
            let mut uses = Vec::new();
            for &user in &self.insts {
                let relocated = self.relocation(user).map(|of| of.derived);
                let used = self.body.operands(user).iter().copied().chain(relocated);
                uses.extend(
                    used.filter_map(Value::as_inst)
                        .map(|used| (used.index() as u32, user)),
                );
            }
            Groups::new(self.body.inst_count(), &uses)
        });
        &users[inst.index()]
    }

    /// Calls `visit` with each operand of `inst`, and the instruction before which it is read.
    #[inline]
    pub(crate) fn for_each_input(&self, inst: Inst, mut visit: impl FnMut(Value, Inst)) {
        match self.body.opcode(inst) {
            Opcode::Phi => self
                .incoming(inst)
                .for_each(|(value, sender)| visit(value, sender)),
            _ => self
                .body
                .operands(inst)
                .iter()
                .for_each(|&value| visit(value, inst)),
        }
    }

    /// Whether an instruction has an effect, or a result that leads to one.
    pub(crate) fn is_needed(&self, inst: Inst) -> bool {
        self.needed.get_or_init(|| self.find_needed())[inst.index()]
    }

    fn find_needed(&self) -> Vec<bool> {
        use Intrinsic::{Relocate, SameObject};
        let is_pure = |inst| {
            self.body.opcode(inst).is_pure()
                || matches!(
                    self.intrinsic(inst),
                    Some(Relocate | Intrinsic::Result | SameObject)
                )
        };
        let mut needed = vec![false; self.body.inst_count()];
        let mut pending: Vec<_> = self
            .insts
            .iter()
            .copied()
            .filter(|&inst| !is_pure(inst))
            .collect();
        while let Some(inst) = pending.pop() {
            if !std::mem::replace(&mut needed[inst.index()], true) {
                self.for_each_input(inst, |value, _| pending.extend(value.as_inst()));
            }
        }
        needed
    }
}

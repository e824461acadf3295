//! What a back end is told of a function, and the shared algorithms that it may run on it.

use std::any::Any;

use crate::analysis::{Cfg, StackObject};
use crate::diagnostic::Diagnostic;
use crate::ir::{Block, Body, Inst, Value};
use crate::strategy::Reference;

/// The roots of one function. Call [`Live::exits`] last, since it changes the blocks.
pub trait Live {
    /// The calls that may collect.
    fn safepoints(&self) -> &[Inst];

    /// The bases that are live across any of them.
    fn values(&self) -> &[Value];

    /// Visits each safepoint with the bases that are live during it.
    fn each_set(&self, body: &Body, visit: &mut dyn FnMut(Inst, &[Value]));

    /// The stack memory that holds references and must be reported.
    fn regions(&self) -> &[Region];

    /// The safepoints at which a region lives, by its place in [`Live::regions`].
    fn safepoints_of(&self, region: usize) -> Vec<Inst>;

    /// Where a frame is set up: the first instruction after the `alloca`s.
    fn start(&self) -> Inst;

    /// Gives each of the values a slot, and returns the kind of each slot.
    fn assign_slots(&mut self, body: &Body) -> Vec<Reference>;

    /// Keeps each value in its slot across safepoints, and reloads it if objects move. `slots` are
    /// their addresses, which must hold null at [`Live::start`].
    fn spill(&mut self, body: &mut Body, slots: &[Value]) -> Result<(), Diagnostic>;

    /// The same for a back end that reports only the slots in use. It returns each safepoint with a
    /// bit for each of those, and the others need no null. With over 64 slots it is [`Live::spill`].
    #[doc(hidden)]
    fn spill_sparsely(
        &mut self,
        body: &mut Body,
        slots: &[Value],
    ) -> Result<Option<Vec<(Inst, u64)>>, Diagnostic>;

    /// The other way: has `relocator` rewrite each safepoint, and gives later uses its copies.
    fn relocate(
        &mut self,
        body: &mut Body,
        relocator: &mut dyn Relocator,
    ) -> Result<(), Diagnostic>;

    /// Makes every way out of the function explicit, and lists them.
    fn exits(&mut self, body: &mut Body, unwinding: Unwinding) -> Result<Exits, Diagnostic> {
        self.exits_where(body, unwinding, &|_| true)
    }

    /// The same where some instructions run without the frame, and so need no cleanup.
    #[doc(hidden)]
    fn exits_where(
        &mut self,
        body: &mut Body,
        unwinding: Unwinding,
        is_linked: &dyn Fn(Inst) -> bool,
    ) -> Result<Exits, Diagnostic>;

    /// For each block, whether it seldom runs. Ask before the blocks change.
    #[doc(hidden)]
    fn cold_blocks(&self, body: &Body) -> Vec<bool>;

    /// The sizes of the sets of [`Live::each_set`]: their sum, and the greatest.
    #[doc(hidden)]
    fn set_sizes(&self) -> (usize, usize);

    /// The values that are live at the start of a block.
    #[doc(hidden)]
    fn live_in(&self, block: Block) -> Vec<Value>;

    /// Counts the function among those that wanted relocates and got slots.
    #[doc(hidden)]
    fn note_fallback(&mut self);

    /// The function's graph.
    #[doc(hidden)]
    fn cfg(&self) -> &Cfg;

    /// The front end's own roots, where `llc` reports those.
    #[doc(hidden)]
    fn declared(&self) -> &[Declared];

    /// Hands over what the back end left for this thread, module and strategy, and keeps `new`.
    #[doc(hidden)]
    fn swap_cache(&mut self, new: Cache) -> Cache;
}

#[doc(hidden)]
pub type Cache = Option<Box<dyn Any + Send>>;

/// A root that the front end has declared with `llvm.gcroot`.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Declared {
    pub slot: Inst,
    pub call: Inst,
    pub metadata: Value,
}

/// Stack memory that holds references. It never holds garbage while it is reported.
#[derive(Debug, Clone)]
pub struct Region {
    /// The memory, and its references.
    pub object: StackObject,
    /// When it is to be reported.
    pub extent: Extent,
    /// An earlier region with the same runs, which never lives together with this one.
    pub alternates_with: Option<usize>,
}

/// When a [`Region`] is reported.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// At every safepoint.
    Function,
    /// Wherever it may live. At other times it holds nulls, so it may be reported there too.
    Blurred,
    /// Only between its lifetime markers, each given with whether it is a start.
    Scoped(Vec<(Inst, bool)>),
    /// From its `alloca`, whose size or place is not fixed, until that is freed. The back end nulls it.
    Dynamic,
}

/// Rewrites safepoints for [`Live::relocate`].
pub trait Relocator {
    /// Replaces a call with one that reports `live`, and returns a token for that.
    fn wrap(&mut self, body: &mut Body, call: Inst, live: &[Value]) -> Result<Inst, Diagnostic>;

    /// Writes before `anchor` the new copy of `old`, which was at `index` among the live. On an unwind
    /// edge, the token is the pad.
    fn copy(
        &mut self,
        body: &mut Body,
        token: Inst,
        index: usize,
        old: Value,
        anchor: Inst,
    ) -> Value;
}

/// Who unlinks a frame when an exception leaves its function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unwinding {
    /// The function: each call that may throw gets a cleanup.
    Function,
    /// The handler, or the runtime.
    Handler,
    /// `llc`, which does so at each `resume`, but misses an exception that no pad catches.
    Llc,
}

/// Where control leaves a function, or comes back.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Exits {
    /// Unlink the frame before each of these.
    pub leaving: Vec<Inst>,
    /// Before each of these an exception has arrived, perhaps past newer frames that are still linked.
    pub caught: Vec<Inst>,
}

//! The references that a coroutine holds without its frame: before that exists, and for its result.

use rustc_hash::FxHashSet;
use tenure_core::analysis::coroutine::{OUTSIDE_FRAME, Step, Ways};
use tenure_core::analysis::{Dominators, Groups};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{Anchors, cannot_lower, entry_alloca, keep_alive};
use tenure_core::ir::{Body, Builder, Inst, Opcode, Type, Value};
use tenure_core::strategy::Unwinding;

use super::Coroutine;
use super::phases::{Phases, When};
use super::registered::Registered;
use crate::lower::analysis::liveness::Liveness;
use crate::lower::roots::exits;
use crate::lower::scope::no_place_after;

/// Memory on the stack.
#[derive(Default)]
pub(super) struct Ramp {
    /// Roots until the frame exists.
    pub(super) early: Registered,
    /// Roots until the ramp returns.
    pub(super) lasting: Registered,
}

/// An instruction, and the position of one of its operands.
type Use = (Inst, u32);

/// A value that the frame cannot hold for all of its life.
struct Stranded<'a> {
    value: Value,
    uses: &'a [Use],
    /// Whether it is made before the frame.
    is_early: bool,
    /// Whether it is used where the frame may be gone.
    is_late: bool,
    /// Whether that may be after a resumed coroutine has freed it.
    is_carried: bool,
}

impl Ramp {
    /// Moves to the stack all the uses of `crossing` values that may lack the frame, and gives those
    /// that have it a value that is made after the frame. Returns the number of slots.
    pub(super) fn take_values(
        &mut self,
        coroutine: &Coroutine,
        body: &mut Body,
        crossing: &Liveness,
    ) -> Result<usize, Diagnostic> {
        let (scope, phases) = (coroutine.scope, coroutine.phases(body));
        let (uses, needs) = (uses_of(body, crossing), needs_without_frame(body, &phases));
        let mut safepoints = coroutine.safepoints.all().iter();
        let collects_early = safepoints.any(|&it| phases.of(it).may_be(When::PROLOGUE));
        let mut stranded = Vec::new();
        for (variable, &value) in crossing.values.iter().enumerate() {
            let need = body
                .local_index(value)
                .map(|it| needs[it])
                .unwrap_or_default();
            if need.may_be(When::UNSHELTERED) {
                let name = body.describe(value);
                let message = format!(
                    "{name} is needed where neither the coroutine's frame nor its first call may be left to hold it"
                );
                let help =
                    "use it before `llvm.coro.free` and any suspension, or after `llvm.coro.end`";
                return Err(cannot_lower(body, value, message).help(help));
            }
            let is_late = |&(user, _): &Use| {
                !phases.of(user).has_frame() && phases.of(user) != When::PROLOGUE
            };
            let it = Stranded {
                value,
                uses: &uses[variable],
                is_early: value
                    .as_inst()
                    .is_none_or(|it| phases.of(it) == When::PROLOGUE),
                is_late: uses[variable].iter().any(is_late),
                is_carried: need.may_be(When::FREED),
            };
            stranded.extend((it.is_early || it.is_late).then_some(it));
        }

        let lanes = |body: &Body, it: &Stranded| {
            scope
                .context
                .lane_count(body.type_of(it.value))
                .unwrap_or(1) as usize
        };
        let mut slots =
            [(&mut self.early, false), (&mut self.lasting, true)].map(|(memory, is_late)| {
                let members = stranded
                    .iter()
                    .filter(|it| it.is_late == is_late && (is_late || collects_early));
                let count = members.map(|it| lanes(body, it)).sum();
                if count == 0 {
                    return Vec::new().into_iter();
                }
                let mut builder = scope.before(body, coroutine.start);
                let array = memory.push_slots(scope, &mut builder, count, "kept");
                builder.mark(array, OUTSIDE_FRAME);
                Vec::from_iter((0..count as u32).map(|index| (array, index))).into_iter()
            });
        let total = slots.iter().map(ExactSizeIterator::len).sum();
        let mut rewrite = Rewrite {
            coroutine,
            phases: &phases,
            frees: coroutine.steps(body, Step::Free),
            dominators: Dominators::new(coroutine.cfg),
            anchors: Anchors::default(),
        };
        for it in &stranded {
            let home = Home(
                slots[usize::from(it.is_late)]
                    .by_ref()
                    .take(lanes(body, it))
                    .collect(),
            );
            rewrite.apply(body, it, &home)?;
        }
        Ok(total)
    }

    /// Forgets the memory that no collection can meet.
    pub(super) fn drop_unseen(&mut self, coroutine: &Coroutine, body: &Body) {
        let phases = coroutine.phases(body);
        let is_call =
            |&&it: &&Inst| Step::of(coroutine.scope.context, body, it) != Some(Step::Suspend);
        for (memory, when) in [
            (&mut self.early, When::PROLOGUE),
            (&mut self.lasting, When::IN_RAMP),
        ] {
            let mut calls = coroutine.safepoints.all().iter().filter(is_call);
            if !calls.any(|&it| phases.of(it).may_be(when)) {
                *memory = Registered::default();
            }
        }
    }

    /// Makes the memory known on entry, and unknown on every way out. Returns whether that took a pad.
    pub(super) fn publish(
        &self,
        coroutine: &Coroutine,
        body: &mut Body,
    ) -> Result<bool, Diagnostic> {
        if self.early.is_empty() && self.lasting.is_empty() {
            return Ok(false);
        }
        let (scope, (add, remove)) = (coroutine.scope, coroutine.hooks(body)?);
        let suspensions = coroutine.steps(body, Step::Suspend);
        // LLVM reads a `byval` parameter from the frame in any pad that a suspension can reach, so
        // calls that throw before the frame exists need a pad of their own.
        let phases = coroutine.phases(body);
        let is_early = |&it: &Inst| body.opcode(it).is_call() && phases.of(it) == When::PROLOGUE;
        let early = FxHashSet::from_iter(body.all_insts().filter(is_early));
        let (_, has_early_pad) =
            exits::make_explicit(scope, body, Unwinding::Function, &|it| early.contains(&it))?;
        let (exits, has_new_pad) =
            exits::make_explicit(scope, body, Unwinding::Function, &|_| true)?;
        for (memory, is_early) in [(&self.early, true), (&self.lasting, false)] {
            if memory.is_empty() {
                continue;
            }
            // The ramp shares its ways out with the code that runs later.
            let mut builder = scope.before(body, coroutine.start);
            let is_known = Flag::new(&mut builder);
            memory.add(scope, &mut builder, add);
            is_known.set(&mut builder, true);
            if is_early {
                memory.remove(scope, builder.at(coroutine.begin), remove);
                is_known.set(&mut builder, false);
            }
            for &suspend in &suspensions {
                let ways = Ways::of(scope.context, body, suspend).into_iter();
                let later = ways.flat_map(|it| {
                    [it.resume, it.destroy].map(|to| Some(to).filter(|&to| to != it.leave))
                });
                for first in Vec::from_iter(later.filter_map(|it| body.first_after_phis(it?))) {
                    is_known.set(&mut scope.before(body, first), false);
                }
                // Else LLVM may turn a suspension that resumes itself into a jump within the ramp.
                keep_alive(&mut scope.before(body, suspend), is_known.0);
            }
            for &exit in &exits.leaving {
                let mut builder = scope.before(body, exit);
                let condition = is_known.get(&mut builder);
                builder.when(condition, |builder| memory.remove(scope, builder, remove));
            }
        }
        Ok(has_early_pad || has_new_pad)
    }
}

/// A boolean on the stack. It is volatile, since LLVM would keep a value in the frame.
struct Flag(Value);

impl Flag {
    fn new(builder: &mut Builder) -> Self {
        let flag = entry_alloca(builder, Type::I1, "is_known");
        builder.mark(flag, OUTSIDE_FRAME);
        Self(flag)
    }

    fn set(&self, builder: &mut Builder, value: bool) {
        let value = builder.int(Type::I1, value.into());
        let store = builder.store(value, self.0);
        builder.make_volatile(store);
    }

    fn get(&self, builder: &mut Builder) -> Value {
        let value = builder.load(Type::I1, self.0);
        builder.make_volatile(value);
        value
    }
}

/// For each lane of a value, an array and an index. Addresses are made where they are used: LLVM
/// would keep any other in the frame.
struct Home(Vec<(Value, u32)>);

impl Home {
    fn address(builder: &mut Builder, ty: Type, (array, index): (Value, u32)) -> Value {
        let index = builder.int(Type::I32, index.into());
        builder.gep(builder.context().scalar_type(ty), array, &[index])
    }

    fn store(&self, builder: &mut Builder, value: Value) {
        let ty = builder.body().type_of(value);
        for (lane, &slot) in (0..).zip(&self.0) {
            let lanes = builder.context().lane_count(ty);
            let scalar = lanes.map_or(value, |_| builder.extract_lane(value, lane));
            let address = Self::address(builder, ty, slot);
            builder.store(scalar, address);
        }
    }

    /// A current copy of the value.
    fn load(&self, builder: &mut Builder, value: Value) -> Value {
        let (context, ty) = (builder.context(), builder.body().type_of(value));
        let mut whole = match self.0.is_empty() {
            true => builder.cast(Opcode::Freeze, value, ty),
            false => builder.zero(ty),
        };
        for (lane, &slot) in (0..).zip(&self.0) {
            let address = Self::address(builder, ty, slot);
            let scalar = builder.load(context.scalar_type(ty), address);
            whole = context
                .lane_count(ty)
                .map_or(scalar, |_| builder.insert_lane(whole, scalar, lane));
        }
        builder.body().name_after(whole, value);
        whole
    }
}

struct Rewrite<'a> {
    coroutine: &'a Coroutine<'a>,
    phases: &'a Phases,
    frees: Vec<Inst>,
    dominators: Dominators,
    anchors: Anchors,
}

impl Rewrite<'_> {
    fn apply(
        &mut self,
        body: &mut Body,
        stranded: &Stranded,
        home: &Home,
    ) -> Result<(), Diagnostic> {
        let (coroutine, value) = (self.coroutine, stranded.value);
        let scope = coroutine.scope;
        let after = value
            .as_inst()
            .map_or(Some(coroutine.start), |_| self.anchors.after(body, value));
        let after = after.ok_or_else(|| no_place_after(body, value))?;
        home.store(&mut scope.before(body, after), value);
        let with_frame = match stranded.is_early && self.precedes(body, value, coroutine.begin) {
            true => home.load(&mut scope.before(body, coroutine.after_set_up), value),
            false => value,
        };
        for &free in self.frees.iter().filter(|_| stranded.is_carried) {
            if self.phases.of(free).has_frame() && self.precedes(body, value, free) {
                home.store(&mut scope.before(body, free), with_frame);
            }
        }
        // Several edges from one block must bring a phi the same value.
        let mut loaded = rustc_hash::FxHashMap::default();
        for &(user, position) in stranded.uses {
            let sender = || body.last(body.operands(user)[position as usize + 1].as_block()?);
            let reader = body
                .defined_by(user.into(), Opcode::Phi)
                .and_then(|_| sender())
                .unwrap_or(user);
            body.operands_mut(user)[position as usize] = match self.phases.of(user).has_frame() {
                true => with_frame,
                false if home.0.is_empty() => value,
                false => *loaded
                    .entry(reader)
                    .or_insert_with(|| home.load(&mut scope.before(body, reader), value)),
            };
        }
        Ok(())
    }

    /// Whether every path to `later` defines `value` first.
    fn precedes(&self, body: &Body, value: Value, later: Inst) -> bool {
        let Some(inst) = value.as_inst() else {
            return true;
        };
        match (body.block_of(inst), body.block_of(later)) {
            (Some(first), Some(second)) if first != second => {
                self.dominators.dominates(first, second)
            }
            _ => std::iter::successors(Some(inst), |&it| body.next(it)).any(|it| it == later),
        }
    }
}

fn uses_of(body: &Body, crossing: &Liveness) -> Groups<Use> {
    let mut uses = Vec::new();
    for user in body.all_insts() {
        for (position, &operand) in (0..).zip(body.operands(user)) {
            uses.extend(crossing.variable(operand).map(|it| (it, (user, position))));
        }
    }
    Groups::new(crossing.values.len(), &uses)
}

/// For each value, by its local index, the phases of its uses that may lack the frame. A phi passes
/// on its own, since it needs nothing itself.
fn needs_without_frame(body: &Body, phases: &Phases) -> Vec<When> {
    let mut needs = vec![When::default(); body.local_count()];
    let is_phi = |it| body.opcode(it) == Opcode::Phi;
    let users = body
        .all_insts()
        .filter(|&it| phases.of(it).may_lack_frame() && !is_phi(it));
    let mut pending = Vec::from_iter(users.map(|it| (it, phases.of(it))));
    while let Some((user, when)) = pending.pop() {
        for &operand in body.operands(user) {
            if let Some(need) = body.local_index(operand).map(|it| &mut needs[it])
                && need.or(when) != *need
            {
                *need = need.or(when);
                let phi = operand
                    .as_inst()
                    .filter(|&it| is_phi(it) && phases.of(it).may_lack_frame());
                pending.extend(phi.map(|it| (it, *need)));
            }
        }
    }
    needs
}

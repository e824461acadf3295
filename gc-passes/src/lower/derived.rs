//! Leaves only bases live across safepoints.
//!
//! A derived pointer that would be is computed again from its base where it is used: by repeating
//! its arithmetic if that is short, and otherwise from its distance, which is an integer.

use crate::lower::prepare::is_funclet_pad;
use crate::lower::scope::cannot_lower;
use smallvec::SmallVec;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Builder, Bundle, Bytes, ConstantKind, Inst, Opcode, Type, Value};
use tenure_core::strategy::{InteriorPointers, Roots};

use crate::lower::bases::{Bases, convert, distance};
use crate::lower::liveness::{Liveness, Safepoints};
use crate::lower::scope::{Scope, after_definition, no_place_after};

/// The most instructions that are repeated at a use.
const LONGEST_REPEAT: usize = 3;

/// A bundle of our own, which pairs each derived pointer of `"deopt"` with its base until the
/// statepoint is made. As operands, both are kept current like any others.
pub(super) const PAIRS: &str = "tenure.pairs";

enum Recipe {
    /// These instructions, last first, each on the result of the one that follows in the list.
    Repeat(SmallVec<[Inst; LONGEST_REPEAT]>),
    Add(Value),
}

struct Derived {
    base: Value,
    recipe: Recipe,
    /// A copy that is right during one stretch between safepoints.
    copy: (u32, Value),
}

/// Returns how many pointers it derives again.
pub(super) fn derive_again(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    bases: &mut Bases,
) -> Result<usize, Diagnostic> {
    let mut may_cross = bases.movable_derived();
    if scope.strategy.spec().roots.uses_statepoints() {
        pair_deopt_operands(scope, body, safepoints, bases, &may_cross)?;
    }
    if !keep_distant_uses(body, cfg, safepoints, &mut may_cross) {
        return Ok(0);
    }
    let is_tracked = |value: Value| {
        value
            .as_inst()
            .is_some_and(|it| may_cross.get(it.index()) == Some(&true))
    };
    let liveness = Liveness::new(body, cfg, safepoints, is_tracked)?;
    let plan = |&value: &Value| plan(scope, body, bases, value);
    let mut derived = liveness
        .values
        .iter()
        .map(plan)
        .collect::<Result<Vec<_>, _>>()?;
    let mut stretch = 0;
    for &block in cfg.order().iter().filter(|_| !liveness.values.is_empty()) {
        stretch += 1;
        let mut next = body.first(block);
        while let Some(inst) = next {
            next = body.next(inst);
            let mut refresh = |body: &mut Body, user: Inst, position: usize| {
                if let Some(variable) = liveness.variable(body, body.operands(user)[position]) {
                    let ty = body.type_of(liveness.values[variable as usize]);
                    let copy =
                        derived[variable as usize].copy_before(scope, body, inst, ty, stretch);
                    body.operands_mut(user)[position] = copy;
                }
            };
            if body.opcode(inst) != Opcode::Phi {
                (0..body.operands(inst).len()).for_each(|position| refresh(body, inst, position));
            }
            for &(phi, position) in liveness.edge_uses[block.index()]
                .iter()
                .filter(|_| next.is_none())
            {
                refresh(body, phi, position as usize);
            }
            stretch += u32::from(safepoints.contains(inst));
            if let Some(variable) = liveness.variable(body, inst) {
                derived[variable as usize].copy = (stretch, inst.into());
            }
        }
    }
    Ok(derived.len())
}

/// Most derived pointers are used at once. Unmarks those, and returns whether any mark is left.
fn keep_distant_uses(
    body: &Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    marks: &mut Vec<bool>,
) -> bool {
    let mut born = vec![0; marks.len()];
    let mut distant = vec![false; marks.len()];
    let mut stretch = 0;
    for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
        let is_phi = body.opcode(inst) == Opcode::Phi;
        for used in body
            .operands(inst)
            .iter()
            .filter_map(|it| Some(it.as_inst()?.index()))
        {
            if marks.get(used) == Some(&true) && (is_phi || born[used] != stretch) {
                distant[used] = true;
            }
        }
        stretch += u32::from(safepoints.contains(inst) || body.opcode(inst).is_terminator());
        if let Some(birth) = born.get_mut(inst.index()) {
            *birth = stretch;
        }
    }
    *marks = distant;
    marks.contains(&true)
}

/// The position of the pointer that an instruction adds to or converts, if it can be repeated.
fn pointer_operand(body: &Body, inst: Inst) -> Option<usize> {
    match body.opcode(inst) {
        Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::BitCast => Some(0),
        // Of calls, only the likes of `llvm.ptrmask` give a derived pointer.
        Opcode::Call => Some(1),
        _ => None,
    }
}

fn plan(
    scope: &Scope,
    body: &mut Body,
    bases: &mut Bases,
    value: Value,
) -> Result<Derived, Diagnostic> {
    let base = bases.base_of(scope, body, value)?;
    let (mut steps, mut reached) = (SmallVec::new(), value);
    while let Some(inst) = reached
        .as_inst()
        .filter(|_| bases.is_derived(reached) && steps.len() < LONGEST_REPEAT)
        && let Some(position) = pointer_operand(body, inst)
    {
        steps.push(inst);
        reached = body.operands(inst)[position];
    }
    let recipe = if reached == base {
        Recipe::Repeat(steps)
    } else {
        let anchor = after_definition(body, value).ok_or_else(|| no_place_after(body, value))?;
        Recipe::Add(distance(
            scope,
            &mut scope.before(body, anchor),
            base,
            value,
        ))
    };
    Ok(Derived {
        base,
        recipe,
        copy: (0, value),
    })
}

impl Derived {
    fn copy_before(
        &mut self,
        scope: &Scope,
        body: &mut Body,
        user: Inst,
        ty: Type,
        stretch: u32,
    ) -> Value {
        if self.copy.0 == stretch {
            return self.copy.1;
        }
        let mut builder = scope.before(body, user);
        if scope.strategy.spec().roots == Roots::None {
            keep_alive(&mut builder, self.base);
        }
        let copy = match &self.recipe {
            Recipe::Add(offset) => {
                let base = convert(&mut builder, self.base, ty);
                builder.gep(Type::I8, base, &[*offset])
            }
            Recipe::Repeat(steps) => steps.iter().rev().fold(self.base, |pointer, &step| {
                let body = builder.body();
                let mut operands = SmallVec::<[Value; 4]>::from_slice(body.operands(step));
                operands[pointer_operand(body, step).unwrap_or_default()] = pointer;
                let (opcode, ty, details) =
                    (body.opcode(step), body.type_of(step), body.details(step));
                builder.inst(opcode, ty, details, &operands).into()
            }),
        };
        body.name_after(copy, self.copy.1);
        self.copy = (stretch, copy);
        copy
    }
}

/// Uses a reference in a way that costs no instruction and that no optimiser removes.
pub(super) fn keep_alive(builder: &mut Builder, reference: Value) {
    let context = builder.context();
    let ty = builder.body().type_of(reference);
    let lanes = context.lane_count(ty);
    let nothing = ConstantKind::InlineAsm(Bytes::from(&br#"sideeffect "", "r""#[..]));
    let nothing = builder.constant(context.intern_constant(Type::PTR, nothing, &[]));
    let user = context.function_type(Type::VOID, &[context.scalar_type(ty)]);
    for lane in 0..lanes.unwrap_or(1) {
        let scalar = lanes.map_or(reference, |_| builder.extract_lane(reference, lane));
        builder.call_indirect(user, nothing, &[scalar]);
    }
}

/// `llc` takes a reference in `"deopt"` for a base, unless a relocate says otherwise.
fn pair_deopt_operands(
    scope: &Scope,
    body: &mut Body,
    safepoints: &Safepoints,
    bases: &mut Bases,
    is_derived: &[bool],
) -> Result<(), Diagnostic> {
    for &inst in safepoints.all() {
        let state = body
            .call(scope.context, inst)
            .and_then(|call| call.bundle("deopt"));
        let is_derived = |value: &Value| {
            value
                .as_inst()
                .is_some_and(|it| is_derived.get(it.index()) == Some(&true))
        };
        let mut pairs = Vec::new();
        for derived in state
            .unwrap_or_default()
            .iter()
            .copied()
            .filter(is_derived)
            .collect::<Vec<_>>()
        {
            let (base, ty) = (bases.base_of(scope, body, derived)?, body.type_of(derived));
            pairs.extend([convert(&mut scope.before(body, inst), base, ty), derived]);
        }
        if pairs.is_empty() {
            continue;
        }
        let bundle = Bundle {
            tag: PAIRS.as_bytes().into(),
            len: pairs.len() as u32,
        };
        let details = scope
            .context
            .edit_details(body.details(inst), |it| it.call.bundles.push(bundle));
        let mut operands = body.operands(inst).to_vec();
        let end = operands.len()
            - if body.opcode(inst) == Opcode::Invoke {
                2
            } else {
                0
            };
        operands.splice(end..end, pairs);
        body.redefine(
            inst,
            body.opcode(inst),
            body.type_of(inst),
            details,
            &operands,
        );
    }
    Ok(())
}

/// No code can go on the edge into a funclet pad. Such functions also keep their stack slots, so
/// an interior pointer in one would be taken for a base.
pub(super) fn check_funclet_phis(
    scope: &Scope,
    cfg: &Cfg,
    body: &mut Body,
) -> Result<(), Diagnostic> {
    let is_pad = |&block: &_| {
        body.first_after_phis(block)
            .is_some_and(|it| is_funclet_pad(body.opcode(it)))
    };
    let mut pads = cfg.order().iter().copied().filter(is_pad).peekable();
    if pads.peek().is_none() || scope.strategy.spec().roots == Roots::None {
        return Ok(());
    }
    if let Some(phi) = pads
        .flat_map(|pad| body.phis(pad))
        .find(|&it| scope.holds_references(body.type_of(it)))
    {
        let error = cannot_lower(
            body,
            phi,
            "a reference cannot be reloaded on the edge into a funclet pad",
        );
        return Err(error.help("pass the reference through an `alloca` instead"));
    }
    if scope.strategy.spec().interior_pointers == InteriorPointers::Allow {
        return Ok(());
    }
    let mut bases = Bases::infer(scope, body, cfg);
    let mut parks_derived = |&inst: &Inst| match (body.opcode(inst), body.operands(inst)) {
        (Opcode::Store, &[value, slot]) => {
            body.defined_by(slot, Opcode::Alloca).is_some()
                && bases.is_derived(value)
                && !bases.peek(value).is_constant()
        }
        _ => false,
    };
    match body.all_insts().find(|inst| parks_derived(inst)) {
        Some(store) => Err(cannot_lower(
            body,
            store,
            "in a function with funclets, a stack slot cannot hold an interior pointer",
        )
        .help("keep the object in the slot, and compute the address where it is used")),
        None => Ok(()),
    }
}

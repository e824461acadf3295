//! Leaves only bases live across safepoints.
//!
//! A derived pointer that would be is computed again from its base where it is used: by repeating its
//! arithmetic if that is short, and otherwise from its distance, which is an integer. So is an address
//! in an integer or a raw pointer, wherever it is used as an address.

mod keep_alive;
mod recipe;

use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{Anchors, PAIRS, convert};
use tenure_core::ir::{Body, Bundle, DetailsId, Inst, Opcode, Value};

use self::recipe::Recipe;
use super::liveness::{Liveness, Safepoints};
use super::provenance::{AddressUses, Provenance};
use super::scope::Scope;
use super::ssa::Forwarding;

struct Derived {
    recipe: Recipe,
    /// A copy that is right during one stretch between safepoints.
    copy: (u32, Value),
}

/// Returns how many addresses it derives again.
pub(super) fn derive_again(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    provenance: &mut Provenance,
) -> Result<usize, Diagnostic> {
    if scope.strategy.roots().is_conservative() {
        keep_alive::show_bases(scope, body, cfg, provenance);
        return Ok(0);
    }
    if safepoints.all().is_empty() {
        return Ok(0);
    }
    if scope.strategy.roots().uses_statepoints() {
        pair_deopt_operands(scope, body, safepoints, provenance);
    }
    if !scope.strategy.moves() {
        keep_alive::outlive_calls(scope, body, safepoints, provenance);
    }
    let uses = AddressUses::find(scope, body, provenance);
    let mut may_cross = Vec::from_iter((0..body.inst_count()).map(|index| {
        let value = Inst::from_index(index).into();
        (provenance.is_derived(value) || provenance.unknown_behind(value).is_some())
            && (scope.is_reference(body.type_of(value)) || uses.has_value(value))
    }));
    keep_distant_uses(body, cfg, safepoints, &mut may_cross);
    for (index, crosses) in may_cross.iter_mut().enumerate().filter(|it| *it.1) {
        *crosses = !provenance.is_foreign(Inst::from_index(index).into());
    }
    if !may_cross.contains(&true) {
        return Ok(0);
    }
    let is_tracked = |value: Value| {
        value
            .as_inst()
            .is_some_and(|it| may_cross.get(it.index()) == Some(&true))
    };
    let numbers = set_numbers_apart(scope, body, &uses, is_tracked);
    let liveness = Liveness::new(body, cfg, safepoints, is_tracked)?;
    let mut anchors = Anchors::default();
    let plan = |&value: &Value| {
        let recipe = Recipe::of(scope, body, provenance, &mut anchors, value)?;
        Ok(recipe.map(|recipe| Derived {
            recipe,
            copy: (0, value),
        }))
    };
    let mut derived = liveness
        .values
        .iter()
        .map(plan)
        .collect::<Result<Vec<_>, Diagnostic>>()?;
    if derived.iter().any(Option::is_none) {
        let crossings = liveness.first_crossings(body, cfg, safepoints);
        let is_lost = |value| {
            liveness
                .variable(body, value)
                .is_some_and(|it| derived[it as usize].is_none())
        };
        report_lost(
            scope,
            body,
            provenance,
            crossings.into_iter().filter(|it| is_lost(it.0)),
        );
    }
    refresh_uses(scope, body, cfg, safepoints, &liveness, &mut derived);

    let mut forwarding = Forwarding::default();
    for alias in numbers {
        forwarding.set(alias, body.input(alias));
        body.remove(alias);
    }
    forwarding.apply(body);
    Ok(derived.iter().flatten().count())
}

/// Gives the uses of an address as a mere number an alias of it, so that they do not count. Returns the
/// aliases.
fn set_numbers_apart(
    scope: &Scope,
    body: &mut Body,
    uses: &AddressUses,
    is_tracked: impl Fn(Value) -> bool,
) -> Vec<Inst> {
    let (mut aliases, mut anchors) = (rustc_hash::FxHashMap::default(), Anchors::default());
    for user in Vec::from_iter(body.all_insts().filter(|_| !uses.is_empty())) {
        for position in 0..body.operands(user).len() {
            let value = body.operands(user)[position];
            if is_tracked(value)
                && uses.has_value(value)
                && !uses.has_use(user, position)
                && let Some(anchor) = anchors.after(body, value)
            {
                let (ty, mut builder) = (body.type_of(value), scope.before(body, anchor));
                let alias = || builder.inst(Opcode::Freeze, ty, DetailsId::default(), &[value]);
                let alias = *aliases.entry(value).or_insert_with(alias);
                body.operands_mut(user)[position] = alias.into();
            }
        }
    }
    aliases.into_values().collect()
}

fn refresh_uses(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    liveness: &Liveness,
    derived: &mut [Option<Derived>],
) {
    let mut stretch = 0;
    for &block in cfg.order().iter().filter(|_| !liveness.values.is_empty()) {
        stretch += 1;
        // The result of an `invoke` is born here, and so is its distance from its base.
        if let &[from] = cfg.predecessors(block)
            && let Some(invoke) = body.last(from)
            && let Some(known) = liveness
                .variable(body, invoke)
                .and_then(|it| derived[it as usize].as_mut())
        {
            known.copy = (stretch, invoke.into());
        }
        let mut next = body.first(block);
        while let Some(inst) = next {
            next = body.next(inst);
            let mut refresh = |body: &mut Body, user: Inst, position: usize| {
                let value = body.operands(user)[position];
                let variable = liveness.variable(body, value);
                if let Some(Derived { recipe, copy }) =
                    variable.and_then(|it| derived[it as usize].as_mut())
                {
                    if copy.0 != stretch {
                        *copy = (
                            stretch,
                            recipe.cook(scope, &mut scope.before(body, inst), value),
                        );
                    }
                    body.operands_mut(user)[position] = copy.1;
                }
            };
            if body.opcode(inst) != Opcode::Phi {
                (0..body.operands(inst).len()).for_each(|position| refresh(body, inst, position));
            }
            for &(phi, position) in liveness.edge_uses[block.index()]
                .iter()
                .take_while(|_| next.is_none())
            {
                refresh(body, phi, position as usize);
            }
            stretch += u32::from(safepoints.contains(inst));
            if let Some(known) = liveness
                .variable(body, inst)
                .and_then(|it| derived[it as usize].as_mut())
            {
                known.copy = (stretch, inst.into());
            }
        }
    }
}

/// Each cause is blamed once, however many values it spoils.
fn report_lost(
    scope: &Scope,
    body: &Body,
    provenance: &Provenance,
    lost: impl Iterator<Item = (Value, Inst)>,
) {
    let mut blamed = rustc_hash::FxHashSet::default();
    for (value, safepoint) in lost {
        if let Some(cause) = provenance
            .unknown_behind(value)
            .or(value.as_inst())
            .filter(|&it| blamed.insert(it))
        {
            let message = format!(
                "cannot tell which object {} belongs to, and it is needed as an address after a safepoint",
                body.describe(cause)
            );
            let help = "compute the address from a single reference, best with `getelementptr`, or after \
                        the safepoint; make a value that is a base or an immediate with `tenure.base`";
            let finding = Diagnostic::error("hidden-reference", message).at_inst(body, cause);
            scope.report(
                finding
                    .label(
                        body.location(safepoint),
                        "the object may move or be freed here",
                    )
                    .help(help),
            );
        }
    }
}

/// Most derived pointers are used at once. Unmarks those.
fn keep_distant_uses(body: &Body, cfg: &Cfg, safepoints: &Safepoints, marks: &mut Vec<bool>) {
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
}

/// `llc` takes a reference in `"deopt"` for a base, unless a relocate says otherwise.
fn pair_deopt_operands(
    scope: &Scope,
    body: &mut Body,
    safepoints: &Safepoints,
    provenance: &mut Provenance,
) {
    for &inst in safepoints.all() {
        let state = body
            .call(scope.context, inst)
            .and_then(|call| call.bundle("deopt"));
        let is_derived = |&value: &Value| {
            scope.is_reference(body.type_of(value))
                && provenance.is_derived(value)
                && !provenance.is_foreign(value)
        };
        let mut pairs = Vec::new();
        for derived in state
            .unwrap_or_default()
            .iter()
            .copied()
            .filter(is_derived)
            .collect::<Vec<_>>()
        {
            let (base, ty) = (
                provenance.base_of(scope, body, derived),
                body.type_of(derived),
            );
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
}

//! Leaves only bases live across safepoints.
//!
//! A derived pointer that would be is computed again from its base where it is used: by repeating its
//! arithmetic if that is short, and otherwise from its distance, which is an integer. So is an address
//! in an integer or a raw pointer, wherever it is used as an address.

mod deopt;
mod keep_alive;
mod recipe;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::Anchors;
use tenure_core::ir::{Body, DetailsId, Inst, Opcode, Places, Value};

use self::recipe::Recipe;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::provenance::{AddressUses, Provenance};
use crate::lower::analysis::ssa::{Forwarding, Variable};
use crate::lower::scope::Scope;

struct Derived {
    recipe: Recipe,
    /// A copy that is right during one stretch between safepoints.
    copy: (u32, Value),
}

/// Returns how many addresses it derives again.
pub(in crate::lower) fn derive_again(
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
        deopt::pair_with_bases(scope, body, safepoints, provenance);
    }
    let uses = AddressUses::find(scope, body, provenance);
    let mut may_cross = find_distant_uses(body, cfg, safepoints);
    for (index, crosses) in may_cross.iter_mut().enumerate().filter(|it| *it.1) {
        let value = Inst::from_index(index).into();
        *crosses = (provenance.is_derived(value) || provenance.unknown_behind(value).is_some())
            && (scope.is_reference(body.type_of(value)) || uses.has_value(value))
            && !provenance.is_foreign(value);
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
        let crossings = liveness.first_crossings();
        let is_lost = |value| {
            liveness
                .variable(value)
                .is_some_and(|it| derived[it as usize].is_none())
        };
        report_lost(
            scope,
            body,
            provenance,
            crossings.into_iter().filter(|it| is_lost(it.0)),
        );
    }
    if !derived.is_empty() {
        refresh_uses(scope, body, cfg, safepoints, &liveness, &mut derived);
    }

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
    if uses.is_empty() {
        return Vec::new();
    }
    let (mut aliases, mut anchors) = (FxHashMap::default(), Anchors::default());
    for user in Vec::from_iter(body.all_insts()) {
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
    for &block in cfg.order() {
        stretch += 1;
        // The result of an `invoke` is born here, and so is its distance from its base.
        if let &[from] = cfg.predecessors(block)
            && let Some(invoke) = body.last(from)
            && let Some(known) = liveness
                .variable(invoke)
                .and_then(|it| derived[it as usize].as_mut())
        {
            known.copy = (stretch, invoke.into());
        }
        let mut next = body.first(block);
        while let Some(inst) = next {
            next = body.next(inst);
            let mut refresh = |body: &mut Body, variable: Variable| {
                let value = liveness.values[variable as usize];
                let Some(Derived { recipe, copy }) = &mut derived[variable as usize] else {
                    return value;
                };
                if copy.0 != stretch {
                    let builder = &mut scope.before(body, inst);
                    *copy = (stretch, recipe.cook(scope, builder, value));
                }
                copy.1
            };
            if body.opcode(inst) != Opcode::Phi {
                liveness.replace_uses(body, inst, &mut refresh);
            }
            if next.is_none() {
                liveness.replace_edge_uses(body, block, refresh);
            }
            stretch += u32::from(safepoints.contains(inst));
            if let Some(known) = liveness
                .variable(inst)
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
    let mut blamed = FxHashSet::default();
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

/// For each instruction, whether it is used beyond its own stretch between safepoints and branches.
/// Most derived pointers are not.
fn find_distant_uses(body: &Body, cfg: &Cfg, safepoints: &Safepoints) -> Vec<bool> {
    let places = Places::of_locals(body);
    let mut born = vec![0; places.count() + 1];
    let mut distant = vec![false; born.len()];
    let mut stretch = 0;
    for &block in cfg.order() {
        for inst in body.insts(block) {
            let opcode = body.opcode(inst);
            for &operand in body.operands(inst) {
                let used = places.of(operand).min(places.count());
                distant[used] |= (opcode == Opcode::Phi) | (born[used] != stretch);
            }
            stretch += u32::from(safepoints.contains(inst) | opcode.is_terminator());
            born[places.of(inst.into())] = stretch;
        }
    }
    distant.truncate(places.count());
    distant.split_off(body.params().len())
}

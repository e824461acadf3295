//! Runs a strategy's own passes, and checks what its code has written.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, Inst, Opcode, Value};
use tenure_core::strategy::{Facts, Moment, Reference, Stage};

use super::scope::Scope;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::provenance::{Provenance, constant_offset};

/// Finds the first fault in the form of a body that a strategy has changed.
pub type FormCheck = fn(&Context, GlobalId, &Body) -> Option<Diagnostic>;

/// `part` says what has changed the body.
pub(super) fn check_form(
    scope: &Scope,
    body: &Body,
    part: impl FnOnce() -> String,
) -> Result<(), Diagnostic> {
    let Some(fault) =
        (scope.shared.form_check).and_then(|check| check(scope.context, scope.function, body))
    else {
        return Ok(());
    };
    let message = format!(
        "the strategy's {} left malformed code: {}",
        part(),
        fault.message
    );
    Err(Diagnostic::error("invalid-strategy", message).at(fault.location))
}

/// Slots that overlap would give one value in place of another. The verifier cannot tell, since both
/// are good references.
pub(super) fn check_slots(
    scope: &Scope,
    body: &Body,
    kinds: &[Reference],
    addresses: &[Value],
) -> Result<(), Diagnostic> {
    let extent = |(&address, kind): (&Value, &Reference)| {
        let step = |&(address, offset): &(Value, i64)| {
            let gep = body.defined_by(address, Opcode::GetElementPtr)?;
            let (&base, more) = (
                body.operands(gep).first()?,
                constant_offset(scope, body, gep)?,
            );
            Some((base, offset.checked_add(more)?))
        };
        let steps = std::iter::successors(Some((address, 0)), step);
        let (base, start) = steps.take(body.inst_count()).last()?;
        Some((base, start, start.saturating_add((kind.bits / 8).into())))
    };
    let mut extents = Vec::from_iter(addresses.iter().zip(kinds).filter_map(extent));
    extents.sort_unstable();
    let (given, needed) = (addresses.len(), kinds.len());
    let fault = if given != needed {
        format!("{given} slots where {needed} are needed")
    } else if (extents.array_windows())
        .any(|[(base, _, end), (next, start, _)]| base == next && start < end)
    {
        "two slots that overlap".to_owned()
    } else {
        return Ok(());
    };
    let message = format!("the roots `{}` give {fault}", scope.strategy.roots().name());
    Err(Diagnostic::error("invalid-strategy", message))
}

/// Returns whether the strategy has a pass at this moment.
pub(super) fn run(scope: &Scope, body: &mut Body, moment: Moment) -> Result<bool, Diagnostic> {
    if !scope.strategy.passes().contains(&moment) {
        return Ok(false);
    }
    let collects = |body: &Body| body.all_insts().find(|&it| scope.is_safepoint(body, it));
    let is_planned = !matches!(
        moment,
        Moment::Before(Stage::Prepare | Stage::Plan) | Moment::After(Stage::Prepare)
    );
    let is_leaf = is_planned && collects(body).is_none();
    let facts = Snapshot {
        scope,
        body: RefCell::new(body.clone()),
        sets: OnceCell::new(),
        provenance: RefCell::new(None),
    };
    scope.strategy.run_pass(moment, scope, body, &facts)?;
    let name = || match moment {
        Moment::Before(stage) => format!("pass before `{}`", stage.name()),
        Moment::After(stage) => format!("pass after `{}`", stage.name()),
    };
    check_form(scope, body, name)?;
    match collects(body).filter(|_| is_leaf) {
        None => Ok(true),
        Some(call) => {
            let message = format!(
                "the strategy's {} adds a safepoint to a function that had none",
                name()
            );
            let error = Diagnostic::error("invalid-strategy", message).at_inst(body, call);
            Err(error.help("its callers may take it for a leaf: add the call before the plan"))
        }
    }
}

/// Few passes ask, so each analysis is made on first use.
struct Snapshot<'a> {
    scope: &'a Scope<'a>,
    body: RefCell<Body>,
    sets: OnceCell<FxHashMap<Inst, Vec<Value>>>,
    provenance: RefCell<Option<Provenance>>,
}

impl Facts for Snapshot<'_> {
    fn live_across(&self, safepoint: Inst) -> Vec<Value> {
        let sets = self.sets.get_or_init(|| {
            let (scope, body, mut sets) = (self.scope, &*self.body.borrow(), FxHashMap::default());
            let (cfg, all) = (
                Cfg::new(body),
                Safepoints::find(body, |it| scope.is_safepoint(body, it)),
            );
            // Past the limit of its size, lowering fails anyway.
            if let Ok(liveness) = Liveness::new(body, &cfg, &all, |it| {
                scope.holds_references(body.type_of(it))
            }) {
                liveness.each_set(body, &cfg, &all, &mut |call, live| {
                    _ = sets.insert(call, live.to_vec())
                });
            }
            sets
        });
        sets.get(&safepoint).cloned().unwrap_or_default()
    }

    fn base_of(&self, reference: Value) -> Option<Value> {
        let (body, provenance) = (
            &mut *self.body.borrow_mut(),
            &mut *self.provenance.borrow_mut(),
        );
        let provenance = provenance.get_or_insert_with(|| {
            let cfg = Cfg::new(body);
            Provenance::new(self.scope, body, &cfg)
        });
        let is_old = |value: Value| {
            value
                .as_inst()
                .is_none_or(|it| it.index() < body.inst_count() && body.block_of(it).is_some())
        };
        let is_known = is_old(reference)
            && !reference.is_constant()
            && self.scope.is_reference(body.type_of(reference));
        let base = (is_known && provenance.unknown_behind(reference).is_none())
            .then(|| provenance.peek(reference))?;
        (is_old(base) && !base.is_constant()).then_some(base)
    }
}

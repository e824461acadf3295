//! What the code of a module does to its variables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::callees::{Callees, Loan, registers};
use super::super::places::{Offsets, Places};
use super::super::{Run, Subject};
use super::{Survey, Unlistable};
use crate::analysis::Cfg;
use crate::ir::{
    Body, Call, Constant, GlobalId, Inst, Intrinsic, ModuleId, Opcode, Type, Value, attr,
};
use crate::parallel::{self, FUNCTIONS_AT_ONCE};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// References are read or written, among this many bytes.
    References {
        run: Result<Run, Unlistable>,
        size: u64,
        written: bool,
    },
    /// This many bytes of something else are written, this far on.
    Data { offset: u64, size: u64 },
    /// An integer that was just loaded is written, as when an optimiser shrinks a small copy.
    Copied { size: u64 },
    /// A callee gets the address.
    Lent { is_registered: bool },
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Access {
    pub(super) site: (GlobalId, Inst),
    pub(super) offsets: Offsets,
    pub(super) effect: Effect,
}

/// The accesses to each variable, in the order of the code. Lowered functions have had their say.
pub(super) fn of_variables(
    survey: &Survey,
    module: ModuleId,
    variables: &[GlobalId],
) -> FxHashMap<GlobalId, Vec<Access>> {
    let (context, variables) = (survey.context, FxHashSet::from_iter(variables));
    let unlowered = context
        .bodies(module)
        .filter(|it| !context.is_lowered(it.0));
    let place = |it| (survey.layout.place_of(context, it)).filter(|it| variables.contains(&it.0));
    let users = parallel::map(Vec::from_iter(unlowered), FUNCTIONS_AT_ONCE, |user| {
        (user.1.constants().any(|it| place(it).is_some())).then_some(user)
    });
    let users = Vec::from_iter(users.into_iter().flatten());
    let takes_pointer = |callee: GlobalId| {
        let body = context.global(callee).body();
        body.is_some_and(|body| body.params().any(|it| body.type_of(it) == Type::PTR))
    };
    let lenders = users.iter().filter(|(_, body)| {
        body.constants()
            .filter_map(|it| context.as_global(it))
            .any(takes_pointer)
    });
    let callees = Callees::new(
        context,
        survey.layout,
        &Vec::from_iter(lenders.map(|it| it.0)),
    );
    let found = parallel::map(users, FUNCTIONS_AT_ONCE, |(function, body)| {
        in_function(survey, &callees, function, body, place)
    });
    let mut accesses = FxHashMap::<_, Vec<_>>::default();
    for (variable, access) in found.into_iter().flatten() {
        accesses.entry(variable).or_default().push(access);
    }
    accesses
}

fn in_function(
    survey: &Survey,
    callees: &Callees,
    function: GlobalId,
    body: &Body,
    place: impl Fn(Constant) -> Option<(GlobalId, i64)> + Copy,
) -> Vec<(GlobalId, Access)> {
    let Survey {
        context,
        layout,
        strategy,
        ..
    } = *survey;
    let subject = Subject {
        context,
        layout,
        strategy,
        function,
        body,
        cfg: &Cfg::new(body),
    };
    let (mut origins, mut seen) = (Vec::new(), FxHashSet::default());
    for inst in subject.insts() {
        let name = body.call(context, inst).and_then(|it| it.target_name());
        let is_own_copy = name.is_some_and(|it| it.starts_with(b"llvm.threadlocal.address"));
        for &operand in body.operands(inst) {
            let pointer = if is_own_copy { inst.into() } else { operand };
            if let Some(place) = body.constant(operand).and_then(place)
                && seen.insert(pointer)
            {
                origins.push((pointer, place));
            }
        }
    }
    let pointers = origins.iter().map(|origin| origin.0);
    let mut walk = Walk {
        survey,
        callees,
        function,
        body,
        places: Places::trace(subject, callees, pointers),
        origins,
        found: Vec::new(),
    };
    subject.insts().for_each(|inst| walk.visit(inst));
    walk.found
}

struct Walk<'a> {
    survey: &'a Survey<'a>,
    callees: &'a Callees,
    function: GlobalId,
    body: &'a Body,
    /// The objects of `places`: each is an offset into a variable.
    origins: Vec<(Value, (GlobalId, i64))>,
    places: Places,
    found: Vec<(GlobalId, Access)>,
}

impl Walk<'_> {
    fn note(&mut self, inst: Inst, address: Value, effect: Effect) {
        let Survey {
            context, strategy, ..
        } = *self.survey;
        let is_managed = strategy.is_reference(context, self.body.type_of(address));
        for &(origin, offsets) in self.places.of(address) {
            let (variable, start) = self.origins[origin].1;
            let offsets = offsets.plus(Offsets::exactly(start));
            // Objects that are carved from a variable are the collector's to scan.
            if !is_managed || offsets.exact().is_some() {
                let site = (self.function, inst);
                self.found.push((
                    variable,
                    Access {
                        site,
                        offsets,
                        effect,
                    },
                ));
            }
        }
    }

    fn references(&mut self, inst: Inst, address: Value, ty: Type, written: bool) {
        if self.places.of(address).is_empty() || !self.survey.holds_references(ty) {
            return;
        }
        let size = self.survey.layout.access_size(self.survey.context, ty);
        let runs = self.survey.runs_of(ty);
        let mut note = |run| self.note(inst, address, Effect::References { run, size, written });
        match runs {
            Ok(runs) => runs.into_iter().map(Ok).for_each(note),
            Err(reason) => note(Err(reason)),
        }
    }

    fn lend(&mut self, inst: Inst, address: Value, loan: &Loan) {
        let (size, written) = (self.survey.word, true);
        let scattered = loan.is_irregular.then_some(Err(Unlistable::Irregular));
        for run in loan.references.iter().copied().map(Ok).chain(scattered) {
            self.note(inst, address, Effect::References { run, size, written });
        }
        for &(offset, size) in &loan.data {
            self.note(inst, address, Effect::Data { offset, size });
        }
    }

    fn write(&mut self, inst: Inst, address: Value, value: Value) {
        let (context, ty) = (self.survey.context, self.body.type_of(value));
        if self.survey.holds_references(ty) {
            self.references(inst, address, ty, true);
        } else if !self
            .body
            .constant(value)
            .is_some_and(|it| context.is_blank(it))
        {
            let size = self.survey.layout.access_size(context, ty);
            let effect = match self.may_be_copied_reference(value) {
                true => Effect::Copied { size },
                false => Effect::Data { offset: 0, size },
            };
            self.note(inst, address, effect);
        }
    }

    fn may_be_copied_reference(&self, value: Value) -> bool {
        let Survey { context, word, .. } = *self.survey;
        let is_word = self.body.type_of(value) == context.int_type(8 * word as u32);
        let load = self
            .body
            .defined_by(value, Opcode::Load)
            .filter(|_| is_word);
        load.is_some_and(|load| {
            let source = self.type_at(self.body.accessed(load));
            source.is_none_or(|ty| self.survey.holds_references(ty))
        })
    }

    fn visit(&mut self, inst: Inst) {
        let body = self.body;
        match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Load, &[address]) => self.references(inst, address, body.type_of(inst), false),
            (Opcode::Store, &[value, address])
            | (Opcode::CmpXchg | Opcode::AtomicRmw, &[address, .., value]) => {
                self.write(inst, address, value);
            }
            _ => {
                if let Some(call) = body.call(self.survey.context, inst) {
                    self.visit_call(&call);
                }
            }
        }
    }

    fn visit_call(&mut self, call: &Call) {
        use Intrinsic::{AtomicMemcpy, AtomicMemmove, Masked, Memcpy, Memmove};
        let (context, inst) = (self.survey.context, call.inst());
        match (call.intrinsic(), call.arguments()) {
            (Some(Memcpy | Memmove | AtomicMemcpy | AtomicMemmove), &[to, from, size, ..]) => {
                if let Some(ty) = self.copied_type(from, size) {
                    self.references(inst, to, ty, true);
                }
                if let Some(ty) = self.copied_type(to, size) {
                    self.references(inst, from, ty, false);
                }
                self.note(
                    inst,
                    to,
                    Effect::Lent {
                        is_registered: false,
                    },
                );
            }
            (Some(Masked), &[value, address, ..]) if self.body.type_of(inst) == Type::VOID => {
                if self.survey.holds_references(self.body.type_of(value)) {
                    self.write(inst, address, value);
                }
            }
            (Some(_), _) => {}
            (None, arguments) => {
                let summary = self.callees.of(call);
                for (position, &argument) in arguments.iter().enumerate() {
                    if self.places.of(argument).is_empty() {
                        continue;
                    }
                    let loan = summary.and_then(|it| it.loans.get(position));
                    let is_registered = loan.map_or_else(|| registers(call), |it| it.registers);
                    self.note(inst, argument, Effect::Lent { is_registered });
                    if let Some(loan) = loan {
                        self.lend(inst, argument, loan);
                    }
                    let attributes = call.details().attributes.param(position);
                    if let Some(ty) = context.type_attribute(attributes, attr::SRET) {
                        self.references(inst, argument, ty, true);
                    }
                }
            }
        }
    }

    /// The type of the local or the global that has this address.
    fn type_at(&self, address: Value) -> Option<Type> {
        let (context, body) = (self.survey.context, self.body);
        match body.defined_by(address, Opcode::Alloca) {
            Some(alloca) => context.details(body.details(alloca)).ty,
            None => Some(
                context
                    .global(context.as_global(body.constant(address)?)?)
                    .value_type,
            ),
        }
    }

    /// The type of a local or a global that has references and is copied whole.
    fn copied_type(&self, address: Value, size: Value) -> Option<Type> {
        let Survey {
            context, layout, ..
        } = *self.survey;
        let ty = self.type_at(address)?;
        let is_whole = self.body.int(context, size)? as u64 == layout.size_of(context, ty);
        (is_whole && self.survey.holds_references(ty)).then_some(ty)
    }
}

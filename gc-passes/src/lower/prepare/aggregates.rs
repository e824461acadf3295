//! Takes the references out of struct and array values.
//!
//! Such a value becomes a carrier, which has its data and null for each reference, and one SSA value
//! for each reference. Where the whole is needed, as by a call or a store, it is put together again.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::Cfg;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::after_definition;
use tenure_core::ir::{Body, Builder, Inst, Opcode, Type, TypeKind, Value};

use crate::lower::analysis::ssa::Forwarding;
use crate::lower::scope::{Scope, no_place_after};

/// The most references in one value that has to be taken apart.
const MAX_LEAVES: usize = 1024;

/// A reference, or a vector of them, inside a value.
struct Leaf {
    path: Vec<u32>,
    ty: Type,
}

/// The references in a value, in order.
fn leaves(scope: &Scope, body: &Body, value: Value) -> Result<Vec<Leaf>, Diagnostic> {
    let context = scope.context;
    let mut found = Vec::new();
    let mut pending = vec![Leaf {
        path: Vec::new(),
        ty: body.type_of(value),
    }];
    while let Some(part) = pending.pop() {
        let members = match context.type_shape(part.ty) {
            TypeKind::Struct { fields, .. } => fields.len() as u64,
            TypeKind::Array { len, .. } => (*len).min(MAX_LEAVES as u64 + 1),
            _ => {
                found.push(part);
                continue;
            }
        };
        pending.extend((0..members).rev().filter_map(|index| {
            let ty = context
                .member_type(part.ty, index)
                .filter(|&ty| scope.holds_references(ty))?;
            let path = [&part.path[..], &[index as u32]].concat();
            Some(Leaf { path, ty })
        }));
        if found.len() + pending.len() > MAX_LEAVES {
            let message = format!("this value holds more than {MAX_LEAVES} references");
            let error = Diagnostic::error("limit-exceeded", message)
                .help("keep it in memory, and load the members that are needed");
            return Err(error.at(value.as_inst().and_then(|inst| body.location(inst))));
        }
    }
    Ok(found)
}

/// The leaves that lie under a member.
fn under(leaves: &[Leaf], path: &[u32]) -> Range<usize> {
    let start = leaves.partition_point(|leaf| *leaf.path < *path);
    start..start + leaves[start..].partition_point(|leaf| leaf.path.starts_with(path))
}

#[derive(Clone)]
struct Parts {
    carrier: Value,
    references: Vec<Value>,
}

struct Splitter<'a> {
    scope: &'a Scope<'a>,
    body: &'a mut Body,
    parts: FxHashMap<Value, Parts>,
    shapes: FxHashMap<Type, Rc<[Leaf]>>,
    forwarding: Forwarding,
}

fn is_transparent(opcode: Opcode) -> bool {
    use Opcode::{ExtractValue, Freeze, InsertValue, Phi, Select};
    matches!(opcode, ExtractValue | InsertValue | Phi | Select | Freeze)
}

/// The loaded or returned aggregates that need no splitting: they are only read or passed on, and
/// that before any other call.
fn short_lived(scope: &Scope, body: &Body, cfg: &Cfg) -> FxHashSet<Value> {
    let (mut stretches, mut stretch) = (FxHashMap::default(), 0);
    let insts = || cfg.order().iter().flat_map(|&block| body.insts(block));
    for inst in insts() {
        let opcode = body.opcode(inst);
        let reads_leaf =
            opcode == Opcode::ExtractValue && !scope.is_aggregate_of_references(body.type_of(inst));
        for operand in body.operands(inst) {
            let is_simple = reads_leaf || !is_transparent(opcode);
            if stretches
                .get(operand)
                .is_some_and(|&born| born != stretch || !is_simple)
            {
                stretches.remove(operand);
            }
        }
        let ends_stretch = opcode.is_terminator() || scope.may_become_safepoint(body, inst);
        stretch += usize::from(ends_stretch);
        let is_source = !is_transparent(opcode) && !opcode.is_terminator();
        if is_source && scope.is_aggregate_of_references(body.type_of(inst)) {
            stretches.insert(Value::from(inst), stretch);
        }
    }
    for phi in insts().filter(|&inst| body.opcode(inst) == Opcode::Phi) {
        for operand in body.operands(phi) {
            stretches.remove(operand);
        }
    }
    stretches.into_keys().collect()
}

pub(super) fn split_aggregates(
    scope: &Scope,
    body: &mut Body,
    cfg: &Cfg,
) -> Result<(), Diagnostic> {
    let whole = short_lived(scope, body, cfg);
    let insts: Vec<Inst> = cfg
        .order()
        .iter()
        .flat_map(|&block| body.insts(block))
        .collect();
    let used: FxHashSet<Value> = insts
        .iter()
        .flat_map(|&inst| body.operands(inst))
        .copied()
        .filter(|&value| scope.is_aggregate_of_references(body.type_of(value)))
        .collect();
    let mut splitter = Splitter {
        scope,
        body,
        parts: FxHashMap::default(),
        shapes: FxHashMap::default(),
        forwarding: Forwarding::default(),
    };
    for param in splitter.body.params().filter(|param| used.contains(param)) {
        splitter.split_source(param)?;
    }
    let mut phis = Vec::new();
    for inst in insts {
        let opcode = splitter.body.opcode(inst);
        let is_aggregate = scope.is_aggregate_of_references(splitter.body.type_of(inst));
        match opcode {
            Opcode::Phi if is_aggregate => phis.push((inst, splitter.split_phi(inst)?)),
            Opcode::ExtractValue => splitter.split_extract(inst)?,
            Opcode::InsertValue if is_aggregate => splitter.split_insert(inst)?,
            Opcode::Select | Opcode::Freeze if is_aggregate => splitter.split_by_member(inst)?,
            _ => {
                splitter.rebuild_operands(inst)?;
                if used.contains(&inst.into()) && !whole.contains(&inst.into()) {
                    splitter.split_source(inst.into())?;
                }
            }
        }
    }
    for (phi, parts) in phis {
        splitter.fill_phis(phi, &parts)?;
    }
    splitter.forwarding.apply(splitter.body);
    Ok(())
}

impl Splitter<'_> {
    fn shape(&mut self, value: Value) -> Result<Rc<[Leaf]>, Diagnostic> {
        let ty = self.body.type_of(value);
        if !self.shapes.contains_key(&ty) {
            let leaves = leaves(self.scope, self.body, value)?;
            self.shapes.insert(ty, leaves.into());
        }
        Ok(self.shapes[&ty].clone())
    }

    fn before(&mut self, inst: Inst) -> Builder<'_> {
        self.scope.before(self.body, inst)
    }

    /// The parts of a value that is split already, or of a constant.
    fn parts_of(&mut self, value: Value, user: Inst) -> Result<Parts, Diagnostic> {
        let Some(whole) = self.body.constant(value) else {
            return self
                .parts
                .get(&value)
                .cloned()
                .ok_or_else(|| no_place_after(self.body, value));
        };
        let context = self.scope.context;
        let shape = self
            .shape(value)
            .map_err(|error| error.at_inst(self.body, user))?;
        let reference = |leaf: &Leaf| {
            let member = |outer, &index: &u32| {
                context
                    .constant(outer)
                    .operands
                    .get(index as usize)
                    .copied()
            };
            let found = leaf.path.iter().try_fold(whole, member);
            self.body
                .import(context, found.unwrap_or_else(|| context.zero(leaf.ty)))
        };
        let references = shape.iter().map(reference).collect();
        Ok(Parts {
            carrier: value,
            references,
        })
    }

    fn split_source(&mut self, value: Value) -> Result<(), Diagnostic> {
        let shape = self.shape(value)?;
        let anchor =
            after_definition(self.body, value).ok_or_else(|| no_place_after(self.body, value))?;
        let mut builder = self.before(anchor);
        let mut parts = Parts {
            carrier: value,
            references: Vec::new(),
        };
        for leaf in shape.iter() {
            let reference = builder.extract_value(value, &leaf.path);
            builder.body().name_after(reference, value);
            let null = builder.zero(leaf.ty);
            parts.carrier = builder.insert_value(parts.carrier, null, &leaf.path);
            parts.references.push(reference);
        }
        self.parts.insert(value, parts);
        Ok(())
    }

    fn rebuild_operands(&mut self, user: Inst) -> Result<(), Diagnostic> {
        for position in 0..self.body.operands(user).len() {
            let operand = self.body.operands(user)[position];
            let Some(parts) = self.parts.get(&operand).cloned() else {
                continue;
            };
            let shape = self.shape(operand)?;
            let mut builder = self.before(user);
            let insert =
                |whole, (leaf, part): (&Leaf, Value)| builder.insert_value(whole, part, &leaf.path);
            let whole = shape
                .iter()
                .zip(parts.references)
                .fold(parts.carrier, insert);
            self.body.operands_mut(user)[position] = whole;
        }
        Ok(())
    }

    fn path(&self, inst: Inst) -> Vec<u32> {
        let details = self.scope.context.details(self.body.details(inst));
        details.indices.to_vec()
    }

    /// The instruction goes on as the carrier of its result, unless that is a reference.
    fn split_extract(&mut self, inst: Inst) -> Result<(), Diagnostic> {
        let (source, ty) = (self.body.input(inst), self.body.type_of(inst));
        let is_split = self.parts.contains_key(&source);
        if !(is_split || self.scope.is_aggregate_of_references(ty)) {
            return Ok(());
        }
        let parts = self.parts_of(source, inst)?;
        let references = &parts.references[under(&self.shape(source)?, &self.path(inst))];
        self.body.operands_mut(inst)[0] = parts.carrier;
        if self.scope.is_reference(ty) {
            self.forwarding.set(inst, references[0]);
            self.body.remove(inst);
        } else if !references.is_empty() {
            self.keep_as_carrier(inst, references.to_vec());
        }
        Ok(())
    }

    fn keep_as_carrier(&mut self, inst: Inst, references: Vec<Value>) {
        let carrier = inst.into();
        self.parts.insert(
            carrier,
            Parts {
                carrier,
                references,
            },
        );
    }

    fn split_insert(&mut self, inst: Inst) -> Result<(), Diagnostic> {
        let (outer, mut member) = (self.body.input(inst), self.body.inserted(inst));
        let mut parts = self.parts_of(outer, inst)?;
        let range = under(&self.shape(inst.into())?, &self.path(inst));
        if self.scope.is_reference(self.body.type_of(member)) {
            parts.references[range.start] = member;
            self.body.remove(inst);
            self.parts.insert(inst.into(), parts);
            return Ok(());
        }
        if !range.is_empty() {
            let inner = self.parts_of(member, inst)?;
            parts.references[range].copy_from_slice(&inner.references);
            member = inner.carrier;
        }
        self.body.set_operands(inst, &[parts.carrier, member]);
        self.keep_as_carrier(inst, parts.references);
        Ok(())
    }

    /// For `select` and `freeze`, which treat all members alike.
    fn split_by_member(&mut self, inst: Inst) -> Result<(), Diagnostic> {
        let (opcode, details) = (self.body.opcode(inst), self.body.details(inst));
        let mut operands = self.body.operands(inst).to_vec();
        let first = usize::from(opcode == Opcode::Select);
        let inputs = operands[first..]
            .iter()
            .map(|&input| self.parts_of(input, inst));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let mut references = Vec::new();
        for (index, leaf) in self.shape(inst.into())?.iter().enumerate() {
            operands.splice(first.., inputs.iter().map(|input| input.references[index]));
            references.push(
                self.before(inst)
                    .inst(opcode, leaf.ty, details, &operands)
                    .into(),
            );
        }
        operands.splice(first.., inputs.iter().map(|input| input.carrier));
        self.body.set_operands(inst, &operands);
        self.keep_as_carrier(inst, references);
        Ok(())
    }

    fn split_phi(&mut self, phi: Inst) -> Result<Vec<Inst>, Diagnostic> {
        let shape = self.shape(phi.into())?;
        let members: Vec<Inst> = shape
            .iter()
            .map(|leaf| self.before(phi).phi(leaf.ty, &[]))
            .collect();
        for &member in &members {
            self.body.name_after(member, phi);
        }
        self.keep_as_carrier(phi, members.iter().map(|&member| member.into()).collect());
        Ok(members)
    }

    fn fill_phis(&mut self, phi: Inst, members: &[Inst]) -> Result<(), Diagnostic> {
        let mut operands = self.body.operands(phi).to_vec();
        let inputs = operands
            .iter()
            .step_by(2)
            .map(|&input| self.parts_of(input, phi));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let mut fill = |inst: Inst, part: &dyn Fn(&Parts) -> Value| {
            for (operand, input) in operands.iter_mut().step_by(2).zip(&inputs) {
                *operand = part(input);
            }
            self.body.set_operands(inst, &operands);
        };
        fill(phi, &|input| input.carrier);
        for (index, &member) in members.iter().enumerate() {
            fill(member, &|input| input.references[index]);
        }
        Ok(())
    }
}

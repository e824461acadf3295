//! Random sequences of create, replace, link, discard and collect, checked against a simple model:
//! nothing reachable is freed, and nothing unreachable survives.
//!
//! `TENURE_SEEDS=100000 cargo test --test lifetime_model` runs more sequences.

mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use model::{Hold, Id, Model, Piece, Symbol, Term};
use tenure_core::Context;
use tenure_core::ir::{
    Attachment, Body, Builder, Constant, ConstantKind, Definition, Details, DetailsId,
    FunctionData, Global, GlobalId, GlobalKind, Linkage, Metadata, MetadataNode, ModuleId, Opcode,
    Type,
};
use tenure_core::lifetime::{CollectionPolicy, Kinds, Operand, Pinned};
use tenure_core::pass::Report;
use tenure_link::{Collector, Linker};

/// Logs its number when it is dropped.
struct HostObject(Id, Arc<Mutex<Vec<Id>>>);

impl Drop for HostObject {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(self.0);
    }
}

enum Guard {
    Pin { handle: Constant, _pin: Pinned },
    Operand(Operand),
}

/// A context and its model, side by side.
struct World {
    rng: Rng,
    model: Model,
    context: Context,
    main: ModuleId,
    staging: ModuleId,
    collector: Collector,
    globals: Vec<GlobalId>,
    /// Every constant that was made and is not known to be freed.
    handles: Vec<(Term, Constant)>,
    guards: Vec<Guard>,
    hosts: BTreeSet<Id>,
    dropped: Arc<Mutex<Vec<Id>>>,
    /// How often each outcome was seen, to show that the sequences reach it.
    seen: BTreeMap<&'static str, usize>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut context = Context::default();
        let mut policy = CollectionPolicy::default();
        policy.release = Kinds::ALL;
        Self {
            rng: Rng::with_seed(seed),
            model: Model::default(),
            main: context.add_module(),
            staging: context.add_module(),
            context,
            collector: Collector::new(policy),
            globals: Vec::new(),
            handles: Vec::new(),
            guards: Vec::new(),
            hosts: BTreeSet::new(),
            dropped: Arc::default(),
            seen: BTreeMap::new(),
        }
    }

    fn pick(&mut self, fits: impl Fn(&Symbol) -> bool) -> Option<Id> {
        let fitting = self.model.symbols.iter().filter(|(_, symbol)| fits(symbol));
        self.rng
            .choice(fitting.map(|(&id, _)| id).collect::<Vec<_>>())
    }

    fn term(&mut self, staged: bool) -> Term {
        let number = self.rng.i64(1..6);
        match (self.rng.u8(..8), self.pick(|it| it.staged == staged)) {
            (0..2, _) => Term::Offset(Box::new(self.term(staged)), number),
            (2..7, Some(id)) => Term::Global(id),
            _ => Term::IntToPtr(number),
        }
    }

    fn encode(&mut self, term: &Term) -> Constant {
        let base = match term {
            Term::Offset(base, _) => Some(self.encode(base)),
            _ => None,
        };
        let context = &self.context;
        let constant = match *term {
            Term::Global(id) => context.address_of(self.globals[id]),
            Term::IntToPtr(number) => {
                let kind = ConstantKind::Expression(Opcode::IntToPtr, DetailsId::default());
                context.intern_constant(Type::PTR, kind, &[context.int(Type::I64, number)])
            }
            Term::Offset(_, number) => {
                let details = context.intern_details(&Details::of_type(Type::I8));
                let kind = ConstantKind::Expression(Opcode::GetElementPtr, details);
                let operands = [base.unwrap(), context.int(Type::I64, number)];
                context.intern_constant(Type::PTR, kind, &operands)
            }
        };
        self.handles.push((term.clone(), constant));
        constant
    }

    fn decode(&self, constant: Constant) -> Term {
        let data = self.context.constant(constant);
        let int = |constant| self.context.as_int(constant).unwrap();
        match (&data.kind, &*data.operands) {
            (ConstantKind::Global(global), _) => {
                Term::Global(self.globals.iter().position(|it| it == global).unwrap())
            }
            (_, &[number]) => Term::IntToPtr(int(number)),
            (_, &[base, number]) => Term::Offset(Box::new(self.decode(base)), int(number)),
            _ => panic!("unexpected constant {data:?}"),
        }
    }

    fn create(&mut self) {
        let (id, staged, is_function) = (self.globals.len(), self.rng.bool(), self.rng.bool());
        let name = format!("g{}", self.rng.u8(..10));
        let mut global = match is_function {
            true => Global::function(&name, self.context.function_type(Type::VOID, &[])),
            false => Global::variable(&name, Type::I8, None),
        };
        let note = self.term(staged);
        let mut node = MetadataNode::tuple([Metadata::Constant(self.encode(&note))]);
        node.distinct = true;
        let (kind, node) = (self.context.symbol("note"), self.context.add_node(node));
        global.attachments.push(Attachment { kind, node });
        let module = if staged { self.staging } else { self.main };
        let Ok(global) = self.context.add_global(module, global) else {
            return;
        };
        self.globals.push(global);
        let host = (self.rng.u8(..4) == 0).then_some(id);
        if host.is_some() {
            let object = Arc::new(HostObject(id, self.dropped.clone()));
            self.context.attach_host_object(global, object).unwrap();
            self.hosts.insert(id);
        }
        let symbol = Symbol {
            staged,
            name,
            linkage: Linkage::External,
            is_function,
            defined: false,
            uses: Vec::new(),
            personality: None,
            metadata: Some(note),
            discarded: None,
            host,
        };
        self.model.symbols.insert(id, symbol);
        if self.rng.u8(..4) > 0 {
            self.define(id);
        }
    }

    /// Gives a global new contents and a new linkage, which is how cycles and garbage arise.
    fn define(&mut self, id: Id) {
        let (global, mut symbol) = (self.globals[id], self.model.symbols[&id].clone());
        let uses = (0..self.rng.u8(1..4)).map(|_| self.term(symbol.staged));
        symbol.uses = uses.collect();
        let uses: Vec<_> = symbol.uses.iter().map(|term| self.encode(term)).collect();
        if symbol.is_function {
            let mut body = Body::new(&[]);
            let mut builder = Builder::new(&self.context, &mut body);
            let entry = builder.block("entry");
            builder.at_end(entry);
            for constant in uses {
                let address = builder.constant(constant);
                builder.load(Type::I8, address);
            }
            builder.ret(None);
            let function = self.context.global_mut(global).as_function_mut().unwrap();
            function.definition = Definition::Body(Box::new(body));
            symbol.personality = self.rng.bool().then(|| self.term(symbol.staged));
            let data = symbol.personality.as_ref().map(|term| self.encode(term));
            self.context
                .set_function_data(global, FunctionData::Personality, data);
        } else {
            let ty = self.context.array_type(Type::PTR, uses.len() as u64);
            let initializer = Some(self.context.aggregate(ty, &uses));
            let variable = self.context.global_mut(global);
            variable.value_type = ty;
            variable.kind = GlobalKind::Variable {
                constant: true,
                initializer,
            };
        }
        // An internal global may have been renamed, so it stays internal.
        if symbol.linkage != Linkage::Internal {
            let linkages = [
                Linkage::External,
                Linkage::Weak,
                Linkage::LinkOnce,
                Linkage::Internal,
            ];
            symbol.linkage = linkages[self.rng.usize(..5).min(3)];
        }
        self.context.global_mut(global).linkage = symbol.linkage;
        symbol.defined = true;
        self.model.symbols.insert(id, symbol);
    }

    fn replace(&mut self) {
        let staged = self.rng.bool();
        let (mut old, new) = (self.term(staged), self.term(staged));
        // A constant without a global is shared by both modules, which must not come to mix.
        if old.global().is_none() && new.global().is_some() {
            old = new.clone();
        }
        let pair = (self.encode(&old), self.encode(&new));
        self.context.replace_all_uses(&[pair]).unwrap();
        self.model.replace(&old, &new);
    }

    fn hold(&mut self) {
        if self.guards.len() > 3 {
            let place = self.rng.usize(..self.guards.len());
            self.guards.swap_remove(place);
            self.model.holds.swap_remove(place);
        }
        let (staged, way) = (self.rng.bool(), self.rng.u8(..3));
        let term = self.term(staged);
        let handle = self.encode(&term);
        self.guards.push(match way {
            0 => Guard::Pin {
                handle,
                _pin: self.context.pin(handle),
            },
            1 => Guard::Operand(self.context.keep(handle)),
            _ => Guard::Operand(self.context.watch(handle)),
        });
        self.model.holds.push(Hold {
            pinned: (way == 0).then(|| term.clone()),
            strong: way < 2,
            target: Some(term),
        });
    }

    fn discard(&mut self) {
        if let Some(id) = self.pick(|symbol| symbol.is_function) {
            let had_body = !self.model.symbols[&id].uses.is_empty();
            assert_eq!(self.context.discard_body(self.globals[id]), had_body);
            if had_body {
                self.model.discard(id);
                self.saw("discards", 1);
            }
        }
    }

    fn link(&mut self) {
        let (mut linker, mut report) = (Linker::new(self.main), Report::default());
        let linked = linker.add(&mut self.context, self.staging, "staging", &mut report);
        linker.finish(&mut self.context, &mut report);
        assert_eq!(linked, self.model.link(), "{report:?}");
        self.saw(if linked { "links" } else { "clashes" }, 1);
        if !linked {
            self.compare();
            self.context.remove_module(self.staging);
            self.model.remove(|_, symbol| symbol.staged);
        }
        self.staging = self.context.add_module();
    }

    fn collect(&mut self) {
        let before = self.model.symbols.len();
        let outcome = self.collector.collect(&mut self.context);
        let survivors = self.model.collect();
        assert_eq!(outcome.globals as usize, before - self.model.symbols.len());
        let census = self.context.census();
        assert_eq!(census.constants, survivors.len());
        assert_eq!(census.nodes, self.model.symbols.len());
        self.handles.retain(|(term, handle)| {
            let survives = survivors.contains(&Piece::Pointer(term.clone()));
            assert_eq!(self.context.try_constant(*handle).is_ok(), survives);
            survives
        });
        self.saw("globals freed", outcome.globals as usize);
        self.saw("constants freed", outcome.constants as usize);
        self.saw("survivors", survivors.len());
    }

    fn saw(&mut self, outcome: &'static str, times: usize) {
        *self.seen.entry(outcome).or_default() += times;
    }

    fn compare(&self) {
        for (id, &global) in self.globals.iter().enumerate() {
            let symbol = self.model.symbols.get(&id);
            assert_eq!(self.context.try_global(global).is_ok(), symbol.is_some());
            symbol
                .into_iter()
                .for_each(|symbol| self.compare_global(id, symbol));
        }
        for (guard, hold) in self.guards.iter().zip(&self.model.holds) {
            match guard {
                Guard::Pin { handle, .. } => assert_eq!(Some(self.decode(*handle)), hold.pinned),
                Guard::Operand(used) => {
                    assert_eq!(used.get().map(|it| self.decode(it)), hold.target)
                }
            }
        }
        let mut all = self.dropped.lock().unwrap().clone();
        all.extend(self.model.symbols.values().filter_map(|symbol| symbol.host));
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(self.hosts.iter().copied()));
    }

    fn compare_global(&self, id: Id, symbol: &Symbol) {
        let (context, handle) = (&self.context, self.globals[id]);
        let global = context.global(handle);
        let uses = match (&global.kind, global.body()) {
            (_, Some(body)) => {
                let operands = body.all_insts().flat_map(|inst| body.operands(inst));
                operands.filter_map(|&value| body.constant(value)).collect()
            }
            (
                GlobalKind::Variable {
                    initializer: Some(array),
                    ..
                },
                _,
            ) => context.constant(*array).operands.to_vec(),
            _ => Vec::new(),
        };
        let uses: Vec<_> = uses.into_iter().map(|it| self.decode(it)).collect();
        assert_eq!((&uses, global.linkage), (&symbol.uses, symbol.linkage));
        assert_eq!(context.is_discarded(handle), symbol.discarded.is_some());

        let personality = context.function_data(handle, FunctionData::Personality);
        assert_eq!(personality.map(|it| self.decode(it)), symbol.personality);
        let users = self
            .model
            .symbols
            .iter()
            .filter(|(_, it)| it.personality == Some(Term::Global(id)));
        let users = users.map(|(&user, _)| self.globals[user].index());
        let found = context.personality_users(handle).map(GlobalId::index);
        assert_eq!(BTreeSet::from_iter(found), BTreeSet::from_iter(users));

        let note = match context.node(global.attachments[0].node).fields[0].value {
            Metadata::Constant(constant) => Some(self.decode(constant)),
            _ => None,
        };
        assert_eq!(note, symbol.metadata);
        let object = context.host_object(handle);
        let number = object.map(|object| object.downcast_ref::<HostObject>().unwrap().0);
        assert_eq!(number, symbol.host);
        assert!(object.is_none_or(|object| context.owner_of(object) == Some(handle)));
    }

    fn step(&mut self) {
        match self.rng.u8(..20) {
            0..8 => self.create(),
            8..11 => self
                .pick(|_| true)
                .into_iter()
                .for_each(|id| self.define(id)),
            11..13 => self.replace(),
            13..15 => self.hold(),
            15..17 => self.discard(),
            17 => self.link(),
            _ => self.collect(),
        }
        self.compare();
    }
}

#[test]
fn a_context_agrees_with_its_model() {
    let seeds = std::env::var("TENURE_SEEDS").map_or(150, |count| count.parse().unwrap());
    let mut seen = BTreeMap::new();
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut world = World::new(seed);
        world.seen = seen;
        (0..150).for_each(|_| world.step());

        drop(world.context);
        let mut dropped = world.dropped.lock().unwrap().clone();
        dropped.sort_unstable();
        assert_eq!(dropped, Vec::from_iter(world.hosts));
        seen = world.seen;
    }
    assert!(
        seen.len() == 6 && seen.values().all(|&times| times >= 50),
        "{seen:?}"
    );
}

//! What the functions of a module do to memory that they are lent, and to memory that they allocate.
//!
//! Each function is surveyed after its callees, with its pointer parameters as objects of unknown size.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::places::{Offsets, Place};
use super::survey::{Owner, Survey};
use super::tables::Tables;
use super::{Run, Subject};
use crate::Context;
use crate::analysis::{Cfg, DataLayout};
use crate::ir::{Body, Call, GlobalId, Inst, Opcode, Type, TypeKind, attr};
use crate::strategy::GcStrategy;

/// The most runs, writes of data and copies that a summary keeps. Else each caller in a chain has more.
const MOST_EFFECTS: usize = 64;
const MOST_ROUNDS: usize = 5;

/// What a function does to the memory behind one parameter.
#[derive(Debug, Clone, Default)]
pub(super) struct Loan {
    /// The references that it writes.
    pub(super) references: Vec<Run>,
    /// Whether it writes others, at offsets that cannot be listed.
    pub(super) is_irregular: bool,
    /// The offset and the size of each write of something else.
    pub(super) data: Vec<(u64, u64)>,
    pub(super) registers: bool,
    /// The references that it reads.
    pub(super) reads: Vec<Run>,
    /// Whether it copies bytes of an object there.
    pub(super) fills: bool,
}

/// Objects are numbered as the parameters are.
#[derive(Debug, Clone, Default)]
pub(super) struct Summary {
    pub(super) loans: Vec<Loan>,
    /// The source, the destination and the size of each copy.
    pub(super) copies: Vec<(Place, Place, u64)>,
    pub(super) result: SmallVec<[Place; 1]>,
    pub(super) returns_allocation: bool,
}

/// A reference in memory that no collector knows.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Stray {
    /// The call of `malloc` or its kin, or the load of a variable that only holds their results.
    pub allocation: Inst,
    /// What puts the reference there.
    pub write: Inst,
}

/// Summaries of the functions to which others lend memory.
#[derive(Debug, Default)]
pub struct Callees {
    summaries: FxHashMap<GlobalId, Summary>,
    strays: FxHashMap<GlobalId, Vec<Stray>>,
    pub(super) tables: Tables,
}

impl Callees {
    /// Surveys `callers`, which have strategies, and all that they reach by calls with plain pointers.
    pub fn new(context: &Context, layout: &DataLayout, callers: &[GlobalId]) -> Self {
        let mut callees = Self::default();
        callees.survey(context, layout, callers);
        let users = callees.tables.prove(context);
        if !users.is_empty() {
            callees.summaries.clear();
            callees.survey(context, layout, &[callers, &users].concat());
            for (&function, strays) in &mut callees.strays {
                let table = |stray: &Stray| {
                    callees.tables.behind(
                        context,
                        context.global(function).body()?,
                        stray.allocation.into(),
                    )
                };
                strays.retain(|stray| {
                    !table(stray).is_some_and(|it| callees.tables.is_registered(it))
                });
            }
        }
        callees
    }

    fn survey(&mut self, context: &Context, layout: &DataLayout, callers: &[GlobalId]) {
        let (order, is_recursive) = callees_first(context, callers);
        // Further rounds show each member of a cycle what the others do.
        for round in 0..MOST_ROUNDS {
            let mut has_grown = round == 0;
            for &(function, body, strategy) in &order {
                let subject = Subject {
                    context,
                    layout,
                    strategy,
                    function,
                    body,
                    cfg: &Cfg::new(body),
                };
                let survey = Survey::new(subject, self, true);
                self.tables.learn(&survey);
                let (mut summary, strays) = (summarize(&survey), strays(&survey));
                let before = self.summaries.get(&function).map(|it| &it.loans);
                for (loan, before) in summary.loans.iter_mut().zip(before.into_iter().flatten()) {
                    let grew = loan.references != before.references;
                    has_grown |= grew;
                    // Such as a function that fills one element, and calls itself for the rest.
                    loan.is_irregular |= before.is_irregular || grew && round + 2 >= MOST_ROUNDS;
                }
                self.summaries.insert(function, summary);
                self.strays.insert(function, strays);
            }
            if !is_recursive || !has_grown {
                break;
            }
        }
    }

    /// The references that a function leaves in memory from `malloc` that it does not register.
    pub fn strays(&self, function: GlobalId) -> &[Stray] {
        self.strays.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(super) fn of(&self, call: &Call) -> Option<&Summary> {
        self.summaries.get(&call.target()?)
    }

    /// Whether a call returns new memory outside the heap and the stack.
    pub(super) fn allocates(&self, call: &Call) -> bool {
        const NAMES: [&str; 9] = [
            "malloc",
            "calloc",
            "realloc",
            "reallocarray",
            "aligned_alloc",
            "memalign",
            "valloc",
            "mmap",
            "__rust_alloc",
        ];
        const OPERATORS_NEW: [&str; 4] = ["_Znwm", "_Znam", "_Znwj", "_Znaj"];
        let is_known = |name: &[u8]| {
            NAMES.iter().any(|known| known.as_bytes() == name)
                || (OPERATORS_NEW.iter()).any(|known| name.starts_with(known.as_bytes()))
        };
        call.body().type_of(call.inst()) == Type::PTR
            && match self.of(call) {
                Some(summary) => summary.returns_allocation,
                None => {
                    call.target_name().is_some_and(is_known) || call.has_attribute(attr::ALLOCSIZE)
                }
            }
    }
}

/// Whether a function outside the module is taken to show the collector the memory that it is given.
pub(super) fn registers(call: &Call) -> bool {
    let name = String::from_utf8_lossy(call.target_name().unwrap_or_default()).to_lowercase();
    name.contains("root") || name.contains("register")
}

type Visit<'a> = (GlobalId, &'a Body, &'a dyn GcStrategy);

/// A postorder of the call graph, and whether that has a cycle.
fn callees_first<'a>(context: &'a Context, callers: &[GlobalId]) -> (Vec<Visit<'a>>, bool) {
    let handles_pointers = |callee: &GlobalId| {
        let signature = context.signature(context.global(*callee).value_type);
        signature.is_some_and(|it| it.result == Type::PTR || it.params.contains(&Type::PTR))
    };
    let visit = |function, inherited| {
        let strategy = context.strategy_of(function).ok()?.or(inherited)?;
        let body = context.global(function).body()?;
        let named = body.constants().filter_map(|it| context.as_global(it));
        Some(((function, body, strategy), named.filter(handles_pointers)))
    };
    let (mut order, mut is_recursive) = (Vec::new(), false);
    let (mut entered, mut left) = (FxHashSet::default(), FxHashSet::default());
    let mut stack = Vec::new();
    for &caller in callers {
        stack.extend(
            entered
                .insert(caller)
                .then(|| visit(caller, None))
                .flatten(),
        );
        while let Some((current, callees)) = stack.last_mut() {
            let (current, next) = (*current, callees.next());
            match next.filter(|_| !context.is_naked(current.0)) {
                None => {
                    left.insert(current.0);
                    order.push(current);
                    stack.pop();
                }
                Some(callee) if context.global(callee).body().is_none() => {}
                Some(callee) if entered.insert(callee) => {
                    stack.extend(visit(callee, Some(current.2)));
                }
                Some(callee) => is_recursive |= !left.contains(&callee),
            }
        }
    }
    (order, is_recursive)
}

fn summarize(survey: &Survey) -> Summary {
    let Subject { context, body, .. } = survey.subject;
    let lent = |&(object, offsets): &Place| match survey.tallies[object].owner {
        Owner::Caller(position) => Some((position, offsets)),
        _ => None,
    };
    let mut summary = Summary {
        loans: vec![Loan::default(); body.params().len()],
        ..Summary::default()
    };
    for tally in &survey.tallies {
        if let Owner::Caller(position) = tally.owner {
            let loan = &mut summary.loans[position];
            loan.references = tally.references.runs(survey.width);
            (loan.reads, loan.fills) = (tally.reads.runs(survey.width), tally.is_filled);
            loan.is_irregular = tally.is_irregular() || loan.references.len() > MOST_EFFECTS;
            loan.registers = tally.is_registered;
            loan.references.truncate(MOST_EFFECTS);
            loan.reads.truncate(MOST_EFFECTS);
        }
    }
    for access in survey.data_accesses.iter().filter(|it| it.makes_data) {
        if let Some((position, offsets)) = lent(&access.place)
            && let Some(write) = offsets.exact().map(|offset| (offset, access.size))
            && let data = &mut summary.loans[position].data
            && data.len() < MOST_EFFECTS
            && !data.contains(&write)
        {
            data.push(write);
        }
    }
    let copies = survey.copies.iter();
    let copies = copies.filter_map(|it| Some((lent(&it.from)?, lent(&it.to)?, it.size)));
    summary.copies = copies.take(MOST_EFFECTS).collect();
    let exits = body.blocks().filter_map(|block| body.last(block));
    for exit in exits.filter(|&exit| body.opcode(exit) == Opcode::Ret) {
        let is_pointer =
            |it: &&_| matches!(context.type_kind(body.type_of(**it)), TypeKind::Pointer(_));
        let results = body.operands(exit).iter().filter(is_pointer);
        for place in results.flat_map(|&result| survey.places.of(result)) {
            let tally = &survey.tallies[place.0];
            let is_new = body
                .defined_by(tally.object.address, Opcode::Load)
                .is_none();
            summary.returns_allocation |=
                is_new && tally.owner == Owner::Nobody && !tally.is_registered;
            if let Some((position, offsets)) = lent(place) {
                match summary.result.iter_mut().find(|known| known.0 == position) {
                    Some(known) => known.1 = Offsets::or(known.1, offsets, false),
                    None => summary.result.push((position, offsets)),
                }
            }
        }
    }
    summary
}

fn strays(survey: &Survey) -> Vec<Stray> {
    let unknown = survey.tallies.iter();
    let unknown = unknown.filter(|it| it.owner == Owner::Nobody && !it.is_registered);
    let strays = unknown.filter_map(|tally| {
        Some(Stray {
            allocation: tally.object.address.as_inst()?,
            write: tally.first_reference?,
        })
    });
    strays.collect()
}

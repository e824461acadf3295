//! What a context should hold, in the plainest terms: trees for constants, and naive searches.

use std::collections::{BTreeMap, BTreeSet};

use tenure_core::ir::Linkage;

/// Globals are numbered in order of creation.
pub(crate) type Id = usize;

/// A constant of type `ptr`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Term {
    Global(Id),
    IntToPtr(i64),
    Offset(Box<Term>, i64),
}

impl Term {
    pub(crate) fn global(&self) -> Option<Id> {
        match self {
            Self::Global(id) => Some(*id),
            Self::IntToPtr(_) => None,
            Self::Offset(base, _) => base.global(),
        }
    }

    fn replace(&mut self, old: &Term, new: &Term) {
        if self == old {
            *self = new.clone();
        } else if let Self::Offset(base, _) = self {
            base.replace(old, new);
        }
    }
}

/// Any constant.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Piece {
    Pointer(Term),
    Int(i64),
    Array(Vec<Term>),
}

#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub(crate) staged: bool,
    pub(crate) name: String,
    pub(crate) linkage: Linkage,
    pub(crate) is_function: bool,
    pub(crate) defined: bool,
    /// The elements of a variable, or the operands of a body.
    pub(crate) uses: Vec<Term>,
    pub(crate) personality: Option<Term>,
    pub(crate) metadata: Option<Term>,
    pub(crate) discarded: Option<Vec<Term>>,
    /// The number of its host object.
    pub(crate) host: Option<Id>,
}

impl Symbol {
    fn is_root(&self) -> bool {
        self.defined && matches!(self.linkage, Linkage::External | Linkage::Weak)
    }

    fn strong_uses(&self) -> impl Iterator<Item = &Term> {
        let discarded = self.discarded.iter().flatten();
        self.uses.iter().chain(&self.personality).chain(discarded)
    }

    fn replaceable_uses(&mut self) -> impl Iterator<Item = &mut Term> {
        let uses = self.uses.iter_mut().chain(&mut self.personality);
        uses.chain(&mut self.metadata)
    }

    /// Which of two definitions a linker prefers.
    fn strength(&self) -> u8 {
        match self.linkage {
            _ if !self.defined => 0,
            Linkage::LinkOnce => 1,
            Linkage::Weak => 2,
            _ => 3,
        }
    }
}

/// A pin or an outside operand.
#[derive(Debug)]
pub(crate) struct Hold {
    pub(crate) pinned: Option<Term>,
    pub(crate) strong: bool,
    pub(crate) target: Option<Term>,
}

impl Hold {
    fn roots(&self) -> impl Iterator<Item = &Term> {
        let target = self.target.iter().filter(|_| self.strong);
        self.pinned.iter().chain(target)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Model {
    pub(crate) symbols: BTreeMap<Id, Symbol>,
    pub(crate) holds: Vec<Hold>,
}

impl Model {
    pub(crate) fn replace(&mut self, old: &Term, new: &Term) {
        let uses = self.symbols.values_mut().flat_map(Symbol::replaceable_uses);
        let targets = self.holds.iter_mut().flat_map(|hold| &mut hold.target);
        uses.chain(targets).for_each(|term| term.replace(old, new));
    }

    pub(crate) fn discard(&mut self, id: Id) {
        let symbol = self.symbols.get_mut(&id).unwrap();
        let remains = symbol.discarded.get_or_insert_default();
        remains.append(&mut symbol.uses);
        remains.extend(symbol.personality.clone());
    }

    fn reach(&self, roots: Vec<Id>, uses: impl Fn(Id, &Symbol) -> Vec<Term>) -> BTreeSet<Id> {
        let held = self.holds.iter().flat_map(Hold::roots);
        let mut pending: Vec<_> = held.filter_map(Term::global).chain(roots).collect();
        let mut reached = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if let Some(symbol) = self.symbols.get(&id)
                && reached.insert(id)
            {
                pending.extend(uses(id, symbol).iter().filter_map(Term::global));
            }
        }
        reached
    }

    pub(crate) fn remove(&mut self, is_dead: impl Fn(Id, &Symbol) -> bool) {
        self.symbols.retain(|&id, symbol| !is_dead(id, symbol));
        let live: BTreeSet<_> = self.symbols.keys().copied().collect();
        let metadata = self.symbols.values_mut().map(|symbol| &mut symbol.metadata);
        for mention in metadata.chain(self.holds.iter_mut().map(|hold| &mut hold.target)) {
            mention.take_if(|term| term.global().is_some_and(|id| !live.contains(&id)));
        }
    }

    /// Returns the constants that survive.
    pub(crate) fn collect(&mut self) -> BTreeSet<Piece> {
        let roots = self.symbols.iter().filter(|(_, symbol)| symbol.is_root());
        let roots = roots.map(|(&id, _)| id).collect();
        let live = self.reach(roots, |_, symbol| symbol.strong_uses().cloned().collect());
        self.remove(|id, _| !live.contains(&id));

        let mut pieces = BTreeSet::new();
        let mut terms: Vec<_> = self.holds.iter().flat_map(Hold::roots).cloned().collect();
        for (&id, symbol) in &self.symbols {
            terms.push(Term::Global(id));
            terms.extend(symbol.strong_uses().chain(&symbol.metadata).cloned());
            if symbol.defined && !symbol.is_function {
                pieces.insert(Piece::Array(symbol.uses.clone()));
            }
        }
        while let Some(term) = terms.pop() {
            if let Term::IntToPtr(number) | Term::Offset(_, number) = term {
                pieces.insert(Piece::Int(number));
            }
            if let Term::Offset(base, _) = &term {
                terms.push((**base).clone());
            }
            pieces.insert(Piece::Pointer(term));
        }
        for hold in &mut self.holds {
            let is_freed = |term: &mut Term| !pieces.contains(&Piece::Pointer(term.clone()));
            hold.target.take_if(is_freed);
        }
        pieces
    }

    fn namesake(&self, new: &Symbol) -> Option<Id> {
        let visible = |symbol: &Symbol| symbol.linkage != Linkage::Internal;
        let mut candidates = self.symbols.iter().filter(|_| new.staged && visible(new));
        let found = candidates.find(|(_, old)| !old.staged && visible(old) && old.name == new.name);
        found.map(|(&id, _)| id)
    }

    /// Links the staged symbols into the others. Returns false if they clash.
    pub(crate) fn link(&mut self) -> bool {
        let pair = |(&id, symbol)| Some((id, self.namesake(symbol)?));
        let merges: BTreeMap<Id, Id> = self.symbols.iter().filter_map(pair).collect();
        let clashes = |(new, old): (&Id, &Id)| {
            let pair = [&self.symbols[new], &self.symbols[old]];
            pair.iter().all(|it| it.strength() == 3) || pair.iter().all(|it| it.host.is_some())
        };
        if merges.iter().any(clashes) {
            return false;
        }
        let strength = |id: &Id| self.symbols[id].strength();
        let prevails = |id: Id| merges.get(&id).map(|old| strength(&id) > strength(old));
        let roots = self.symbols.iter();
        let roots = roots.filter(|&(&id, symbol)| prevails(id).unwrap_or(symbol.is_root()));
        let live = self.reach(roots.map(|(&id, _)| id).collect(), |id, symbol| {
            let uses = symbol.strong_uses().chain(&symbol.metadata).cloned();
            uses.filter(|_| prevails(id) != Some(false)).collect()
        });
        let winners: BTreeSet<_> = merges
            .keys()
            .filter(|&&id| prevails(id) == Some(true))
            .collect();

        for (new, old) in &merges {
            let (new, old) = (Term::Global(*new), Term::Global(*old));
            self.replace(&new, &old);
            let remains = self.symbols.values_mut().flat_map(|it| &mut it.discarded);
            remains.flatten().for_each(|term| term.replace(&new, &old));
        }
        for (id, old) in &merges {
            let (mut new, old) = (
                self.symbols.remove(id).unwrap(),
                self.symbols.get_mut(old).unwrap(),
            );
            let host = old.host.or(new.host);
            if winners.contains(id) {
                if let Some(remains) = old.discarded.take() {
                    new.discarded.get_or_insert_default().extend(remains);
                }
                *old = new;
            }
            (old.host, old.staged) = (host, false);
        }
        self.remove(|id, symbol| symbol.staged && !live.contains(&id));
        self.symbols.values_mut().for_each(|it| it.staged = false);
        true
    }
}

//! A sparse set.

use crate::lower::analysis::ssa::Variable;

/// A set of variables that is cleared and listed in time proportional to its members.
pub(crate) struct LiveSet {
    members: Vec<Variable>,
    places: Vec<u32>,
}

impl LiveSet {
    pub(crate) fn new(variables: usize) -> Self {
        Self {
            members: Vec::with_capacity(variables),
            places: vec![0; variables],
        }
    }

    #[inline]
    pub(crate) fn contains(&self, variable: Variable) -> bool {
        self.members.get(self.places[variable as usize] as usize) == Some(&variable)
    }

    /// Returns whether it is new.
    #[inline]
    pub(crate) fn insert(&mut self, variable: Variable) -> bool {
        let is_new = !self.contains(variable);
        if is_new {
            self.places[variable as usize] = self.members.len() as u32;
            self.members.push(variable);
        }
        is_new
    }

    #[inline]
    pub(crate) fn remove(&mut self, variable: Variable) {
        if self.contains(variable) {
            let place = self.places[variable as usize];
            self.members.swap_remove(place as usize);
            if let Some(&moved) = self.members.get(place as usize) {
                self.places[moved as usize] = place;
            }
        }
    }

    pub(crate) fn clear(&mut self) {
        self.members.clear();
    }

    pub(crate) fn members(&self) -> &[Variable] {
        &self.members
    }
}

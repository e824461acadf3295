//! Giving each warning once, however many steps find it.

use std::borrow::Cow;
use std::collections::HashSet;

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location};
use tenure_core::ir::GlobalId;

use super::Sources;

/// The warnings that earlier steps gave.
#[derive(Default)]
pub(crate) struct GivenWarnings(HashSet<Warning>);

#[derive(PartialEq, Eq, Hash)]
struct Warning {
    code: Cow<'static, str>,
    message: String,
    location: Option<Location>,
    global: Option<GlobalId>,
}

impl Warning {
    /// One that has no place may be about any module, so it never counts as a repeat.
    fn of(found: &Diagnostic) -> Option<Self> {
        let has_place = found.location.is_some() || found.global.is_some();
        (has_place && !found.is_error()).then(|| Self {
            code: found.code.clone(),
            message: found.message.clone(),
            location: found.location,
            global: found.global,
        })
    }

    fn can_recur(&self, context: &Context, sources: &Sources) -> bool {
        match (self.global, self.location) {
            (Some(global), _) => context.try_global(global).is_ok(),
            (None, location) => location.is_some_and(|at| sources.name(at.source).is_some()),
        }
    }
}

impl GivenWarnings {
    /// Takes the repeats out of one step's findings, and notes the rest.
    pub(crate) fn drop_repeats(
        &mut self,
        found: &mut Vec<Diagnostic>,
        context: &Context,
        sources: &Sources,
    ) {
        let given = &mut self.0;
        found.retain(|found| !Warning::of(found).is_some_and(|it| given.contains(&it)));
        if given.len() + found.len() > given.capacity() {
            given.retain(|warning| warning.can_recur(context, sources));
            given.reserve(given.len());
        }
        given.extend(found.iter().filter_map(Warning::of));
    }
}

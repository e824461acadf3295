//! The names of the linked files, and findings that name two of them.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Location, SourceId, excerpt};
use tenure_core::ir::{Global, GlobalId};

#[derive(Debug, Default)]
pub(super) struct Files {
    names: FxHashMap<SourceId, Box<str>>,
    /// The file that is being added.
    current: Box<str>,
}

/// One side of a clash: where it is, and what is so there.
pub(super) type Side<'a> = (Option<Location>, &'a str);

/// A global as a message names it.
pub(super) fn quoted(global: &Global) -> String {
    format!("`@{}`", excerpt(global.name()))
}

impl Files {
    pub(super) fn begin(&mut self, location: Option<Location>, name: &str) {
        self.current = name.into();
        if let Some(location) = location {
            self.names.insert(location.source, name.into());
        }
    }

    /// The file of something that is in the destination.
    pub(super) fn name(&self, location: Option<Location>) -> &str {
        let added = location.and_then(|location| self.names.get(&location.source));
        added.map_or("the destination", |name| name)
    }

    /// An error at `new`, in the file that is being added, with a label at `old`.
    pub(super) fn clash(
        &self,
        code: &'static str,
        subject: &str,
        old: Side,
        new: Side,
    ) -> Diagnostic {
        let (earlier, later) = (self.name(old.0), &self.current);
        let message = match old.1 == new.1 {
            true => format!("{subject} {} in both {earlier} and {later}", old.1),
            false => format!("{subject} {} in {earlier}, but {} in {later}", old.1, new.1),
        };
        let label = format!("it {} here", old.1);
        Diagnostic::error(code, message)
            .at(new.0)
            .label(old.0, label)
    }

    /// A [`Files::clash`] between two globals of one name.
    pub(super) fn global_clash(
        &self,
        code: &'static str,
        (old, was): (&Global, &str),
        (new, is): (&Global, &str),
    ) -> Diagnostic {
        self.clash(code, &quoted(new), (old.location, was), (new.location, is))
    }

    pub(super) fn lost_block(
        &self,
        context: &Context,
        user: GlobalId,
        function: GlobalId,
    ) -> Diagnostic {
        let (holder, function) = (context.global(user), context.global(function));
        let message = format!(
            "{} in {} has the address of a block that {} from {} lacks",
            quoted(holder),
            self.name(holder.location),
            quoted(function),
            self.name(function.location),
        );
        Diagnostic::error("lost-block", message)
            .in_global(context, user)
            .label(function.location, "linking chose this definition")
            .help("put the function and the users of its blocks in one comdat")
    }
}

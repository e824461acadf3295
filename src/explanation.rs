//! What lowering decides for a module, told in each format.

mod html;
mod story;
mod text;

use std::io::{self, Write};

use tenure_core::Context;
use tenure_core::ir::ModuleId;
use tenure_passes::explain::Account;

use self::story::Story;
use crate::findings::Format;
use crate::{Error, Pipeline};

/// The accounts of a file's own functions, with its text.
pub(crate) struct Explanation {
    file: String,
    text: Vec<u8>,
    accounts: Vec<Account>,
}

impl Explanation {
    /// Of one function, or of all. It spoils the module.
    pub(crate) fn new(
        pipeline: &mut Pipeline,
        module: ModuleId,
        function: Option<&str>,
    ) -> Result<Self, Error> {
        let start = pipeline.context().module(module).location;
        let source = start.map(|at| at.source).unwrap_or_default();
        let mut accounts = pipeline.explain(module)?;
        let (context, sources) = (pipeline.context(), pipeline.sources());
        // The functions of a hook library are in another file.
        accounts.retain(|it| {
            context
                .global(it.function)
                .location
                .is_some_and(|at| at.source == source)
        });
        if let Some(name) = function {
            let wanted = context.find_global(module, name.strip_prefix('@').unwrap_or(name));
            accounts.retain(|account| Some(account.function) == wanted);
            if accounts.is_empty() {
                return Err(Error::Usage(format!(
                    "there is no function `{name}` that has a `gc` clause and is not lowered yet"
                )));
            }
        }
        let file = sources.name(source).unwrap_or_default();
        let changed = || Error::io("read", &file)(io::Error::other("it changed during the run"));
        Ok(Self {
            text: sources.text(source).ok_or_else(changed)?.into_owned(),
            file,
            accounts,
        })
    }

    pub(crate) fn write(
        &self,
        context: &Context,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let story = Story::new(context, self.file.clone(), &self.text, &self.accounts);
        match format {
            Format::Human => text::long(&story, out),
            Format::Short => text::short(&story, out),
            Format::Json => story
                .functions
                .iter()
                .try_for_each(|it| writeln!(out, "{}", serde_json::to_string(it)?)),
            Format::Html => html::page(&story, out),
        }
    }
}

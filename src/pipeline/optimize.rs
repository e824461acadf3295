//! Running LLVM's optimiser on a module that is not lowered yet.

use tenure_core::ir::{Bytes, ModuleId};
use tenure_passes::protect::protect;

use super::Pipeline;
use crate::{Error, llvm};

impl Pipeline {
    /// Optimises a module with `opt` at a level from 1 to 3, in a way that hides no reference, and returns
    /// the module that replaces it. Level 0 changes nothing.
    ///
    /// Later findings point into the optimised text; `!dbg` still gives the front end's positions.
    pub fn optimize(&mut self, module: ModuleId, level: u8) -> Result<ModuleId, Error> {
        match level {
            0 => return self.require_sound(module).map(|()| module),
            1..=3 => {}
            _ => {
                return Err(Error::Usage(format!(
                    "there is no optimisation level {level}"
                )));
            }
        }
        let functions = self.context.try_module(module)?.globals().to_vec();
        let found = tenure_verifier::verify_inputs(&self.context, module, &functions);
        self.report(found)?;
        self.change_whole(module, "optimize", |this| {
            let contents = this.context.module(module);
            let name = contents
                .location
                .and_then(|at| this.sources.name(at.source));
            let name = format!(
                "{} (optimised)",
                name.unwrap_or_else(|| "<module>".to_owned())
            );
            let written = contents
                .data_layout
                .clone()
                .filter(|layout| !layout.is_empty());
            let layout = written.map_or_else(|| target_layout(contents.triple.as_deref()), Ok)?;

            let guards = this.phase("optimize", |this| protect(&mut this.context, module));
            let non_integral = guards
                .spaces
                .iter()
                .flat_map(|space| format!("-ni:{space}").into_bytes());
            this.context.module_mut(module).data_layout =
                Some(layout.iter().copied().chain(non_integral).collect());
            let text = this.phase("optimize", |this| {
                llvm::convert("opt", &["-S", &format!("-O{level}")], "optimise", |out| {
                    tenure_text::print(&this.context, module, out)
                })
            })?;
            let optimized = this.parse(&name, text)?;
            this.context.module_mut(optimized).data_layout = Some(layout);
            guards.remove(&mut this.context, optimized);
            this.context.remove_module(module);
            Ok(optimized)
        })
    }
}

/// The data layout that `llc` uses for a triple. With only `ni:`, the optimiser would assume another.
fn target_layout(triple: Option<&[u8]>) -> Result<Bytes, Error> {
    let triple = format!(
        "-mtriple={}",
        String::from_utf8_lossy(triple.unwrap_or_default())
    );
    let printed = llvm::convert(
        "llc",
        &[&triple, "-stop-after=finalize-isel"],
        "find the data layout",
        |_| Ok(()),
    )?;
    let printed = String::from_utf8_lossy(&printed);
    let layout = printed
        .split_once("target datalayout = \"")
        .and_then(|(_, rest)| rest.split('"').next());
    let missing =
        || Error::Tool("`llc` names no data layout; give the module a `target datalayout`".into());
    layout.map(|it| it.as_bytes().into()).ok_or_else(missing)
}

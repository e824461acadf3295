//! Running LLVM's optimiser on a module that is not lowered yet.

use tenure_core::ir::{Bytes, Module, ModuleId};
use tenure_passes::protect::protect;
use tenure_passes::{inline_base_cases, keep_coroutines};

use super::Pipeline;
use super::coroutines::optimizing_option;
use crate::{Error, llvm};

impl Pipeline {
    /// Optimises a module with `opt` at a level from 1 to 3, in a way that hides no reference, and returns
    /// the module that replaces it. Level 0 changes nothing.
    ///
    /// Later findings point into the optimised text; `!dbg` still gives the front end's positions.
    pub fn optimize(&mut self, module: ModuleId, level: u8) -> Result<ModuleId, Error> {
        llvm::check_level(level)?;
        if level == 0 {
            return self.require_sound(module).map(|()| module);
        }
        let functions = self.context.try_module(module)?.globals().to_vec();
        let found = tenure_verifier::verify_inputs(&self.context, module, &functions);
        self.report(found)?;
        self.change_whole(module, "optimize", |this| {
            let name = this.derived_name(module, "optimised");
            let layout = final_layout(this.context.module(module))?;
            let passes = optimizing_option(&this.context, module, level)?;

            keep_coroutines(&mut this.context, module);
            let guards = this.phase("optimize", |this| protect(&mut this.context, module));
            if level > 1 {
                this.phase("optimize", |this| {
                    inline_base_cases(&mut this.context, module)
                });
            }
            let non_integral = guards
                .spaces
                .iter()
                .flat_map(|space| format!("-ni:{space}").into_bytes());
            let narrow = this.context.compressed_spaces(module).into_keys();
            let narrow = narrow.flat_map(|space| format!("-p{space}:32:32").into_bytes());
            let protected = layout
                .iter()
                .copied()
                .chain(narrow)
                .chain(non_integral)
                .collect();
            this.context.module_mut(module).data_layout = Some(protected);
            let mut options = vec!["-S", &passes];
            // It would split the test of a tag over several blocks, where that proves nothing.
            options.extend(guards.has_tags.then_some("-enable-pre=false"));
            let text = this.phase("optimize", |this| {
                llvm::convert("opt", &options, "optimise", |out| {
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

    /// What findings call the text that a tool made of a module.
    pub(super) fn derived_name(&self, module: ModuleId, how: &str) -> String {
        let location = self.context.module(module).location;
        let name = location.and_then(|at| self.sources.name(at.source));
        format!("{} ({how})", name.as_deref().unwrap_or("<module>"))
    }
}

/// The optimiser turns fields into offsets, so it must have the layout that `llc` will put in place of
/// the module's own. Only the non-integral spaces of that are kept, unless `llc` does not know the target.
pub(super) fn final_layout(module: &Module) -> Result<Bytes, Error> {
    let written = module.data_layout.as_deref().unwrap_or_default();
    match target_layout(module) {
        Ok(layout) => {
            let parts = written.split(|&it| it == b'-');
            let kept = parts.filter(|part| part.starts_with(b"ni:"));
            Ok(Vec::from_iter([&*layout].into_iter().chain(kept))
                .join(&b'-')
                .into())
        }
        Err(error) if written.is_empty() => Err(error),
        Err(_) => Ok(written.into()),
    }
}

pub(super) fn triple_option(module: &Module) -> String {
    let triple = module.triple.as_deref().unwrap_or_default();
    format!("-mtriple={}", String::from_utf8_lossy(triple))
}

fn target_layout(module: &Module) -> Result<Bytes, Error> {
    let printed = llvm::convert(
        "llc",
        &[&triple_option(module), "-stop-after=finalize-isel"],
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

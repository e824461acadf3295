//! LLVM splits coroutines after they are lowered, and never before.

use tenure_core::Context;
use tenure_core::analysis::coroutine::is_unsplit;
use tenure_core::ir::{GlobalId, ModuleId};

use super::Pipeline;
use super::optimize::{final_layout, triple_option};
use crate::{Error, llvm};

const SPLIT: &str = "-passes=coro-early,cgscc(coro-split),coro-cleanup";
/// The passes that split a coroutine or rely on that, each with one of its kind that does nothing.
const SPLITTING: [(&str, &str); 4] = [
    ("coro-split", "no-op-cgscc"),
    ("coro-annotation-elide", "no-op-cgscc"),
    ("coro-elide", "no-op-function"),
    ("coro-cleanup", "no-op-module"),
];

impl Pipeline {
    /// Has `opt` split the coroutines of a lowered module and expand their intrinsics, which `llc`
    /// cannot compile. Returns the module that replaces it, or itself if it has none.
    pub fn split_coroutines(&mut self, module: ModuleId) -> Result<ModuleId, Error> {
        let split = self.split_copy(module)?;
        Ok(split
            .inspect(|_| self.context.remove_module(module))
            .unwrap_or(module))
    }

    pub(super) fn split_copy(&mut self, module: ModuleId) -> Result<Option<ModuleId>, Error> {
        self.require_sound(module)?;
        let mut globals = self.context.module(module).globals().iter();
        if !globals.any(|&it| self.context.global(it).name().starts_with(b"llvm.coro.")) {
            return Ok(None);
        }
        let is_early = |(it, _)| is_unsplit(&self.context, it) && is_unlowered(&self.context, it);
        if self.context.bodies(module).any(is_early) {
            return Err(Error::Usage(
                "lower a module before its coroutines are split".into(),
            ));
        }
        let layout = final_layout(self.context.module(module))?;
        self.context.module_mut(module).data_layout = Some(layout);
        let text = self.phase("split", |this| {
            llvm::convert("opt", &["-S", SPLIT], "split coroutines", |out| {
                tenure_text::print(&this.context, module, out)
            })
        })?;
        self.parse(&self.derived_name(module, "split"), text)
            .map(Some)
    }
}

fn is_unlowered(context: &Context, function: GlobalId) -> bool {
    context.strategy_name_of(function).is_some() && !context.is_lowered(function)
}

/// The option with which `opt` runs the passes of a level, but leaves the module's coroutines whole.
pub(super) fn optimizing_option(
    context: &Context,
    module: ModuleId,
    level: u8,
) -> Result<String, Error> {
    let level = format!("-O{level}");
    if !context
        .bodies(module)
        .any(|(it, _)| is_unsplit(context, it))
    {
        return Ok(level);
    }
    let triple = triple_option(context.module(module));
    let options = [
        &*level,
        &triple,
        "-print-pipeline-passes",
        "-disable-output",
    ];
    let printed = llvm::convert("opt", &options, "list the optimiser's passes", |_| Ok(()))?;
    let printed = String::from_utf8_lossy(&printed);
    Ok(format!("-passes={}", without_splitting(printed.trim())))
}

fn without_splitting(pipeline: &str) -> String {
    let parts = pipeline.split_inclusive([',', '(', ')']).map(|part| {
        let pass = part.trim_end_matches([',', '(', ')']);
        let name = pass.split('<').next().unwrap_or(pass);
        let stand_in = SPLITTING
            .iter()
            .find(|it| it.0 == name)
            .map_or(pass, |it| it.1);
        [stand_in, &part[pass.len()..]].concat()
    });
    parts.collect()
}

//! Linking files, and modules that are in memory.

use std::path::Path;

use tenure_core::ir::{Constant, ModuleId};
use tenure_core::lifetime::Kind;
use tenure_core::pass::Report;
use tenure_link::{Collector, Linker};

use super::Pipeline;
use crate::Error;

impl Pipeline {
    /// Reads files and links them into one module. Each is absorbed before the next is read.
    ///
    /// Meanwhile it frees dead constants and metadata, as the `[collection]` table says, so pin any
    /// that you hold and no module uses.
    pub fn link(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<ModuleId, Error> {
        let program = self.context.add_module();
        let (mut linker, mut report) = (Linker::new(program), Report::default());
        for path in paths {
            let module = self.read(&path)?;
            self.soundness.forget(module);
            let name = path.as_ref().to_string_lossy();
            let globals = self.context.module(module).globals().iter();
            let addresses: Vec<_> = globals.map(|&id| self.context.address_of(id)).collect();
            self.phase("link", |this| {
                linker.add(&mut this.context, module, &name, &mut report)
            });
            self.reclaim_after_linking(&addresses);
        }
        self.phase("link", |this| linker.finish(&mut this.context, &mut report));
        self.accept(report)?;
        self.soundness.trust(program);
        Ok(program)
    }

    /// Most of what dies in a link is the addresses of repeated declarations, which need no sweep.
    fn reclaim_after_linking(&mut self, addresses: &[Constant]) {
        let policy = self.collector.policy();
        if policy.enabled && policy.release.contains(Kind::Addresses) {
            self.context.reclaim_addresses(addresses);
        }
        if self.collector.is_due(&self.context) {
            self.run_collector(Collector::sweep_constants);
        }
    }

    /// Moves `source` into `destination`. If the two clash, both stay as they were.
    pub fn link_into(&mut self, destination: ModuleId, source: ModuleId) -> Result<(), Error> {
        self.require_sound(source)?;
        // An audit of the destination would make a series of links quadratic.
        self.require_unspoiled(destination)?;
        if source == destination {
            return Err(Error::Usage("a module cannot be linked into itself".into()));
        }
        let location = self.context.module(source).location;
        let name = location.and_then(|location| self.sources.name(location.source));
        let name = name.unwrap_or_else(|| "the new module".to_owned());
        self.soundness.forget(source);
        self.spoil_on_failure(destination, "link_into", |this| {
            let mut moved = false;
            let verdict = this.transform("link", |context, report| {
                let mut linker = Linker::new(destination);
                moved = linker.add(context, source, &name, report);
                linker.finish(context, report);
            });
            // Only an error that comes after the move spoils the destination.
            match moved {
                true => verdict.map(Ok),
                false => Ok(verdict),
            }
        })?
    }
}

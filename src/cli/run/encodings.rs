//! Tells the stress collector how a program's strategies encode references.

use std::collections::BTreeSet;

use tenure_core::Context;
use tenure_core::ir::{Linkage, ModuleId};
use tenure_core::strategy::{Compressed, GcStrategy};

use crate::Error;

#[derive(Default)]
pub(super) struct Encodings {
    /// The arguments of each call of `tenure_use_tags`.
    tags: BTreeSet<String>,
    has_tags: bool,
    compression: Option<Compressed>,
}

impl Encodings {
    /// Also exports the module's variable for the heap's base.
    pub(super) fn add(&mut self, context: &mut Context, module: ModuleId) -> Result<(), Error> {
        let names = context.strategies_used(module).into_iter();
        for strategy in names.filter_map(|name| context.strategy(name).ok()) {
            self.add_strategy(strategy)?;
        }
        let base = self.compression.as_ref().and_then(|it| it.base.as_ref());
        if let Some(base) = base.and_then(|name| context.find_global(module, name.as_bytes()))
            && context.global(base).linkage.is_local()
        {
            context.global_mut(base).linkage = Linkage::External;
        }
        Ok(())
    }

    fn add_strategy(&mut self, strategy: &dyn GcStrategy) -> Result<(), Error> {
        self.has_tags |= strategy.tag_bits() != 0;
        for &space in &strategy.spec().address_spaces {
            let Some(how) = strategy.compression(space) else {
                let tags = strategy.tags(space).unwrap_or_default();
                let listed =
                    String::from_iter(tags.pointer_tags.iter().map(|it| format!("{it:#x}, ")));
                let (mask, bits, count) = (tags.mask, tags.immediate_bits, tags.pointer_tags.len());
                self.tags.insert(format!(
                    "{space}, {mask:#x}, {bits:#x}, (uint64_t[]){{{listed}0}}, {count}"
                ));
                continue;
            };
            let first = self.compression.get_or_insert_with(|| how.clone());
            if (first.shift, &first.base) != (how.shift, &how.base) {
                return Err(Error::Usage(
                    "the stress collector can compress references in one way only".into(),
                ));
            }
        }
        Ok(())
    }

    /// C code that makes the calls ahead of the program's constructors, if there are any to make.
    pub(super) fn source(&self) -> Result<Option<String>, Error> {
        let tags = self.tags.iter().filter(|_| self.has_tags);
        let (mut calls, mut variable) = (
            String::from_iter(tags.map(|it| format!("tenure_use_tags({it});\n"))),
            String::new(),
        );
        if let Some(how) = &self.compression {
            if let Some(name) = &how.base {
                if !name
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || b"_.$".contains(&it))
                {
                    return Err(Error::Usage(format!(
                        "`tenure run` cannot name a heap base called `{name}`"
                    )));
                }
                variable = format!("uint64_t base __asm__(\"{name}\") __attribute__((weak));\n");
            }
            let base = how.base.as_ref().map_or("0", |_| "&base");
            calls += &format!("tenure_use_compression({}, {base});\n", how.shift);
        }
        Ok((!calls.is_empty()).then(|| {
            format!(
                "#include <stdint.h>\n\
                 void tenure_use_tags(uint32_t, uint64_t, uint64_t, const uint64_t *, uint64_t);\n\
                 void tenure_use_compression(uint32_t, uint64_t *);\n\
                 {variable}__attribute__((constructor(101))) static void describe(void) {{\n{calls}}}\n"
            )
        }))
    }
}

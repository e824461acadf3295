//! From a module to an object file.

use std::ffi::OsString;

use tenure_core::Context;
use tenure_core::analysis::{Architecture, Target};
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{LocalName, ModuleId, Value};
use tenure_core::strategy::{Reading, Tables};
use tenure_passes::StackMapFate;

use super::Pipeline;
use crate::Error;
use crate::table::{self, CompactTable, Table};

/// How [`Pipeline::compile`] runs `llc`, and what table it writes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CompileOptions {
    /// The optimisation level of `llc`, from 0 to 3. The default is 2.
    pub level: u8,
    /// Further arguments of `llc`.
    pub llc_arguments: Vec<OsString>,
    /// The table of roots.
    pub table: Table,
}

impl Default for CompileOptions {
    fn default() -> Self {
        Self {
            level: 2,
            llc_arguments: Vec::new(),
            table: Table::default(),
        }
    }
}

impl Pipeline {
    /// Lowers a module, verifies the result, and returns the position-independent object file that
    /// `llc` makes of it, with its table of roots. That spoils the module.
    pub fn compile(
        &mut self,
        module: ModuleId,
        options: &CompileOptions,
    ) -> Result<Vec<u8>, Error> {
        self.require_sound(module)?;
        super::llc::check_options(options)?;
        let table = self.settle_table(module, &options.table)?;
        let is_editable = has_runtime(Target::of(self.context.module(module)));
        let fate = match table {
            Table::Llvm => StackMapFate::Linked,
            _ if is_editable || !self.has_statepoint_roots(module) => StackMapFate::Replaced,
            _ => {
                return Err(Error::Usage(
                    "tenure writes its own tables only into ELF objects for x86-64 and AArch64; pass \
                     `--table llvm` to keep LLVM's stack map"
                        .into(),
                ));
            }
        };
        self.lower_for(module, fate)?;
        self.check_lowered(module)?;

        let object = self.split_copy(module).and_then(|split| {
            drop_local_names(&mut self.context, split.unwrap_or(module));
            let object = self.run_llc(split.unwrap_or(module), options);
            split.inspect(|&it| self.context.remove_module(it));
            object
        });
        self.spoil(module, "`compile` lowered it for a table of its own".into());
        let object = object?;
        self.phase("table", |this| match this.tables(&table)? {
            _ if !is_editable => Ok(object),
            Some(tables) => table::convert(&object, tables),
            None => table::make_writable(&object),
        })
    }

    /// What writes a table; nothing for LLVM's own.
    pub(crate) fn tables(&self, table: &Table) -> Result<Option<&dyn Tables>, Error> {
        match table {
            Table::OfModule | Table::Compact => Ok(Some(&CompactTable)),
            Table::Llvm => Ok(None),
            Table::Of(name) => {
                let strategy = self.context.strategy(self.context.gc_name(name));
                let missing =
                    || Error::Usage(format!("the strategy `{name}` writes no table of its own"));
                strategy
                    .map_err(Clone::clone)?
                    .tables()
                    .map(Some)
                    .ok_or_else(missing)
            }
        }
    }

    /// Replaces [`Table::OfModule`] by what it stands for.
    fn settle_table(&self, module: ModuleId, wanted: &Table) -> Result<Table, Error> {
        if *wanted != Table::OfModule {
            return self.tables(wanted).map(|_| wanted.clone());
        }
        let mut choices = Vec::new();
        for name in self.context.strategies_used(module) {
            if let Ok(strategy) = self.context.strategy(name)
                && strategy.roots().reading() == Reading::StackMap
            {
                choices.push((
                    strategy.tables().map(Tables::section),
                    self.context.gc_name_text(name),
                ));
            }
        }
        choices.dedup_by_key(|(section, _)| *section);
        match choices[..] {
            [] | [(None, _)] => Ok(Table::Compact),
            [(Some(_), name)] => Ok(Table::Of(String::from_utf8_lossy(name).into_owned())),
            [(_, one), (_, other), ..] => Err(Error::Usage(format!(
                "the strategies `{}` and `{}` have different tables; choose one with `--table`",
                excerpt(one),
                excerpt(other)
            ))),
        }
    }

    fn has_statepoint_roots(&self, module: ModuleId) -> bool {
        let names = self.context.strategies_used(module).into_iter();
        let mut strategies = names.filter_map(|name| self.context.strategy(name).ok());
        strategies.any(|it| it.roots().reading() == Reading::StackMap)
    }
}

/// An object file has none, and `llc` is faster without them. But `blockaddress` finds its block by name.
fn drop_local_names(context: &mut Context, module: ModuleId) {
    let functions = Vec::from_iter(context.bodies(module).map(|(function, _)| function));
    context.update_bodies(&functions, |context, _, body| {
        let blocks = body
            .blocks()
            .filter(|_| !context.may_have_block_addresses());
        let locals = blocks
            .map(Value::from)
            .chain(body.all_insts().map(Value::from));
        for local in Vec::from_iter(locals.chain(body.params())) {
            body.set_name(local, LocalName::Unnamed);
        }
    });
}

/// The runtime reads the tables of these targets, and tenure can edit their objects.
pub(super) fn has_runtime(target: Target) -> bool {
    target.is_elf
        && matches!(
            target.architecture,
            Architecture::X86_64 | Architecture::AArch64
        )
}

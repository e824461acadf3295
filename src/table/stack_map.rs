//! LLVM's stack map in an object file.

use std::collections::HashMap;

use object::elf;
use tenure_core::diagnostic::excerpt;
use tenure_core::strategy::MappedFunction;
use tenure_runtime::stackmap::{self, Function};

use super::elf::{LE, Object};
use super::mapped::describe;

/// A function with statepoints.
pub(super) struct Placed {
    pub(super) section: usize,
    pub(super) offset: u64,
    pub(super) mapped: MappedFunction,
}

pub(super) struct StackMap {
    /// Lowering adds an empty one of the same name.
    sections: Vec<usize>,
    /// Those that lowering added to point to it.
    pointers: Vec<usize>,
    /// Each with its section.
    functions: Vec<(usize, Function)>,
}

impl StackMap {
    pub(super) fn find(object: &Object) -> Result<Option<Self>, String> {
        let (sections, mut functions) = (object.sections_named(".llvm_stackmaps"), Vec::new());
        for &section in &sections {
            let found = stackmap::parse(&object.sections[section].data);
            let found = found.map_err(|error| error.to_string())?;
            functions.extend(found.into_iter().map(|function| (section, function)));
        }
        let mut pointers = object.sections_named("gc_stackmaps");
        // The one in a group is the note's.
        pointers.retain(|&it| object.group_of(it).is_none());
        Ok((!functions.is_empty()).then_some(Self {
            sections,
            pointers,
            functions,
        }))
    }

    pub(super) fn functions(&self, object: &Object) -> Result<Vec<Placed>, String> {
        let mut targets = HashMap::new();
        for &section in &self.sections {
            for relocation in object.relocations(section) {
                let symbol = object.symbols.get(relocation.r_sym(LE, false) as usize);
                let place = symbol.filter(|it| it.1 != 0).map(|(symbol, home)| {
                    let offset = symbol.st_value.get(LE);
                    (
                        *home,
                        offset.wrapping_add_signed(relocation.r_addend.get(LE)),
                    )
                });
                targets.insert((section, relocation.r_offset.get(LE)), place);
            }
        }
        let code = object
            .symbols
            .iter()
            .filter(|it| it.0.st_type() == elf::STT_FUNC);
        let names: HashMap<_, _> = code
            .map(|(it, home)| ((*home, it.st_value.get(LE)), it))
            .collect();
        let mut placed = Vec::new();
        for (map, function) in &self.functions {
            let target = targets
                .get(&(*map, function.position as u64))
                .copied()
                .flatten();
            let (section, offset) =
                target.ok_or("the stack map names code that is not in the file")?;
            let name = names
                .get(&(section, offset))
                .map(|it| excerpt(object.symbol_name(it)));
            let mapped = describe(name.unwrap_or_else(|| format!("{offset:#x}")), function)?;
            if !mapped.safepoints.is_empty() {
                placed.push(Placed {
                    section,
                    offset,
                    mapped,
                });
            }
        }
        Ok(placed)
    }

    pub(super) fn make_writable(&self, object: &mut Object) {
        for &section in &self.sections {
            object.sections[section].add_flags(elf::SHF_WRITE);
        }
    }

    /// Takes it away from the runtime, and out of the file unless the program may read it.
    pub(super) fn retire(self, object: &mut Object) {
        self.pointers
            .iter()
            .for_each(|&it| object.remove_section(it));
        let mut records = self.functions.iter().flat_map(|it| &it.1.records);
        if records.any(|it| it.statepoint.is_none()) || self.is_named(object) {
            return self.make_writable(object);
        }
        self.sections
            .iter()
            .for_each(|&it| object.remove_section(it));
    }

    fn is_named(&self, object: &Object) -> bool {
        let is_inside = |symbol: usize| {
            let home = object.symbols.get(symbol).map(|it| it.1);
            home.is_some_and(|it| self.sections.contains(&it))
        };
        let is_exported = |symbol: usize| object.symbols[symbol].0.st_bind() != elf::STB_LOCAL;
        let mut uses = (0..object.sections.len()).flat_map(|it| object.relocations(it));
        (0..object.symbols.len()).any(|it| is_inside(it) && is_exported(it))
            || uses.any(|it| is_inside(it.r_sym(LE, false) as usize))
    }
}

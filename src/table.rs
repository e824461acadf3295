//! Root tables in object files.
//!
//! `llc` writes one stack map for a whole object file. [`convert`] replaces it with a smaller table,
//! whose parts a linker keeps, drops and folds together with their functions.

mod elf;
mod mapped;
mod note;
mod parts;
mod stack_map;

use tenure_core::strategy::Tables;
pub use tenure_strategies::CompactTable;

use self::elf::Object;
use self::stack_map::StackMap;
use crate::Error;

/// Which table of roots an object file gets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Table {
    /// The one that the module's strategy writes, or else [`Table::Compact`].
    #[default]
    OfModule,
    /// Format 2, in the section `tenure_roots`.
    Compact,
    /// Format 1: LLVM's own stack map.
    Llvm,
    /// The one that this strategy writes.
    Of(String),
}

/// Replaces the stack map of an ELF object file for x86-64 or AArch64 with `tables`, such as
/// [`CompactTable`]. An object without a stack map, or with this table already, comes back as it is.
///
/// The stack map stays beside the new table if the object's own code names it, or if it has records
/// of `llvm.experimental.stackmap` or `patchpoint`.
pub fn convert(object: &[u8], tables: &dyn Tables) -> Result<Vec<u8>, Error> {
    edit(object, |object, map| {
        let functions = map.functions(object)?;
        map.retire(object);
        let is_compact = tables.section() == CompactTable.section() && !functions.is_empty();
        let note = is_compact.then(|| note::require(object));
        parts::add(object, functions, tables, note)
    })
}

/// Lets the loader relocate the stack map of an ELF object, which lld requires of a PIE.
pub(crate) fn make_writable(object: &[u8]) -> Result<Vec<u8>, Error> {
    edit(object, |object, map| {
        map.make_writable(object);
        Ok(())
    })
}

fn edit(
    bytes: &[u8],
    change: impl FnOnce(&mut Object, StackMap) -> Result<(), String>,
) -> Result<Vec<u8>, Error> {
    let edited = Object::read(bytes).and_then(|mut object| match StackMap::find(&object)? {
        Some(map) => change(&mut object, map).map(|()| object.write()),
        None => Ok(bytes.to_vec()),
    });
    edited.map_err(|reason| Error::Usage(format!("cannot write the table of roots: {reason}")))
}

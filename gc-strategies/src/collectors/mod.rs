//! The collectors that have the functions of `tenure_gc.h`.

mod description;

use tenure_core::strategy::{Elision, InteriorPointers, Roots, StrategySpec};

pub use self::description::describe_encodings;
use crate::library::fill;
use crate::plugin::plugin;

/// The functions of the header that never collect.
const LEAVES: &[&str] = &[
    "tenure_add_code",
    "tenure_add_finalizer",
    "tenure_add_root",
    "tenure_add_roots",
    "tenure_add_unmanaged_code",
    "tenure_attach_thread",
    "tenure_collections",
    "tenure_copy",
    "tenure_detach_thread",
    "tenure_forget_fiber",
    "tenure_get_weak",
    "tenure_handle_*",
    "tenure_hash",
    "tenure_limit_heap",
    "tenure_live_objects",
    "tenure_on_out_of_memory",
    "tenure_own_frame",
    "tenure_print",
    "tenure_remove_code",
    "tenure_remove_roots",
    "tenure_set_ephemeron",
    "tenure_set_weak",
    "tenure_spawn",
    "tenure_statistics",
    "tenure_unpin",
    "tenure_use_*",
    "tenure_write",
];

fn hook(name: &str) -> Option<String> {
    Some(format!("tenure_{name}"))
}

fn common() -> StrategySpec {
    let mut spec = StrategySpec::default();
    spec.address_spaces = vec![1];
    spec.leaf = Vec::from_iter(LEAVES.iter().map(|&it| it.to_owned())).into();
    spec.allocators = vec!["tenure_alloc".to_owned(), "tenure_new".to_owned()];
    (spec.off_heap.add, spec.off_heap.remove) = (hook("add_roots"), hook("remove_roots"));
    (spec.pins.pin, spec.pins.unpin) = (hook("pin"), hook("unpin"));
    spec
}

fn polled() -> StrategySpec {
    let mut spec = common();
    spec.poll.hook = hook("poll");
    spec
}

fn mmtk() -> StrategySpec {
    let mut spec = polled();
    spec.merge.reserve = Some("tenure.reserve".to_owned());
    for name in ["alloc", "new"] {
        let parts = spec
            .merge
            .allocators
            .entry(format!("tenure_{name}"))
            .or_default();
        [parts.size, parts.place] = ["size", "place"].map(|it| Some(format!("tenure.{name}.{it}")));
    }
    spec
}

fn with_barrier(mut spec: StrategySpec) -> StrategySpec {
    (spec.barriers.post_write, spec.barriers.copy) = (hook("write"), hook("copy"));
    // A new object that is too large for the nursery starts in the remembered set.
    spec.barriers.elide = vec![
        Elision::FreshObject,
        Elision::NullValue,
        Elision::RepeatedObject,
    ];
    spec
}

/// Boehm's collector scans stacks conservatively and stops threads with signals, so it needs no roots,
/// polls or barriers.
fn conservative() -> Result<StrategySpec, String> {
    let mut spec = common();
    spec.roots = Roots::named("none")?;
    spec.moving = false;
    spec.interior_pointers = InteriorPointers::Allow;
    Ok(spec)
}

/// Code with the barrier allocates in the nursery, which nobody else zeroes. MMTk zeroes its own blocks.
fn mmtk_library(spec: &StrategySpec) -> String {
    let (barrier, buffer, garbage) = match spec.barriers.post_write {
        Some(_) => (
            include_str!("mmtk_barrier.ll"),
            "@tenure_mmtk_young_buffer",
            "%contents",
        ),
        None => ("", "@tenure_mmtk_buffer", "0"),
    };
    let alignment = description::alignment(spec);
    let field = description::compression(spec).map_or(8, |_| 4);
    let blanks = [
        ("$bump", include_str!("mmtk_bump.ll").to_owned()),
        ("$buffer", buffer.to_owned()),
        ("$garbage", garbage.to_owned()),
        ("$alignment", alignment.to_string()),
        ("$padding", (alignment - 1).to_string()),
        ("$field", field.to_string()),
    ];
    let hooks = [include_str!("mmtk.ll"), barrier].concat();
    fill(&hooks, spec, &blanks) + &description::constructor(spec)
}

plugin!(
    Stress,
    "stress",
    "For libtenure_stress.a and tenure run, which audit its write barrier",
    Ok(with_barrier(polled())),
    description::constructor
);
plugin!(
    Mmtk,
    "mmtk",
    "For libtenure_mmtk.a, with no write barrier",
    Ok(mmtk()),
    mmtk_library
);
plugin!(
    MmtkGenerational,
    "mmtk-generational",
    "For libtenure_mmtk.a, with the write barrier that its nursery needs",
    Ok(with_barrier(mmtk())),
    mmtk_library
);
plugin!(
    Boehm,
    "boehm",
    "For Boehm's collector, behind the functions of tenure_gc.h",
    conservative(),
    description::constructor
);

#[cfg(test)]
mod tests {
    use super::LEAVES;

    #[test]
    fn the_leaves_are_what_the_header_says() {
        let header = include_str!("../../../gc-runtime/include/tenure_gc.h");
        let mut used = Vec::new();
        for paragraph in header.split("\n\n") {
            let declarations = paragraph.lines().filter(|it| !it.starts_with(['/', ' ']));
            for name in declarations.filter_map(|it| it[it.find("tenure_")?..].split('(').next()) {
                let leaf = LEAVES.iter().find(|it| match it.strip_suffix('*') {
                    Some(prefix) => name.starts_with(prefix),
                    None => name == **it,
                });
                assert_eq!(leaf.is_none(), paragraph.contains("May collect"), "{name}");
                used.extend(leaf.copied());
            }
        }
        used.sort_unstable();
        used.dedup();
        assert_eq!(used, LEAVES);
    }
}

//! Telling the collector, before `main`, how a module's references are encoded and whether it has the barrier.

use std::hash::{DefaultHasher, Hash, Hasher};

use tenure_core::strategy::{Compressed, StrategySpec};

use crate::library::global;

pub(super) fn compression(spec: &StrategySpec) -> Option<&Compressed> {
    spec.space.values().find_map(|it| it.compressed.as_ref())
}

/// What the low bits of tags, or a shift, ask of an object's address. The collector works out the same.
pub(super) fn alignment(spec: &StrategySpec) -> u64 {
    let tag_bits = spec
        .space
        .values()
        .map(|it| it.tag_mask.trailing_ones().min(12));
    let bits = tag_bits.chain(compression(spec).map(|it| it.shift)).max();
    8.max(1 << bits.unwrap_or(0))
}

/// The assembly of a constructor, which runs ahead of the program's own.
pub(super) fn constructor(spec: &StrategySpec) -> String {
    let has_barrier = u8::from(spec.barriers.post_write.is_some());
    let mut globals = String::new();
    let mut calls = format!("  call void @tenure_use_barrier(i32 {has_barrier})\n");
    let has_tags = (spec.space.values()).any(|it| it.tag_mask | it.immediate_bits != 0);
    let whole = spec
        .address_spaces
        .iter()
        .filter(|&&it| spec.is_whole_space(it));
    for number in whole.filter(|_| has_tags) {
        let space = spec.space.get(number).cloned().unwrap_or_default();
        let [mask, bits] = [space.tag_mask, space.immediate_bits].map(u64::cast_signed);
        let tags = space.pointer_tags.iter();
        let tags = Vec::from_iter(tags.map(|it| format!("i64 {}", it.cast_signed())));
        let (list, count) = (format!("@tenure.tags.{number}"), tags.len());
        globals += &format!(
            "{list} = private constant [{count} x i64] [{}]\n",
            tags.join(", ")
        );
        calls += &format!(
            "  call void @tenure_use_tags(i32 {number}, i64 {mask}, i64 {bits}, ptr {list}, i64 {count})\n"
        );
    }
    if let Some(Compressed { shift, base, .. }) = compression(spec) {
        let base = base.as_deref().map(global);
        if let Some(base) = &base {
            globals += &format!("{base} = global i64 0\n");
        }
        let base = base.as_deref().unwrap_or("null");
        calls += &format!("  call void @tenure_use_compression(i32 {shift}, ptr {base})\n");
    }
    // Linkers keep one constructor for each key, however many modules say the same.
    let mut hasher = DefaultHasher::new();
    (&globals, &calls).hash(&mut hasher);
    let key = format!("@tenure.started.{:x}", hasher.finish());
    format!(
        r#"
{globals}{key} = global i8 0
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 101, ptr @tenure.start, ptr {key} }}]

declare void @tenure_use_barrier(i32)
declare void @tenure_use_tags(i32, i64, i64, ptr, i64)
declare void @tenure_use_compression(i32, ptr)

define void @tenure.start() nounwind "gc-leaf-function" {{
{calls}  ret void
}}
"#
    )
}

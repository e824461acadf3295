//! Telling the collector, before `main`, how a module's references are encoded and whether it has the barrier.

use std::collections::BTreeSet;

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

/// The assembly of a constructor that says all of it.
pub(super) fn constructor(spec: &StrategySpec) -> String {
    let has_barrier = u8::from(spec.barriers.post_write.is_some());
    let mut description = Description::of_encodings(&[spec]);
    description.say(
        &format!("barrier.{has_barrier}"),
        "",
        &format!("@tenure_use_barrier(i32 {has_barrier})"),
    );
    description.assembly()
}

/// The assembly of a module that tells the collector how any strategies encode references. Plain ones need none.
#[doc(hidden)]
pub fn describe_encodings(specs: &[&StrategySpec]) -> Option<String> {
    let description = Description::of_encodings(specs);
    (!description.facts.is_empty()).then(|| description.assembly())
}

#[derive(Default)]
struct Description {
    /// What each call says, in a form for a symbol's name.
    facts: Vec<String>,
    globals: BTreeSet<String>,
    calls: String,
}

impl Description {
    fn of_encodings(specs: &[&StrategySpec]) -> Self {
        let mut description = Self::default();
        let mut spaces = specs.iter().flat_map(|it| it.space.values());
        let has_tags = spaces.any(|it| it.tag_mask | it.immediate_bits != 0);
        for spec in specs {
            for &number in &spec.address_spaces {
                if has_tags && spec.is_whole_space(number) {
                    description.say_tags(number, spec);
                }
            }
            if let Some(how) = compression(spec) {
                description.say_compression(how);
            }
        }
        description
    }

    fn say_tags(&mut self, number: u32, spec: &StrategySpec) {
        let space = spec.space.get(&number).cloned().unwrap_or_default();
        let (mask, bits, tags) = (space.tag_mask, space.immediate_bits, space.pointer_tags);
        let numbers = [mask, bits].into_iter().chain(tags.iter().copied());
        let fact = format!(
            "tags.{number}{}",
            String::from_iter(numbers.map(|it| format!(".{it:x}")))
        );
        let (list, count) = (format!("@tenure.{fact}"), tags.len());
        let items = Vec::from_iter(tags.iter().map(|it| format!("i64 {}", it.cast_signed())));
        let [mask, bits] = [mask, bits].map(u64::cast_signed);
        self.say(
            &fact,
            &format!(
                "{list} = private constant [{count} x i64] [{}]\n",
                items.join(", ")
            ),
            &format!(
                "@tenure_use_tags(i32 {number}, i64 {mask}, i64 {bits}, ptr {list}, i64 {count})"
            ),
        );
    }

    fn say_compression(&mut self, Compressed { shift, base, .. }: &Compressed) {
        let variable = base.as_deref().map(global);
        let definition = variable
            .as_ref()
            .map(|it| format!("{it} = weak_odr global i64 0\n"));
        let variable = variable.as_deref().unwrap_or("null");
        self.say(
            &format!("shift.{shift}.{}", base.as_deref().unwrap_or_default()),
            &definition.unwrap_or_default(),
            &format!("@tenure_use_compression(i32 {shift}, ptr {variable})"),
        );
    }

    /// Adds a call and the global that it needs, unless it has them.
    fn say(&mut self, fact: &str, global: &str, call: &str) {
        if !self.facts.iter().any(|it| it == fact) {
            self.facts.push(fact.to_owned());
            self.globals.insert(global.to_owned());
            self.calls += &format!("  call void {call}\n");
        }
    }

    /// The constructor runs ahead of the program's own.
    fn assembly(self) -> String {
        // Linkers keep one constructor for each key, however many modules say the same.
        let key = global(&format!("tenure.started.{}", self.facts.join(".")));
        let (globals, calls) = (String::from_iter(self.globals), self.calls);
        format!(
            r#"
{globals}{key} = weak_odr global i8 0
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 101, ptr @tenure.start, ptr {key} }}]

declare void @tenure_use_barrier(i32) "gc-leaf-function"
declare void @tenure_use_tags(i32, i64, i64, ptr, i64) "gc-leaf-function"
declare void @tenure_use_compression(i32, ptr) "gc-leaf-function"

define void @tenure.start() nounwind "gc-leaf-function" {{
{calls}  ret void
}}
"#
        )
    }
}

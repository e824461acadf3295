//! Memory whose references become roots together, and the code that says so.

use tenure_core::analysis::Run;
use tenure_core::analysis::coroutine::ROOT_TABLE;
use tenure_core::emit::entry_alloca;
use tenure_core::ir::{Builder, Type, Value};

use crate::lower::scope::Scope;

#[derive(Clone, Copy)]
struct Entry {
    object: Value,
    offset: u64,
    count: Value,
    stride: u64,
}

impl Entry {
    fn first(&self, builder: &mut Builder) -> Value {
        match self.offset {
            0 => self.object,
            offset => builder.offset(self.object, offset as i64),
        }
    }

    fn words(&self, builder: &mut Builder) -> [Value; 3] {
        [
            self.first(builder),
            self.count,
            builder.int(Type::I64, self.stride as i64),
        ]
    }
}

#[derive(Default)]
pub(super) struct Registered(Vec<Entry>);

impl Registered {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push_runs(&mut self, builder: &mut Builder, object: Value, runs: &[Run]) {
        self.0.extend(runs.iter().map(|run| Entry {
            object,
            offset: run.offset,
            count: builder.int(Type::I64, run.count as i64),
            stride: run.stride,
        }));
    }

    pub(super) fn push_words(&mut self, object: Value, count: Value, stride: u64) {
        self.0.push(Entry {
            object,
            offset: 0,
            count,
            stride,
        });
    }

    /// Adds an array of null references. Returns its address.
    pub(super) fn push_slots(
        &mut self,
        scope: &Scope,
        builder: &mut Builder,
        count: usize,
        name: &str,
    ) -> Value {
        let ty = scope
            .context
            .array_type(scope.reference_type(), count as u64);
        let stride = scope.layout.size_of(scope.context, scope.reference_type());
        let array = entry_alloca(builder, ty, name);
        scope.clear(builder, array, count as u64 * stride);
        self.push_words(array, builder.int(Type::I64, count as i64), stride);
        array
    }

    pub(super) fn add(&self, scope: &Scope, builder: &mut Builder, hook: &str) {
        for entry in &self.0 {
            let words = entry.words(builder);
            let call = scope.call(builder, hook, Type::VOID, &words);
            builder.make_nounwind(call);
        }
    }

    pub(super) fn remove(&self, scope: &Scope, builder: &mut Builder, hook: &str) {
        for entry in self.0.iter().rev() {
            let first = entry.first(builder);
            let call = scope.call(builder, hook, Type::VOID, &[first]);
            builder.make_nounwind(call);
        }
    }

    /// Lists it in a table for `tenure.frame_roots`, and returns that.
    pub(super) fn tabulate(&self, builder: &mut Builder) -> Value {
        let context = builder.context();
        let group = context.struct_type(&[Type::PTR, Type::I64, Type::I64]);
        let ty = context.struct_type(&[Type::I64, context.array_type(group, self.0.len() as u64)]);
        let (table, count) = (
            entry_alloca(builder, ty, "roots"),
            builder.int(Type::I64, self.0.len() as i64),
        );
        builder.mark(table, ROOT_TABLE);
        builder.store(count, table);
        for (index, entry) in (0..).zip(&self.0) {
            for (field, word) in (0..).zip(entry.words(builder)) {
                let address = builder.member_address(ty, table, &[1, index, field]);
                builder.store(word, address);
            }
        }
        table
    }
}

//! A small cache of integer constants.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tenure_core::Context;
use tenure_core::ir::{Body, Type, Value};

/// Recent integers by their hash. One function's statepoints repeat a few, and interning is dear.
#[derive(Default)]
pub(super) struct Integers([Option<(Type, i64, Value)>; 32]);

impl Integers {
    #[inline]
    pub(super) fn get(
        &mut self,
        context: &Context,
        body: &mut Body,
        ty: Type,
        number: i64,
    ) -> Value {
        let hash = FxBuildHasher.hash_one((ty, number));
        match &mut self.0[hash as usize % 32] {
            Some(known) if (known.0, known.1) == (ty, number) => known.2,
            other => {
                other
                    .insert((ty, number, body.import(context, context.int(ty, number))))
                    .2
            }
        }
    }
}

//! What the collector is told of objects. Each is a header, then its fields in the program's order.
//!
//! The low half of a header numbers a shape, and the high half is the length of an array.

use std::cell::RefCell;

use tenure::ir::{Builder, Type, Value};

use crate::program::Program;

pub(crate) const WORD: i64 = 8;
pub(crate) const LENGTH_SHIFT: i64 = 32;

/// Each `bool` says whether a word is a reference.
#[derive(PartialEq)]
pub(crate) enum Shape {
    Fields(Vec<bool>),
    Elements(bool),
}

#[derive(Default)]
pub(crate) struct Shapes(RefCell<Vec<Shape>>);

impl Shapes {
    pub(crate) fn number(&self, shape: Shape) -> i64 {
        let mut shapes = self.0.borrow_mut();
        let known = shapes.iter().position(|it| *it == shape);
        known.unwrap_or_else(|| {
            shapes.push(shape);
            shapes.len() - 1
        }) as i64
    }
}

/// Fills an array of `TenureShape`, and calls `tenure_use_shapes`, which copies it.
pub(crate) fn describe(program: &Program, builder: &mut Builder) {
    let (context, shapes) = (program.context, program.shapes.0.borrow());
    let [number, list] = [Type::I32, Type::PTR];
    let entry = context.struct_type(&[number, number, list, number, number, list, number, number]);
    let entries = context.array_type(entry, shapes.len() as u64);
    let table = builder.local(entries);
    for (index, shape) in (0..).zip(&*shapes) {
        let (fields, element) = match shape {
            Shape::Fields(fields) => (&fields[..], &[][..]),
            Shape::Elements(is_reference) => (&[][..], &[*is_reference][..]),
        };
        let (fields_at, field_count) = offsets(builder, fields, WORD);
        let (element_at, element_count) = offsets(builder, element, 0);
        let [size, element_size] = [1 + fields.len(), element.len()].map(|it| it as i64 * WORD);
        let [
            size,
            space,
            field_count,
            element_size,
            element_count,
            length_at,
        ] = [
            size,
            0,
            field_count,
            element_size,
            element_count,
            LENGTH_SHIFT / 8,
        ]
        .map(|it| builder.int(number, it));
        let members = [
            size,
            space,
            fields_at,
            field_count,
            element_size,
            element_at,
            element_count,
            length_at,
        ];
        for (member, value) in (0..).zip(members) {
            let address = builder.member_address(entries, table, &[index, member]);
            builder.store(value, address);
        }
    }
    let [prefix, index_mask, count] =
        [0, (1 << LENGTH_SHIFT) - 1, shapes.len() as i64].map(|it| builder.int(Type::I64, it));
    let params = [Type::I64, Type::I64, Type::PTR, Type::I64];
    let use_shapes = program.external("tenure_use_shapes", Type::VOID, &params);
    builder.call(use_shapes, &[prefix, index_mask, table, count]);
}

/// A list of the offsets of the references among `words`, and its length.
fn offsets(builder: &mut Builder, words: &[bool], first: i64) -> (Value, i64) {
    let places = (0..).zip(words).filter(|(_, is_reference)| **is_reference);
    let offsets = Vec::from_iter(places.map(|(index, _)| first + index * WORD));
    let ty = builder
        .context()
        .array_type(Type::I32, offsets.len() as u64);
    let list = builder.local(ty);
    for (index, &offset) in (0..).zip(&offsets) {
        let (offset, address) = (
            builder.int(Type::I32, offset),
            builder.member_address(ty, list, &[index]),
        );
        builder.store(offset, address);
    }
    (list, offsets.len() as i64)
}

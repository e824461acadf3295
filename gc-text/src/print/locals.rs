//! The names and numbers of one function's values and blocks.

use rustc_hash::FxHashSet;
use tenure_core::ir::{Block, Body, LocalName, Places, Type, Value};

use super::texts::{Span, Texts};
use super::types::TypeTexts;
use crate::spelling::{NUMBERED_BLOCK, write_name, write_number};

/// A value as an operand, such as `ptr %name`. What is not in the function has an empty text.
#[derive(Clone, Copy, Default)]
struct Operand {
    text: Span,
    /// The length of the type and its space. A long type is left out.
    type_len: u32,
}

impl Operand {
    #[inline]
    fn name(self) -> Span {
        self.text.skip(self.type_len)
    }
}

/// The text of each parameter, block and instruction, and of the constants printed so far.
#[derive(Default)]
pub(super) struct LocalNames {
    texts: Texts,
    places: Places,
    operands: Vec<Operand>,
    hinted: Vec<Value>,
    /// The numbers that end exact names.
    taken_suffixes: Vec<u32>,
}

impl LocalNames {
    pub(super) fn assign(&mut self, body: &Body, types: &TypeTexts) {
        self.texts.clear();
        self.hinted.clear();
        self.taken_suffixes.clear();
        self.places = Places::of_all(body);
        self.operands.clear();
        self.operands
            .resize(self.places.count(), Operand::default());
        let mut numbers = 0;
        for param in body.params() {
            self.assign_one(body, types, param, &mut numbers);
        }
        for block in body.blocks() {
            self.assign_one(body, types, block.into(), &mut numbers);
            for inst in body.insts(block) {
                if body.type_of(inst) != Type::VOID {
                    self.assign_one(body, types, inst.into(), &mut numbers);
                }
            }
        }
        self.assign_hints(body, types);
        self.texts.pad();
    }

    #[inline(always)]
    fn assign_one(&mut self, body: &Body, types: &TypeTexts, value: Value, next_number: &mut u32) {
        let (name, ty) = (body.name(value), body.type_of(value));
        if name.text().is_empty() || name.text().starts_with(NUMBERED_BLOCK) {
            self.set(types, value, ty, |text| {
                text.push(b'%');
                write_number(text, *next_number);
            });
            *next_number += 1;
        } else if let LocalName::Exact(name) = name {
            self.taken_suffixes.extend(numeric_suffix(name));
            self.set(types, value, ty, |text| {
                text.push(b'%');
                write_name(text, name);
            });
        } else {
            self.hinted.push(value);
        }
    }

    /// Each hint gets a suffix that no other name ends in, so no two names are ever compared.
    fn assign_hints(&mut self, body: &Body, types: &TypeTexts) {
        let hinted = std::mem::take(&mut self.hinted);
        let taken = self.taken_suffixes.iter().copied();
        let taken = FxHashSet::from_iter(taken.take_while(|_| !hinted.is_empty()));
        let suffixes = (1..).filter(|suffix| !taken.contains(suffix));
        for (&value, suffix) in hinted.iter().zip(suffixes) {
            self.set(types, value, body.type_of(value), |text| {
                text.push(b'%');
                write_name(text, body.name(value).text());
                let closing_quote = text.pop_if(|last| *last == b'"');
                text.push(b'.');
                write_number(text, suffix);
                text.extend(closing_quote);
            });
        }
        self.hinted = hinted;
    }

    #[inline(always)]
    fn set(&mut self, types: &TypeTexts, value: Value, ty: Type, name: impl FnOnce(&mut Vec<u8>)) {
        let mut type_len = 0;
        let text = self.texts.add(|text| {
            let start = text.len();
            if types.write_short(text, ty) {
                text.push(b' ');
            }
            type_len = (text.len() - start) as u32;
            name(text);
        });
        self.operands[self.places.of(value)] = Operand { text, type_len };
    }

    /// Keeps the text of a constant for its next use, if it is short.
    pub(super) fn remember(&mut self, types: &TypeTexts, constant: Value, ty: Type, text: &[u8]) {
        const LONGEST: usize = 64;
        if text.len() <= LONGEST {
            self.set(types, constant, ty, |bytes| bytes.extend_from_slice(text));
            self.texts.pad();
        }
    }

    #[inline]
    fn operand(&self, value: Value) -> Operand {
        let operand = self.operands.get(self.places.of(value));
        operand.copied().unwrap_or_default()
    }

    /// Appends the text of a value to `out`, and returns whether it has one.
    #[inline(always)]
    pub(super) fn copy(&self, value: Value, out: &mut Vec<u8>) -> bool {
        let name = self.operand(value).name();
        self.texts.copy(name, out);
        !name.is_empty()
    }

    /// The same with its type first, if both are at hand.
    #[inline(always)]
    pub(super) fn copy_typed(&self, value: Value, out: &mut Vec<u8>) -> bool {
        let Operand { text, type_len } = self.operand(value);
        if type_len > 0 {
            self.texts.copy(text, out);
        }
        type_len > 0
    }

    pub(super) fn of(&self, value: Value) -> &[u8] {
        self.texts.get(self.operand(value).name())
    }

    pub(super) fn of_block(&self, block: Block) -> &[u8] {
        self.of(block.into())
    }
}

/// The `N` of a name that ends in `.N`.
#[inline]
fn numeric_suffix(name: &[u8]) -> Option<u32> {
    let dot = name.iter().rposition(|byte| !byte.is_ascii_digit())?;
    let mut digits = name[dot..].strip_prefix(b".")?.iter();
    digits.try_fold(0u32, |number, digit| {
        number.checked_mul(10)?.checked_add((digit - b'0').into())
    })
}

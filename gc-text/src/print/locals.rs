//! The names and numbers of one function's values and blocks.

use rustc_hash::FxHashSet;
use tenure_core::ir::{Block, Body, LocalName, Type, Value, ValueKind};

use super::texts::Texts;
use crate::spelling::{NUMBERED_BLOCK, write_name};

/// Each name as it is printed, with its `%`. What is not in the function has an empty one.
#[derive(Default)]
pub(super) struct LocalNames {
    /// For blocks, then parameters, then instructions, then the constants printed so far.
    texts: Texts,
    first_param: usize,
    first_inst: usize,
    first_constant: usize,
    hinted: Vec<Value>,
    /// The numbers that end exact names.
    taken_suffixes: FxHashSet<u32>,
}

impl LocalNames {
    pub(super) fn assign(&mut self, body: &Body) {
        self.hinted.clear();
        self.taken_suffixes = FxHashSet::default();
        self.first_param = body.block_count();
        self.first_inst = self.first_param + body.params().len();
        self.first_constant = self.first_inst + body.inst_count();
        self.texts
            .reset(self.first_constant + body.constants().len());
        let mut next_number = 0;
        for param in body.params() {
            self.assign_one(body, param, &mut next_number);
        }
        for block in body.blocks() {
            self.assign_one(body, block.into(), &mut next_number);
            for inst in body.insts(block) {
                if body.type_of(inst) != Type::VOID {
                    self.assign_one(body, inst.into(), &mut next_number);
                }
            }
        }
        if !self.hinted.is_empty() {
            self.assign_hints(body);
        }
    }

    #[inline]
    fn assign_one(&mut self, body: &Body, value: Value, next_number: &mut u32) {
        let name = body.name(value);
        let is_numbered = name == LocalName::Unnamed || name.text().starts_with(NUMBERED_BLOCK);
        if !is_numbered && let LocalName::Hint(_) = name {
            return self.hinted.push(value);
        }
        self.texts.set(self.slot(value), |text| {
            text.push(b'%');
            if is_numbered {
                text.extend_from_slice(itoa::Buffer::new().format(*next_number).as_bytes());
                *next_number += 1;
            } else {
                write_name(text, name.text());
            }
        });
    }

    /// Each hint gets a suffix that no other name ends in, so no two names are ever compared.
    fn assign_hints(&mut self, body: &Body) {
        for name in self.texts.iter() {
            self.taken_suffixes
                .extend(numeric_suffix(name.strip_suffix(b"\"").unwrap_or(name)));
        }
        let suffixes = (1..).filter(|suffix| !self.taken_suffixes.contains(suffix));
        for (&value, suffix) in self.hinted.iter().zip(suffixes) {
            self.texts.set(self.slot(value), |text| {
                text.push(b'%');
                write_name(text, body.name(value).text());
                let closing_quote = text.pop_if(|last| *last == b'"');
                text.push(b'.');
                text.extend_from_slice(itoa::Buffer::new().format(suffix).as_bytes());
                text.extend(closing_quote);
            });
        }
    }

    /// Keeps the text of a constant for its next use, if it is short.
    pub(super) fn remember(&mut self, constant: Value, text: &[u8]) {
        const LONGEST: usize = 64;
        if text.len() <= LONGEST {
            let slot = self.slot(constant);
            self.texts.set(slot, |bytes| bytes.extend_from_slice(text));
        }
    }

    #[inline]
    fn slot(&self, value: Value) -> usize {
        match value.kind() {
            ValueKind::Inst(inst) => self.first_inst + inst.index(),
            ValueKind::Param(position) => self.first_param + position,
            ValueKind::Block(block) => block.index(),
            ValueKind::Constant(entry) => self.first_constant + entry,
        }
    }

    /// Appends the text of a value to `out`, and returns whether it has one.
    #[inline(always)]
    pub(super) fn copy(&self, value: Value, out: &mut Vec<u8>) -> bool {
        self.texts.copy(self.slot(value), out)
    }

    pub(super) fn of(&self, value: Value) -> &[u8] {
        self.texts.get(self.slot(value))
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

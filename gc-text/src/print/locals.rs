//! The names and numbers of one function's values and blocks.

use rustc_hash::FxHashSet;
use tenure_core::ir::{Block, Body, LocalName, Type, Value, ValueKind};

use crate::spelling::{NUMBERED_BLOCK, write_name};

/// Each name as it is printed, with its `%`. What is not in the function has an empty one.
#[derive(Default)]
pub(super) struct LocalNames {
    text: Vec<u8>,
    /// Ranges of `text`: for blocks, then parameters, then instructions.
    spans: Vec<(u32, u32)>,
    first_param: usize,
    first_inst: usize,
    hinted: Vec<Value>,
    /// The numbers that end exact names.
    taken_suffixes: FxHashSet<u32>,
}

impl LocalNames {
    pub(super) fn assign(&mut self, body: &Body) {
        self.text.clear();
        self.hinted.clear();
        self.taken_suffixes = FxHashSet::default();
        self.first_param = body.block_count();
        self.first_inst = self.first_param + body.params().len();
        self.spans.clear();
        self.spans
            .resize(self.first_inst + body.inst_count(), (0, 0));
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
        let start = self.text.len();
        self.text.push(b'%');
        if is_numbered {
            self.text
                .extend_from_slice(itoa::Buffer::new().format(*next_number).as_bytes());
            *next_number += 1;
        } else {
            write_name(&mut self.text, name.text());
        }
        self.record(value, start);
    }

    /// Each hint gets a suffix that no other name ends in, so no two names are ever compared.
    fn assign_hints(&mut self, body: &Body) {
        for &(start, end) in &self.spans {
            let name = &self.text[start as usize..end as usize];
            self.taken_suffixes
                .extend(numeric_suffix(name.strip_suffix(b"\"").unwrap_or(name)));
        }
        let mut suffix = 0;
        for position in 0..self.hinted.len() {
            suffix += 1;
            while self.taken_suffixes.contains(&suffix) {
                suffix += 1;
            }
            let (value, start) = (self.hinted[position], self.text.len());
            self.text.push(b'%');
            write_name(&mut self.text, body.name(value).text());
            let closing_quote = self.text.pop_if(|last| *last == b'"');
            self.text.push(b'.');
            self.text
                .extend_from_slice(itoa::Buffer::new().format(suffix).as_bytes());
            self.text.extend(closing_quote);
            self.record(value, start);
        }
    }

    #[inline]
    fn slot(&self, value: Value) -> Option<usize> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(self.first_inst + inst.index()),
            ValueKind::Param(position) => Some(self.first_param + position),
            ValueKind::Block(block) => Some(block.index()),
            ValueKind::Constant(_) => None,
        }
    }

    #[inline]
    fn record(&mut self, value: Value, start: usize) {
        if let Some(slot) = self.slot(value) {
            self.spans[slot] = (start as u32, self.text.len() as u32);
        }
    }

    #[inline]
    pub(super) fn of(&self, value: Value) -> &[u8] {
        let (start, end) = self.slot(value).map_or((0, 0), |slot| self.spans[slot]);
        &self.text[start as usize..end as usize]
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

//! Attributes and calling conventions. Any word in an attribute's place is taken for one.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tenure_core::ir::{Attribute, AttributeSet, Opcode, TailKind, Word};

use super::constants::is_constant_word;
use super::cursor::Cursor;
use super::error::Result;
use super::limits;
use super::parser::Parser;
use super::types::is_type_word;

type Attributes = SmallVec<[Attribute; 4]>;

/// What may begin a line and still belong to the call before. Any other word there is taken for an
/// instruction, so that an unknown one is refused.
const CALL_ATTRIBUTES: &str = "alignstack allockind allocsize alwaysinline argmemonly builtin cold \
    convergent hot inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint memory minsize \
    mustprogress nobuiltin nocallback nocf_check noduplicate nofree noimplicitfloat noinline \
    nomerge nonlazybind noprofile norecurse noredzone noreturn nosync nounwind optnone optsize \
    preallocated readnone readonly returns_twice speculatable strictfp uwtable willreturn writeonly";

fn takes_type(name: &str) -> bool {
    matches!(
        name,
        "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype"
    )
}

fn is_convention(word: &str) -> bool {
    const FAMILIES: [&str; 5] = ["amdgpu_", "aarch64_", "ptx_", "spir_", "riscv_"];
    word.trim_end_matches(|last: char| last.is_ascii_digit())
        .ends_with("cc")
        || FAMILIES.iter().any(|family| word.starts_with(family))
}

fn is_fast_math_flag(word: &str) -> bool {
    matches!(
        word,
        "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc"
    )
}

/// Whether the word after a call's arguments is one of its attributes.
pub(super) fn continues_call(input: &Cursor, word: &str) -> bool {
    if input.starts_line() {
        return Opcode::from_keyword(word).is_none()
            && CALL_ATTRIBUTES.split(' ').any(|known| known == word);
    }
    Opcode::from_keyword(word).is_none()
        && TailKind::from_keyword(word).is_none()
        && !matches!(word, "to" | "uselistorder")
}

impl<'a> Parser<'a> {
    fn attribute(&mut self) -> Result<Attribute> {
        if self.input.peek() == b'"' {
            let key = self.input.string()?.into();
            let value = match self.input.eat(b'=') {
                true => self.input.string()?.into(),
                false => Box::default(),
            };
            return Ok(Attribute::Text(key, value));
        }
        let start = self.input.at;
        let name = self.input.word("an attribute")?;
        if name == "align" {
            self.input.eat(b'=');
            let align = self.alignment()?;
            return Ok(Attribute::Keyword(format!("align {align}").into()));
        }
        if name == "alignstack" && self.input.eat(b'=') {
            let align = self.input.number()?;
            return Ok(Attribute::Keyword(format!("{name}({align})").into()));
        }
        if takes_type(name) || self.input.rest().starts_with(b"(%") {
            if !self.input.eat(b'(') {
                let message = format!("`{name}` needs a type, as in `{name}(%T)`");
                return Err(self.input.syntax(start, message));
            }
            let ty = self.ty()?;
            self.input.expect(b')')?;
            return Ok(Attribute::Typed(name.into(), ty));
        }
        self.input.skip_arguments()?;
        Ok(Attribute::Keyword(self.input.spelling_since(start)))
    }

    /// The number after `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let is_parenthesised = self.input.eat(b'(');
        let at = self.input.at;
        let align = self.input.number_up_to(limits::ALIGNMENT)?;
        if !align.is_power_of_two() {
            return Err(self.input.syntax(at, "an alignment must be a power of two"));
        }
        if is_parenthesised {
            self.input.expect(b')')?;
        }
        Ok(align)
    }

    /// The attributes between a type and its value.
    #[inline]
    pub(super) fn param_attributes(&mut self) -> Result<AttributeSet> {
        match self.input.peek() {
            b'a'..=b'z' | b'"' => self.attributes_until(is_constant_word),
            _ => Ok(AttributeSet::default()),
        }
    }

    /// The attributes before the type of a result.
    pub(super) fn result_attributes(&mut self) -> Result<AttributeSet> {
        self.attributes_until(|word| is_type_word(word) || word == "addrspace")
    }

    fn attributes_until(&mut self, ends: impl Fn(&str) -> bool) -> Result<AttributeSet> {
        let is_attribute = |input: &Cursor| match input.peek_word() {
            "" => input.peek() == b'"',
            word => !ends(word),
        };
        let start = self.input.at;
        while is_attribute(&self.input) {
            self.skip_attribute()?;
        }
        let written = self.input.since(start);
        if written.is_empty() {
            return Ok(AttributeSet::default());
        }
        if let Some(&set) = self.caches.attribute_sets.get(written) {
            return Ok(set);
        }
        self.input.at = start;
        let mut attributes = Attributes::new();
        while is_attribute(&self.input) {
            attributes.push(self.attribute()?);
        }
        let set = self.context.attribute_set(&attributes);
        let written = self.input.since(start);
        self.caches.attribute_sets.insert(written, set);
        Ok(set)
    }

    fn skip_attribute(&mut self) -> Result<()> {
        match self.input.peek_word() {
            "" => drop(self.attribute()?),
            "align" => {
                self.input.advance("align".len());
                self.alignment()?;
            }
            word => {
                self.input.advance(word.len());
                self.input.skip_arguments()?;
            }
        }
        Ok(())
    }

    /// Groups, quoted attributes, and the words that `accepts`.
    pub(super) fn function_attributes(
        &mut self,
        accepts: impl Fn(&Cursor, &str) -> bool,
    ) -> Result<AttributeSet> {
        let mut groups = SmallVec::<[AttributeSet; 2]>::new();
        let mut attributes = Attributes::new();
        loop {
            match self.input.peek() {
                b'#' if self.input.peek_ahead(1).is_ascii_digit() => {
                    let number = self.input.number_after(b'#')?;
                    // LLVM takes a group that is never defined for an empty one.
                    let group = self.scope.attribute_groups.get(&number);
                    groups.extend(group.copied());
                }
                b'"' => attributes.push(self.attribute()?),
                b'a'..=b'z' if accepts(&self.input, self.input.peek_word()) => {
                    attributes.push(self.attribute()?);
                }
                _ => break,
            }
        }
        Ok(match (&*groups, &*attributes) {
            ([], []) => AttributeSet::default(),
            (&[group], []) => group,
            _ => self.merge_attributes(attributes, &groups),
        })
    }

    /// As in LLVM, a group overrides what is written beside it, and a later value an earlier one.
    pub(super) fn merge_attributes(
        &self,
        mut attributes: Attributes,
        groups: &[AttributeSet],
    ) -> AttributeSet {
        let mut merged = FxHashSet::default();
        for &group in groups.iter().filter(|&&group| merged.insert(group)) {
            attributes.extend(self.context.attributes(group).iter().cloned());
        }
        let mut seen = FxHashSet::default();
        let is_last = |attribute: &&'_ Attribute| match attribute {
            Attribute::Text(key, _) => seen.insert(Attribute::Text(key.clone(), Box::default())),
            other => seen.insert((*other).clone()),
        };
        let mut kept: Attributes = attributes.iter().rev().filter(is_last).cloned().collect();
        kept.reverse();
        self.context.attribute_set(&kept)
    }

    /// `attributes #N = { ... }`.
    pub(super) fn attribute_group(&mut self) -> Result<(u32, AttributeSet)> {
        self.input.expect_word("attributes")?;
        let number = self.input.number_after(b'#')?;
        self.input.expect(b'=')?;
        self.input.expect(b'{')?;
        let mut attributes = Attributes::new();
        while !self.input.eat(b'}') {
            attributes.push(self.attribute()?);
        }
        self.input.expect_end()?;
        // A second definition adds to the first.
        if let Some(&earlier) = self.scope.attribute_groups.get(&number) {
            attributes.insert_many(0, self.context.attributes(earlier).iter().cloned());
        }
        Ok((number, self.merge_attributes(attributes, &[])))
    }

    /// The keywords between `call` and its convention or attributes.
    pub(super) fn call_flags(&mut self) -> &'a [u8] {
        let start = self.input.at;
        loop {
            let word = self.input.peek_word();
            if word.is_empty() || is_type_word(word) {
                break;
            }
            if !is_fast_math_flag(word) && !self.precedes_convention(word) {
                break;
            }
            self.input.advance(word.len());
        }
        self.input.since(start)
    }

    /// Whether the next word, which is unknown, stands where no attribute can.
    pub(super) fn precedes_convention(&self, word: &str) -> bool {
        let mut after = self.input;
        after.advance(word.len());
        let next = after.peek_word();
        !is_convention(word) && (is_convention(next) || is_fast_math_flag(next))
    }

    /// The calling convention, if one comes next. The default one is empty.
    pub(super) fn convention(&mut self) -> Result<Word> {
        let (start, word) = (self.input.at, self.input.peek_word());
        if is_type_word(word) || !is_convention(word) {
            return Ok(Word::default());
        }
        self.input.advance(word.len());
        match word {
            "ccc" => return Ok(Word::default()),
            "cc" => drop(self.input.number()?),
            _ => self.input.skip_arguments()?,
        }
        Ok(self.input.spelling_since(start))
    }
}

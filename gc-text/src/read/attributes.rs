//! Attributes and calling conventions. Any word in an attribute's place is taken for one.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tenure_core::Context;
use tenure_core::ir::{Attribute, AttributeSet, Opcode, TailKind, Word};

use super::constants::is_constant_word;
use super::cursor::Cursor;
use super::error::Result;
use super::limits;
use super::parser::Parser;
use super::types::is_type_word;

type Attributes = SmallVec<[Attribute; 4]>;

/// What may begin a line and still belong to the call or declaration before. Any other word there
/// is taken for what comes next, so that an unknown instruction is refused.
const FUNCTION_ATTRIBUTES: &str = "alignstack allockind allocsize alwaysinline argmemonly builtin \
    cold convergent disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable \
    inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize \
    mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource \
    noduplicate nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone \
    noreturn nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize \
    preallocated presplitcoroutine readnone readonly returns_twice safestack shadowcallstack \
    skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable \
    vscale_range willreturn writeonly";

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

/// Whether a word after the parentheses of a call or a declaration is placed like an attribute.
pub(super) fn continues_line(input: &Cursor, word: &str) -> bool {
    !input.starts_line()
        || word.starts_with("sanitize_")
        || FUNCTION_ATTRIBUTES.split(' ').any(|known| known == word)
}

/// Whether the word after a call's arguments is one of its attributes.
pub(super) fn continues_call(input: &Cursor, word: &str) -> bool {
    Opcode::from_keyword(word).is_none()
        && TailKind::from_keyword(word).is_none()
        && !matches!(word, "to" | "uselistorder")
        && continues_line(input, word)
}

fn text_len(attribute: &Attribute) -> usize {
    match attribute {
        Attribute::Text(key, value) => key.len() + value.len() + r#" ""="""#.len(),
        Attribute::Keyword(text) | Attribute::Typed(text, _) => text.len() + 1,
        _ => 1,
    }
}

/// The set of these attributes. As in LLVM, a later value replaces an earlier one.
fn distinct_set(context: &Context, attributes: &[Attribute]) -> AttributeSet {
    let (mut keys, mut others) = (FxHashSet::default(), FxHashSet::default());
    let last_ones = attributes
        .iter()
        .rev()
        .filter(|&attribute| match attribute {
            Attribute::Text(key, _) => keys.insert(key),
            other => others.insert(other),
        });
    let mut kept: Attributes = last_ones.cloned().collect();
    kept.reverse();
    context.attribute_set(&kept)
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
        let at = self.input.at;
        let mut groups = SmallVec::<[AttributeSet; 2]>::new();
        let mut attributes = Attributes::new();
        loop {
            match self.input.peek() {
                b'#' if self.input.peek_ahead(1).is_ascii_digit() => {
                    // LLVM takes a group that is never defined for an empty one.
                    let number = self.input.number_after(b'#')?;
                    groups.extend(self.scope.attribute_groups.get(&number).copied());
                }
                b'"' => attributes.push(self.attribute()?),
                b'a'..=b'z' if accepts(&self.input, self.input.peek_word()) => {
                    attributes.push(self.attribute()?);
                }
                _ => break,
            }
        }
        match (&*groups, &*attributes) {
            ([], []) => Ok(AttributeSet::default()),
            (&[group], []) => Ok(group),
            _ => self.merge_attributes(at, attributes, &groups),
        }
    }

    fn merge_attributes(
        &self,
        at: usize,
        mut attributes: Attributes,
        groups: &[AttributeSet],
    ) -> Result<AttributeSet> {
        let mut copied = 0;
        for attribute in groups.iter().flat_map(|&set| self.context.attributes(set)) {
            copied += text_len(attribute);
            if copied > limits::MERGED_ATTRIBUTE_BYTES {
                let most = limits::MERGED_ATTRIBUTE_BYTES;
                let message = format!("groups used with other attributes can hold {most} bytes");
                let error = self.input.limit(at, message);
                return Err(Box::new(error.help("put them all in one group")));
            }
            attributes.push(attribute.clone());
        }
        Ok(distinct_set(self.context, &attributes))
    }

    /// `attributes #N = { ... }`.
    pub(super) fn attribute_group(&mut self) -> Result<(u32, AttributeSet)> {
        self.input.expect_word("attributes")?;
        let number = self.input.number_after(b'#')?;
        self.input.expect(b'=')?;
        self.input.expect(b'{')?;
        let mut attributes = Vec::new();
        while !self.input.eat(b'}') {
            attributes.push(self.attribute()?);
        }
        self.input.expect_end()?;
        Ok((number, distinct_set(self.context, &attributes)))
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

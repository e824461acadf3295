//! Functions, variables and aliases, each read in two parts.
//!
//! The header gives the name and the address space, which is all that a use needs. The rest can
//! name any global, so it waits until every header is read.

use tenure_core::ir::{
    Attachment, AttributeSet, Bytes, Constant, FunctionData, Global, GlobalKind, Linkage, Opcode,
    ThinList, Type, Visibility, Word,
};
use tenure_core::strategy::GcName;

use super::attributes::continues_line;
use super::cursor::{Cursor, Name};
use super::error::Result;
use super::parser::Parser;
use super::types::is_type_word;

/// Where the second part of a global begins, and what it needs from the first.
#[derive(Default)]
pub(super) struct Resume {
    pub(super) name_at: usize,
    pub(super) rest_at: usize,
    /// Whether an initializer or a body follows.
    pub(super) is_definition: bool,
    /// Where each parameter of a definition is named.
    pub(super) param_names: Vec<Option<u32>>,
    /// A declaration has its attachments first.
    attachments_at: Option<usize>,
}

/// The second part of a global, apart from a body.
#[derive(Default)]
pub(super) struct Rest {
    /// The initializer, aliasee or resolver.
    pub(super) value: Option<Constant>,
    pub(super) attributes: AttributeSet,
    pub(super) properties: ThinList<Word>,
    pub(super) comdat: Option<Bytes>,
    pub(super) attachments: ThinList<Attachment>,
    pub(super) gc: Option<GcName>,
    pub(super) data: Vec<(FunctionData, Constant)>,
}

/// The keywords that begin a header.
#[derive(Default)]
struct Prefix {
    linkage: Option<Linkage>,
    visibility: Visibility,
    qualifiers: ThinList<Word>,
    address_space: Option<u32>,
}

impl Prefix {
    fn apply(self, global: &mut Global) {
        global.linkage = self.linkage.unwrap_or_default();
        global.visibility = self.visibility;
        global.qualifiers = self.qualifiers;
        global.address_space = self.address_space.unwrap_or(0);
    }
}

/// A header has at most one word of each rank, and has them in order.
fn rank_in_prefix(word: &str) -> Option<u8> {
    Some(match word {
        _ if Linkage::from_keyword(word).is_some() => 0,
        "dso_local" | "dso_preemptable" => 1,
        _ if Visibility::from_keyword(word).is_some() => 2,
        "dllimport" | "dllexport" => 3,
        "thread_local" => 4,
        "unnamed_addr" | "local_unnamed_addr" => 5,
        "addrspace" => 6,
        "externally_initialized" => 7,
        _ => return None,
    })
}

fn is_function_qualifier(word: &str) -> bool {
    matches!(
        word,
        "dso_local" | "dso_preemptable" | "dllimport" | "dllexport"
    )
}

/// Whether this word comes after a function's attributes.
fn ends_attributes(word: &str) -> bool {
    is_function_property(word) || FunctionData::from_keyword(word).is_some() || word == "gc"
}

fn has_attribute_after_alignment(mut input: Cursor) -> bool {
    input.advance("align".len());
    input.number_up_to(u64::MAX).is_ok()
        && match input.peek_word() {
            "" => matches!(input.peek(), b'#' | b'"'),
            word => !ends_attributes(word),
        }
}

fn is_function_property(word: &str) -> bool {
    matches!(
        word,
        "section" | "partition" | "comdat" | "align" | "prefalign"
    )
}

impl Parser<'_> {
    fn prefix(&mut self, is_qualifier: impl Fn(&Self, &str) -> bool) -> Result<Prefix> {
        let (mut prefix, mut latest) = (Prefix::default(), None);
        loop {
            let (start, word) = (self.input.at, self.input.peek_word());
            if let Some(rank) = rank_in_prefix(word)
                && latest.replace(rank) >= Some(rank)
            {
                let message = format!("`{word}` is repeated or out of order");
                let order = "the order is linkage, `dso_local`, visibility, `dllimport`, `thread_local`, `unnamed_addr`, `addrspace`";
                return Err(Box::new(self.input.syntax(start, message).help(order)));
            }
            if let Some(linkage) = Linkage::from_keyword(word) {
                prefix.linkage = Some(linkage);
            } else if let Some(visibility) = Visibility::from_keyword(word) {
                prefix.visibility = visibility;
            } else if word.is_empty() || is_type_word(word) || !is_qualifier(self, word) {
                return Ok(prefix);
            } else {
                if word == "addrspace" {
                    prefix.address_space = self.address_space()?;
                } else {
                    self.input.advance(word.len());
                    self.input.skip_arguments()?;
                    prefix.qualifiers.push(self.input.spelling_since(start));
                }
                continue;
            }
            self.input.advance(word.len());
        }
    }

    /// The header of a variable, an alias or an ifunc.
    pub(super) fn variable_header(&mut self) -> Result<(Global, Resume)> {
        let mut resume = Resume {
            name_at: self.input.at,
            ..Resume::default()
        };
        let name = self.input.name_after(b'@')?;
        self.input.expect(b'=')?;
        let is_kind = |word: &str| matches!(word, "global" | "constant" | "alias" | "ifunc");
        let mut prefix = self.prefix(|_, word| !is_kind(word))?;
        let word = self.input.peek_word();
        if !is_kind(word) {
            return Err(self
                .input
                .expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        self.input.advance(word.len());
        let (ty, kind);
        if let "global" | "constant" = word {
            ty = self.member_type()?;
            resume.rest_at = self.input.at;
            resume.is_definition = !matches!(
                prefix.linkage,
                Some(Linkage::External | Linkage::ExternWeak)
            );
            kind = GlobalKind::Variable {
                constant: word == "constant",
                initializer: None,
            };
        } else {
            ty = self.ty()?;
            self.input.expect(b',')?;
            resume.rest_at = self.input.at;
            let target = self.aliasee()?;
            prefix.address_space = self.context.address_space(self.context.constant(target).ty);
            kind = match word {
                "alias" => GlobalKind::Alias(target),
                _ => GlobalKind::IFunc(target),
            };
        }
        let mut global = Global::new(name.text(), ty, kind);
        prefix.apply(&mut global);
        Ok((global, resume))
    }

    fn aliasee(&mut self) -> Result<Constant> {
        let at = self.input.at;
        let target = match Opcode::from_keyword(self.input.peek_word()) {
            Some(_) => self.expression(None)?,
            None => self.typed_constant()?,
        };
        let ty = self.context.constant(target).ty;
        match self.context.address_space(ty) {
            Some(_) => Ok(target),
            None => Err(self.wrong_sort(at, ty, "a pointer")),
        }
    }

    pub(super) fn variable_rest(&mut self, global: &Global, resume: &Resume) -> Result<Rest> {
        let value = match global.kind {
            GlobalKind::Variable { .. } if !resume.is_definition => None,
            GlobalKind::Variable { .. } => Some(self.constant(global.value_type)?),
            _ => Some(self.aliasee()?),
        };
        let mut rest = Rest {
            value,
            ..Rest::default()
        };
        while self.input.eat(b',') {
            match self.input.peek() {
                b'!' => rest.attachments.push(self.attachment()?),
                _ => self.property(global, &mut rest)?,
            }
        }
        rest.attributes = self.function_attributes(|input, _| !input.starts_line())?;
        Ok(rest)
    }

    fn property(&mut self, global: &Global, rest: &mut Rest) -> Result<()> {
        let start = self.input.at;
        match self.input.word("a property such as `align`")? {
            "comdat" => rest.comdat = Some(self.comdat_use(start, global)?),
            "align" => {
                let align = self.alignment()?;
                rest.properties.push(format!("align {align}").into());
            }
            word => {
                match self.input.peek() {
                    _ if matches!(word, "section" | "partition") => drop(self.input.string()?),
                    b'"' => drop(self.input.string()?),
                    b'0'..=b'9' => drop(self.input.number_up_to(u64::MAX)?),
                    _ => self.input.skip_arguments()?,
                }
                rest.properties.push(self.input.spelling_since(start));
            }
        }
        Ok(())
    }

    fn comdat_use(&mut self, mut at: usize, global: &Global) -> Result<Bytes> {
        let mut name: Bytes = global.name().into();
        if self.input.eat(b'(') {
            at = self.input.at;
            name = comdat_name(&mut self.input)?;
            self.input.expect(b')')?;
        }
        match self.module.comdats.contains_key(&name) {
            true => Ok(name),
            false => Err(self.input.undefined(at)),
        }
    }

    /// A function up to its attributes.
    pub(super) fn function_header(&mut self) -> Result<(Global, Resume)> {
        let mut resume = Resume {
            is_definition: self.input.word("`define`")? == "define",
            ..Resume::default()
        };
        if !resume.is_definition && self.input.peek() == b'!' {
            resume.attachments_at = Some(self.input.at);
            self.attachments()?;
        }
        let mut prefix = self.prefix(|parser, word| {
            is_function_qualifier(word) || parser.precedes_convention(word)
        })?;
        let convention = self.convention()?;
        let result_attributes = self.result_attributes()?;
        let (result_at, result) = (self.input.at, self.ty()?);
        resume.name_at = self.input.at;
        let name = self.input.name_after(b'@')?;
        let (types, attributes, variadic) = self.params(&mut resume)?;
        let ty = self.signature_type(result_at, result, &types, variadic)?;
        for word in ["unnamed_addr", "local_unnamed_addr"] {
            if self.input.eat_word(word) {
                prefix.qualifiers.push(word.into());
            }
        }
        prefix.address_space = self.address_space()?.or(Some(self.scope.code_space));
        resume.rest_at = self.input.at;

        let mut global = Global::function(name.text(), ty);
        prefix.apply(&mut global);
        global.attributes.result = result_attributes;
        global.attributes.params = attributes;
        if let Some(function) = global.as_function_mut() {
            function.convention = convention;
        }
        Ok((global, resume))
    }

    fn params(&mut self, resume: &mut Resume) -> Result<(Vec<Type>, ThinList<AttributeSet>, bool)> {
        let (mut types, mut attributes) = (Vec::new(), ThinList::new());
        self.input.expect(b'(')?;
        while self.input.next_item(types.is_empty(), b')')? {
            if self.input.eat_ellipsis() {
                self.input.expect(b')')?;
                return Ok((types, attributes, true));
            }
            let ty = self.value_type()?;
            set_param(&mut attributes, types.len(), self.param_attributes()?);
            types.push(ty);
            let name_at = (self.input.peek() == b'%').then_some(self.input.at as u32);
            if name_at.is_some() {
                self.input.name_after(b'%')?;
            }
            if resume.is_definition {
                resume.param_names.push(name_at);
            }
        }
        Ok((types, attributes, false))
    }

    fn attachments(&mut self) -> Result<ThinList<Attachment>> {
        let mut attachments = ThinList::new();
        while self.input.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        Ok(attachments)
    }

    /// A function from its attributes up to its body.
    pub(super) fn function_rest(&mut self, global: &Global, resume: &Resume) -> Result<Rest> {
        let mut rest = Rest::default();
        if let Some(at) = resume.attachments_at {
            self.input.at = at;
            rest.attachments = self.attachments()?;
            self.input.at = resume.rest_at;
        }
        // An `align` that other attributes follow is one of them.
        rest.attributes = self.function_attributes(|input, word| match word {
            "align" => has_attribute_after_alignment(*input),
            _ => !ends_attributes(word) && (resume.is_definition || continues_line(input, word)),
        })?;
        while is_function_property(self.input.peek_word()) {
            self.property(global, &mut rest)?;
        }
        if self.input.eat_word("gc") {
            rest.gc = Some(self.context.gc_name(&*self.input.string()?));
        }
        while let Some(kind) = FunctionData::from_keyword(self.input.peek_word()) {
            self.input.advance(kind.keyword().len());
            rest.data.push((kind, self.typed_constant()?));
        }
        if resume.is_definition {
            rest.attachments = self.attachments()?;
        }
        Ok(rest)
    }
}

/// Records a parameter's attributes, leaving out empty sets at the end.
pub(super) fn set_param(sets: &mut ThinList<AttributeSet>, position: usize, set: AttributeSet) {
    if !set.is_empty() {
        sets.resize(position, AttributeSet::default());
        sets.push(set);
    }
}

pub(super) fn comdat_name(input: &mut Cursor) -> Result<Bytes> {
    let before = *input;
    match input.name_after(b'$')? {
        Name::Text(name) => Ok(name.into()),
        Name::Number(_) => Err(before.expected("the name of a comdat")),
    }
}

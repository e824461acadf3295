//! The buffer that text goes to, and the smallest things written to it.

use tenure_core::Context;
use tenure_core::ir::{Attribute, AttributeSet, Type, TypeKind};

use super::locals::LocalNames;
use super::survey::Survey;
use crate::spelling::{quote, write_name, write_number};

pub(super) struct Printer<'a> {
    pub(super) context: &'a Context,
    pub(super) survey: &'a Survey,
    pub(super) out: Vec<u8>,
    /// Scratch space for the function being printed.
    pub(super) locals: LocalNames,
    /// Why what was printed must not be used.
    pub(super) defect: Option<String>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(context: &'a Context, survey: &'a Survey) -> Self {
        Self {
            context,
            survey,
            out: Vec::new(),
            locals: LocalNames::default(),
            defect: None,
        }
    }

    #[inline(always)]
    pub(super) fn text(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    /// `text` and a space, unless it is empty.
    #[inline]
    pub(super) fn word(&mut self, text: &str) {
        if !text.is_empty() {
            self.text(text);
            self.text(" ");
        }
    }

    #[inline]
    pub(super) fn number(&mut self, number: impl itoa::Integer + TryInto<u32>) {
        match number.try_into() {
            Ok(small) => write_number(&mut self.out, small),
            Err(_) => self.text(itoa::Buffer::new().format(number)),
        }
    }

    pub(super) fn string(&mut self, text: &[u8]) {
        quote(&mut self.out, text);
    }

    #[inline]
    pub(super) fn name(&mut self, sigil: u8, name: &[u8]) {
        self.out.push(sigil);
        write_name(&mut self.out, name);
    }

    /// Items parted by commas.
    #[inline]
    pub(super) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.text(", ");
            }
            print(self, item);
        }
    }

    #[cold]
    pub(super) fn fail(&mut self, defect: &str) {
        self.defect.get_or_insert_with(|| defect.to_owned());
    }

    /// The attributes of a parameter or a result, each followed by a space.
    #[inline]
    pub(super) fn attributes(&mut self, set: AttributeSet) {
        if !set.is_empty() {
            for attribute in self.context.attributes(set) {
                self.attribute(attribute);
                self.text(" ");
            }
        }
    }

    fn attribute(&mut self, attribute: &Attribute) {
        match attribute {
            Attribute::Keyword(text) => self.text(text.as_str()),
            Attribute::Typed(name, ty) => {
                self.text(name.as_str());
                self.text("(");
                self.ty(*ty);
                self.text(")");
            }
            Attribute::Text(key, value) => {
                self.string(key);
                if !value.is_empty() {
                    self.text("=");
                    self.string(value);
                }
            }
            _ => self.fail("an attribute is of an unknown kind"),
        }
    }

    /// ` #N`, unless the set is empty.
    #[inline]
    pub(super) fn attribute_group(&mut self, set: AttributeSet) {
        if let Some(number) = self.survey.group_numbers.get(set.index()) {
            self.text(" #");
            self.number(number);
        }
    }

    pub(super) fn attribute_groups(&mut self) {
        for &set in &self.survey.groups {
            self.text("attributes");
            self.attribute_group(set);
            self.text(" = { ");
            for attribute in self.context.attributes(set) {
                match (attribute, attribute.name()) {
                    // These two have a spelling of their own in a group.
                    (Attribute::Keyword(text), Some(name @ ("align" | "alignstack"))) => {
                        self.text(name);
                        self.text("=");
                        self.text(text.trim_matches(|digit: char| !digit.is_ascii_digit()));
                    }
                    _ => self.attribute(attribute),
                }
                self.text(" ");
            }
            self.text("}\n");
        }
    }
}

impl Printer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) {
        self.survey
            .type_texts
            .write(self.context, &mut self.out, ty);
    }

    pub(super) fn address_space(&mut self, space: u32) {
        self.text("addrspace(");
        self.number(space);
        self.text(")");
    }

    pub(super) fn type_definitions(&mut self) {
        for &ty in &self.survey.structs {
            self.ty(ty);
            self.text(" = type ");
            match self.context.type_kind(ty) {
                TypeKind::Named {
                    body: Some(body), ..
                } => self.ty(*body),
                _ => self.text("opaque"),
            }
            self.text("\n");
        }
    }
}

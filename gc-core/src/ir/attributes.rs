//! Attributes of functions, parameters, results and calls.

use rustc_hash::FxHashMap;

use super::{Bytes, GlobalId, ThinList, Type, Word};
use crate::Context;
use crate::strategy::GcName;

/// One attribute, in a form general enough for those that tenure does not know.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// As written on a parameter: `nounwind`, `align 8`, `memory(read)`.
    Keyword(Word),
    /// A keyword with a type in parentheses, such as `byval(%T)`.
    Typed(Word, Type),
    /// `"key"="value"`, or `"key"` if the value is empty.
    Text(Bytes, Bytes),
}

impl Attribute {
    /// Marks a function or a call that never collects.
    #[doc(hidden)]
    pub const LEAF: &str = "gc-leaf-function";
    /// Names the strategy that a function was lowered under.
    #[doc(hidden)]
    pub const STRATEGY: &str = "tenure-strategy";
    /// On a variable, names a strategy that says which of its module's pointers are references.
    #[doc(hidden)]
    pub const GC: &str = "tenure-gc";
    /// Keeps a variable out of the table of globals.
    pub(crate) const UNLISTED: &str = "tenure-unlisted";
    /// Gives the version of the format that a function was lowered to.
    #[doc(hidden)]
    pub const FORMAT: &str = "tenure-format";
    /// The value of [`Attribute::FORMAT`] that this release writes.
    #[doc(hidden)]
    pub const CURRENT_FORMAT: &str = "1";

    /// An [`Attribute::Keyword`].
    pub fn keyword(text: &str) -> Self {
        Self::Keyword(text.into())
    }

    /// An [`Attribute::Text`].
    #[doc(hidden)]
    pub fn text(key: &str, value: impl AsRef<[u8]>) -> Self {
        Self::Text(key.as_bytes().into(), value.as_ref().into())
    }

    /// The keyword without its arguments; `None` for a quoted attribute.
    #[doc(hidden)]
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Keyword(text) => {
                let end = text.bytes().position(|byte| matches!(byte, b'(' | b' '));
                Some(&text[..end.unwrap_or(text.len())])
            }
            Self::Typed(name, _) => Some(name),
            Self::Text(..) => None,
        }
    }

    /// Whether this is the quoted attribute `key`.
    #[doc(hidden)]
    pub fn has_key(&self, key: &str) -> bool {
        matches!(self, Self::Text(held, _) if **held == *key.as_bytes())
    }
}

/// An interned list of attributes. The default is the empty one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct AttributeSet(pub(crate) u32);

impl AttributeSet {
    /// Whether it has no attribute.
    #[doc(hidden)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// A small number for side tables. It depends on thread timing, so never sort output by it.
    #[doc(hidden)]
    pub fn index(self) -> usize {
        crate::arena::compact_index(self.0)
    }
}

/// All the attributes of a function or a call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct AttributeList {
    /// Those of the function, call or variable itself.
    pub function: AttributeSet,
    /// Those of the result.
    pub result: AttributeSet,
    /// Those of each parameter. Empty sets at the end may be left out.
    pub params: ThinList<AttributeSet>,
}

impl AttributeList {
    /// The attributes of one parameter.
    #[doc(hidden)]
    pub fn param(&self, position: usize) -> AttributeSet {
        self.params.get(position).copied().unwrap_or_default()
    }
}

/// Answers that are needed at every call or function.
pub(crate) struct AttributeFacts {
    pub(crate) leaf: bool,
    pub(crate) strategy: Option<GcName>,
    /// The [`name_bit`] of each name and key. Most searches find nothing, and end here.
    names: u64,
}

/// A hash of one bit.
#[inline]
fn name_bit(name: &[u8]) -> u64 {
    let [first, last] = [name.first(), name.last()].map(|it| it.map_or(0, |&it| usize::from(it)));
    1 << ((first + 3 * last + 5 * name.len()) % 64)
}

fn text_value<'a>(attributes: &'a [Attribute], key: &str) -> Option<&'a [u8]> {
    attributes.iter().find_map(|attribute| match attribute {
        Attribute::Text(_, value) if attribute.has_key(key) => Some(&**value),
        _ => None,
    })
}

impl Context {
    /// The handle of a list of attributes.
    pub fn attribute_set(&self, attributes: &[Attribute]) -> AttributeSet {
        let create = || {
            let leaf = text_value(attributes, Attribute::LEAF).is_some();
            let strategy =
                text_value(attributes, Attribute::STRATEGY).map(|name| self.gc_name(name));
            let bit = |attribute: &Attribute| match attribute {
                Attribute::Text(key, _) => name_bit(key),
                keyword => name_bit(keyword.name().unwrap_or_default().as_bytes()),
            };
            let names = attributes.iter().fold(0, |bits, it| bits | bit(it));
            let facts = AttributeFacts {
                leaf,
                strategy,
                names,
            };
            (attributes.into(), facts)
        };
        AttributeSet(self.attribute_sets.intern_compact(attributes, create))
    }

    /// The members of a set.
    #[inline]
    #[doc(hidden)]
    pub fn attributes(&self, set: AttributeSet) -> &[Attribute] {
        &self.attribute_sets.at(set.0).0
    }

    #[inline]
    pub(crate) fn attribute_facts(&self, set: AttributeSet) -> &AttributeFacts {
        &self.attribute_sets.at(set.0).1
    }

    /// The members of a set, or none if surely none has this name or key.
    #[inline]
    fn candidates(&self, set: AttributeSet, name: &str) -> &[Attribute] {
        if set.is_empty() {
            return &[];
        }
        let (attributes, facts) = self.attribute_sets.at(set.0);
        match facts.names & name_bit(name.as_bytes()) {
            0 => &[],
            _ => attributes,
        }
    }

    /// Whether a set has the keyword `name`, with or without arguments.
    #[inline]
    #[doc(hidden)]
    pub fn has_attribute(&self, set: AttributeSet, name: &str) -> bool {
        let mut candidates = self.candidates(set, name).iter();
        candidates.any(|held| held.name() == Some(name))
    }

    /// The value of a quoted attribute.
    #[inline]
    #[doc(hidden)]
    pub fn text_attribute(&self, set: AttributeSet, key: &str) -> Option<&[u8]> {
        text_value(self.candidates(set, key), key)
    }

    /// The type in an attribute such as `byval`.
    #[doc(hidden)]
    pub fn type_attribute(&self, set: AttributeSet, name: &str) -> Option<Type> {
        self.candidates(set, name)
            .iter()
            .find_map(|attribute| match attribute {
                Attribute::Typed(held, ty) if held == name => Some(*ty),
                _ => None,
            })
    }

    /// `set` with one more attribute, unless it is there already.
    #[doc(hidden)]
    pub fn with_attribute(&self, set: AttributeSet, attribute: Attribute) -> AttributeSet {
        let held = self.attributes(set);
        if held.contains(&attribute) {
            return set;
        }
        self.attribute_set(&[held, &[attribute]].concat())
    }

    /// `set` without the attributes that `unwanted` picks.
    #[doc(hidden)]
    pub fn without_attributes(
        &self,
        set: AttributeSet,
        unwanted: impl Fn(&Attribute) -> bool,
    ) -> AttributeSet {
        if set.is_empty() || !self.attributes(set).iter().any(&unwanted) {
            return set;
        }
        let kept = self.attributes(set).iter().filter(|held| !unwanted(held));
        self.attribute_set(&kept.cloned().collect::<Vec<_>>())
    }

    /// Changes the function attributes of many functions. `edit` runs once for each distinct set.
    #[doc(hidden)]
    pub fn edit_function_attributes(
        &mut self,
        functions: &[GlobalId],
        edit: impl Fn(&Self, AttributeSet) -> AttributeSet,
    ) {
        let mut edited = FxHashMap::default();
        for &function in functions {
            let old = self.global(function).attributes.function;
            let new = *edited.entry(old).or_insert_with(|| edit(self, old));
            self.global_mut(function).attributes.function = new;
        }
    }
}

//! Sprout's types. Every value is an integer or a reference.

use std::collections::HashMap;
use std::fmt;

use tenure::Context;
use tenure::ir::Type;

use crate::syntax::{Form, Result};

/// The address space of references: all that the front end says about the collector.
const HEAP: u32 = 1;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Int,
    Record(String),
    Array(Box<Kind>),
    Function(Box<Signature>),
    Generator(Box<Kind>),
    Weak(Box<Kind>),
    /// A tagged integer, or an object of this type.
    Either(Box<Kind>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Signature {
    pub(crate) params: Vec<Kind>,
    pub(crate) result: Kind,
}

/// Fields or parameters.
pub(crate) type Bindings<'a> = Vec<(&'a str, Kind)>;

/// The fields of each record.
#[derive(Default)]
pub(crate) struct Records<'a>(pub(crate) HashMap<&'a str, Bindings<'a>>);

pub(crate) fn reference(context: &Context) -> Type {
    context.pointer_type(HEAP)
}

impl Kind {
    pub(crate) fn object(self, blamed: &Form) -> Result<Self> {
        match self {
            Self::Int | Self::Either(_) => {
                Err(blamed.mistake(format!("expected an object, found {self}")))
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn or_integer(self, blamed: &Form) -> Result<Self> {
        Ok(Self::Either(self.object(blamed)?.into()))
    }

    pub(crate) fn lower(&self, context: &Context) -> Type {
        match self {
            Self::Int => Type::I64,
            _ => reference(context),
        }
    }
}

impl Signature {
    pub(crate) fn new(params: &Bindings, result: Kind) -> Self {
        let params = params.iter().map(|(_, kind)| kind.clone()).collect();
        Self { params, result }
    }

    /// Every function takes the environment of its closure first.
    pub(crate) fn param_types(&self, context: &Context) -> Vec<Type> {
        let params = self.params.iter().map(|kind| kind.lower(context));
        [reference(context)].into_iter().chain(params).collect()
    }

    pub(crate) fn lower(&self, context: &Context) -> Type {
        context.function_type(self.result.lower(context), &self.param_types(context))
    }
}

impl<'a> Records<'a> {
    /// `int`, a record's name, `(array T)`, `(generator T)`, `(weak T)`, `(either T)` or `(fn (T...) T)`.
    pub(crate) fn kind(&self, form: &Form) -> Result<Kind> {
        match form.split() {
            _ if form.word == "int" => Ok(Kind::Int),
            _ if self.0.contains_key(form.word) => Ok(Kind::Record(form.word.into())),
            ("array", [element]) => Ok(Kind::Array(self.kind(element)?.into())),
            ("generator", [element]) => Ok(Kind::Generator(self.kind(element)?.into())),
            ("weak", [object]) => Ok(Kind::Weak(self.kind(object)?.object(object)?.into())),
            ("either", [object]) => self.kind(object)?.or_integer(object),
            ("fn", [params, result]) if params.word.is_empty() => {
                let params = params.items.iter().map(|param| self.kind(param));
                let (params, result) = (params.collect::<Result<_>>()?, self.kind(result)?);
                Ok(Kind::Function(Signature { params, result }.into()))
            }
            _ => Err(form.mistake("expected a type")),
        }
    }

    /// `(name type)...`.
    pub(crate) fn bindings(&self, forms: &[Form<'a>]) -> Result<Bindings<'a>> {
        let binding = |form: &Form<'a>| match form.split() {
            (name, [kind]) if !name.is_empty() => Ok((name, self.kind(kind)?)),
            _ => Err(form.mistake("expected `(name type)`")),
        };
        forms.iter().map(binding).collect()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int => write!(out, "int"),
            Self::Record(name) => write!(out, "{name}"),
            Self::Array(element) => write!(out, "(array {element})"),
            Self::Generator(element) => write!(out, "(generator {element})"),
            Self::Weak(object) => write!(out, "(weak {object})"),
            Self::Either(object) => write!(out, "(either {object})"),
            Self::Function(signature) => {
                let params: Vec<_> = signature.params.iter().map(Self::to_string).collect();
                write!(out, "(fn ({}) {})", params.join(" "), signature.result)
            }
        }
    }
}

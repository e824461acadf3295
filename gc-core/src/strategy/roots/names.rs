//! Back ends by name.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{BackEnd, Live, Reading};
use crate::diagnostic::{Diagnostic, excerpt};
use crate::ir::Body;
use crate::strategy::Scope;
use crate::strategy::hooked::Absent;

/// Names a [`BackEnd`](crate::strategy::BackEnd) for the key `roots`, in the whole program:
/// `register_roots!("name", "One line about it", VALUE)`.
#[macro_export]
macro_rules! register_roots {
    ($name:expr, $summary:expr, $back_end:expr) => {
        $crate::strategy::inventory::submit! {
            $crate::strategy::BackEndEntry {
                name: $name,
                summary: $summary,
                back_end: &$back_end,
            }
        }
    };
}

#[doc(hidden)]
pub struct BackEndEntry {
    pub name: &'static str,
    pub summary: &'static str,
    pub back_end: &'static dyn BackEnd,
}

inventory::collect!(BackEndEntry);

fn entries() -> Vec<&'static BackEndEntry> {
    let mut entries = Vec::from_iter(inventory::iter::<BackEndEntry>);
    entries.sort_by_key(|entry| entry.name);
    entries
}

/// A registered [`BackEnd`]. The default is `statepoint`.
#[derive(Clone, Copy)]
pub struct Roots(&'static BackEndEntry);

impl Roots {
    /// The back end of this name, or why there is none.
    pub fn named(name: &str) -> Result<Self, String> {
        let mut found = inventory::iter::<BackEndEntry>().filter(|entry| entry.name == name);
        let name = || excerpt(name.as_bytes());
        match (found.next(), found.next()) {
            (Some(entry), None) => Ok(Self(entry)),
            (Some(_), Some(_)) => Err(format!("two kinds of roots are named `{}`", name())),
            (None, _) => {
                let known = Vec::from_iter(entries().iter().map(|it| format!("`{}`", it.name)));
                let (name, known) = (name(), known.join(", "));
                Err(format!("unknown variant `{name}`, expected one of {known}"))
            }
        }
    }

    /// Its name.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Whether safepoints become statepoints.
    #[doc(hidden)]
    pub fn uses_statepoints(self) -> bool {
        self.reading() == Reading::StackMap
    }

    /// Whether the collector finds an address wherever it is.
    #[doc(hidden)]
    pub fn is_conservative(self) -> bool {
        self.reading() == Reading::Conservative
    }
}

const DEFAULT: BackEndEntry = BackEndEntry {
    name: "statepoint",
    summary: "",
    back_end: &Absent,
};

impl Default for Roots {
    fn default() -> Self {
        Self::named(DEFAULT.name).unwrap_or(Self(&DEFAULT))
    }
}

impl BackEnd for Absent {
    fn reading(&self) -> Reading {
        Reading::StackMap
    }

    fn emit(&self, _: &Scope, _: &mut Body, _: &mut dyn Live) -> Result<(), Diagnostic> {
        Err(Self::refusal())
    }
}

impl Deref for Roots {
    type Target = dyn BackEnd;

    fn deref(&self) -> &Self::Target {
        self.0.back_end
    }
}

impl PartialEq for Roots {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for Roots {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(to)
    }
}

impl Serialize for Roots {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Roots {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match &*String::deserialize(from)? {
            name if name == DEFAULT.name => Ok(Self::default()),
            name => Self::named(name).map_err(Error::custom),
        }
    }
}

impl JsonSchema for Roots {
    fn schema_name() -> Cow<'static, str> {
        "Roots".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let choice = |entry: &BackEndEntry| json_schema!({ "description": entry.summary, "type": "string", "const": entry.name });
        json_schema!({ "oneOf": Vec::from_iter(entries().into_iter().map(choice)) })
    }
}

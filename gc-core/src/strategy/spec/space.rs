//! The keys under `space`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bits::{self, Bits};

/// What the references of one address space are like.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table",
    rename_all = "kebab-case"
)]
#[non_exhaustive]
pub struct Space {
    /// The bits that are no part of the address.
    #[serde(with = "bits::one")]
    #[serde(skip_serializing_if = "bits::one::is_empty")]
    #[schemars(with = "Bits")]
    pub tag_mask: u64,
    /// If there are any, a value with another tag is an immediate.
    #[serde(with = "bits::many", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Bits>")]
    pub pointer_tags: Vec<u64>,
    /// A value with one of these bits set is an immediate.
    #[serde(with = "bits::one")]
    #[serde(skip_serializing_if = "bits::one::is_empty")]
    #[schemars(with = "Bits")]
    pub immediate_bits: u64,
    /// They have 32 bits, and a cast to another space expands them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Compressed")]
    pub compressed: Option<Compressed>,
    /// They are never roots: each belongs to a reference of another space.
    pub derived: bool,
    /// Overrules the strategy's `arguments-kept-by` for this space.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Keeper")]
    pub arguments_kept_by: Option<Keeper>,
}

/// Who keeps the arguments of a call alive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Keeper {
    /// The callee, for as long as it needs them.
    Callee,
    /// The caller, until the call returns. Parameters then need no roots.
    Caller,
}

/// How a reference of 32 bits stands for one of another space: 0 for null, and else
/// `(address - base) >> shift`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
#[non_exhaustive]
pub struct Compressed {
    /// The space of the whole references.
    pub from: u32,
    /// How many low bits of an address are dropped.
    #[serde(default)]
    pub shift: u32,
    /// A global `i64` that holds the address below all objects. Without one that is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub base: Option<String>,
}

impl Compressed {
    /// The size of such a reference.
    #[doc(hidden)]
    pub const BYTES: u64 = 4;
}

/// TOML has only strings for keys.
pub(super) mod by_number {
    use std::collections::BTreeMap;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Space;

    pub(crate) fn serialize<S: Serializer>(
        all: &BTreeMap<u32, Space>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_map(
            all.iter()
                .map(|(number, space)| (number.to_string(), space)),
        )
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<BTreeMap<u32, Space>, D::Error> {
        let numbered = |(key, space): (String, Space)| match key.parse::<u32>() {
            Ok(number) if number.to_string() == key => Ok((number, space)),
            _ => Err(Error::custom(
                "expected the number of an address space, as in `space.11`",
            )),
        };
        BTreeMap::<String, Space>::deserialize(from)?
            .into_iter()
            .map(numbered)
            .collect()
    }
}

//! Masks and tags as TOML writes them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A mask or a tag. TOML's integers end at 2^63, so it may be a string too.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "Written")]
pub(super) struct Bits(u64);

/// An integer, or a string such as `"0xffff000000000000"`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected an integer from 0, or a string such as \"0xffff000000000000\""
)]
#[schemars(rename = "Bits")]
enum Written {
    Integer(u64),
    Text(String),
}

impl Serialize for Bits {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match u16::try_from(self.0) {
            Ok(_) => Written::Integer(self.0).serialize(to),
            Err(_) => Written::Text(format!("{:#x}", self.0)).serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Bits {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = match Written::deserialize(from)? {
            Written::Integer(bits) => return Ok(Self(bits)),
            Written::Text(text) => text.trim().replace('_', "").to_ascii_lowercase(),
        };
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0b", digits)) => (digits, 2),
            _ => (&*text, 10),
        };
        u64::from_str_radix(digits, radix).map(Self).map_err(|_| {
            serde::de::Error::custom("expected a number of 64 bits, such as \"0xffff000000000000\"")
        })
    }
}

pub(super) mod one {
    use super::{Bits, Deserialize, Serialize};

    pub(crate) fn serialize<S: serde::Serializer>(bits: &u64, to: S) -> Result<S::Ok, S::Error> {
        Bits(*bits).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        Bits::deserialize(from).map(|it| it.0)
    }

    pub(crate) fn is_empty(bits: &u64) -> bool {
        *bits == 0
    }
}

pub(super) mod many {
    use super::{Bits, Deserialize};

    pub(crate) fn serialize<S: serde::Serializer>(all: &[u64], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(all.iter().copied().map(Bits))
    }

    pub(crate) fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<u64>, D::Error> {
        Vec::<Bits>::deserialize(from).map(|all| all.into_iter().map(|it| it.0).collect())
    }
}

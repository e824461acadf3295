//! How the argument of a call bears on its result.

use tenure_core::ir::{Call, Intrinsic, Type, attr};
use tenure_core::strategy::Role;

use crate::lower::scope::Scope;

/// What a call makes of an address that it is given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Passage {
    /// The result does not depend on it.
    #[default]
    None,
    Number,
    Scaled,
    /// The result is that address.
    Same,
    /// The result is in the same object.
    Within,
    /// The result is null, or in the same object.
    Found,
    /// The result moves as far the other way, as a distance from that address does.
    Negated,
    /// Each lane of the result is a lane of this or another argument.
    Lanes,
    /// The result is that address or some base.
    Sometimes,
    Unknown,
}

/// The intrinsics of LLVM that we understand, by the part of the name after `llvm.`, besides those that
/// [`Intrinsic`] names.
const UNDERSTOOD: &[(Passage, &[&str])] = &[
    (
        Passage::None,
        &[
            "is.constant",
            "is.fpclass",
            "objectsize",
            "public.type.test",
            "type.test",
            "type.checked.load",
            "load.relative",
            "get.active.lane.mask",
            "loop.dependence",
            "matrix.column.major.load",
            "experimental.widenable.condition",
        ],
    ),
    (
        Passage::Number,
        &[
            "ctlz",
            "cttz",
            "ctpop",
            "scmp",
            "ucmp",
            "smul.with.overflow",
            "umul.with.overflow",
            "vector.reduce.mul",
            "sqrt",
            "fabs",
            "fma",
            "fmuladd",
            "floor",
            "ceil",
            "round",
            "trunc",
            "x86.sse42.crc32",
            "aarch64.crc32x",
            "aarch64.crc32cx",
        ],
    ),
    (Passage::Scaled, &["bswap", "bitreverse", "fshl", "fshr"]),
    (Passage::Same, &["expect", "annotation"]),
    (
        Passage::Lanes,
        &[
            "vector.reverse",
            "vector.splice",
            "vector.insert",
            "vector.extract",
            "vector.interleave2",
            "experimental.vector.reverse",
            "experimental.vector.splice",
            "experimental.vector.interleave2",
        ],
    ),
];

/// Functions of the C library that return their first argument.
const RETURN_FIRST: &[&str] = &[
    "memcpy", "memmove", "memset", "strcat", "strcpy", "strncat", "strncpy",
];
/// Those that return null or a pointer into their first argument, or into the array of `bsearch`.
const SEARCH: &[&str] = &[
    "bsearch",
    "fgets",
    "index",
    "memccpy",
    "memchr",
    "memmem",
    "mempcpy",
    "memrchr",
    "rindex",
    "stpcpy",
    "stpncpy",
    "strcasestr",
    "strchr",
    "strchrnul",
    "strpbrk",
    "strrchr",
    "strstr",
];

fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|known| known.as_bytes() == name)
}

fn of_other_intrinsic(name: &[u8]) -> Passage {
    let name = name.strip_prefix(b"llvm.").unwrap_or(name);
    let has_stem =
        |stem: &&str| matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
    let entry = UNDERSTOOD
        .iter()
        .find(|(_, stems)| stems.iter().any(has_stem));
    entry.map_or(Passage::Unknown, |&(passage, _)| passage)
}

/// Whether a masked or predicated intrinsic reads memory, at the address in its first argument.
pub(crate) fn is_masked_load(call: &Call) -> bool {
    let mut words = call
        .target_name()
        .unwrap_or_default()
        .split(|&it| it == b'.');
    words.any(|word| is_among(word, &["load", "gather", "expandload"]))
}

impl Scope<'_> {
    pub(crate) fn passage(&self, call: &Call, position: usize) -> Passage {
        let (body, name) = (call.body(), call.target_name().unwrap_or_default());
        let result = body.type_of(call.inst());
        let gives_reference = || self.is_reference(body.type_of(call.arguments()[position]));
        match self.strategy.role(call) {
            Role::Plain => {}
            Role::Derives(parent) if parent == position => return Passage::Within,
            _ => return Passage::None,
        }
        match call.intrinsic() {
            _ if result == Type::VOID => Passage::None,
            Some(Intrinsic::SameObject) if position > 0 => Passage::None,
            Some(Intrinsic::SameObject) => Passage::Within,
            Some(Intrinsic::Masked) if is_masked_load(call) => match position {
                0 => Passage::None,
                _ => Passage::Sometimes,
            },
            Some(Intrinsic::Masked) => Passage::Unknown,
            Some(Intrinsic::Other) => match of_other_intrinsic(name) {
                Passage::Same if position > 0 => Passage::None,
                passage => passage,
            },
            Some(_) => Passage::None,
            // Assembly may turn a reference into a number, as `tenure.address` does.
            None if call.is_inline_asm() => match (gives_reference(), self.is_reference(result)) {
                (true, true) => Passage::Sometimes,
                (true, false) => Passage::None,
                (false, _) => Passage::Unknown,
            },
            None if self.strategy.may_collect(call) => Passage::None,
            None if self.is_returned(call, position) => Passage::Same,
            None => match self.shared.leaves.of(call, position) {
                Some(fate) => fate.passage,
                // It keeps the pointer, and returns it from later calls too.
                None if name == b"strtok" => Passage::Unknown,
                None if position == 0 && is_among(name, RETURN_FIRST) => Passage::Same,
                None if is_among(name, SEARCH) => match position == usize::from(name == b"bsearch")
                {
                    true => Passage::Found,
                    false => Passage::None,
                },
                None => Passage::None,
            },
        }
    }

    fn is_returned(&self, call: &Call, position: usize) -> bool {
        let declared = call.target().map(|it| &self.context.global(it).attributes);
        let mut lists = [Some(&call.details().attributes), declared]
            .into_iter()
            .flatten();
        lists.any(|list| {
            self.context
                .has_attribute(list.param(position), attr::RETURNED)
        })
    }
}

/// Whether a reference that an intrinsic makes out of no address at all is a base.
pub(super) fn may_make_base(call: &Call) -> bool {
    match call.intrinsic() {
        Some(Intrinsic::Other) => {
            let name = call.target_name().unwrap_or_default();
            of_other_intrinsic(name) != Passage::Unknown
                || name.starts_with(b"llvm.threadlocal.address")
        }
        Some(Intrinsic::Masked) => is_masked_load(call),
        Some(Intrinsic::StackSave) => false,
        _ => true,
    }
}

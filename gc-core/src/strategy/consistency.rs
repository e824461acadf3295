//! Combinations of keys that cannot work.

use super::{Roots, StrategySpec};
use crate::diagnostic::excerpt;

/// LLVM keeps an address space in 24 bits.
const LAST_ADDRESS_SPACE: u32 = (1 << 24) - 1;

pub(super) struct Contradiction {
    /// The dotted keys to blame, the likeliest first.
    pub(super) keys: Vec<&'static str>,
    pub(super) message: String,
}

pub(super) fn contradictions(spec: &StrategySpec) -> Vec<Contradiction> {
    let mut found = Vec::new();
    let mut blame = |keys: &[&'static str], message: String| {
        let keys = keys.to_vec();
        found.push(Contradiction { keys, message });
    };
    if spec.moving && spec.roots == Roots::None {
        let message = "a collector that is told of no roots cannot move objects: \
                       `roots = \"none\"` needs `moving = false`";
        blame(&["moving", "roots"], message.into());
    }
    if spec.address_spaces.is_empty() && spec.roots.uses_statepoints() {
        let message = "nothing would be a reference: list the managed `address-spaces`, \
                       as in `address-spaces = [1]`";
        blame(&["address-spaces", "roots"], message.into());
    }
    let spaces = spec.address_spaces.iter();
    if let Some(space) = spaces.max().filter(|&&space| space > LAST_ADDRESS_SPACE) {
        let message = format!("address space {space} is past LLVM's last, {LAST_ADDRESS_SPACE}");
        blame(&["address-spaces"], message);
    }
    let mut unmanaged = spec.unmanaged_spaces.iter();
    if let Some(space) = unmanaged.find(|space| spec.address_spaces.contains(space)) {
        let message = format!("address space {space} cannot be both managed and unmanaged");
        blame(&["unmanaged-spaces", "address-spaces"], message);
    }
    if let Some(hook) = &spec.poll.hook
        && spec.leaf.matches(hook.as_bytes())
    {
        let hook = excerpt(hook.as_bytes());
        let message = format!("the poll hook `{hook}` may collect, but `leaf` says it never does");
        blame(&["leaf", "poll.hook"], message);
    }
    let patterns = Vec::from(spec.leaf.clone());
    if let Some(pattern) = patterns.iter().find(|pattern| pattern.starts_with('@')) {
        let pattern = excerpt(pattern.as_bytes());
        blame(&["leaf"], format!("write `{pattern}` without the `@`"));
    }

    let mut first_roles = rustc_hash::FxHashMap::default();
    for role in roles(spec) {
        let hook = excerpt(role.hook.as_bytes());
        if role.hook.is_empty() || role.hook.contains('\0') || role.hook.starts_with("llvm.") {
            blame(
                &[role.key],
                format!("`{hook}` cannot be the name of a hook"),
            );
        } else if role.hook.starts_with('@') {
            blame(&[role.key], format!("write `{hook}` without the `@`"));
        }
        let first = *first_roles.entry(role.hook).or_insert(role);
        if first.signature != role.signature {
            let message = format!(
                "`{hook}` cannot serve as both `{}` and `{}`",
                first.key, role.key
            );
            blame(&[role.key, first.key], message);
        }
    }
    found
}

#[derive(Clone, Copy)]
struct Role<'a> {
    hook: &'a str,
    key: &'static str,
    signature: Signature,
}

/// One function can fill several roles only if they call it alike.
#[derive(Clone, Copy, PartialEq)]
enum Signature {
    Poll,
    Write,
    Read,
    Copy,
    Allocator,
}

fn roles(spec: &StrategySpec) -> impl Iterator<Item = Role<'_>> {
    let barriers = &spec.barriers;
    let single = [
        (spec.poll.hook.as_ref(), "poll.hook", Signature::Poll),
        (
            barriers.pre_write.as_ref(),
            "barriers.pre-write",
            Signature::Write,
        ),
        (
            barriers.post_write.as_ref(),
            "barriers.post-write",
            Signature::Write,
        ),
        (barriers.read.as_ref(), "barriers.read", Signature::Read),
        (barriers.copy.as_ref(), "barriers.copy", Signature::Copy),
    ];
    let allocators = spec.allocators.iter();
    let allocators = allocators.map(|hook| (Some(hook), "allocators", Signature::Allocator));
    let all = single.into_iter().chain(allocators);
    all.filter_map(|(hook, key, signature)| {
        Some(Role {
            hook: hook?,
            key,
            signature,
        })
    })
}

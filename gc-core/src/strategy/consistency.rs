//! Combinations of keys that cannot work.

use super::{Compressed, Keeper, PollArgument, Reading, Space, StrategySpec};
use crate::diagnostic::excerpt;

/// LLVM keeps an address space in 24 bits.
const LAST_ADDRESS_SPACE: u32 = (1 << 24) - 1;

pub(super) struct Contradiction {
    /// The dotted keys to blame, the likeliest first.
    pub(super) keys: Vec<String>,
    pub(super) message: String,
}

fn is_reserved(name: &str) -> bool {
    name.is_empty() || name.contains('\0') || name.starts_with("llvm.")
}

/// The key of a space that is wrong, and why.
type Fault = (&'static str, String);

fn tag_fault(space: &Space) -> Option<Fault> {
    /// Those below are lost to alignment, and those above lie past any address of a program.
    const ADDRESS_BITS: u64 = (1 << 47) - (1 << 6);
    const MOST_TAGS: usize = 64;
    let (mask, immediate) = (space.tag_mask, space.immediate_bits);
    for (key, bits) in [("tag-mask", mask), ("immediate-bits", immediate)] {
        if bits & ADDRESS_BITS != 0 {
            let place = "a tag lies in the lowest 6 bits or the highest 17";
            return Some((key, format!("{bits:#x} has bits of the address: {place}")));
        } else if bits != 0 && space.derived {
            return Some((key, "a derived space has no tags".into()));
        }
    }
    let outside = |allowed: u64| space.pointer_tags.iter().find(|&tag| tag & !allowed != 0);
    let message = if mask == 0 && !space.pointer_tags.is_empty() {
        "`pointer-tags` needs a `tag-mask`".into()
    } else if let Some(tag) = outside(mask) {
        format!(
            "the tag {tag:#x} has bits outside the `tag-mask`, {mask:#x}; write it in its place"
        )
    } else if let Some(tag) = outside(!immediate) {
        format!("the tag {tag:#x} has one of the `immediate-bits`, so no pointer can have it")
    } else if space.pointer_tags.len() > MOST_TAGS {
        format!("at most {MOST_TAGS} tags can be listed; use `immediate-bits`")
    } else {
        return None;
    };
    Some(("pointer-tags", message))
}

fn compression_fault(spec: &StrategySpec, space: &Space, how: &Compressed) -> Option<Fault> {
    const LONGEST_SHIFT: u32 = 6;
    let (from, base) = (how.from, how.base.as_deref());
    let has_tags = |it: &Space| it.tags().is_some();
    Some(
        if !spec.address_spaces.contains(&from) || !spec.is_whole_space(from) {
            let kind = "one of `address-spaces` that is neither compressed nor derived";
            ("compressed.from", format!("space {from} must be {kind}"))
        } else if space.derived || has_tags(space) || spec.space.get(&from).is_some_and(has_tags) {
            let message = "a compressed reference can be neither tagged nor derived";
            ("compressed", message.into())
        } else if how.shift > LONGEST_SHIFT {
            let message = format!("the shift is at most {LONGEST_SHIFT}");
            ("compressed.shift", message)
        } else if base.is_some_and(|it| is_reserved(it) || it.starts_with('@')) {
            let message = "write the name of a variable, without the `@`";
            ("compressed.base", message.into())
        } else if spec.space.get(&0).is_some_and(|it| it.compressed.is_some()) {
            ("compressed", "space 0 cannot be compressed".into())
        } else {
            return None;
        },
    )
}

pub(super) fn contradictions(spec: &StrategySpec) -> Vec<Contradiction> {
    let mut found = Vec::new();
    let mut blame = |keys: &[&str], message: String| {
        let keys = keys.iter().map(|&it| it.to_owned()).collect();
        found.push(Contradiction { keys, message });
    };
    if spec.moving && spec.roots.is_conservative() {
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
    for (number, space) in &spec.space {
        let compressed = space.compressed.as_ref();
        let faults = tag_fault(space).or_else(|| compression_fault(spec, space, compressed?));
        if let Some((key, message)) = faults {
            let whole = format!("space.{number}");
            blame(&[&format!("{whole}.{key}"), &whole], message);
        }
        let is_listed = spec.address_spaces.contains(number);
        if !is_listed && !space.derived || spec.unmanaged_spaces.contains(number) {
            let message = format!("address space {number} is described, but holds no references");
            blame(&["space", "address-spaces"], message);
        } else if *number == 0 && space.derived || *number > LAST_ADDRESS_SPACE {
            blame(
                &["space"],
                format!("address space {number} cannot be derived"),
            );
        }
    }
    let mut listed = spec.address_spaces.iter();
    if spec.space.values().any(|it| it.derived) && listed.all(|&it| spec.is_derived_space(it)) {
        let message = "derived spaces need one of `address-spaces` that is not derived";
        blame(&["space", "address-spaces"], message.into());
    }
    let strategy: &dyn super::GcStrategy = spec;
    if spec.roots.reading() == Reading::GcrootTable
        && (strategy.compresses() || strategy.mixes_encodings())
    {
        let message = "a `gcroot` table cannot tell these spaces apart: choose other `roots`";
        blame(&["roots", "space"], message.into());
    }
    let mut keepers = spec.space.values().map(|it| it.arguments_kept_by);
    let caller_keeps =
        spec.arguments_kept_by == Keeper::Caller || keepers.any(|it| it == Some(Keeper::Caller));
    if spec.moving && caller_keeps {
        let message = "a caller cannot update its callee's arguments: \
                       `arguments-kept-by = \"caller\"` needs `moving = false`";
        blame(&["arguments-kept-by", "space", "moving"], message.into());
    }
    let has_transition = spec.native.enter.is_some() || spec.native.leave.is_some();
    if !has_transition && spec.native.functions != Default::default() {
        let message = "nothing would run around these: set `native.enter` or `native.leave`";
        blame(&["native.functions"], message.into());
    }
    if spec.off_heap.add.is_some() != spec.off_heap.remove.is_some() {
        let message = "set both `off-heap.add` and `off-heap.remove`, or neither";
        blame(&["off-heap.add", "off-heap.remove"], message.into());
    }
    if spec.merge.reserve.is_some() && spec.merge.allocators.is_empty() {
        let message =
            "nothing would be merged: give an allocator its hooks under `merge.allocators`";
        blame(&["merge.reserve"], message.into());
    }
    for (name, parts) in (spec.merge.allocators.iter()).filter(|_| spec.merge.reserve.is_some()) {
        let fault = match parts.size.is_some() && parts.place.is_some() {
            _ if !spec.allocators.contains(name) => "is not among the `allocators`",
            false => "needs both `size` and `place`",
            true => continue,
        };
        let message = format!("`{}` {fault}", excerpt(name.as_bytes()));
        blame(&["merge.allocators", "allocators"], message);
    }
    if spec.pins.pin.is_some() != spec.pins.unpin.is_some() {
        let message = "set both `pins.pin` and `pins.unpin`, or neither";
        blame(&["pins.pin", "pins.unpin"], message.into());
    }
    if let Some(hook) = &spec.poll.hook
        && spec.leaf.matches(hook.as_bytes())
    {
        let hook = excerpt(hook.as_bytes());
        let message = format!("the poll hook `{hook}` may collect, but `leaf` says it never does");
        blame(&["leaf", "poll.hook"], message);
    }
    for (key, patterns) in [
        ("leaf", &spec.leaf),
        ("native.functions", &spec.native.functions),
    ] {
        let patterns = Vec::from(patterns.clone());
        if let Some(pattern) = patterns.iter().find(|pattern| pattern.starts_with('@')) {
            let pattern = excerpt(pattern.as_bytes());
            blame(&[key], format!("write `{pattern}` without the `@`"));
        }
    }
    for argument in &spec.poll.arguments {
        if let PollArgument::Global(name) = argument
            && (is_reserved(name) || name.starts_with('@') || spec.hooks().any(|it| it == name))
        {
            let name = excerpt(name.as_bytes());
            blame(
                &["poll.arguments"],
                format!("`{name}` cannot be the name of a variable"),
            );
        }
    }

    let mut first_roles = rustc_hash::FxHashMap::default();
    for (key, role, name) in spec.roles() {
        let hook = excerpt(name.as_bytes());
        if is_reserved(name) {
            blame(&[key], format!("`{hook}` cannot be the name of a hook"));
        } else if name.starts_with('@') {
            blame(&[key], format!("write `{hook}` without the `@`"));
        }
        let (first, first_role) = *first_roles.entry(name).or_insert((key, role));
        if first_role != role {
            let message = format!("`{hook}` cannot serve as both `{first}` and `{key}`");
            blame(&[key, first], message);
        }
    }
    found
}

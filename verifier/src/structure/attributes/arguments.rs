//! What follows the name of an attribute.

use super::vocabulary::is_among;

/// The parts of `a, b`.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}

/// The `a, b` of `name(a, b)`.
pub(super) fn parenthesised(attribute: &str) -> Option<&str> {
    Some(attribute.split_once('(')?.1.strip_suffix(')')?.trim())
}

fn numbers(text: &str) -> Option<Vec<u64>> {
    items(text).map(|item| item.parse().ok()).collect()
}

/// Whether `attribute`, which is called `name`, has the arguments that it needs and no others.
pub(super) fn are_valid(name: &str, attribute: &str) -> bool {
    let Some(text) = parenthesised(attribute) else {
        const WITH_ARGUMENTS: &str = "align alignstack allockind allocsize captures dereferenceable \
            dereferenceable_or_null initializes memory nofpclass range vscale_range \
            byval byref sret inalloca preallocated elementtype";
        return match attribute.strip_prefix("align ") {
            Some(bytes) => bytes.parse().is_ok_and(u64::is_power_of_two),
            None => attribute == name && !is_among(name, WITH_ARGUMENTS),
        };
    };
    match (name, numbers(text).as_deref()) {
        ("dereferenceable" | "dereferenceable_or_null", Some(&[bytes])) => bytes > 0,
        ("align" | "alignstack", Some(&[bytes])) => bytes.is_power_of_two(),
        ("allocsize", Some([_])) => true,
        ("allocsize", Some([size, count])) => size != count,
        ("vscale_range", Some(&[least] | &[least, 0])) => least.is_power_of_two(),
        ("vscale_range", Some(&[least, most])) => {
            least.is_power_of_two() && most.is_power_of_two() && least <= most
        }
        ("nofpclass", Some(&[mask])) => (1..1024).contains(&mask),
        ("nofpclass", _) => {
            const CLASSES: &str = "all nan snan qnan inf ninf pinf norm nnorm pnorm \
                sub nsub psub zero nzero pzero";
            text.split(' ').all(|class| is_among(class, CLASSES))
        }
        ("uwtable", _) => is_among(text, "sync async"),
        ("allockind", _) => is_allocation_kind(text),
        ("memory", _) => is_memory_effect(text),
        ("captures", _) => is_capture(text),
        ("range", _) => range_width(text).is_some(),
        ("initializes", _) => are_rising_ranges(text),
        _ => false,
    }
}

fn is_allocation_kind(text: &str) -> bool {
    let Some(words) = text.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return false;
    };
    let count = |set| words.split(',').filter(|word| is_among(word, set)).count();
    let modifiers = count("uninitialized zeroed aligned");
    count("alloc realloc free") == 1
        && modifiers + 1 == words.split(',').count()
        && count("uninitialized zeroed") < 2
        && (count("free") == 0 || modifiers == 0)
}

fn is_memory_effect(text: &str) -> bool {
    const LOCATIONS: &str = "argmem inaccessiblemem errnomem target_mem0 target_mem1";
    let is_access = |word: &str| is_among(word.trim(), "none read write readwrite");
    let mut has_location = false;
    items(text).all(|item| match item.split_once(':') {
        Some((location, access)) => {
            has_location = true;
            is_among(location.trim(), LOCATIONS) && is_access(access)
        }
        None => !has_location && is_access(item),
    })
}

fn is_capture(text: &str) -> bool {
    const PARTS: &str = "address address_is_null provenance read_provenance";
    let is_list = |text: &str| text.trim() == "none" || items(text).all(|it| is_among(it, PARTS));
    match text.split_once("ret:") {
        Some(("", returned)) => is_list(returned),
        Some((other, returned)) => {
            is_list(returned) && other.trim_end().strip_suffix(',').is_some_and(is_list)
        }
        None => is_list(text),
    }
}

/// The 8 of `i8 0, 10`.
pub(super) fn range_width(text: &str) -> Option<u32> {
    let (ty, bounds) = text.split_once(' ')?;
    let bits: u32 = ty.strip_prefix('i')?.parse().ok()?;
    let (low, high) = bounds.split_once(',')?;
    let fits = |bound: &str| match bound.parse::<i128>() {
        Ok(_) if bits > 126 => true,
        Ok(bound) => (-(1 << bits) / 2..1 << bits).contains(&bound),
        Err(_) => bits > 126 && bound.bytes().all(|it| it == b'-' || it.is_ascii_digit()),
    };
    let (low, high) = (low.trim(), high.trim());
    (fits(low) && fits(high) && (low != high || low == "0")).then_some(bits)
}

/// `(0, 4), (8, 12)`.
fn are_rising_ranges(text: &str) -> bool {
    let bound = |(place, item): (usize, &str)| {
        let digits = match place % 2 {
            0 => item.strip_prefix('(')?,
            _ => item.strip_suffix(')')?,
        };
        digits.trim().parse::<i64>().ok()
    };
    let bounds: Option<Vec<_>> = items(text).enumerate().map(bound).collect();
    bounds.is_some_and(|bounds| bounds.len() % 2 == 0 && bounds.is_sorted_by(|a, b| a < b))
}

/// Whether a quoted attribute that LLVM looks into has a value that it can read.
pub(super) fn is_valid_text(key: &str, value: &str) -> bool {
    const SWITCHES: &str = "less-precise-fpmad no-infs-fp-math no-nans-fp-math \
        no-signed-zeros-fp-math no-jump-tables no-inline-line-tables profile-sample-accurate \
        use-sample-profile";
    const DENORMALS: &str = "ieee preserve-sign positive-zero dynamic";
    match key {
        "frame-pointer" => is_among(value, "all non-leaf non-leaf-no-reserve none reserved"),
        "target-features" => value
            .split(',')
            .all(|it| it.is_empty() || it.starts_with(['+', '-'])),
        "sign-return-address" => is_among(value, "all non-leaf none"),
        "sign-return-address-key" => is_among(value, "a_key b_key"),
        "patchable-function-entry" | "patchable-function-prefix" | "warn-stack-size" => {
            value.parse::<u32>().is_ok()
        }
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            let mut modes = value.splitn(2, ',');
            modes.all(|mode| mode.is_empty() || is_among(mode, DENORMALS))
        }
        _ => matches!(value, "" | "true" | "false") || !is_among(key, SWITCHES),
    }
}

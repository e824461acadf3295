//! The grammar of `target datalayout`.

use tenure_core::diagnostic::excerpt;

use super::verdict::Verdict;

pub(super) fn check(layout: &[u8]) -> Verdict {
    let layout = String::from_utf8_lossy(layout);
    let mut parts = layout.split('-').filter(|_| !layout.is_empty());
    match parts.find(|part| is_valid(part) != Some(true)) {
        Some(part) => Err(format!(
            "`{}` cannot be part of a data layout",
            excerpt(part.as_bytes())
        )),
        None => Ok(()),
    }
}

fn is_valid(part: &str) -> Option<bool> {
    if let Some(mangling) = part.strip_prefix("m:") {
        return Some(matches!(mangling, "e" | "l" | "m" | "o" | "x" | "w" | "a"));
    }
    let (kind, rest) = part.split_at(
        part.find(|it: char| !it.is_ascii_alphabetic())
            .unwrap_or(part.len()),
    );
    // The address space of a pointer and the size of an aggregate may be left out.
    let is_implied = rest.starts_with(':') && (kind.starts_with('p') || kind == "a");
    let rest = if kind == "ni" {
        rest.strip_prefix(':')?
    } else {
        rest
    };
    let fields = rest
        .split(':')
        .enumerate()
        .map(|(place, field)| match place {
            0 if is_implied => Some(0),
            _ => field.parse::<u32>().ok().filter(|&number| number < 1 << 24),
        });
    let numbers: Vec<_> = match rest {
        "" => Vec::new(),
        _ => fields.collect::<Option<_>>()?,
    };
    let is_alignment = |bits: u32| (8..1 << 16).contains(&bits) && bits.is_power_of_two();
    let are_alignments = |bits: &[u32]| {
        matches!(bits.len(), 1 | 2) && bits.is_sorted() && bits.iter().all(|&it| is_alignment(it))
    };
    Some(match (kind, &numbers[..]) {
        ("e" | "E", []) | ("P" | "A" | "G", [_]) | ("S", [0]) | ("s", _) | ("a", [0, 0]) => true,
        ("S" | "Fi" | "Fn", &[bits]) | ("a", &[0, 0, bits]) => is_alignment(bits),
        ("n" | "ni", all @ [_, ..]) => !all.contains(&0),
        ("i", [8, abi, ..]) if *abi != 8 => false,
        ("i" | "f" | "v", [(1..), alignments @ ..]) | ("a", [0, alignments @ ..]) => {
            are_alignments(alignments)
        }
        ("p" | "pu" | "pe" | "pue" | "peu", [_, size @ (1..), rest @ ..]) => match *rest {
            [abi, preferred, index] => {
                are_alignments(&[abi, preferred]) && (1..=*size).contains(&index)
            }
            _ => are_alignments(rest),
        },
        _ => false,
    })
}

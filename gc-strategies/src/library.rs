//! Filling in the `$name` blanks of a hook library.

use std::fmt::Write;

use tenure_core::strategy::StrategySpec;

/// Fills each blank. `$ref` is the type of a reference in the strategy's first space of whole ones,
/// and `$space` its part of an intrinsic's name.
pub(crate) fn fill(template: &str, spec: &StrategySpec, blanks: &[(&str, String)]) -> String {
    let space = spec
        .address_spaces
        .iter()
        .find(|&&it| spec.is_whole_space(it));
    let space = space.copied().unwrap_or_default();
    let text = template.replace("$ref", &format!("ptr addrspace({space})"));
    let text = text.replace("$space", &format!("p{space}"));
    blanks
        .iter()
        .fold(text, |text, (blank, value)| text.replace(blank, value))
}

/// A global's name as assembly. Escaping `$` too keeps it from being taken for a blank.
pub(crate) fn global(name: &str) -> String {
    let mut text = String::from("@\"");
    for byte in name.bytes() {
        match byte.is_ascii_alphanumeric() || b"._".contains(&byte) {
            true => text.push(byte.into()),
            false => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

/// Refuses names that cannot be those of different symbols of a runtime.
pub(crate) fn check_symbols(names: &[&str]) -> Result<(), String> {
    for (position, name) in names.iter().enumerate() {
        let is_reserved = name.starts_with("llvm.") || name.starts_with("tenure.");
        if name.is_empty() || name.contains('\0') || name.starts_with('@') || is_reserved {
            return Err(format!("{name:?} cannot be the name of a runtime's symbol"));
        }
        if names[..position].contains(name) {
            return Err(format!("{name:?} names two different things"));
        }
    }
    Ok(())
}

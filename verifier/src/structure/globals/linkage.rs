//! A global's linkage, and the keywords around it.

use tenure_core::Context;
use tenure_core::ir::{Constant, Global, GlobalKind, Linkage, TypeKind, Visibility};

use crate::structure::verdict::{Ruling, Verdict, require, unknown};

pub(super) fn check(context: &Context, global: &Global) -> Verdict {
    let is_array = matches!(context.type_kind(global.value_type), TypeKind::Array { .. });
    let fits = match (global.linkage, &global.kind) {
        (Linkage::External, _) => true,
        (Linkage::ExternWeak, _) => global.is_declaration(),
        _ if global.is_declaration() => false,
        (
            Linkage::Common,
            GlobalKind::Variable {
                constant,
                initializer,
            },
        ) => {
            !constant
                && global.comdat.is_none()
                && initializer.is_some_and(|it| may_be_zero(context, it))
        }
        (Linkage::Appending, GlobalKind::Variable { .. }) => is_array,
        (Linkage::Common | Linkage::Appending, _) => false,
        (Linkage::AvailableExternally, GlobalKind::IFunc(_)) => false,
        _ => true,
    };
    if !fits {
        return Err(format!(
            "this global cannot be `{}`",
            global.linkage.keyword()
        ));
    }
    let has = |word: &str| global.qualifiers.iter().any(|held| held == word);
    let is_elsewhere = global.is_declaration() || global.linkage == Linkage::AvailableExternally;
    let is_visible = global.visibility == Visibility::Default;
    require(
        !global.linkage.is_local() || (is_visible && !has("dllexport")),
        "an `internal` or `private` global cannot have a visibility or be exported",
    )?;
    require(
        !has("dllimport") || (is_elsewhere && is_visible && !has("dso_local")),
        "only a declaration that is neither `dso_local` nor hidden can be `dllimport`",
    )?;
    require(
        !has("dllexport") || global.visibility != Visibility::Hidden,
        "a hidden global cannot be `dllexport`",
    )?;
    let is_object = matches!(
        global.kind,
        GlobalKind::Variable { .. } | GlobalKind::Function(_)
    );
    require(
        global.comdat.is_none() || (is_object && !is_elsewhere),
        "only a function or a variable that is defined here can be in a comdat",
    )
}

/// Zero has many spellings, so this looks only for a part that is surely something else.
fn may_be_zero(context: &Context, constant: Constant) -> bool {
    use tenure_core::ir::ConstantKind::{Aggregate, Bytes, Global, Int, Poison, Undef};
    let data = context.constant(constant);
    match &data.kind {
        Int(value) => *value == 0,
        Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Aggregate => data.operands.iter().all(|&part| may_be_zero(context, part)),
        Global(_) | Undef | Poison => false,
        _ => true,
    }
}

pub(super) fn check_keywords(global: &Global) -> Ruling {
    let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
    let is_function = global.as_function().is_some();
    let is_qualifier = |word: &str| match word {
        "dso_local" | "dso_preemptable" | "dllimport" | "dllexport" => true,
        "unnamed_addr" | "local_unnamed_addr" => true,
        "externally_initialized" => is_variable,
        _ => {
            let model = word
                .strip_prefix("thread_local")
                .map(|it| it.replace(' ', ""));
            let models = ["", "(localdynamic)", "(initialexec)", "(localexec)"];
            !is_function && model.is_some_and(|model| models.contains(&&*model))
        }
    };
    if let Some(word) = global.qualifiers.iter().find(|word| !is_qualifier(word)) {
        return unknown(word, "a qualifier of this kind of global");
    }
    let is_property = |text: &str| {
        let (name, value) = text.split_at(text.find([' ', '"']).unwrap_or(text.len()));
        match (name, value.trim()) {
            ("partition", _) => true,
            ("section" | "align", _) => is_variable || is_function,
            (
                "code_model",
                "\"tiny\"" | "\"small\"" | "\"kernel\"" | "\"medium\"" | "\"large\"",
            ) => is_variable,
            ("no_sanitize_address" | "no_sanitize_hwaddress", "") => is_variable,
            ("sanitize_address_dyninit" | "sanitize_memtag", "") => is_variable,
            _ => false,
        }
    };
    match global.properties.iter().find(|text| !is_property(text)) {
        Some(text) => unknown(text, "a property of this kind of global"),
        None => Ok(()),
    }
}

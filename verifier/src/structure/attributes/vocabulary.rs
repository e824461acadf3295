//! The attributes of LLVM 15 to 22: where each may stand, and what it says something about.

use tenure_core::Context;
use tenure_core::ir::{Type, TypeKind};

use crate::structure::sorts::holds_only_floats;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::structure) enum Place {
    Function,
    Result(Type),
    Param(Type),
}

/// The values that an attribute can describe.
#[derive(Clone, Copy)]
pub(super) enum Values {
    Any,
    NotVoid,
    Pointer,
    Pointers,
    Integer,
    Integers,
    Floats,
}

impl Values {
    pub(super) fn include(self, context: &Context, ty: Type) -> bool {
        let scalar = context.type_kind(context.scalar_type(ty));
        match self {
            Self::Any => true,
            Self::NotVoid => ty != Type::VOID,
            Self::Pointer => matches!(context.type_kind(ty), TypeKind::Pointer(_)),
            Self::Pointers => matches!(scalar, TypeKind::Pointer(_)),
            Self::Integer => matches!(context.type_kind(ty), TypeKind::Int(_)),
            Self::Integers => matches!(scalar, TypeKind::Int(_)),
            Self::Floats => holds_only_floats(context, ty),
        }
    }
}

pub(super) fn on_result(name: &str) -> Option<Values> {
    Some(match name {
        "inreg" | "alignstack" | "noext" => Values::Any,
        "noundef" => Values::NotVoid,
        "noalias" | "nonnull" | "dereferenceable" | "dereferenceable_or_null" => Values::Pointer,
        "align" => Values::Pointers,
        "signext" | "zeroext" => Values::Integer,
        "range" => Values::Integers,
        "nofpclass" => Values::Floats,
        _ => return None,
    })
}

pub(super) fn on_param(name: &str) -> Option<Values> {
    Some(match name {
        "immarg" | "returned" | "nofree" | "swiftself" | "swiftasync" | "writeonly" => Values::Any,
        "allocalign" => Values::Integer,
        "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype" => Values::Pointer,
        "captures" | "nocapture" | "readnone" | "readonly" | "writable" => Values::Pointer,
        "initializes" | "dead_on_unwind" | "dead_on_return" => Values::Pointer,
        "allocptr" | "nest" | "swifterror" => Values::Pointer,
        _ => return on_result(name),
    })
}

pub(super) fn is_for_functions(name: &str) -> bool {
    const NAMES: &str = "\
        alwaysinline inlinehint noinline noduplicate nomerge builtin nobuiltin cold hot \
        minsize optsize optnone optdebug optforfuzzing \
        memory readnone readonly writeonly argmemonly inaccessiblememonly \
        inaccessiblemem_or_argmemonly allockind allocsize nofree nosync nocallback \
        noreturn willreturn returns_twice nounwind norecurse mustprogress speculatable \
        convergent nodivergencesource nocreateundeforpoison null_pointer_is_valid strictfp \
        align alignstack naked noredzone noimplicitfloat nonlazybind jumptable uwtable \
        preallocated vscale_range hybrid_patchable fn_ret_thunk_extern \
        ssp sspreq sspstrong safestack shadowcallstack nocf_check speculative_load_hardening \
        noprofile skipprofile disable_sanitizer_instrumentation nosanitize_bounds \
        nosanitize_coverage sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag \
        sanitize_thread sanitize_type sanitize_numerical_stability sanitize_alloc_token \
        sanitize_realtime sanitize_realtime_blocking \
        presplitcoroutine coro_elide_safe coro_only_destroy_when_complete";
    is_among(name, NAMES)
}

pub(in crate::structure) fn is_attribute(name: &str) -> bool {
    on_param(name).is_some() || is_for_functions(name)
}

/// A value can have at most one of each group.
pub(super) const RIVALS_ON_VALUES: &[&str] = &[
    "byval inalloca preallocated sret nest byref",
    "byval inalloca preallocated inreg nest byref",
    "readnone readonly writeonly",
    "readnone readonly writable",
    "signext zeroext",
    "inalloca readonly",
    "sret returned",
];

/// So can a function or a call.
pub(super) const RIVALS_ON_FUNCTIONS: &[&str] = &[
    "alwaysinline noinline",
    "optnone optdebug optsize",
    "optnone optdebug minsize",
    "sanitize_realtime sanitize_realtime_blocking",
];

/// At most one parameter has each of these.
pub(super) const SINGULAR: [&str; 6] = [
    "nest",
    "returned",
    "sret",
    "swiftself",
    "swiftasync",
    "swifterror",
];

pub(in crate::structure) fn is_among(word: &str, words: &str) -> bool {
    // For words this short, splitting bytes is several times faster than splitting text.
    words
        .as_bytes()
        .split(|&byte| byte == b' ')
        .any(|known| known == word.as_bytes())
}

//! The calls that `llc` is known to compile rightly as statepoints, on each target.
//!
//! `llc` lowers the plain call, and then looks for it behind the copies of its result. Where the
//! result arrives in another way, it crashes or takes something else for the call. It also forgets
//! the attributes of the function and of the result. `tests/call_shapes` checks these lists.

use crate::Context;
use crate::analysis::{Architecture, Target};
use crate::ir::{Attribute, AttributeSet, CallDetails, FloatKind, Type, TypeKind, attr};

/// Features under which a call through a register needs code that a statepoint lacks.
const GUARDED_CALLS: &[&str] = &[
    "+harden-sls-blr",
    "+lvi-cfi",
    "+retpoline",
    "+retpoline-external-thunk",
    "+retpoline-indirect-calls",
    "+seses",
];

/// Features under which floats and vectors leave their usual registers.
const SOFT_FLOAT: &[&str] = &["+soft-float", "-fp-armv8", "-neon", "-sse", "-sse2"];

const KEEPS_NO_REGISTER: &str = "no_callee_saved_registers";

/// Attributes of an argument that a statepoint obeys, or that do not bear on the call.
const OF_ARGUMENTS: &[&str] = &[
    "align",
    "alignstack",
    "allocalign",
    "allocptr",
    attr::BYREF,
    attr::BYVAL,
    "captures",
    attr::INREG,
    "nest",
    "nocapture",
    "noext",
    "nofpclass",
    "nonnull",
    "noundef",
    "range",
    "signext",
    attr::SRET,
    "swiftasync",
    "swiftself",
    "zeroext",
];

/// Attributes of a result that do not change where it arrives.
const OF_RESULTS: &[&str] = &[
    "align",
    "noext",
    "nofpclass",
    "nonnull",
    "noundef",
    "range",
    "signext",
    "zeroext",
];

/// What the attributes of a function say about the calls that it makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Caller {
    pub guards_indirect_calls: bool,
    pub has_matrix_state: bool,
    has_soft_float: bool,
}

impl Caller {
    pub fn new(context: &Context, attributes: AttributeSet) -> Self {
        let text = |key| context.text_attribute(attributes, key).unwrap_or_default();
        let has_any = |names: &[&str]| {
            let mut features = text(attr::TARGET_FEATURES).split(|&byte| byte == b',');
            features.any(|feature| names.iter().any(|name| name.as_bytes() == feature))
        };
        Self {
            guards_indirect_calls: has_any(GUARDED_CALLS),
            has_matrix_state: context.attributes(attributes).iter().any(is_matrix_state),
            has_soft_float: has_any(SOFT_FLOAT) || text(attr::USE_SOFT_FLOAT) == b"true",
        }
    }
}

/// AArch64's streaming mode and matrix registers, which calls must switch and save.
fn is_matrix_state(attribute: &Attribute) -> bool {
    matches!(attribute, Attribute::Text(key, _) if key.starts_with(b"aarch64_"))
}

/// Whether a function attribute, of a call or of its callee, changes the code of the call.
pub fn shapes_call(attribute: &Attribute) -> bool {
    attribute.name() == Some("nocf_check")
        || attribute.has_key(KEEPS_NO_REGISTER)
        || is_matrix_state(attribute)
}

/// Each of these keeps the registers through which a stack map addresses the frame.
fn is_known_convention(target: Target, convention: &str) -> bool {
    let others: &[&str] = match target.architecture {
        Architecture::X86_64 => &[
            "coldcc",
            "preserve_allcc",
            "preserve_mostcc",
            "swiftcc",
            "swifttailcc",
            "tailcc",
            "win64cc",
            "x86_64_sysvcc",
        ],
        Architecture::X86 => &[
            "coldcc",
            "tailcc",
            "x86_fastcallcc",
            "x86_stdcallcc",
            "x86_thiscallcc",
        ],
        Architecture::AArch64 => &[
            "aarch64_vector_pcs",
            "preserve_allcc",
            "preserve_mostcc",
            "swiftcc",
            "swifttailcc",
            "tailcc",
        ],
        _ => &[],
    };
    is_usual_convention(convention) || others.contains(&convention)
}

pub fn is_usual_convention(convention: &str) -> bool {
    matches!(convention, "" | "ccc" | "fastcc")
}

/// Whether the callee surely keeps the frame pointer.
pub fn keeps_frame_pointer(context: &Context, target: Target, call: &CallDetails) -> bool {
    let keeps_none = context.text_attribute(call.attributes.function, KEEPS_NO_REGISTER);
    keeps_none.is_none() && is_known_convention(target, call.convention.as_str())
}

/// Whether a statepoint can stand for a call with this convention and these attributes.
pub fn is_known_call(context: &Context, target: Target, call: &CallDetails) -> bool {
    let are_among = |set, names: &[&str]| {
        let mut keywords = context.attributes(set).iter().filter_map(Attribute::name);
        keywords.all(|name| names.contains(&name))
    };
    let list = &call.attributes;
    is_known_convention(target, call.convention.as_str())
        && !context.attributes(list.function).iter().any(shapes_call)
        && are_among(list.result, OF_RESULTS)
        && list.params.iter().all(|&it| are_among(it, OF_ARGUMENTS))
}

/// Whether `llc` can describe such an operand of `"deopt"`. Of an aggregate it takes one member.
pub fn is_known_state(context: &Context, ty: Type) -> bool {
    match *context.type_shape(ty) {
        TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_) => true,
        TypeKind::Vector { len, scalable, .. } => !scalable && len > 1 && len.is_power_of_two(),
        _ => false,
    }
}

pub fn has_transitions(target: Target) -> bool {
    matches!(
        target.architecture,
        Architecture::X86 | Architecture::X86_64
    )
}

/// Where the result of a call arrives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultPlace {
    /// In ordinary registers or nowhere, under every known convention.
    Registers,
    /// Under the usual conventions, in a slot that is passed exactly as an `sret` argument is.
    HiddenSlot,
    Unknown,
}

impl ResultPlace {
    pub fn of(context: &Context, target: Target, caller: Caller, ty: Type) -> Self {
        let mut needed = Registers::default();
        needed.add(context, target, ty);
        let Registers {
            words,
            floats,
            vectors,
            ..
        } = needed;
        let (most_words, fits) = match target.architecture {
            // A third float would go on the x87 stack.
            Architecture::X86_64 => (3, floats + vectors <= if floats > 0 { 2 } else { 4 }),
            Architecture::AArch64 => (8, floats + vectors <= 8),
            // Options of `llc` decide whether floats take integer registers.
            Architecture::RiscV64 | Architecture::LoongArch64 => {
                (2, words + floats <= 2 && vectors == 0)
            }
            _ => (2, floats + vectors == 0),
        };
        let is_soft = caller.has_soft_float && floats + vectors > 0;
        match words <= most_words {
            true if fits && !needed.unknown && !is_soft => Self::Registers,
            false if target.architecture != Architecture::X86 => Self::HiddenSlot,
            _ => Self::Unknown,
        }
    }
}

/// The registers that a result needs.
#[derive(Default)]
struct Registers {
    words: u64,
    floats: u64,
    /// Of 128 bits.
    vectors: u64,
    /// Whether it needs more, for a part that is not counted.
    unknown: bool,
}

impl Registers {
    /// More than any target returns in.
    const PLENTY: u64 = 64;

    fn add(&mut self, context: &Context, target: Target, ty: Type) {
        let has_wide_floats = matches!(
            target.architecture,
            Architecture::X86_64 | Architecture::AArch64
        );
        match *context.type_shape(ty) {
            TypeKind::Void => {}
            TypeKind::Pointer(_) => self.words += 1,
            TypeKind::Int(bits) => self.words += u64::from(bits.div_ceil(target.pointer_bits())),
            TypeKind::Float(FloatKind::Float | FloatKind::Double) => self.floats += 1,
            TypeKind::Float(FloatKind::Half | FloatKind::Fp128) if has_wide_floats => {
                self.floats += 1;
            }
            TypeKind::Vector {
                len,
                scalable,
                element,
            } => match vector_bits(context, len, element) {
                Some(bits) if !scalable || target.architecture == Architecture::AArch64 => {
                    self.vectors += bits.div_ceil(128);
                }
                _ => self.unknown = true,
            },
            TypeKind::Struct { ref fields, .. } => {
                self.add_all(context, target, fields.iter().copied());
            }
            TypeKind::Array { len, element } if context.leaf_count(element) > 0 => {
                self.add_all(context, target, (0..len).map(|_| element));
            }
            TypeKind::Array { .. } => {}
            _ => self.unknown = true,
        }
    }

    fn add_all(&mut self, context: &Context, target: Target, members: impl Iterator<Item = Type>) {
        for member in members.filter(|&it| context.leaf_count(it) > 0) {
            self.unknown |= self.words + self.floats + self.vectors > Self::PLENTY;
            if self.unknown {
                return;
            }
            self.add(context, target, member);
        }
    }
}

/// The width of a vector that `llc` keeps in vector registers, not lane by lane.
fn vector_bits(context: &Context, len: u32, element: Type) -> Option<u64> {
    let lane = match *context.type_shape(element) {
        TypeKind::Int(bits @ (8 | 16 | 32 | 64)) => bits,
        TypeKind::Float(kind @ (FloatKind::Float | FloatKind::Double)) => kind.bits(),
        TypeKind::Pointer(_) => 64,
        _ => return None,
    };
    let is_whole = len > 1 && len.is_power_of_two() || (len, lane) == (3, 32);
    is_whole.then_some(u64::from(len) * u64::from(lane))
}

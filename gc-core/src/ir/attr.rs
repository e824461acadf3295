//! The names of the attributes of LLVM's that tenure looks for or adds.

pub const ALLOCSIZE: &str = "allocsize";
pub const ALWAYSINLINE: &str = "alwaysinline";
pub const BYREF: &str = "byref";
pub const BYVAL: &str = "byval";
pub const ELEMENTTYPE: &str = "elementtype";
pub const IMMARG: &str = "immarg";
pub const INALLOCA: &str = "inalloca";
pub const INREG: &str = "inreg";
pub const NAKED: &str = "naked";
pub const NOINLINE: &str = "noinline";
pub const NONLAZYBIND: &str = "nonlazybind";
pub const NORETURN: &str = "noreturn";
pub const NOUNWIND: &str = "nounwind";
pub const OPTNONE: &str = "optnone";
pub const PREALLOCATED: &str = "preallocated";
pub const PRESPLITCOROUTINE: &str = "presplitcoroutine";
pub const RETURNED: &str = "returned";
pub const RETURNS_TWICE: &str = "returns_twice";
pub const SRET: &str = "sret";
pub const SWIFTERROR: &str = "swifterror";
pub const UWTABLE: &str = "uwtable";
pub const WRITEONLY: &str = "writeonly";

// These are written in quotes.
pub const DEOPT_LOWERING: &str = "deopt-lowering";
pub const FRAME_POINTER: &str = "frame-pointer";
pub const INDIRECT_TLS_SEG_REFS: &str = "indirect-tls-seg-refs";
pub const STATEPOINT_ID: &str = "statepoint-id";
pub const STATEPOINT_NUM_PATCH_BYTES: &str = "statepoint-num-patch-bytes";
pub const TARGET_FEATURES: &str = "target-features";
pub const USE_SOFT_FLOAT: &str = "use-soft-float";

//! Calling conventions.

use tenure_core::ir::{Signature, Type};

use super::attributes::is_among;
use super::verdict::{Ruling, Verdict, require, unknown};

const GENERAL: &str = "ccc fastcc coldcc tailcc anyregcc ghccc graalcc swiftcc swifttailcc \
    preserve_mostcc preserve_allcc preserve_nonecc cxx_fast_tlscc cfguard_checkcc \
    webkit_jscc hhvmcc hhvm_ccc";

const OF_TARGETS: &str = "x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc \
    x86_regcallcc x86_intrcc x86_64_sysvcc win64cc intel_ocl_bicc \
    arm_apcscc arm_aapcscc arm_aapcs_vfpcc aarch64_vector_pcs aarch64_sve_vector_pcs \
    aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x1 \
    aarch64_sme_preservemost_from_x2 riscv_vector_cc \
    avr_intrcc avr_signalcc msp430_intrcc m68k_rtdcc ptx_device spir_func amdgpu_gfx \
    amdgpu_gfx_whole_wave cheriot_compartmentcallcc cheriot_compartmentcalleecc \
    cheriot_librarycallcc";

/// Those of functions that only a device starts.
const ENTRY_POINTS: &str = "ptx_kernel spir_kernel amdgpu_kernel amdgpu_vs amdgpu_ls amdgpu_hs \
    amdgpu_es amdgpu_gs amdgpu_ps amdgpu_cs amdgpu_cs_chain amdgpu_cs_chain_preserve";

fn is_numbered(convention: &str) -> bool {
    let number = convention.strip_prefix("cc");
    number.is_some_and(|number| number.trim().parse::<u32>().is_ok())
}

pub(super) fn check_name(convention: &str) -> Ruling {
    let is_known = convention.is_empty()
        || [GENERAL, OF_TARGETS, ENTRY_POINTS]
            .iter()
            .any(|names| is_among(convention, names))
        || is_numbered(convention)
        || convention.starts_with("riscv_vls_cc(");
    match is_known {
        true => Ok(()),
        false => unknown(convention, "a calling convention"),
    }
}

pub(super) fn check_function(convention: &str, signature: &Signature) -> Verdict {
    const FIXED: &str = "fastcc coldcc intel_ocl_bicc ptx_device";
    if signature.variadic && (is_among(convention, FIXED) || is_among(convention, ENTRY_POINTS)) {
        return Err(format!("a `{convention}` function cannot be variadic"));
    }
    require(
        signature.result == Type::VOID || !matches!(convention, "amdgpu_kernel" | "spir_kernel"),
        "a kernel returns nothing",
    )
}

pub(super) fn check_call(convention: &str) -> Verdict {
    let is_callable = convention == "ptx_kernel" || !is_among(convention, ENTRY_POINTS);
    require(is_callable, "this calling convention is not for calls")
}

/// A name and a number are taken to agree.
pub(super) fn may_agree(one: &str, other: &str) -> bool {
    one == other || is_numbered(one) || is_numbered(other)
}

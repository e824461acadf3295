//! The sizes and alignments that `llc` 22 uses for each triple.

/// Pointers of these spaces have a width of their own, whatever that of a plain pointer is.
macro_rules! with_mixed_pointers {
    ($layout:literal) => {
        concat!($layout, "-p270:32:32-p271:32:32-p272:64:64-i128:128")
    };
}

/// Stems of an architecture's name, words of which its system has one, and its layout. The first
/// match wins. A layout begins with the plain pointer, and leaves out natural alignments.
const LAYOUTS: &[(&[&str], &[&str], &str)] = &[
    (
        X86_64,
        &["-gnux32", "-muslx32"],
        with_mixed_pointers!("p:32:32"),
    ),
    (X86_64, &[], with_mixed_pointers!("p:64:64")),
    (X86, &["iamcu"], "p:32:32-p272:64:64-i64:32-f64:32-f128:32"),
    (
        X86,
        &["windows-gnu", "windows-cygnus"],
        with_mixed_pointers!("p:32:32-f80:32"),
    ),
    (X86, &["windows", "win32"], with_mixed_pointers!("p:32:32")),
    (X86, APPLE, with_mixed_pointers!("p:32:32-i64:32-f64:32")),
    (
        X86,
        &[],
        with_mixed_pointers!("p:32:32-i64:32-f64:32-f80:32"),
    ),
    (
        &["aarch64_32", "arm64_32"],
        &[],
        with_mixed_pointers!("p:32:32"),
    ),
    (AARCH64, &["-gnu_ilp32"], with_mixed_pointers!("p:32:32")),
    (AARCH64, &[], with_mixed_pointers!("p:64:64")),
    (&["armv7k", "thumbv7k"], APPLE, "p:32:32"),
    (ARM, &["eabi"], NEW_ARM),
    (
        &[
            "thumbv6m",
            "thumbv7m",
            "thumbv7em",
            "thumbv8m",
            "thumbv8.1m",
        ],
        &[],
        NEW_ARM,
    ),
    (ARM, APPLE, OLD_ARM),
    (ARM, &["netbsd"], OLD_ARM),
    (ARM, &[], NEW_ARM),
    (
        &["wasm32"],
        &["emscripten"],
        "p:32:32-p10:8:8-p20:8:8-i128:128-f128:64",
    ),
    (&["wasm32"], &[], "p:32:32-p10:8:8-p20:8:8-i128:128"),
    (
        &["wasm64"],
        &["emscripten"],
        "p:64:64-p10:8:8-p20:8:8-i128:128-f128:64",
    ),
    (&["wasm64"], &[], "p:64:64-p10:8:8-p20:8:8-i128:128"),
    (MIPS64, &["-gnuabin32", "-muslabin32"], "p:32:32-i128:128"),
    (MIPS64, &[], "p:64:64-i128:128"),
    (POWERPC64, &["aix"], "p:64:64-i128:128-f64:32"),
    (POWERPC64, &[], "p:64:64-i128:128"),
    (&["powerpc", "ppc"], &["aix"], "p:32:32-f64:32"),
    (S390X, &["zos"], "p:64:64-p1:32:32-f128:64-v128:64"),
    (S390X, &[], "p:64:64-f128:64-v128:64"),
    (
        &["riscv64", "loongarch64", "sparcv9", "sparc64", "bpf"],
        &[],
        "p:64:64-i128:128",
    ),
    (&["sparc"], &[], "p:32:32-i128:128-f128:64"),
    (
        &[
            "riscv32",
            "loongarch32",
            "powerpc",
            "ppc",
            "mips",
            "hexagon",
            "lanai",
            "xtensa",
        ],
        &[],
        "p:32:32",
    ),
    (&["m68k"], &[], "p:32:16-i32:16-i64:32"),
    (&["xcore"], &[], "p:32:32-i64:32-f64:32"),
    (&["msp430"], &[], "p:16:16-i32:16-i64:16-f32:16-f64:16"),
    (&["avr"], &[], "p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8"),
    (
        &["ve"],
        &[],
        "p:64:64-v128:64-v256:64-v512:64-v1024:64-v2048:64-v4096:64-v8192:64-v16384:64",
    ),
    (&["nvptx64"], &[], "p:64:64-p6:32:32-i128:128-i256:256"),
    (&["nvptx"], &[], "p:32:32-i128:128-i256:256"),
    (
        &["amdgcn"],
        &[],
        "p:64:64-p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256-p8:128:128-p9:192:256",
    ),
];

const X86_64: &[&str] = &["x86_64", "amd64"];
const X86: &[&str] = &["x86", "i386", "i486", "i586", "i686"];
const AARCH64: &[&str] = &["aarch64", "arm64"];
const ARM: &[&str] = &["arm", "thumb"];
const MIPS64: &[&str] = &["mips64", "mipsisa64"];
const POWERPC64: &[&str] = &["powerpc64", "ppc64"];
const S390X: &[&str] = &["s390x", "systemz"];
const APPLE: &[&str] = &["darwin", "macos", "ios", "tvos", "watchos"];
const NEW_ARM: &str = "p:32:32-v128:64";
const OLD_ARM: &str = "p:32:32-i64:32-f64:32-v64:32-v128:32";

/// The layout of `triple`, which begins with `architecture`, in the syntax of `target datalayout`.
pub(super) fn llc_layout(architecture: &str, triple: &str) -> Option<&'static str> {
    // `llc` takes the second part of a module's triple for the vendor, whatever it says.
    let system = triple.splitn(3, '-').nth(2).unwrap_or_default();
    let found = LAYOUTS.iter().find(|(stems, words, _)| {
        stems.iter().any(|stem| architecture.starts_with(stem))
            && (words.is_empty() || words.iter().any(|word| system.contains(word)))
    });
    found.map(|&(.., layout)| layout)
}

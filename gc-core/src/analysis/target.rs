//! What a module's triple says about the machine.

use std::cell::Cell;

use super::target_layouts::llc_layout;
use crate::ir::Module;

/// The architectures whose differences matter to a collector.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are those of triples")]
pub enum Architecture {
    X86,
    X86_64,
    AArch64,
    RiscV64,
    LoongArch64,
    Wasm32,
    /// Any other, with pointers of this many bits.
    Other(u32),
}

/// The machine that a module is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Its architecture.
    pub architecture: Architecture,
    /// Whether its object files are Mach-O.
    pub is_mach_o: bool,
    /// Whether its object files are ELF.
    pub is_elf: bool,
    /// Whether its system is Linux.
    pub is_linux: bool,
    /// Whether its system is known to have thread-local storage, which bare metal lacks.
    pub has_threads: bool,
    /// How `llc` lays types out, if it knows the triple.
    pub(super) layout: Option<&'static str>,
}

/// Systems and environments whose object files are not ELF.
const NOT_ELF: &[&str] = &[
    "apple", "darwin", "macos", "ios", "windows", "win32", "mingw", "cygwin", "uefi", "aix", "zos",
    "wasm", "macho", "coff",
];

/// Systems with thread-local storage. For WebAssembly without threads, `llc` makes it plain memory.
const THREADED: &[&str] = &[
    "linux",
    "darwin",
    "macos",
    "ios",
    "tvos",
    "watchos",
    "xros",
    "windows",
    "win32",
    "mingw",
    "cygwin",
    "freebsd",
    "netbsd",
    "openbsd",
    "dragonfly",
    "solaris",
    "illumos",
    "fuchsia",
    "haiku",
    "hurd",
    "aix",
    "wasm32",
];

impl Target {
    /// The target of a module. Without a triple it is this machine, as it is for `llc`.
    #[doc(hidden)]
    pub fn of(module: &Module) -> Self {
        // Many steps ask, and for a small module reading the triple each time would show.
        thread_local!(static LAST: Cell<Option<(Vec<u8>, Target)>> = const { Cell::new(None) });
        let triple = module.triple.as_deref().unwrap_or_default();
        let last = LAST.take().filter(|(known, _)| known == triple);
        let (known, target) = last.unwrap_or_else(|| (triple.to_vec(), Self::named(triple)));
        LAST.set(Some((known, target)));
        target
    }

    fn named(triple: &[u8]) -> Self {
        use std::env::consts::{ARCH, OS};
        let triple = match triple {
            [] => format!("{ARCH}-unknown-{OS}").into(),
            triple => String::from_utf8_lossy(triple),
        };
        let name = triple.split('-').next().unwrap_or_default();
        let layout = llc_layout(name, &triple);
        let guess = if name.contains("64") { 64 } else { 32 };
        let bits = layout.and_then(|it| it.strip_prefix("p:")?.split(':').next()?.parse().ok());
        let architecture = match (name, bits.unwrap_or(guess)) {
            ("x86_64" | "x86_64h" | "amd64", 64) => Architecture::X86_64,
            ("x86" | "i386" | "i486" | "i586" | "i686", _) => Architecture::X86,
            ("aarch64" | "aarch64_be" | "arm64" | "arm64e", 64) => Architecture::AArch64,
            ("riscv64", _) => Architecture::RiscV64,
            ("loongarch64", _) => Architecture::LoongArch64,
            ("wasm32", _) => Architecture::Wasm32,
            (_, bits) => Architecture::Other(bits),
        };
        let names = |systems: &[&str]| {
            let mut parts = triple.split('-');
            parts.any(|part| systems.iter().any(|name| part.starts_with(name)))
        };
        Self {
            architecture,
            is_mach_o: names(&["apple", "darwin", "macos", "ios", "macho"])
                && !triple.ends_with("-elf"),
            is_elf: triple.ends_with("-elf") || !names(NOT_ELF),
            is_linux: names(&["linux"]),
            has_threads: names(THREADED),
            layout,
        }
    }

    /// Whether `llc` can compile statepoints for it.
    #[doc(hidden)]
    pub fn has_statepoints(self) -> bool {
        !matches!(
            self.architecture,
            Architecture::Wasm32 | Architecture::Other(_)
        )
    }

    /// The width of a plain pointer.
    pub(crate) fn pointer_bits(self) -> u32 {
        match self.architecture {
            Architecture::X86 | Architecture::Wasm32 => 32,
            Architecture::Other(bits) => bits,
            _ => 64,
        }
    }
}

//! What stock `llc` needs to be told, since it knows only its own five strategies.

use tenure_core::ir::Module;
use tenure_core::strategy::{Roots, StrategySpec, TableFormat};

/// The name of LLVM's own strategy with shadow frames.
pub(super) const SHADOW_STACK: &str = "shadow-stack";

/// The address space that LLVM's statepoint strategies take for managed.
const STATEPOINT_SPACE: u32 = 1;

/// Whether `llc` can tell the strategy's references from other pointers.
pub(super) fn llc_knows_references(spec: &StrategySpec) -> bool {
    matches!(spec.address_spaces[..], [] | [STATEPOINT_SPACE])
}

/// The `gc` name of a lowered function, which had the name `given`.
pub(super) fn output_gc_name(spec: &StrategySpec, given: &[u8]) -> &'static str {
    match (spec.roots, spec.table_format) {
        (Roots::Gcroot, TableFormat::Ocaml) => "ocaml",
        (Roots::Gcroot, _) => "erlang",
        (roots, _) if roots.uses_statepoints() && llc_knows_references(spec) => match given {
            b"coreclr" => "coreclr",
            _ => "statepoint-example",
        },
        // It adds nothing to a function without `llvm.gcroot`, and has no opinion on any pointer.
        _ => SHADOW_STACK,
    }
}

/// Lets a runtime find an ELF object's stack map, also under `--gc-sections` and in a PIE.
///
/// The entry in `gc_stackmaps` is weak, as a later optimiser may remove every statepoint. The empty
/// writable section makes the linker's whole `.llvm_stackmaps` writable, which avoids text
/// relocations; the real one is opened before it, since tools read the first section of a name. The
/// guard keeps one copy where lowered modules are linked as IR.
pub(crate) const STACK_MAP_ASSEMBLY: [&str; 6] = [
    ".ifndef .Ltenure_entry",
    ".weakref tenure_stack_map, __LLVM_StackMaps",
    r#".pushsection gc_stackmaps,"awR",%progbits; .p2align 3; .Ltenure_entry: .dc.a tenure_stack_map; .popsection"#,
    r#".pushsection .llvm_stackmaps,"a",%progbits; .popsection"#,
    r#".pushsection .llvm_stackmaps,"awR",%progbits,unique,32334; .popsection"#,
    ".endif",
];

pub(super) fn announce_stack_map(module: &mut Module) {
    let mut lines = module
        .assembly
        .iter()
        .map(|line| String::from_utf8_lossy(line));
    if !lines.any(|line| line.contains("gc_stackmaps")) {
        module
            .assembly
            .extend(STACK_MAP_ASSEMBLY.map(|line| line.as_bytes().into()));
    }
}

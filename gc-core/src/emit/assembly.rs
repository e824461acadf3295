//! The lines of `module asm` that go with a stack map.

use crate::ir::{Bytes, Module};

/// Lets a runtime find an ELF object's stack map, also under `--gc-sections` and in a PIE.
///
/// The entry in `gc_stackmaps` is weak, as a later optimiser may remove every statepoint. The empty
/// writable section makes the linker's whole `.llvm_stackmaps` writable, which avoids text
/// relocations; the real one is opened before it, since tools read the first section of a name. The
/// guard keeps one copy where lowered modules are linked as IR.
const STACK_MAP_ASSEMBLY: [&str; 6] = [
    ".ifndef .Ltenure_entry",
    ".weakref tenure_stack_map, __LLVM_StackMaps",
    r#".pushsection gc_stackmaps,"awR",%progbits; .p2align 3; .Ltenure_entry: .dc.a tenure_stack_map; .popsection"#,
    r#".pushsection .llvm_stackmaps,"a",%progbits; .popsection"#,
    r#".pushsection .llvm_stackmaps,"awR",%progbits,unique,32334; .popsection"#,
    ".endif",
];

/// Starts `.text` with a word that names this object's own data, so that no linker takes the
/// section for a copy of another object's, which may have other roots.
const DISTINCT_TEXT_ASSEMBLY: [&str; 4] = [
    ".ifndef .Ltenure_object",
    ".pushsection .bss; .Ltenure_object: .zero 1; .popsection",
    ".pushsection .text; .long .Ltenure_object - .; .popsection",
    ".endif",
];

/// The runs of lines that lowering adds, of which a module needs one copy each.
pub const OWN_ASSEMBLY: [&[&str]; 2] = [&STACK_MAP_ASSEMBLY, &DISTINCT_TEXT_ASSEMBLY];

/// Adds those that the module lacks.
pub fn announce_stack_map(module: &mut Module) {
    let lacks = |sign| {
        let mut present = module.assembly.iter();
        !present.any(|line| String::from_utf8_lossy(line).contains(sign))
    };
    let lacking = ["gc_stackmaps", ".Ltenure_object"].map(lacks);
    let runs = OWN_ASSEMBLY.into_iter().zip(lacking).filter(|it| it.1);
    let lines = runs.flat_map(|(lines, _)| lines);
    (module.assembly).extend(lines.map(|line| line.as_bytes().into()));
}

/// Takes them out again, for a module that no linker will see.
pub fn withdraw_stack_map(module: &mut Module) {
    for lines in OWN_ASSEMBLY {
        let is_own = |run: &[Bytes]| run.iter().zip(lines).all(|(a, b)| **a == *b.as_bytes());
        if let Some(start) = module.assembly.windows(lines.len()).position(is_own) {
            module.assembly.drain(start..start + lines.len());
        }
    }
}

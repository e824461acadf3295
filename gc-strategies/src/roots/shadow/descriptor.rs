//! The address of a thread-local variable on x86-64 Linux, worked out afresh each time.
//!
//! The sequence is that of a TLS descriptor. A linker turns it into a constant in an executable, and a
//! shared library that has it can still be loaded with `dlopen`.

use std::sync::LazyLock;

use tenure_core::analysis::Architecture;
use tenure_core::emit::call_assembly;
use tenure_core::ir::{Builder, GlobalId, Type, Value};
use tenure_core::strategy::Scope;

/// A descriptor should keep every register. But glibc before 2.40 may lose the vector and mask registers
/// when a thread first asks for the variable of a library.
static ASSEMBLY: LazyLock<String> = LazyLock::new(|| {
    const CODE: &str =
        "leaq ${1:c}@tlsdesc(%rip), %rax; call *${1:c}@tlscall(%rax); addq %fs:0, %rax";
    let vectors = (0..32).map(|it| format!(",~{{xmm{it}}}"));
    let lost = String::from_iter(vectors.chain((0..8).map(|it| format!(",~{{k{it}}}"))));
    format!(r#"sideeffect alignstack "{CODE}", "={{rax}},s,~{{flags}}{lost}""#)
});

/// Android and OpenHarmony may emulate thread-local storage, and then have no descriptors.
pub(super) fn is_available(scope: &Scope) -> bool {
    let triple = scope.context.module(scope.module).triple.as_deref();
    let mut parts = triple.unwrap_or_default().split(|&it| it == b'-');
    scope.target.architecture == Architecture::X86_64
        && scope.target.is_linux
        && scope.target.is_elf
        && !parts.any(|it| it.starts_with(b"android") || it.starts_with(b"ohos"))
}

pub(super) fn address(builder: &mut Builder, variable: GlobalId) -> Value {
    let variable = builder.address_of(variable);
    let address = call_assembly(builder, &ASSEMBLY, Type::PTR, variable);
    builder.make_nounwind(address);
    address
}

//! `llvm_gc_root_chain`, the variable that points at the newest shadow frame.

use tenure_core::Context;
use tenure_core::analysis::{Architecture, Target};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{
    Attribute, Body, Builder, Global, GlobalId, Linkage, ModuleId, Type, Value, attr,
};
use tenure_core::strategy::Scope;

use super::descriptor;
use crate::roots::SHADOW_STACK;

pub(super) const CHAIN: &str = "llvm_gc_root_chain";
/// Returns the address of the calling thread's chain.
pub(super) const ACCESSOR: &str = "tenure_root_chain";

/// Gives the module its chain. This comes before the functions are lowered,
/// since all must agree on whether it is thread-local.
pub(super) fn declare_chain(
    context: &mut Context,
    module: ModuleId,
    functions: &[GlobalId],
) -> Result<(), Diagnostic> {
    let mut names = functions
        .iter()
        .filter_map(|&it| context.strategy_name_of(it));
    let is_for_llvm = names.all(|name| context.gc_name_text(name) == SHADOW_STACK.as_bytes());
    let has_threads = Target::of(context.module(module)).has_threads;
    let chain = context.require_global(module, CHAIN.as_bytes(), || {
        let mut chain = Global::variable(CHAIN, Type::PTR, Some(context.zero(Type::PTR)));
        chain.linkage = Linkage::LinkOnce;
        if has_threads && !is_for_llvm {
            chain.qualifiers.push("thread_local".into());
        }
        chain
    });
    context.admit_required_globals(module);
    match context.global(chain).thread_model() {
        Some(_) => define_accessor(context, module, chain),
        None => Ok(()),
    }
}

/// It is weak, so that no optimiser inlines it, or finds that two calls give the same address.
fn define_accessor(
    context: &mut Context,
    module: ModuleId,
    chain: GlobalId,
) -> Result<(), Diagnostic> {
    let ty = context.function_type(
        context.pointer_type(context.global(chain).address_space),
        &[],
    );
    let accessor = context.declare_function(module, ACCESSOR, ty);
    let global = context.global(accessor);
    if global.as_function().is_none() || global.value_type != ty {
        let message = format!("`@{ACCESSOR}` is not the function that finds the shadow frames");
        return Err(Diagnostic::error("cannot-lower", message)
            .in_global(context, accessor)
            .help(format!("rename it, or declare it as `ptr @{ACCESSOR}()`")));
    }
    if global.is_declaration() {
        let mut body = Body::new(&[]);
        let mut builder = Builder::new(context, &mut body);
        let entry = builder.block("entry");
        let address = builder.at_end(entry).address_of(chain);
        builder.ret(Some(address));
        let attributes = context.attribute_set(&[
            Attribute::keyword(attr::NOUNWIND),
            Attribute::text(Attribute::LEAF, ""),
        ]);
        let comdat =
            needs_comdat(Target::of(context.module(module))).then(|| ACCESSOR.as_bytes().into());
        let comdats = &mut context.module_mut(module).comdats;
        comdats.extend(comdat.clone().map(|name| (name, "any".into())));
        let global = context.define_function(accessor, body, None);
        global.comdat = comdat;
        (global.linkage, global.attributes.function) = (Linkage::Weak, attributes);
    }
    Ok(())
}

/// A COFF linker refuses a second weak definition unless it is in a comdat.
fn needs_comdat(target: Target) -> bool {
    use Architecture::{AArch64, X86, X86_64};
    !target.is_elf && !target.is_mach_o && matches!(target.architecture, X86 | X86_64 | AArch64)
}

/// The way in which a function reaches the chain. A fiber may change thread in any call, while `llc` as a
/// rule works out the address of a thread-local variable once for a whole function.
#[derive(Clone, Copy)]
pub(super) enum Chain {
    Variable(GlobalId),
    Descriptor(GlobalId),
    Accessor(GlobalId),
}

impl Chain {
    pub(super) fn of(scope: &Scope) -> Self {
        let context = scope.context;
        let declare = || Global::variable(CHAIN, Type::PTR, None);
        let chain = context.require_global(scope.module, CHAIN.as_bytes(), declare);
        let variable = context.global(chain);
        let is_cached = variable
            .thread_model()
            .is_some_and(|it| may_cache_address(scope, it));
        let accessor = context.find_global(scope.module, ACCESSOR);
        let Some(accessor) = accessor.filter(|_| is_cached) else {
            return Self::Variable(chain);
        };
        // A host's accessor, or the module's own, may find the chain somewhere else.
        let is_plain = context.global(accessor).linkage == Linkage::Weak
            && !context.module(scope.module).is_for_jit
            && variable.address_space == 0;
        match is_plain && descriptor::is_available(scope) {
            true => Self::Descriptor(chain),
            false => Self::Accessor(accessor),
        }
    }

    /// It is right until the next call.
    pub(super) fn address(self, builder: &mut Builder) -> Value {
        let address = match self {
            Self::Variable(chain) => return builder.address_of(chain),
            Self::Descriptor(chain) => descriptor::address(builder, chain),
            Self::Accessor(accessor) => builder.call(accessor, &[]),
        };
        builder.named(address, "chain")
    }

    pub(super) fn set(self, builder: &mut Builder, newest: Value) {
        let address = self.address(builder);
        builder.store(newest, address);
    }
}

fn may_cache_address(scope: &Scope, model: &str) -> bool {
    let attributes = scope.context.global(scope.function).attributes.function;
    match scope.target.architecture {
        // A stack never leaves its thread there.
        Architecture::Wasm32 => false,
        // With a fixed offset, each access goes through the segment register.
        Architecture::X86_64 if scope.target.is_linux && model.contains("exec") => {
            let mut attributes = scope.context.attributes(attributes).iter();
            attributes.any(|it| it.has_key(attr::INDIRECT_TLS_SEG_REFS))
        }
        _ => true,
    }
}

//! Lowering for a JIT, where no linker gathers the tables and no loader lists them.

mod unwinding;

use tenure_core::Context;
use tenure_core::analysis::{DataLayout, Target};
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::{global_table, withdraw_stack_map};
use tenure_core::ir::{
    Body, Builder, Constant, Global, GlobalId, GlobalKind, Linkage, ModuleId, Signature, Type,
    TypeKind, Visibility,
};
use tenure_core::strategy::Reading;
use tenure_passes::StackMapFate;
use tenure_runtime::stackmap::{JIT_OWNED, JIT_TAG};
use tenure_strategies::jit_chain;

use super::Pipeline;
use super::compile::has_runtime;
use crate::Error;

/// `llc` gives the stack map this local symbol, which the module's own data may name.
const STACK_MAP: &[u8] = b"__LLVM_StackMaps";

impl Pipeline {
    /// Like [`Pipeline::lower`], for code that a JIT will load. The module exports a constant called
    /// `tables`, whose address is all that the runtime needs. The host defines `tenure_root_chain`,
    /// for shadow frames, and the variables of hook libraries.
    pub fn lower_for_jit(&mut self, module: ModuleId, tables: &str) -> Result<(), Error> {
        self.require_sound(module)?;
        if !has_runtime(Target::of(self.context.module(module))) {
            return Err(Error::Usage(
                "the tables of a JIT need ELF on x86-64 or AArch64; give the module the triple of \
                 the process, or none"
                    .into(),
            ));
        }
        self.change_whole(module, "lower", |this| {
            let (lowering, report) = this.begin(module)?;
            refuse_gcroot_tables(&this.context, module).map_err(|it| this.refuse(it))?;
            this.context.module_mut(module).is_for_jit = true;
            jit_chain::reach_through_accessor(&mut this.context, module);
            this.complete(module, lowering, report, StackMapFate::Linked)?;
            let variables = this.library_variables(module);
            import_variables(&mut this.context, &variables).map_err(|it| this.refuse(it))?;
            jit_chain::import(&mut this.context, module).map_err(|it| this.refuse(it))?;
            withdraw_stack_map(this.context.module_mut(module));
            export_tables(&mut this.context, module, tables)
        })
    }
}

/// The runtime would take the frames of such a function for ones without roots.
fn refuse_gcroot_tables(context: &Context, module: ModuleId) -> Result<(), Diagnostic> {
    for (function, _) in context.bodies(module) {
        if let Ok(Some(strategy)) = context.strategy_of(function)
            && strategy.roots().reading() == Reading::GcrootTable
        {
            let message = "the tables of a JIT cannot describe the roots `gcroot`";
            return Err(Diagnostic::error("cannot-lower", message)
                .in_global(context, function)
                .help("use the roots `stack-slots` or `shadow-stack`"));
        }
    }
    Ok(())
}

/// Leaves them to the host. No linker would merge this module's copies with the collector's.
fn import_variables(context: &mut Context, variables: &[GlobalId]) -> Result<(), Diagnostic> {
    for &id in variables {
        let variable = context.global_mut(id);
        if variable.thread_model().is_some() && !jit_chain::is_chain(variable) {
            let name = excerpt(variable.name());
            let message = format!("a JIT cannot share the thread-local `@{name}` with its host");
            return Err(Diagnostic::error("cannot-lower", message)
                .in_global(context, id)
                .help("use a strategy whose hooks call the collector instead"));
        }
        variable.kind = Global::variable("", variable.value_type, None).kind;
        (variable.linkage, variable.visibility) = (Linkage::External, Visibility::Default);
        variable.comdat = None;
        // The host may lie far from the code.
        variable.qualifiers.retain(|it| it != "dso_local");
    }
    Ok(())
}

/// `{ i64 tag, ptr anchor, ptr stack map, i64 n }`, then `n` times `ptr groups, i64 count`, then `i64 m`
/// and `m` times `ptr variable, i64 size`.
fn export_tables(context: &mut Context, module: ModuleId, name: &str) -> Result<(), Error> {
    let anchor = add_anchor(context, module);
    unwinding::make_own_personalities(context, module, name);
    unwinding::describe_every_function(context, module);
    let declare = || Global::variable(STACK_MAP, Type::I8, None);
    let map = context.require_global(module, STACK_MAP, declare);
    context.admit_required_globals(module);

    let number = |value: u64| context.int(Type::I64, value.cast_signed());
    let entries = global_table::entries(context, module);
    let mut fields = vec![
        number(JIT_TAG),
        context.address_of(anchor),
        context.address_of(map),
        number(entries.len() as u64),
    ];
    for entry in entries {
        let groups = global_table::members(context, entry).len();
        fields.extend([context.address_of(entry), number(groups as u64)]);
    }
    let layout = DataLayout::of(context.module(module));
    let globals = context.module(module).globals().iter().copied();
    let variables =
        Vec::from_iter(globals.filter(|&it| may_hold_objects(context.global(it), &layout)));
    fields.push(number(variables.len() as u64));
    for variable in variables {
        let global = context.global(variable);
        let size = layout.size_of(context, global.value_type);
        let is_owned = global.linkage == Linkage::External || global.linkage.is_local();
        let mark = if is_owned { JIT_OWNED } else { 0 };
        fields.extend([context.address_of(variable), number(size | mark)]);
    }
    let type_of = |&field: &Constant| context.constant(field).ty;
    let ty = context.struct_type(&Vec::from_iter(fields.iter().map(type_of)));
    let kind = GlobalKind::Variable {
        constant: true,
        initializer: Some(context.aggregate(ty, &fields)),
    };
    let is_symbol = !(name.is_empty() || name.contains('\0') || name.starts_with("llvm."));
    match is_symbol && (context.add_global(module, Global::new(name, ty, kind))).is_ok() {
        true => Ok(()),
        false => Err(Error::Usage(format!(
            "the tables of the JIT cannot be called `{}`: pick a name that the module does not use",
            excerpt(name.as_bytes())
        ))),
    }
}

/// Whether it is a variable that the module lays out, at one address that fills a word.
fn may_hold_objects(global: &Global, layout: &DataLayout) -> bool {
    matches!(
        global.kind,
        GlobalKind::Variable {
            initializer: Some(_),
            ..
        }
    ) && !matches!(
        global.linkage,
        Linkage::Appending | Linkage::AvailableExternally
    ) && global.thread_model().is_none()
        && !global
            .properties
            .iter()
            .any(|it| it == "section \"llvm.metadata\"")
        && layout.pointer_bits(global.address_space) == u64::BITS
}

/// A function that never runs. The runtime finds the object's unwind tables by it, and its record
/// makes `llc` write a stack map even if no statepoint is left.
fn add_anchor(context: &mut Context, module: ModuleId) -> GlobalId {
    let ty = context.intern_type(&TypeKind::Function(Signature {
        result: Type::VOID,
        params: [Type::I64, Type::I32].into(),
        variadic: true,
    }));
    let record = context.declare_function(module, "llvm.experimental.stackmap", ty);
    let mut body = Body::new(&[]);
    let mut builder = Builder::new(context, &mut body);
    let entry = builder.block("entry");
    let arguments = [builder.int(Type::I64, 0), builder.int(Type::I32, 0)];
    builder.at_end(entry).call(record, &arguments);
    builder.ret(None);
    context.admit_required_globals(module);
    let ty = context.function_type(Type::VOID, &[]);
    add_internal_function(context, module, "tenure.anchor", ty, body)
}

/// The name gets a suffix if it is taken.
fn add_internal_function(
    context: &mut Context,
    module: ModuleId,
    name: &str,
    ty: Type,
    body: Body,
) -> GlobalId {
    let mut function = Global::function("", ty);
    function.linkage = Linkage::Internal;
    let function = context.add_global(module, function);
    let function = function.expect("a global without a name clashes with none");
    context.rename_global(function, name.as_bytes());
    context.define_function(function, body, None);
    function
}

//! Declarations: records, functions, and the C `main` that starts the program.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use tenure::Context;
use tenure::ir::{Attribute, Body, Builder, GlobalId, Linkage, ModuleId, Opcode, Type};

use crate::expression::Function;
use crate::layout::{self, Shapes};
use crate::syntax::{Form, Result};
use crate::types::{Kind, Records, Signature, reference};

/// What all functions of one program share.
pub(crate) struct Program<'a> {
    pub(crate) context: &'a Context,
    module: ModuleId,
    pub(crate) records: Records<'a>,
    pub(crate) functions: HashMap<&'a str, (GlobalId, Signature)>,
    pub(crate) shapes: Shapes,
    pub(crate) finalizer: OnceCell<GlobalId>,
    lambdas: Cell<usize>,
    /// The external functions that never collect.
    pub(crate) leaves: RefCell<HashSet<GlobalId>>,
    coroutines: RefCell<HashSet<GlobalId>>,
    /// The bodies that are finished.
    pub(crate) bodies: RefCell<Vec<(GlobalId, Body)>>,
}

/// Builds a module whose functions all use the strategy `gc`.
pub(crate) fn compile(context: &mut Context, file: &Form, gc: &str) -> Result<ModuleId> {
    let module = context.add_module();
    // Tells LLVM's optimiser that the bits of a reference can change.
    context.module_mut(module).data_layout = Some(b"ni:1"[..].into());
    let mut program = Program {
        context,
        module,
        records: Records::default(),
        functions: HashMap::new(),
        shapes: Shapes::default(),
        finalizer: OnceCell::new(),
        lambdas: Cell::new(0),
        leaves: RefCell::default(),
        coroutines: RefCell::default(),
        bodies: RefCell::default(),
    };
    program.declare_records(file)?;
    program.define_functions(file)?;
    let main = program.define_c_main(file)?;
    let (leaves, coroutines) = (program.leaves.take(), program.coroutines.take());
    let bodies = program.bodies.take();
    let leaf = context.attribute_set(&[Attribute::text("gc-leaf-function", "")]);
    for function in leaves {
        context.global_mut(function).attributes.function = leaf;
    }
    for (function, body) in bodies {
        // The runtime walks the stack by its unwind tables.
        let mut attributes = vec![Attribute::keyword("uwtable")];
        if coroutines.contains(&function) {
            attributes.push(Attribute::keyword("presplitcoroutine"));
        }
        let attributes = context.attribute_set(&attributes);
        let global = context.define_function(function, body, Some(gc));
        global.attributes.function = attributes;
        if function != main {
            global.linkage = Linkage::Internal;
        }
    }
    Ok(module)
}

impl<'a> Program<'a> {
    /// A function of the runtime, or an intrinsic.
    pub(crate) fn external(&self, name: &str, result: Type, params: &[Type]) -> GlobalId {
        let ty = self.context.function_type(result, params);
        self.context.declare_function(self.module, name, ty)
    }

    fn declare(&self, symbol: &str, signature: &Signature) -> GlobalId {
        let ty = signature.lower(self.context);
        self.context.declare_function(self.module, symbol, ty)
    }

    pub(crate) fn declare_lambda(&self, signature: &Signature) -> GlobalId {
        let number = self.lambdas.replace(self.lambdas.get() + 1);
        self.declare(&format!("lambda.{number}"), signature)
    }

    pub(crate) fn add_coroutine(&self, params: &[Type], body: Body) -> GlobalId {
        let number = self.coroutines.borrow().len();
        let function = self.external(&format!("generator.{number}"), Type::VOID, params);
        self.coroutines.borrow_mut().insert(function);
        self.bodies.borrow_mut().push((function, body));
        function
    }

    /// Names first, so that records can refer to each other.
    fn declare_records(&mut self, file: &Form<'a>) -> Result<()> {
        let mut records = Vec::new();
        for form in &file.items {
            if let ("record", [name, fields @ ..]) = form.split() {
                if name.word.is_empty() || self.records.0.insert(name.word, Vec::new()).is_some() {
                    return Err(name.mistake("expected a new name"));
                }
                records.push((name.word, fields));
            }
        }
        for (name, fields) in records {
            let fields = self.records.bindings(fields)?;
            self.records.0.insert(name, fields);
        }
        Ok(())
    }

    /// Signatures first, so that functions can call each other.
    fn define_functions(&mut self, file: &'a Form<'a>) -> Result<()> {
        let mut definitions = Vec::new();
        for form in &file.items {
            let (head, result, code) = match form.split() {
                ("record", [_, ..]) => continue,
                ("define", [head, result, code @ ..]) => (head, result, code),
                _ => return Err(form.mistake("expected `(record ...)` or `(define ...)`")),
            };
            let (name, params) = head.split();
            let params = self.records.bindings(params)?;
            let signature = Signature::new(&params, self.records.kind(result)?);
            let function = self.declare(&format!("sprout.{name}"), &signature);
            let entry = (function, signature.clone());
            if name.is_empty() || self.functions.insert(name, entry).is_some() {
                return Err(head.mistake("expected a new name"));
            }
            definitions.push((function, params, signature.result, form, code));
        }
        for (function, params, result, form, code) in definitions {
            Function::define(self, function, &[], &params, &result, (form, code))?;
        }
        Ok(())
    }

    fn define_c_main(&self, file: &Form) -> Result<GlobalId> {
        let expected = Signature::new(&Vec::new(), Kind::Int);
        let found = self.functions.get("main").filter(|(_, it)| *it == expected);
        let &(start, _) =
            found.ok_or_else(|| file.mistake("expected `(define (main) int ...)`"))?;
        let mut body = Body::new(&[]);
        let mut builder = Builder::new(self.context, &mut body);
        let entry = builder.block("entry");
        layout::describe(self, builder.at_end(entry));
        let environment = builder.zero(reference(self.context));
        let result = builder.call(start, &[environment]);
        let status = builder.cast(Opcode::Trunc, result, Type::I32);
        builder.ret(Some(status));
        let main = self.external("main", Type::I32, &[]);
        self.bodies.borrow_mut().push((main, body));
        Ok(main)
    }
}

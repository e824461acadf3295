//! The top level of a module.

use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{
    Definition, Function, FunctionData, Global, GlobalId, GlobalKind, Linkage, Module, Value,
    Visibility,
};

use super::printer::Printer;
use super::stream::Drain;
use super::types::close_params;

/// Where a qualifier stands. LLVM fixes their order, and the IR does not.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Preemption,
    Storage,
    ThreadLocal,
    Unknown,
    Address,
    Initialization,
}

impl Place {
    fn of(qualifier: &str) -> Self {
        match qualifier {
            "dso_local" | "dso_preemptable" => Self::Preemption,
            "dllimport" | "dllexport" => Self::Storage,
            "unnamed_addr" | "local_unnamed_addr" => Self::Address,
            "externally_initialized" => Self::Initialization,
            _ if qualifier.starts_with("thread_local") => Self::ThreadLocal,
            _ => Self::Unknown,
        }
    }
}

impl Printer<'_> {
    pub(super) fn module_header(&mut self, module: &Module) {
        let fields = [
            ("source_filename = ", &module.source_filename),
            ("target datalayout = ", &module.data_layout),
            ("target triple = ", &module.triple),
        ];
        let fields = fields
            .into_iter()
            .filter_map(|(key, value)| Some((key, value.as_ref()?)));
        for (key, value) in fields.chain(module.assembly.iter().map(|line| ("module asm ", line))) {
            self.text(key);
            self.string(value);
            self.text("\n");
        }
    }

    pub(super) fn comdats(&mut self, module: &Module) {
        for (name, selection) in &module.comdats {
            self.name(b'$', name);
            self.text(" = comdat ");
            self.text(selection.as_str());
            self.text("\n");
        }
    }

    pub(super) fn summary(&mut self, module: &Module) {
        for entry in &module.summary {
            self.text(entry);
            self.text("\n");
        }
    }

    fn qualifiers(&mut self, global: &Global, place: Place) {
        for qualifier in global
            .qualifiers
            .iter()
            .filter(|held| Place::of(held) == place)
        {
            self.word(qualifier);
        }
    }

    /// The keywords that every kind of global begins with.
    fn prefix(&mut self, global: &Global) {
        let needs_external = global.as_function().is_none() && global.is_declaration();
        if global.linkage != Linkage::External || needs_external {
            self.word(global.linkage.keyword());
        }
        self.qualifiers(global, Place::Preemption);
        if global.visibility != Visibility::Default {
            self.word(global.visibility.keyword());
        }
        for place in [Place::Storage, Place::ThreadLocal, Place::Unknown] {
            self.qualifiers(global, place);
        }
    }

    /// The properties and the comdat, in the order that a function needs, each after `separator`.
    fn properties(&mut self, separator: &str, global: &Global) {
        let rank = |property: &str| match property.split([' ', '"']).next() {
            Some("section") => 0,
            Some("partition") => 1,
            Some("align") => 3,
            _ => 4,
        };
        for turn in 0..=4 {
            for property in global.properties.iter().filter(|held| rank(held) == turn) {
                self.text(separator);
                self.text(property.as_str());
            }
            if let (2, Some(comdat)) = (turn, &global.comdat) {
                self.text(separator);
                self.text("comdat");
                if **comdat != *global.name() || comdat.is_empty() {
                    self.text("(");
                    self.name(b'$', comdat);
                    self.text(")");
                }
            }
        }
    }

    /// A variable, an alias or an ifunc.
    pub(super) fn variable(&mut self, id: GlobalId, drain: Drain) {
        let global = self.context.global(id);
        self.global_name(id);
        self.text(" = ");
        self.prefix(global);
        self.qualifiers(global, Place::Address);
        match global.kind {
            GlobalKind::Variable {
                constant,
                initializer,
            } => {
                if global.address_space != 0 {
                    self.address_space(global.address_space);
                    self.text(" ");
                }
                self.qualifiers(global, Place::Initialization);
                self.text(if constant { "constant " } else { "global " });
                self.ty(global.value_type);
                if let Some(initializer) = initializer {
                    self.text(" ");
                    self.initializer(initializer, drain);
                }
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                let is_alias = matches!(global.kind, GlobalKind::Alias(_));
                let base = self.context.as_global(target).filter(|_| !is_alias);
                if self
                    .context
                    .is_discarded(self.context.base_object(base.unwrap_or(id)))
                {
                    self.fail("an alias or an ifunc names a function whose body was discarded");
                }
                self.text(if is_alias { "alias " } else { "ifunc " });
                self.ty(global.value_type);
                self.text(", ");
                self.typed_constant(target);
            }
            _ => self.fail("a global is of an unknown kind"),
        }
        self.properties(", ", global);
        self.attachments(", ", &global.attachments);
        self.attribute_group(global.attributes.function);
        self.text("\n");
    }

    pub(super) fn function(&mut self, id: GlobalId, drain: Drain) {
        let global = self.context.global(id);
        let Some(function) = global.as_function() else {
            return;
        };
        let was_sound = self.defect.is_none();
        match &function.definition {
            Definition::Absent => {
                self.text("declare");
                self.attachments(" ", &global.attachments);
                self.function_header(id, global, function);
                self.text("\n");
            }
            Definition::Body(body) => {
                body.prefetch();
                self.locals.assign(body, &self.survey.type_texts);
                self.text("define");
                self.function_header(id, global, function);
                self.attachments(" ", &global.attachments);
                self.body(body, global.value_type, drain);
            }
            Definition::Discarded => {
                // Its code is elsewhere now, so it loses what only a definition may have.
                let mut declared = global.clone();
                (declared.linkage, declared.comdat) = (Linkage::External, None);
                self.text("declare");
                self.function_header(id, &declared, function);
                self.text("\n");
            }
            _ => self.fail("its body is lent out"),
        }
        if was_sound && let Some(defect) = &mut self.defect {
            *defect = format!("cannot print `@{}`: {defect}", excerpt(global.name()));
        }
    }

    fn function_header(&mut self, id: GlobalId, global: &Global, function: &Function) {
        let Some(signature) = self.context.signature(global.value_type) else {
            return self.fail("its type is not a function type");
        };
        self.text(" ");
        self.prefix(global);
        self.word(&function.convention);
        self.attributes(global.attributes.result);
        self.ty(signature.result);
        self.text(" ");
        self.global_name(id);
        self.text("(");
        self.list(
            signature.params.iter().enumerate(),
            |printer, (position, &ty)| {
                printer.ty(ty);
                printer.text(" ");
                printer.attributes(global.attributes.param(position));
                match global.body() {
                    Some(body) => printer.value(body, Value::param(position)),
                    None => printer.drop_space(),
                }
            },
        );
        self.word(close_params(signature.variadic, signature.params.len()));
        self.qualifiers(global, Place::Address);
        self.code_space(global.address_space);
        self.drop_space();
        self.attribute_group(global.attributes.function);
        self.properties(" ", global);
        if let Some(gc) = function.gc {
            self.text(" gc ");
            self.string(self.context.gc_name_text(gc));
        }
        let is_discarded = matches!(function.definition, Definition::Discarded);
        for kind in FunctionData::ALL.into_iter().filter(|_| !is_discarded) {
            if let Some(data) = self.context.function_data(id, kind) {
                self.text(" ");
                self.word(kind.keyword());
                self.typed_constant(data);
            }
        }
    }

    /// Takes back the space after the last word.
    fn drop_space(&mut self) {
        self.out.pop();
    }

    /// The address space of a function or a call, and a space, unless zero goes without saying.
    #[inline]
    pub(super) fn code_space(&mut self, space: u32) {
        if space != 0 || self.survey.code_space != 0 {
            self.address_space(space);
            self.text(" ");
        }
    }
}

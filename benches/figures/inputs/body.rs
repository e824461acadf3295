//! The text of one function, with fresh names and a current block.

use std::fmt::Display;

use super::REF;

pub(super) struct Body {
    lines: Vec<String>,
    pub(super) block: String,
    names: usize,
}

/// A phi to which edges can still be added.
#[derive(Clone)]
pub(super) struct Phi {
    pub(super) name: String,
    line: usize,
}

impl Body {
    pub(super) fn new() -> Self {
        Self {
            lines: vec!["entry:".to_owned()],
            block: "entry".to_owned(),
            names: 0,
        }
    }

    pub(super) fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub(super) fn start(&mut self, label: &str) {
        self.lines.push(format!("\n{label}:"));
        self.block = label.to_owned();
    }

    pub(super) fn emit(&mut self, instruction: impl Display) {
        self.lines.push(format!("  {instruction}"));
    }

    pub(super) fn value(&mut self, stem: &str, instruction: impl Display) -> String {
        let name = format!("%{}", self.fresh(stem));
        self.emit(format_args!("{name} = {instruction}"));
        name
    }

    pub(super) fn phi(&mut self, ty: &str, first: &str, from: &str) -> Phi {
        let name = self.value("phi", format_args!("phi {ty} [ {first}, %{from} ]"));
        let line = self.lines.len() - 1;
        Phi { name, line }
    }

    pub(super) fn add_edge(&mut self, phi: &Phi, value: &str, from: &str) {
        self.lines[phi.line] += &format!(", [ {value}, %{from} ]");
    }

    /// Adds an edge from the current block.
    pub(super) fn close(&mut self, phi: &Phi, value: &str) {
        self.add_edge(phi, value, &self.block.clone());
    }

    pub(super) fn allocate(&mut self, table: &str) -> String {
        self.value(
            "obj",
            format_args!("call {REF} @rt_alloc(ptr {table}, i64 64)"),
        )
    }

    pub(super) fn poll(&mut self) {
        self.emit("call void @rt_poll()");
    }

    pub(super) fn offset(&mut self, base: &str, bytes: impl Display) -> String {
        self.value(
            "at",
            format_args!("getelementptr i8, {REF} {base}, i64 {bytes}"),
        )
    }

    pub(super) fn load(&mut self, address: &str) -> String {
        self.value("ref", format_args!("load {REF}, {REF} {address}, align 8"))
    }

    pub(super) fn load_field(&mut self, object: &str, field: usize) -> String {
        let address = self.offset(object, 8 * field);
        self.load(&address)
    }

    pub(super) fn store(&mut self, value: &str, address: &str) {
        self.emit(format_args!(
            "store {REF} {value}, {REF} {address}, align 8"
        ));
    }

    /// Uses a reference, so that it is live up to here.
    pub(super) fn touch(&mut self, reference: &str) {
        self.emit(format_args!("store i64 0, {REF} {reference}, align 8"));
    }

    pub(super) fn branch(&mut self, condition: &str, taken: &str, other: &str) {
        self.emit(format_args!(
            "br i1 {condition}, label %{taken}, label %{other}"
        ));
    }

    pub(super) fn jump(&mut self, label: &str) {
        self.emit(format_args!("br label %{label}"));
    }

    pub(super) fn define(self, header: impl Display) -> String {
        format!("define {header} {{\n{}\n}}\n\n", self.lines.join("\n"))
    }
}

//! The text of a module that makes calls of given shapes.

use crate::shape::{Callee, RECORD, Shape, Type};

const PRELUDE: &str = r#"
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i32 @__gcc_personality_v0(...)
"#;

const GC: &str = r#"noinline uwtable gc "statepoint-example""#;

/// Whether a module runs, or is only compiled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Each callee collects and prints its arguments, and each caller prints the result.
    Run,
    /// Callees are only declared, and `@caller.N` makes no other call.
    Compile,
}

struct Writer {
    text: String,
    purpose: Purpose,
    values: u64,
}

macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.text.extend([&line, "\n"]);
    }};
}

/// Emits an instruction, and gives the name of its result.
macro_rules! value {
    ($writer:expr, $($format:tt)*) => {{
        $writer.values += 1;
        let name = format!("%v{}", $writer.values);
        emit!($writer, "  {name} = {}", format!($($format)*));
        name
    }};
}

pub(crate) fn module(triple: &str, shapes: &[Shape], purpose: Purpose) -> String {
    let mut writer = Writer {
        text: format!("target triple = \"{triple}\"{PRELUDE}"),
        purpose,
        values: 0,
    };
    for (number, shape) in shapes.iter().enumerate() {
        writer.callee(number, shape);
        writer.caller(number, shape);
    }
    if purpose == Purpose::Run {
        emit!(writer, "define i32 @main() {GC} {{");
        for number in 0..shapes.len() {
            let object = writer.object();
            emit!(writer, "  call void @rt_print(i64 {number})");
            emit!(
                writer,
                "  call void @caller.{number}(ptr addrspace(1) {object})"
            );
        }
        emit!(writer, "  ret i32 0\n}}");
    }
    writer.text
}

fn result_type(shape: &Shape) -> String {
    shape.result.as_ref().map_or("void".into(), Type::to_string)
}

fn parameters(shape: &Shape, describe: impl Fn(usize, &Type, &str) -> String) -> String {
    let arguments = shape.arguments.iter().enumerate();
    let fixed = arguments.map(|(position, (ty, attribute))| describe(position, ty, attribute));
    Vec::from_iter(fixed.chain(shape.is_variadic.then(|| "...".into()))).join(", ")
}

/// The members of a type, each with its operand of `extractvalue` or `extractelement`.
fn members(ty: &Type) -> (&'static str, Vec<(&Type, String)>) {
    match ty {
        Type::Vector(len, lane) => {
            let lanes = (0..*len).map(|index| (&**lane, format!("i32 {index}")));
            ("element", lanes.collect())
        }
        Type::Array(len, element) => {
            let elements = (0..*len).map(|index| (&**element, index.to_string()));
            ("value", elements.collect())
        }
        Type::Struct(fields) => {
            let indices = (0..).map(|index: u32| index.to_string());
            ("value", fields.iter().zip(indices).collect())
        }
        _ => panic!("{ty} has no members"),
    }
}

impl Writer {
    /// A number that no other call gives, and that has bits everywhere.
    fn number(&mut self) -> i64 {
        self.values += 1;
        self.values.wrapping_mul(0x9E37_79B9_7F4A_7C15) as i64
    }

    fn object(&mut self) -> String {
        let object = value!(self, "call ptr addrspace(1) @rt_alloc(i64 0, i64 8)");
        emit!(
            self,
            "  store i64 {}, ptr addrspace(1) {object}",
            self.number()
        );
        object
    }

    /// A value whose references are all `object`.
    fn make(&mut self, ty: &Type, object: &str) -> String {
        match ty {
            _ if self.purpose == Purpose::Compile => {
                let offset = 256 * (self.number() & 0xF_FFFF);
                let field = value!(
                    self,
                    "getelementptr i8, ptr addrspace(1) {object}, i32 {offset}"
                );
                value!(self, "load volatile {ty}, ptr addrspace(1) {field}")
            }
            Type::Reference => object.into(),
            Type::Pointer => format!("inttoptr (i64 {} to ptr)", self.number()),
            Type::Int(..64) => format!("trunc (i64 {} to {ty})", self.number()),
            Type::Int(64) => self.number().to_string(),
            Type::Int(_) => value!(self, "mul {ty} {}, {}", self.number(), self.number()),
            Type::Float(_, bits) => {
                let pattern = self.make(&Type::Int(*bits), object);
                value!(self, "bitcast i{bits} {pattern} to {ty}")
            }
            _ => {
                let ((kind, members), mut whole) = (members(ty), "zeroinitializer".to_owned());
                for (member, index) in members {
                    let part = self.make(member, object);
                    whole = value!(self, "insert{kind} {ty} {whole}, {member} {part}, {index}");
                }
                whole
            }
        }
    }

    fn show(&mut self, ty: &Type, value: &str) {
        let word = match ty {
            _ if self.purpose == Purpose::Compile => {
                return emit!(
                    self,
                    "  store volatile {ty} {value}, ptr inttoptr (i64 4096 to ptr)"
                );
            }
            Type::Reference => value!(self, "load i64, {ty} {value}"),
            Type::Pointer => value!(self, "ptrtoint ptr {value} to i64"),
            Type::Int(..64) => value!(self, "sext {ty} {value} to i64"),
            Type::Int(64) => value.into(),
            Type::Int(bits) => {
                let high = value!(self, "lshr {ty} {value}, {}", bits - 64);
                let mixed = value!(self, "add {ty} {value}, {high}");
                value!(self, "trunc {ty} {mixed} to i64")
            }
            Type::Float(_, bits) => {
                let pattern = value!(self, "bitcast {ty} {value} to i{bits}");
                return self.show(&Type::Int(*bits), &pattern);
            }
            _ => {
                let (kind, members) = members(ty);
                for (member, index) in members {
                    let part = value!(self, "extract{kind} {ty} {value}, {index}");
                    self.show(member, &part);
                }
                return;
            }
        };
        emit!(self, "  call void @rt_print(i64 {word})");
    }

    /// Fills the memory that an argument with this attribute points to.
    fn fill(&mut self, attribute: &str, address: &str) {
        let ty = pointee(attribute);
        let value = self.make(&ty, "%kept");
        emit!(self, "  store {ty} {value}, ptr {address}");
    }

    fn show_memory(&mut self, attribute: &str, address: &str) {
        let ty = pointee(attribute);
        let value = value!(self, "load {ty}, ptr {address}");
        self.show(&ty, &value);
    }

    fn callee(&mut self, number: usize, shape: &Shape) {
        let head = format!(
            "{} {} {} @callee.{number}({}) {}",
            shape.convention,
            shape.result_attribute,
            result_type(shape),
            parameters(shape, |position, ty, attribute| format!(
                "{ty} {attribute} %a{position}"
            )),
            shape.setting,
        );
        emit!(
            self,
            "@table.{number} = global {{ptr, ptr}} {{ptr null, ptr @callee.{number}}}"
        );
        if self.purpose == Purpose::Compile {
            return emit!(self, "declare {head}");
        }
        emit!(self, "define {head} {GC} {{\n  call void @rt_collect()");
        for (position, (ty, attribute)) in shape.arguments.iter().enumerate() {
            let name = format!("%a{position}");
            if points_to_memory(attribute) {
                self.show_memory(attribute, &name);
                self.fill(attribute, &name);
            } else {
                self.show(ty, &name);
            }
        }
        let object = self.object();
        let result = shape.result.as_ref().map(|ty| self.make(ty, &object));
        emit!(
            self,
            "  ret {} {}\n}}",
            result_type(shape),
            result.unwrap_or_default()
        );
    }

    fn caller(&mut self, number: usize, shape: &Shape) {
        emit!(
            self,
            "define void @caller.{number}(ptr addrspace(1) %kept) {} {GC} \
             personality ptr @__gcc_personality_v0 {{",
            shape.setting
        );
        let (mut arguments, mut memory) = (Vec::new(), Vec::new());
        for (ty, attribute) in &shape.arguments {
            let value = match *attribute {
                "swifterror" => value!(self, "alloca swifterror ptr"),
                _ if points_to_memory(attribute) => value!(self, "alloca {RECORD}"),
                _ => self.make(ty, "%kept"),
            };
            if points_to_memory(attribute) {
                self.fill(attribute, &value);
                memory.push((attribute, value.clone()));
            }
            arguments.push(format!("{ty} {attribute} {value}"));
        }
        arguments.extend(shape.is_variadic.then(|| "double 1.0, i64 2".into()));
        let result = self.call(number, shape, &arguments.join(", "));
        if let Some(ty) = &shape.result {
            self.show(ty, &result);
        }
        for (attribute, address) in memory {
            self.show_memory(attribute, &address);
        }
        self.show(&Type::Reference, "%kept");
        emit!(self, "  ret void");
        if shape.is_invoke {
            emit!(self, "pad:\n  landingpad {{ptr, i32}} cleanup\n  ret void");
        }
        emit!(self, "}}");
    }

    fn call(&mut self, number: usize, shape: &Shape, arguments: &str) -> String {
        let callee = match shape.callee {
            Callee::Named => format!("@callee.{number}"),
            Callee::Loaded => {
                let entry = value!(self, "getelementptr ptr, ptr @table.{number}, i32 1");
                value!(self, "load ptr, ptr {entry}")
            }
            Callee::Member => {
                let table = value!(self, "load {{ptr, ptr}}, ptr @table.{number}");
                value!(self, "extractvalue {{ptr, ptr}} {table}, 1")
            }
        };
        let call = format!(
            "{} {} {} ({}) {callee}({arguments})",
            shape.convention,
            shape.result_attribute,
            result_type(shape),
            parameters(shape, |_, ty, _| ty.to_string()),
        );
        let name = if shape.result.is_some() {
            "%result = "
        } else {
            ""
        };
        match shape.is_invoke {
            true => emit!(
                self,
                "  {name}invoke {call} to label %next unwind label %pad\nnext:"
            ),
            false => emit!(self, "  {name}call {call}"),
        }
        "%result".into()
    }
}

fn points_to_memory(attribute: &str) -> bool {
    attribute == "swifterror" || attribute.contains(RECORD)
}

fn pointee(attribute: &str) -> Type {
    match attribute {
        "swifterror" => Type::Pointer,
        _ => Type::Array(5, Type::Int(64).into()),
    }
}

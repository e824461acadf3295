//! Random calls: a result, arguments with their attributes, a convention and a way to call.

use std::fmt;

use fastrand::Rng;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Type {
    Int(u32),
    Float(&'static str, u32),
    Pointer,
    Reference,
    Vector(u32, Box<Type>),
    Scalable(u32, Box<Type>),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(name, _) => write!(f, "{name}"),
            Self::Pointer => write!(f, "ptr"),
            Self::Reference => write!(f, "ptr addrspace(1)"),
            Self::Vector(len, lane) => write!(f, "<{len} x {lane}>"),
            Self::Scalable(len, lane) => write!(f, "<vscale x {len} x {lane}>"),
            Self::Array(len, element) => write!(f, "[{len} x {element}]"),
            Self::Struct(fields) => {
                let fields = Vec::from_iter(fields.iter().map(Self::to_string));
                write!(f, "{{{}}}", fields.join(", "))
            }
        }
    }
}

/// What `llc` can compile for a target when nothing is lowered.
#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) triple: &'static str,
    pub(crate) conventions: &'static [&'static str],
    /// Attributes of a pointer argument. A call has each at most once.
    pub(crate) attributes: &'static [&'static str],
    /// Attributes of both the caller and the callee.
    pub(crate) settings: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Callee {
    Named,
    Loaded,
    /// The second member of a struct that is loaded whole.
    Member,
}

#[derive(Debug)]
pub(crate) struct Shape {
    pub(crate) result: Option<Type>,
    pub(crate) result_attribute: &'static str,
    pub(crate) arguments: Vec<(Type, &'static str)>,
    pub(crate) convention: &'static str,
    pub(crate) setting: &'static str,
    pub(crate) callee: Callee,
    pub(crate) is_invoke: bool,
    pub(crate) is_variadic: bool,
}

/// What `byval` and `sret` arguments point to.
pub(crate) const RECORD: &str = "[5 x i64]";

const FLOAT: Type = Type::Float("float", 32);
const DOUBLE: Type = Type::Float("double", 64);

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

struct Types<'a> {
    rng: &'a mut Rng,
    has_x87: bool,
    /// Leaves out vectors and the rarer floats.
    is_plain: bool,
}

impl Types<'_> {
    fn scalar(&mut self) -> Type {
        match self.rng.u8(..12) {
            0..3 => Type::Int(pick(self.rng, &[1, 8, 16, 32, 64, 64])),
            3 => Type::Int(pick(self.rng, &[7, 24, 65, 128, 192, 256])),
            4 => Type::Pointer,
            5..7 => Type::Reference,
            7..10 => pick(self.rng, &[FLOAT, DOUBLE]),
            _ if self.is_plain => DOUBLE,
            10 if self.has_x87 => Type::Float("x86_fp80", 80),
            _ => pick(
                self.rng,
                &[Type::Float("half", 16), Type::Float("fp128", 128)],
            ),
        }
    }

    fn vector(&mut self) -> Type {
        let lane = match self.rng.u8(..4) {
            0 => pick(self.rng, &[FLOAT, DOUBLE]),
            1 => pick(self.rng, &[Type::Pointer, Type::Reference]),
            _ => Type::Int(pick(self.rng, &[1, 8, 16, 32, 64, 128])),
        };
        // With AVX-512, `llc` cannot pass `<1 x i1>`.
        let least = if lane == Type::Int(1) { 2 } else { 1 };
        Type::Vector(pick(self.rng, &[least, 2, 2, 3, 4, 4, 8]), lane.into())
    }

    fn attribute(&mut self, ty: &Type) -> &'static str {
        match ty {
            Type::Int(..=32) => pick(self.rng, &["", "signext", "zeroext", "noundef", "inreg"]),
            Type::Float(_, 32 | 64) if !self.is_plain => pick(self.rng, &["", "noundef", "inreg"]),
            _ => "",
        }
    }

    fn any(&mut self, depth: u8) -> Type {
        match self.rng.u8(..if depth == 0 { 5 } else { 9 }) {
            0..4 => self.scalar(),
            4 if self.is_plain => FLOAT,
            4 => self.vector(),
            5 => {
                let len = pick(self.rng, &[0, 1, 2, 3, 4, 5, 8, 9]);
                Type::Array(len, self.any(0).into())
            }
            _ => {
                let len = self.rng.usize(..5);
                Type::Struct((0..len).map(|_| self.any(depth - 1)).collect())
            }
        }
    }
}

impl Shape {
    pub(crate) fn random(rng: &mut Rng, machine: &Machine) -> Self {
        let convention = match rng.bool() {
            true => "",
            false => pick(rng, machine.conventions),
        };
        let mut shape = Self {
            result: None,
            result_attribute: "",
            arguments: Vec::new(),
            convention,
            setting: pick(rng, machine.settings),
            callee: pick(
                rng,
                &[Callee::Named, Callee::Named, Callee::Loaded, Callee::Member],
            ),
            is_invoke: rng.u8(..3) == 0 && convention != "ghccc",
            is_variadic: convention.is_empty() && rng.u8(..5) == 0,
        };
        // These take few types, and few arguments.
        if [
            "ghccc",
            "x86_regcallcc",
            "x86_thiscallcc",
            "x86_vectorcallcc",
        ]
        .contains(&convention)
        {
            shape.arguments.push((Type::Reference, ""));
            shape.result = Some(Type::Int(32)).filter(|_| convention != "ghccc");
            return shape;
        }
        let has_x87 = machine.triple.contains("86");
        let is_plain = shape.setting.contains("soft-float");
        let mut types = Types {
            rng,
            has_x87,
            is_plain,
        };
        shape.result = Some(types.any(2)).filter(|_| types.rng.u8(..8) > 0);
        // Such a callee restores the registers that would hold the rest of its result.
        if convention == "coldcc" {
            shape.result = Some(Type::Reference);
        }
        for _ in 0..pick(types.rng, &[0, 1, 2, 3, 5, 10]) {
            let depth = u8::from(types.rng.u8(..4) == 0);
            let ty = match convention.contains("tailcc") {
                // The callee would pop the wrong number of bytes after a wider argument.
                true => pick(
                    types.rng,
                    &[Type::Int(8), Type::Int(64), Type::Reference, DOUBLE],
                ),
                false => types.any(depth),
            };
            let attribute = types.attribute(&ty);
            shape.arguments.push((ty, attribute));
        }
        if let Some(result) = &shape.result {
            shape.result_attribute = types.attribute(result);
        }
        if shape.setting.contains("+sve") && !shape.is_variadic && convention.is_empty() {
            let scalable = Type::Scalable(pick(rng, &[2, 4, 8]), Type::Int(32).into());
            shape.arguments.push((scalable.clone(), ""));
            (shape.result, shape.result_attribute) = (Some(scalable), "");
        }
        for &attribute in machine.attributes.iter().filter(|_| rng.u8(..6) == 0) {
            shape.add_pointer(attribute);
        }
        shape
    }

    fn add_pointer(&mut self, attribute: &'static str) {
        match attribute {
            "sret([5 x i64])" if self.result.is_none() => {
                self.arguments.insert(0, (Type::Pointer, attribute));
            }
            "sret([5 x i64])" => {}
            // The register that it takes is not free under every convention.
            "nest" if !self.convention.is_empty() => {}
            "swifterror" | "swiftself" | "swiftasync" if !self.convention.starts_with("swift") => {}
            _ => self.arguments.push((Type::Pointer, attribute)),
        }
    }
}

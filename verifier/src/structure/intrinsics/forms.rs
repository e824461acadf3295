//! The forms that intrinsics have in LLVM 15 to 22, and the older ones that those still read.

use tenure_core::ir::Type;

use self::Sort::*;

/// The types that a result or a parameter can have. Positions count from the result, which is 0.
#[derive(Clone, Copy)]
pub(super) enum Sort {
    Exactly(Type),
    /// A constant of this type.
    Immediate(Type),
    Any,
    Pointer,
    Integer,
    /// Each of these three is a scalar or a vector.
    Pointers,
    Integers,
    Floats,
    Vector,
    /// The type at this position.
    Like(usize),
    /// The element of the vector at this position.
    LaneOf(usize),
    /// An `i1` for each lane at this position.
    MaskOf(usize),
    /// A pointer for each lane at this position.
    PointersOf(usize),
    /// The type of the first parameter, paired with its mask.
    WithOverflow,
    /// `...`.
    More,
}

/// The result, then the parameters.
pub(super) type Form = &'static [Sort];

const VOID: Sort = Exactly(Type::VOID);
const TOKEN: Sort = Exactly(Type::TOKEN);
const NODE: Sort = Exactly(Type::METADATA);
const PTR: Sort = Exactly(Type::PTR);
const I1: Sort = Exactly(Type::I1);
const I8: Sort = Exactly(Type::I8);
const I32: Sort = Exactly(Type::I32);
const I64: Sort = Exactly(Type::I64);
const FLAG: Sort = Immediate(Type::I1);
const N32: Sort = Immediate(Type::I32);
const N64: Sort = Immediate(Type::I64);
const SAME: Sort = Like(0);

/// The stem of an intrinsic's name, which lacks the suffixes for its types, and its forms with the
/// newest first. Nothing if it is not listed.
pub(super) fn of(name: &str) -> Option<(&str, &'static [Form])> {
    // No listed stem has more parts than this.
    let ends = name
        .match_indices('.')
        .map(|(at, _)| at)
        .chain([name.len()])
        .take(6);
    let stems = ends.map(|end| &name[..end]);
    let listed = stems.filter_map(|stem| {
        let forms = match stem.split_once('.')? {
            ("tenure", rest) => own(rest),
            (_, rest) => collection(rest)
                .or(memory(rest))
                .or(arithmetic(rest))
                .or(others(rest)),
        };
        Some((stem, forms?))
    });
    listed.last()
}

fn own(stem: &str) -> Option<&'static [Form]> {
    Some(match stem {
        "address" => &[&[I64, Pointer]],
        "base" | "immediate" => &[&[Pointer, I64]],
        "keep_alive" => &[&[VOID, Pointer]],
        _ => return None,
    })
}

fn collection(stem: &str) -> Option<&'static [Form]> {
    Some(match stem {
        "experimental.gc.statepoint" => &[&[TOKEN, N64, N32, Pointer, N32, N32, More]],
        "experimental.gc.relocate" => &[&[Any, TOKEN, N32, N32]],
        "experimental.gc.result" => &[&[Any, TOKEN]],
        "experimental.gc.get.pointer.base" => &[&[Pointer, SAME]],
        "experimental.gc.get.pointer.offset" => &[&[I64, Pointer]],
        "experimental.deoptimize" => &[&[Any, More]],
        "experimental.guard" => &[&[VOID, I1, More]],
        "experimental.stackmap" => &[&[VOID, N64, N32, More]],
        "experimental.patchpoint" => &[&[Any, N64, N32, PTR, N32, More]],
        "gcroot" => &[&[VOID, PTR, PTR]],
        "gcread" => &[&[PTR, PTR, PTR]],
        "gcwrite" => &[&[VOID, PTR, PTR, PTR]],
        _ => return None,
    })
}

fn memory(stem: &str) -> Option<&'static [Form]> {
    Some(match stem {
        "memcpy" | "memmove" => &[
            &[VOID, Pointer, Pointer, Integer, FLAG],
            &[VOID, Pointer, Pointer, Integer, I32, FLAG],
        ],
        "memset" => &[
            &[VOID, Pointer, I8, Integer, FLAG],
            &[VOID, Pointer, I8, Integer, I32, FLAG],
        ],
        "memcpy.element.unordered.atomic" | "memmove.element.unordered.atomic" => {
            &[&[VOID, Pointer, Pointer, Integer, N32]]
        }
        "memset.element.unordered.atomic" => &[&[VOID, Pointer, I8, Integer, N32]],
        "experimental.memset.pattern" => &[&[VOID, Pointer, Any, Integer, FLAG]],
        "lifetime.start" | "lifetime.end" => &[&[VOID, Pointer], &[VOID, I64, Pointer]],
        "invariant.start" => &[&[PTR, N64, Pointer]],
        "invariant.end" => &[&[VOID, PTR, N64, Pointer]],
        "launder.invariant.group" | "strip.invariant.group" | "threadlocal.address" => {
            &[&[Pointer, SAME]]
        }
        "ptrmask" => &[&[Pointers, SAME, Integers]],
        "ptr.annotation" => &[
            &[Pointer, SAME, Pointer, Like(2), I32, Like(2)],
            &[Pointer, SAME, Pointer, Like(2), I32],
        ],
        "stacksave" => &[&[Pointer]],
        "stackrestore" | "va_start" | "va_end" => &[&[VOID, Pointer]],
        "va_copy" => &[&[VOID, Pointer, Like(1)]],
        "prefetch" => &[&[VOID, Pointer, N32, N32, N32]],
        "objectsize" => &[
            &[Integer, Pointer, FLAG, FLAG, FLAG],
            &[Integer, Pointer, FLAG, FLAG],
            &[Integer, Pointer, FLAG],
        ],
        "masked.load" => &[
            &[Vector, Pointer, MaskOf(0), SAME],
            &[Vector, Pointer, N32, MaskOf(0), SAME],
        ],
        "masked.store" => &[
            &[VOID, Vector, Pointer, MaskOf(1)],
            &[VOID, Vector, Pointer, N32, MaskOf(1)],
        ],
        "masked.gather" => &[
            &[Vector, PointersOf(0), MaskOf(0), SAME],
            &[Vector, PointersOf(0), N32, MaskOf(0), SAME],
        ],
        "masked.scatter" => &[
            &[VOID, Vector, PointersOf(1), MaskOf(1)],
            &[VOID, Vector, PointersOf(1), N32, MaskOf(1)],
        ],
        "masked.expandload" => &[&[Vector, Pointer, MaskOf(0), SAME]],
        "masked.compressstore" => &[&[VOID, Vector, Pointer, MaskOf(1)]],
        "vp.load" => &[&[Vector, Pointer, MaskOf(0), I32]],
        "vp.load.ff" => &[&[Any, Pointer, Vector, I32]],
        "vp.store" => &[&[VOID, Vector, Pointer, MaskOf(1), I32]],
        "vp.gather" => &[&[Vector, PointersOf(0), MaskOf(0), I32]],
        "vp.scatter" => &[&[VOID, Vector, PointersOf(1), MaskOf(1), I32]],
        "experimental.vp.strided.load" => &[&[Vector, Pointer, Integer, MaskOf(0), I32]],
        "experimental.vp.strided.store" => &[&[VOID, Vector, Pointer, Integer, MaskOf(1), I32]],
        _ => return None,
    })
}

fn arithmetic(stem: &str) -> Option<&'static [Form]> {
    Some(match stem {
        "sqrt" | "sin" | "cos" | "tan" | "exp" | "exp2" | "log" | "log2" | "log10" | "fabs" => {
            &[&[Floats, SAME]]
        }
        "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven" => {
            &[&[Floats, SAME]]
        }
        "pow" | "copysign" | "minnum" | "maxnum" | "minimum" | "maximum" => {
            &[&[Floats, SAME, SAME]]
        }
        "fma" | "fmuladd" => &[&[Floats, SAME, SAME, SAME]],
        "powi" | "ldexp" => &[&[Floats, SAME, Integers]],
        "fptosi.sat" | "fptoui.sat" | "lround" | "llround" | "lrint" | "llrint" => {
            &[&[Integers, Floats]]
        }
        "is.fpclass" => &[&[MaskOf(1), Floats, N32]],
        "ctpop" | "bswap" | "bitreverse" => &[&[Integers, SAME]],
        "ctlz" | "cttz" => &[&[Integers, SAME, FLAG], &[Integers, SAME]],
        "abs" => &[&[Integers, SAME, FLAG]],
        "smin" | "smax" | "umin" | "umax" | "expect" => &[&[Integers, SAME, SAME]],
        "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => &[&[Integers, SAME, SAME]],
        "expect.with.probability" => &[&[Integers, SAME, SAME, Floats]],
        "fshl" | "fshr" => &[&[Integers, SAME, SAME, SAME]],
        "sadd.with.overflow" | "ssub.with.overflow" | "smul.with.overflow" => {
            &[&[WithOverflow, Integers, Like(1)]]
        }
        "uadd.with.overflow" | "usub.with.overflow" | "umul.with.overflow" => {
            &[&[WithOverflow, Integers, Like(1)]]
        }
        "vector.reduce.add" | "vector.reduce.and" | "vector.reduce.or" | "vector.reduce.xor" => {
            &[&[LaneOf(1), Vector]]
        }
        _ => return None,
    })
}

fn others(stem: &str) -> Option<&'static [Form]> {
    Some(match stem {
        "trap" | "debugtrap" | "donothing" | "sideeffect" => &[&[VOID]],
        "assume" => &[&[VOID, I1]],
        "ssa.copy" => &[&[Any, SAME]],
        "is.constant" => &[&[I1, Any]],
        "returnaddress" | "frameaddress" => &[&[Pointer, N32]],
        "eh.typeid.for" => &[&[I32, Pointer]],
        "eh.sjlj.setjmp" => &[&[I32, PTR]],
        "eh.sjlj.longjmp" | "coro.resume" | "coro.destroy" => &[&[VOID, PTR]],
        "dbg.declare" | "dbg.addr" => &[&[VOID, NODE, NODE, NODE]],
        "dbg.value" => &[&[VOID, NODE, NODE, NODE], &[VOID, NODE, I64, NODE, NODE]],
        "dbg.assign" => &[&[VOID, NODE, NODE, NODE, NODE, NODE, NODE]],
        "dbg.label" | "experimental.noalias.scope.decl" => &[&[VOID, NODE]],
        _ => return None,
    })
}

/// LLVM replaces the calls of many old intrinsics of these targets as it reads them, unchecked.
pub(super) fn may_be_replaced(name: &[u8]) -> bool {
    name.starts_with(b"llvm.x86.") || name.starts_with(b"llvm.nvvm.")
}

pub(super) fn may_be_invoked(name: &str) -> bool {
    const STEMS: [&str; 11] = [
        "tenure.",
        "llvm.experimental.gc.statepoint",
        "llvm.experimental.patchpoint",
        "llvm.coro.resume",
        "llvm.coro.destroy",
        "llvm.coro.await.suspend",
        "llvm.donothing",
        "llvm.seh.",
        "llvm.wasm.throw",
        "llvm.wasm.rethrow",
        "llvm.amdgcn.kill",
    ];
    STEMS.iter().any(|stem| name.starts_with(stem))
}

/// A form as a message shows it.
pub(super) fn describe(form: Form) -> String {
    let name = |sort: &Sort| {
        let sort = match *sort {
            Like(other) => form[other],
            sort => sort,
        };
        match sort {
            Exactly(ty) | Immediate(ty) => match ty {
                Type::VOID => "void",
                Type::TOKEN => "token",
                Type::METADATA => "metadata",
                Type::I1 => "i1",
                Type::I8 => "i8",
                Type::I32 => "i32",
                Type::I64 => "i64",
                _ => "ptr",
            },
            Any | Like(_) => "T",
            Pointer | Pointers => "ptr addrspace(N)",
            Integer | Integers => "iN",
            Floats => "FLOAT",
            Vector => "<N x T>",
            LaneOf(_) => "T",
            MaskOf(_) => "<N x i1>",
            PointersOf(_) => "<N x ptr>",
            WithOverflow => "{ iN, i1 }",
            More => "...",
        }
    };
    let params: Vec<_> = form[1..].iter().map(name).collect();
    format!("{} ({})", name(&form[0]), params.join(", "))
}

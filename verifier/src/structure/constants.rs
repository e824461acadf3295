//! Constants, and the globals that they name.

use smallvec::SmallVec;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{
    Body, Constant, ConstantKind, FloatKind, GlobalId, Inst, Opcode, TypeKind, Value, ValueKind,
};

use super::checker::Checker;
use super::verdict::{Ruling, Verdict, finding, require};
use super::{details, operands};
use crate::codes::INVALID_CONSTANT;
use crate::function::describe_global;

/// Whether it is an intrinsic or inline assembly, which have no address.
#[inline]
fn is_only_callable(context: &Context, constant: Constant) -> bool {
    match context.constant(constant).kind {
        ConstantKind::InlineAsm(_) => true,
        ConstantKind::Global(id) => {
            let global = context.global(id);
            global.intrinsic().is_some() && global.as_function().is_some()
        }
        _ => false,
    }
}

const ONLY_CALLABLE: &str =
    "an intrinsic or inline assembly has no address, so it can only be called directly";

/// What is wrong with an entry of a body's table, if anything is.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Sound,
    OnlyCallable,
    Broken,
}

impl Checker<'_> {
    /// The table of a body may have entries that nothing uses, so only a use is blamed.
    pub(super) fn uses_of_constants(&mut self, body: &Body, found: &mut Vec<Diagnostic>) {
        let context = self.context;
        let judge = |constant| match context.try_constant(constant).map(|it| &it.kind) {
            Err(_) => Entry::Sound,
            Ok(ConstantKind::Global(id)) if context.try_global(*id).is_err() => Entry::Sound,
            _ if self.constant(constant, 0).is_err() => Entry::Broken,
            _ if is_only_callable(context, constant) => Entry::OnlyCallable,
            _ => Entry::Sound,
        };
        let entries: SmallVec<[Entry; 64]> = body.constants().map(judge).collect();
        if entries.iter().all(|&entry| entry == Entry::Sound) {
            return;
        }
        for inst in body.all_insts() {
            let is_wrong = |&(place, operand): &(usize, &Value)| match operand.kind() {
                ValueKind::Constant(entry) => match entries[entry] {
                    Entry::Sound => false,
                    Entry::OnlyCallable => !may_name_callee(context, body, inst, place),
                    Entry::Broken => true,
                },
                _ => false,
            };
            if let Some((_, &operand)) = body.operands(inst).iter().enumerate().find(is_wrong)
                && let Some(Err(broken)) = body.constant(operand).map(|it| self.value(it))
            {
                found.push(finding(broken).at_inst(body, inst));
            }
        }
    }

    /// Checks a constant that is used for its value.
    pub(super) fn value(&mut self, constant: Constant) -> Ruling {
        self.nested_value(constant, 0)
    }

    fn nested_value(&mut self, constant: Constant, depth: u32) -> Ruling {
        let has_value = !is_only_callable(self.context, constant);
        require(has_value, ONLY_CALLABLE).map_err(|text| (INVALID_CONSTANT, text))?;
        self.constant(constant, depth)
    }

    /// Checks a constant with all its parts.
    fn constant(&mut self, constant: Constant, depth: u32) -> Ruling {
        let data = self.context.constant(constant);
        if data.operands.is_empty() {
            return self.leaf(constant).map_err(|text| (INVALID_CONSTANT, text));
        }
        if self.memo.sound_constants.contains(&constant) {
            return Ok(());
        }
        if depth > Context::MAX_NESTING {
            let message = format!("this is nested more than {} deep", Context::MAX_NESTING);
            return Err((INVALID_CONSTANT, message));
        }
        for &part in &data.operands {
            self.nested_value(part, depth + 1)?;
        }
        self.compound(constant)?;
        self.memo.sound_constants.insert(constant);
        Ok(())
    }

    #[inline]
    fn leaf(&self, constant: Constant) -> Verdict {
        let (context, data) = (self.context, self.context.constant(constant));
        match &data.kind {
            ConstantKind::Global(id) if context.module_of(*id) != self.module => Err(format!(
                "{} is in another module; declare it in this one, or link the two",
                describe_global(context, *id)
            )),
            ConstantKind::Int(_) => require(
                matches!(context.type_kind(data.ty), TypeKind::Int(_)),
                "an integer constant needs an integer type",
            ),
            ConstantKind::Literal(text) => match *context.type_kind(data.ty) {
                TypeKind::Float(kind) if !is_exact(text, kind) => Err(format!(
                    "`{}` is not exactly a `{}`; write its bits in hexadecimal",
                    excerpt(text.as_bytes()),
                    kind.keyword()
                )),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn compound(&self, constant: Constant) -> Ruling {
        let (context, data) = (self.context, self.context.constant(constant));
        let function = || {
            let id = context.as_global(data.operands[0])?;
            context.global(id).as_function().map(|_| id)
        };
        let verdict = match &data.kind {
            ConstantKind::Expression(opcode, details) => {
                // It obeys the rules of the instruction.
                let mut body = Body::new(&[]);
                let parts = data.operands.iter().map(|&part| body.import(context, part));
                let parts: Vec<_> = parts.collect();
                let inst = body.create_inst(*opcode, data.ty, *details, &parts);
                operands::check(context, None, &body, inst).map_err(|it| (INVALID_CONSTANT, it))?;
                let mut details = context.details(*details).clone();
                if *opcode == Opcode::GetElementPtr
                    && let Some((flags, _)) = details.flags.split_once("inrange(")
                {
                    details.flags = flags.trim_end().into();
                }
                return details::check(context, *opcode, &details, data.ty);
            }
            ConstantKind::BlockAddress(block) => require(
                !function().is_some_and(|id| is_entry(context, id, block)),
                "the address of an entry block cannot be taken",
            ),
            ConstantKind::Keyword(word) if &**word == "ptrauth" => {
                let kinds = data.operands.iter();
                let kinds: Vec<_> = kinds
                    .map(|&it| context.type_kind(context.constant(it).ty))
                    .collect();
                use TypeKind::{Int, Pointer};
                let fits = matches!(
                    kinds[..],
                    [Pointer(_), Int(32)]
                        | [Pointer(_), Int(32), Int(64)]
                        | [Pointer(_), Int(32), Int(64), Pointer(_), ..]
                );
                require(
                    fits,
                    "`ptrauth` takes a pointer, an `i32`, and perhaps an `i64` and a pointer",
                )
            }
            _ => Ok(()),
        };
        verdict.map_err(|text| (INVALID_CONSTANT, text))
    }
}

/// Objective-C names the function that takes a call's result in a bundle.
#[inline]
fn may_name_callee(context: &Context, body: &Body, inst: Inst, place: usize) -> bool {
    let has_bundle = || {
        body.call(context, inst)
            .is_some_and(|it| it.bundle("clang.arc.attachedcall").is_some())
    };
    body.opcode(inst).is_call() && (place == 0 || has_bundle())
}

fn is_entry(context: &Context, function: GlobalId, block: &[u8]) -> bool {
    let body = context.global(function).body();
    body.is_some_and(|body| body.entry().is_some_and(|it| body.name(it).text() == block))
}

/// Whether a number as written is a value of this format, with no rounding.
fn is_exact(text: &str, kind: FloatKind) -> bool {
    // Its letter in hexadecimal, and the bits of the fraction and the exponent of one below `double`.
    let (letter, narrow) = match kind {
        FloatKind::Half => ("0xH", Some((10, 5))),
        FloatKind::BFloat => ("0xR", Some((7, 8))),
        FloatKind::Float => ("0x?", Some((23, 8))),
        FloatKind::X86Fp80 => return text.starts_with("0xK"),
        FloatKind::Fp128 => return text.starts_with("0xL"),
        FloatKind::PpcFp128 => return text.starts_with("0xM"),
        _ => ("0x?", None),
    };
    let bits = match text.strip_prefix("0x") {
        _ if text.starts_with(letter) => return true,
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().map(f64::to_bits),
    };
    let (Some(bits), Some((fraction_bits, exponent_bits))) = (bits, narrow) else {
        return bits.is_some();
    };
    let exponent = (bits >> 52 & 0x7FF) as i32 - 1023;
    let largest = (1 << (exponent_bits - 1)) - 1;
    let lost_to_underflow = (1 - largest - exponent).max(0);
    let spare_bits = (bits | 1 << 52).trailing_zeros() as i32;
    let is_zero = bits << 1 == 0;
    let is_in_range = exponent <= largest || exponent == 1024;
    is_zero || (is_in_range && spare_bits >= 52 - fraction_bits + lost_to_underflow)
}

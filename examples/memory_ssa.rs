//! A user of values outside the IR: a small memory SSA for straight-line code.
//!
//! Its accesses are no instructions, and the IR knows nothing of their type. Yet their operands
//! follow replacement, and either keep their targets alive or learn of their death.
//! `cargo run --example memory_ssa`

use std::error::Error;

use tenure::diagnostic::SourceId;
use tenure::ir::{Body, Constant, GlobalId, Inst, Opcode, TrackedValue, Value};
use tenure::lifetime::Operand;
use tenure::passes::{GlobalDce, Pass, Report};
use tenure::{Context, text};

const PROGRAM: &str = "
@old = internal global i64 0
@new = internal global i64 0
@scratch = internal global i64 0

define i64 @f(ptr %p) {
  %copy = getelementptr i8, ptr %p, i64 0
  store i64 1, ptr @old
  store i64 2, ptr @scratch
  %x = load i64, ptr %copy
  ret i64 %x
}";

enum Address {
    /// A constant or a global, which the context tracks.
    Constant(Operand),
    /// An instruction or a parameter, which its body tracks.
    Local(TrackedValue),
}

struct Access {
    inst: TrackedValue,
    address: Address,
    /// The access that last wrote to memory.
    defined_by: Option<usize>,
}

struct MemorySsa {
    function: GlobalId,
    accesses: Vec<Access>,
}

impl MemorySsa {
    /// `hold` is [`Context::keep`] or [`Context::watch`].
    fn build(
        context: &mut Context,
        function: GlobalId,
        hold: fn(&Context, Constant) -> Operand,
    ) -> Self {
        let (mut accesses, mut last_store) = (Vec::new(), None);
        for inst in insts(context, function) {
            let body = body_mut(context, function);
            let (pointer, is_store) = match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Load, &[pointer]) => (pointer, false),
                (Opcode::Store, &[_, pointer]) => (pointer, true),
                _ => continue,
            };
            let inst = body.track(inst);
            let address = match body.constant(pointer) {
                Some(constant) => Address::Constant(hold(context, constant)),
                None => Address::Local(body.track(pointer)),
            };
            accesses.push(Access {
                inst,
                address,
                defined_by: last_store,
            });
            if is_store {
                last_store = Some(accesses.len() - 1);
            }
        }
        Self { function, accesses }
    }

    fn describe(&self, context: &Context) -> Vec<String> {
        let body = context.global(self.function).body().expect("it has a body");
        let describe = |access: &Access| {
            let inst = body.tracked(access.inst).and_then(Value::as_inst);
            let verb = inst.map_or("deleted", |inst| body.opcode(inst).keyword());
            let name = match &access.address {
                Address::Local(local) => body.tracked(*local).map(|value| body.name(value).text()),
                Address::Constant(operand) => {
                    let global = operand.get().and_then(|address| context.as_global(address));
                    global.map(|global| context.global(global).name())
                }
            };
            let name = String::from_utf8_lossy(name.unwrap_or(b"(dead)"));
            let state = access
                .defined_by
                .map_or("entry".into(), |store| store.to_string());
            format!("{verb} {name} after {state}")
        };
        self.accesses.iter().map(describe).collect()
    }
}

fn body_mut(context: &mut Context, function: GlobalId) -> &mut Body {
    context
        .global_mut(function)
        .body_mut()
        .expect("it has a body")
}

fn insts(context: &mut Context, function: GlobalId) -> Vec<Inst> {
    body_mut(context, function).all_insts().collect()
}

fn show(step: &str, context: &Context, analysis: &MemorySsa, expected: &str) {
    let accesses = analysis.describe(context).join("; ");
    println!("{step:>20}: {accesses}");
    assert_eq!(accesses, expected);
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut context = Context::default();
    let module = text::parse(&mut context, SourceId(0), PROGRAM.as_bytes())?;
    let [f, old, new] = ["f", "old", "new"].map(|name| context.find_global(module, name).unwrap());
    let weak = MemorySsa::build(&mut context, f, Context::watch);
    let strong = MemorySsa::build(&mut context, f, Context::keep);
    let expected = "store old after entry; store scratch after 0; load copy after 1";
    show("at first", &context, &weak, expected);

    // An optimiser that knows nothing of the analyses replaces a global and an instruction.
    context.replace_all_uses(&[(context.address_of(old), context.address_of(new))])?;
    let insts = insts(&mut context, f);
    let (body, copy) = (body_mut(&mut context, f), Value::from(insts[0]));
    body.replace_values(|value| {
        if value == copy {
            Value::param(0)
        } else {
            value
        }
    });
    let expected = "store new after entry; store scratch after 0; load p after 1";
    show("after replacement", &context, &weak, expected);

    // It deletes the only use of `@scratch`, which the strong analysis still keeps alive.
    body_mut(&mut context, f).remove(insts[2]);
    GlobalDce.run(&mut context, module, &mut Report::default());
    let expected = "store new after entry; deleted scratch after 0; load p after 1";
    show("while it is kept", &context, &strong, expected);

    drop(strong);
    GlobalDce.run(&mut context, module, &mut Report::default());
    let expected = "store new after entry; deleted (dead) after 0; load p after 1";
    show("once it is not", &context, &weak, expected);
    Ok(())
}

#[test]
fn operands_follow_replacement_and_learn_of_death() -> Result<(), Box<dyn Error>> {
    main()
}

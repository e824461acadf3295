//! Random structured methods, as the front end of a managed language emits them.

use std::f64::consts::TAU;
use std::iter::zip;

use fastrand::Rng;

use super::body::Body;
use super::{GC, PERSONALITY, REF, RUNTIME, TARGET, pick};

const METHODS_PER_CLASS: usize = 8;
const MAX_NESTING: usize = 4;
const TBAA_REF: &str = "align 8, !tbaa !4";
const TBAA_INT: &str = "align 8, !tbaa !5";
const TRAILER: &str = r#"attributes #0 = { uwtable "frame-pointer"="all" "target-cpu"="x86-64" }
attributes #1 = { inlinehint uwtable "frame-pointer"="all" "target-cpu"="x86-64" }
attributes #2 = { noinline uwtable "frame-pointer"="all" "target-cpu"="x86-64" }

!0 = !{!"managed heap"}
!1 = !{!"reference", !0, i64 0}
!2 = !{!"integer", !0, i64 0}
!3 = !{!"vtable", !0, i64 0}
!4 = !{!1, !1, i64 0}
!5 = !{!2, !2, i64 0}
!6 = !{!3, !3, i64 0}
!7 = !{!"branch_weights", i32 1, i32 2000}
"#;

fn method_name(index: usize) -> String {
    format!("@app.Class{}.method{index}", index / METHODS_PER_CLASS)
}

pub(super) fn app(size: usize, rng: &mut Rng) -> Vec<String> {
    let classes = size.div_ceil(METHODS_PER_CLASS);
    let mut text = TARGET.to_owned();
    for class in 0..classes {
        let name = format!("the name of class {class}");
        let methods = (0..METHODS_PER_CLASS).map(|slot| (class * METHODS_PER_CLASS + slot) % size);
        let slots = methods.map(|method| format!(", ptr {}", method_name(method)));
        text += &format!(
            "%Class{class} = type {{ ptr, {REF}, {REF}, {REF}, i64, i64 }}\n\
             @str.{class} = private unnamed_addr constant [{} x i8] c\"{name}\\00\", align 1\n\
             @vtable.{class} = constant [{} x ptr] [ptr @str.{class}{}], align 8\n",
            name.len() + 1,
            METHODS_PER_CLASS + 1,
            slots.collect::<String>(),
        );
    }
    text += RUNTIME;
    for index in 0..size {
        let method = Method {
            rng: rng.fork(),
            methods: size,
            classes,
            body: Body::new(),
            references: vec!["%this".into(), "%arg".into()],
            integers: vec!["%n".into(), "%n".into()],
            has_invoke: false,
        };
        text += &method.render(index);
    }
    vec![text + TRAILER]
}

struct Method {
    rng: Rng,
    methods: usize,
    classes: usize,
    body: Body,
    /// The present value of each variable. The first reference is `this`, and is never assigned.
    references: Vec<String>,
    integers: Vec<String>,
    has_invoke: bool,
}

impl Method {
    fn render(mut self, index: usize) -> String {
        // Sizes are log-normal: most methods are short, and a few very long.
        let normal = (-2.0 * (1.0 - self.rng.f64()).ln()).sqrt() * (TAU * self.rng.f64()).cos();
        let statements = (1 + (2.2 + 1.2 * normal).exp() as usize).min(1500);
        for _ in 0..(statements / 8).min(14) {
            let variable = self.read_reference("%this");
            self.references.push(variable);
        }
        self.statements(statements, 0);
        let result = self.reference();
        self.body.emit(format!("ret {REF} {result}"));
        self.body.define(format!(
            "{REF} {}({REF} nonnull dereferenceable(48) %this, {REF} %arg, i64 %n) #{} {GC}{}",
            method_name(index),
            self.rng.u8(..3),
            if self.has_invoke { PERSONALITY } else { "" },
        ))
    }

    fn statements(&mut self, mut budget: usize, depth: usize) {
        while budget > 0 {
            if budget <= 2 || depth == MAX_NESTING || self.rng.f64() >= 0.2 {
                self.simple_statement();
                budget -= 1;
                continue;
            }
            let inner = self.rng.usize(2..=budget.min(24));
            match self.rng.f64() < 0.3 {
                true => self.counted_loop(inner, depth + 1),
                false => self.conditional(inner, depth + 1),
            }
            budget -= inner;
        }
    }

    fn simple_statement(&mut self) {
        let (owner, other, integer) = (self.reference(), self.reference(), self.integer());
        let assigned = match self.rng.u8(..100) {
            0..20 => self.read_reference(&owner),
            20..38 => return self.arithmetic(&owner),
            38..48 => {
                let address = self.field(&owner, 1..4);
                self.body
                    .emit(format!("store {REF} {other}, {REF} {address}, {TBAA_REF}"));
                return self.body.emit(format!(
                    "call void @rt_barrier({REF} {owner}, {REF} {other})"
                ));
            }
            48..56 => {
                let address = self.field(&owner, 4..6);
                return self
                    .body
                    .emit(format!("store i64 {integer}, {REF} {address}, {TBAA_INT}"));
            }
            56..70 => self.direct_call(),
            70..77 => self.virtual_call(&owner),
            77..82 => {
                let class = self.rng.usize(..self.classes);
                let call = format!("call noalias {REF} @rt_alloc(ptr @vtable.{class}, i64 48)");
                self.body.value("obj", call)
            }
            82..86 => {
                let hash = self
                    .body
                    .value("hash", format!("call i64 @rt_hash({REF} {owner})"));
                return self.set_integer(hash);
            }
            86..90 => {
                let select = format!(
                    "select i1 {}, {REF} {owner}, {REF} {other}",
                    self.condition()
                );
                self.body.value("sel", select)
            }
            90..94 => return self.null_check(&owner),
            94..97 => return self.element_update(&owner, &integer),
            _ => self.try_call(&owner),
        };
        let slot = self.rng.usize(1..self.references.len());
        self.references[slot] = assigned;
    }

    fn reference(&mut self) -> String {
        pick(&mut self.rng, &self.references)
    }

    fn integer(&mut self) -> String {
        pick(&mut self.rng, &self.integers)
    }

    fn set_integer(&mut self, value: String) {
        let slot = self.rng.usize(..self.integers.len());
        self.integers[slot] = value;
    }

    fn field(&mut self, owner: &str, numbers: std::ops::Range<u8>) -> String {
        let (class, number) = (self.rng.usize(..self.classes), self.rng.u8(numbers));
        let address =
            format!("getelementptr inbounds %Class{class}, {REF} {owner}, i64 0, i32 {number}");
        self.body.value("field", address)
    }

    fn read_reference(&mut self, owner: &str) -> String {
        let address = self.field(owner, 1..4);
        self.body
            .value("ref", format!("load {REF}, {REF} {address}, {TBAA_REF}"))
    }

    fn condition(&mut self) -> String {
        let predicate = pick(&mut self.rng, &["eq", "ne", "slt", "sgt"]);
        let compare = format!(
            "icmp {predicate} i64 {}, {}",
            self.integer(),
            self.rng.u8(..100)
        );
        self.body.value("cmp", compare)
    }

    fn arithmetic(&mut self, owner: &str) {
        let address = self.field(owner, 4..6);
        let loaded = self
            .body
            .value("v", format!("load i64, {REF} {address}, {TBAA_INT}"));
        let opcode = pick(&mut self.rng, &["add nsw", "sub nsw", "mul", "and", "xor"]);
        let operation = format!("{opcode} i64 {}, {loaded}", self.integer());
        let result = self.body.value("v", operation);
        self.set_integer(result);
    }

    fn call_text(&mut self, callee: &str, receiver: &str) -> String {
        let (reference, integer) = (self.reference(), self.integer());
        format!("{REF} {callee}({REF} {receiver}, {REF} {reference}, i64 {integer})")
    }

    fn any_call_text(&mut self) -> String {
        let (callee, receiver) = (
            method_name(self.rng.usize(..self.methods)),
            self.reference(),
        );
        self.call_text(&callee, &receiver)
    }

    fn direct_call(&mut self) -> String {
        let call = self.any_call_text();
        self.body.value("call", format!("call {call}"))
    }

    fn virtual_call(&mut self, receiver: &str) -> String {
        let (body, number) = (&mut self.body, self.rng.usize(1..=METHODS_PER_CLASS));
        let table = body.value(
            "vtable",
            format!("load ptr, {REF} {receiver}, align 8, !tbaa !6"),
        );
        let slot = body.value(
            "slot",
            format!("getelementptr inbounds ptr, ptr {table}, i64 {number}"),
        );
        let callee = body.value("fn", format!("load ptr, ptr {slot}, align 8"));
        let call = self.call_text(&callee, receiver);
        self.body.value("call", format!("call {call}"))
    }

    fn throw(&mut self, exception: &str) {
        self.body
            .emit(format!("call void @rt_throw({REF} {exception})"));
        self.body.emit("unreachable");
    }

    fn null_check(&mut self, reference: &str) {
        let [fail, passed] = ["null", "nonnull"].map(|stem| self.body.fresh(stem));
        let is_null = self
            .body
            .value("cmp", format!("icmp eq {REF} {reference}, null"));
        self.body.emit(format!(
            "br i1 {is_null}, label %{fail}, label %{passed}, !prof !7"
        ));
        self.body.start(&fail);
        self.throw("null");
        self.body.start(&passed);
    }

    /// `array[index] = f()`, in which an interior pointer is live across the call.
    fn element_update(&mut self, array: &str, index: &str) {
        let address = format!("getelementptr inbounds {REF}, {REF} {array}, i64 {index}");
        let (address, result) = (self.body.value("elem", address), self.direct_call());
        self.body
            .emit(format!("store {REF} {result}, {REF} {address}, {TBAA_REF}"));
    }

    fn try_call(&mut self, exception: &str) -> String {
        self.has_invoke = true;
        let [normal, handler] = ["cont", "catch"].map(|stem| self.body.fresh(stem));
        let invoke = format!(
            "invoke {} to label %{normal} unwind label %{handler}",
            self.any_call_text()
        );
        let result = self.body.value("call", invoke);
        self.body.start(&handler);
        self.body.value("pad", "landingpad token cleanup");
        self.throw(exception);
        self.body.start(&normal);
        result
    }

    fn conditional(&mut self, budget: usize, depth: usize) {
        let [then, other, merge] =
            ["if.then", "if.else", "if.end"].map(|stem| self.body.fresh(stem));
        let (condition, split) = (self.condition(), self.rng.usize(1..=budget));
        self.body.branch(&condition, &then, &other);
        let before = (self.references.clone(), self.integers.clone());
        let [left, right] = [(then, split), (other, budget - split)].map(|(label, share)| {
            (self.references, self.integers) = before.clone();
            self.body.start(&label);
            self.statements(share, depth);
            self.body.jump(&merge);
            (
                self.references.clone(),
                self.integers.clone(),
                self.body.block.clone(),
            )
        });
        self.body.start(&merge);
        for (ty, merged, others) in [
            (REF, &mut self.references, left.0),
            ("i64", &mut self.integers, left.1),
        ] {
            for (value, other) in zip(merged, others).filter(|(value, other)| *value != other) {
                let phi = self.body.phi(ty, &other, &left.2);
                self.body.add_edge(&phi, value, &right.2);
                *value = phi.name;
            }
        }
    }

    /// A loop that carries one reference and, at times, a cursor.
    fn counted_loop(&mut self, budget: usize, depth: usize) {
        let [header, done] = ["loop", "loop.end"].map(|stem| self.body.fresh(stem));
        let (entry, array) = (self.body.block.clone(), self.reference());
        let first = (self.rng.f64() < 0.25).then(|| self.body.offset(&array, 16));
        self.body.jump(&header);
        self.body.start(&header);
        let [slot, read] = [(); 2].map(|()| self.rng.usize(1..self.references.len()));
        let counter = self.body.phi("i64", "0", &entry);
        let carried = self.body.phi(REF, &self.references[slot], &entry);
        let cursor = first.map(|first| self.body.phi(REF, &first, &entry));
        self.references[slot].clone_from(&carried.name);
        self.set_integer(counter.name.clone());
        if let Some(cursor) = &cursor {
            self.references[read] = self.body.load(&cursor.name);
        }
        self.statements(budget, depth);

        let body = &mut self.body;
        body.poll();
        if let Some(cursor) = &cursor {
            let next = body.offset(&cursor.name, 8);
            body.close(cursor, &next);
        }
        let step = body.value("inc", format!("add nuw nsw i64 {}, 1", counter.name));
        body.close(&counter, &step);
        body.close(&carried, &self.references[slot]);
        let more = body.value("cmp", format!("icmp slt i64 {step}, %n"));
        body.branch(&more, &header, &done);
        body.start(&done);
    }
}

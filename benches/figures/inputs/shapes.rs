//! Inputs that scale one dimension of a single function, and the modules of a large link.

use fastrand::Rng;

use super::body::Body;
use super::{GC, PERSONALITY, REF, RUNTIME, TARGET, pick};

/// A module whose only function takes `%a`, `%b` and `%n`, and ends by using `last`.
fn single_function(mut body: Body, last: &str, suffix: &str) -> Vec<String> {
    body.touch(last);
    body.emit("ret void");
    let function = body.define(format!(
        "void @run({REF} %a, {REF} %b, i64 %n) {GC}{suffix}"
    ));
    vec![[TARGET, RUNTIME, &function].concat()]
}

pub(super) fn wide(size: usize, rng: &mut Rng) -> Vec<String> {
    let mut body = Body::new();
    let mut references: Vec<_> = (0..size)
        .map(|field| body.load_field("%a", field))
        .collect();
    (0..size).for_each(|_| body.poll());
    rng.shuffle(&mut references);
    references
        .iter()
        .for_each(|reference| body.touch(reference));
    single_function(body, "%a", "")
}

pub(super) fn long(size: usize, rng: &mut Rng) -> Vec<String> {
    let mut body = Body::new();
    let mut live = ["%a".into(), "%b".into(), body.load("%a"), body.load("%b")];
    for _ in 0..size {
        let (fresh, slot) = (body.allocate("null"), rng.usize(..live.len()));
        body.store(&live[slot], &fresh);
        live[slot] = fresh;
    }
    single_function(body, &live[0], "")
}

pub(super) fn diamonds(size: usize, rng: &mut Rng) -> Vec<String> {
    let mut body = Body::new();
    let mut current = body.offset("%a", 8);
    for index in 0..size {
        let [keep, replace, merge] = ["keep", "replace", "merge"].map(|stem| body.fresh(stem));
        let condition = body.value("cmp", format!("icmp ult i64 %n, {index}"));
        body.branch(&condition, &keep, &replace);
        body.start(&keep);
        let kept = body.offset(&current, 8 * rng.u8(1..=4));
        body.jump(&merge);
        body.start(&replace);
        let loaded = body.load("%b");
        let replaced = body.offset(&loaded, 8 * rng.u8(1..=4));
        body.jump(&merge);
        body.start(&merge);
        let phi = body.phi(REF, &kept, &keep);
        body.add_edge(&phi, &replaced, &replace);
        current = phi.name;
        body.poll();
    }
    single_function(body, &current, "")
}

/// Emits nested walks of a list, two blocks each, and returns the last node.
fn loop_nest(body: &mut Body, mut node: String, depth: usize) -> String {
    let mut open = Vec::new();
    for _ in 0..depth {
        let (entry, header) = (body.block.clone(), body.fresh("loop"));
        body.jump(&header);
        body.start(&header);
        let phi = body.phi(REF, &node, &entry);
        node.clone_from(&phi.name);
        open.push((header, phi));
    }
    for (header, phi) in open.iter().rev() {
        body.poll();
        node = body.load(&node);
        body.close(phi, &node);
        let done = body.fresh("done");
        let more = body.value("cmp", format!("icmp ne {REF} {node}, null"));
        body.branch(&more, header, &done);
        body.start(&done);
    }
    node
}

pub(super) fn loops(size: usize, rng: &mut Rng) -> Vec<String> {
    let (mut body, mut node, mut remaining) = (Body::new(), "%a".to_owned(), size / 2);
    while remaining > 0 {
        let depth = rng.usize(1..=6).min(remaining);
        node = loop_nest(&mut body, node, depth);
        remaining -= depth;
    }
    single_function(body, "%b", "")
}

pub(super) fn nest(size: usize, _: &mut Rng) -> Vec<String> {
    let mut body = Body::new();
    loop_nest(&mut body, "%a".to_owned(), size);
    single_function(body, "%b", "")
}

pub(super) fn switch(size: usize, rng: &mut Rng) -> Vec<String> {
    let mut body = Body::new();
    let initial: Vec<_> = (0..16).map(|field| body.load_field("%a", field)).collect();
    body.jump("dispatch");
    body.start("dispatch");
    let counter = body.phi("i64", "0", "entry");
    let registers = initial.iter().map(|value| body.phi(REF, value, "entry"));
    let registers: Vec<_> = registers.collect();
    let address = body.offset("%b", &counter.name);
    let opcode = body.value("op", format!("load i32, {REF} {address}, align 4"));
    let step = body.value("pc", format!("add i64 {}, 4", counter.name));
    let case = |index| format!("    i32 {index}, label %case{index}\n");
    let cases: String = (0..size).map(case).collect();
    body.emit(format!("switch i32 {opcode}, label %exit [\n{cases}  ]"));

    let mut incoming = vec![Vec::new(); registers.len()];
    for index in 0..size {
        body.start(&format!("case{index}"));
        let result = body.allocate("null");
        body.store(&pick(rng, &registers).name, &result);
        body.jump("next");
        let written = rng.usize(..registers.len());
        for (number, (register, edges)) in registers.iter().zip(&mut incoming).enumerate() {
            let value = if number == written {
                &result
            } else {
                &register.name
            };
            edges.push(format!("[ {value}, %case{index} ]"));
        }
    }
    body.start("next");
    for (register, edges) in registers.iter().zip(incoming) {
        let merged = body.value("phi", format!("phi {REF} {}", edges.join(", ")));
        body.close(register, &merged);
    }
    body.close(&counter, &step);
    body.jump("dispatch");
    body.start("exit");
    single_function(body, "%b", "")
}

pub(super) fn invokes(size: usize, _: &mut Rng) -> Vec<String> {
    let mut body = Body::new();
    for _ in 0..size {
        let normal = body.fresh("cont");
        body.emit(format!(
            "invoke void @rt_poll() to label %{normal} unwind label %catch"
        ));
        body.start(&normal);
    }
    body.touch("%a");
    body.emit("ret void");
    body.start("catch");
    body.value("pad", "landingpad token cleanup");
    single_function(body, "%b", PERSONALITY)
}

pub(super) fn chain(size: usize, _: &mut Rng) -> Vec<String> {
    let (mut body, mut current) = (Body::new(), "%a".to_owned());
    for _ in 0..size {
        current = body.offset(&current, 8);
        body.poll();
    }
    single_function(body, &current, "")
}

fn small_function(header: &str, callees: &[String], table: &str) -> String {
    let mut body = Body::new();
    let object = body.allocate(table);
    for callee in callees {
        body.emit(format!("call void @{callee}()"));
    }
    body.touch(&object);
    body.emit("ret void");
    body.define(format!("{header} {GC}"))
}

pub(super) fn link(size: usize, rng: &mut Rng) -> Vec<String> {
    let module = |index: usize| {
        let shared = rng.choose_multiple(0..64, 3).into_iter();
        let shared: Vec<_> = shared.map(|number| format!("shared.{number}")).collect();
        let next = Vec::from_iter((index + 1 < size).then(|| format!("entry.{}", index + 1)));
        let mut text = format!(
            "{TARGET}{RUNTIME}@state.{index} = internal global i64 {index}\n\
             @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] \
             [{{ i32, ptr, ptr }} {{ i32 65535, ptr @init.{index}, ptr null }}]\n\
             @llvm.used = appending global [1 x ptr] [ptr @state.{index}], section \"llvm.metadata\"\n"
        );
        for name in &shared {
            text += &format!("${name} = comdat any\n");
            text += &small_function(&format!("linkonce_odr void @{name}() comdat"), &[], "null");
        }
        text.extend(next.iter().map(|name| format!("declare void @{name}()\n")));
        let state = format!("@state.{index}");
        text += &small_function(&format!("internal void @init.{index}()"), &shared, &state);
        text + &small_function(&format!("void @entry.{index}()"), &next, "null")
    };
    (0..size).map(module).collect()
}

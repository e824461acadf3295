//! Reclamation, pins, host objects, discarded bodies and function data, through the public API.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tenure::lifetime::{CollectionPolicy, HostObjectError, Kind, Kinds};
use tenure::passes::{Collector, GlobalDce, Linker, Report};
use tenure::strategy::{Config, Registry};
use tenure::{Context, Pipeline};
use tenure_core::ir::{Constant, ConstantKind, Definition, FunctionData, GlobalId, ModuleId, Type};

mod support;
use support::{Scratch, assert_contains};

fn parse(text: &str) -> (Pipeline, ModuleId) {
    let mut pipeline = Pipeline::new().unwrap();
    let module = pipeline.parse("test.ll", text).unwrap();
    (pipeline, module)
}

fn find<const N: usize>(context: &Context, module: ModuleId, names: [&str; N]) -> [GlobalId; N] {
    names.map(|name| context.find_global(module, name).unwrap())
}

fn printed(pipeline: &mut Pipeline, module: ModuleId) -> String {
    let mut text = Vec::new();
    pipeline.print(module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// An integer, a struct of it and an array of that.
fn nest(context: &Context) -> [Constant; 3] {
    let int = context.int(Type::I64, 7);
    let record = context.aggregate(context.struct_type(&[Type::I64]), &[int]);
    let array_type = context.array_type(context.constant(record).ty, 1);
    [int, record, context.aggregate(array_type, &[record])]
}

#[test]
fn a_sweep_frees_the_chosen_kinds_that_nothing_else_needs() {
    let only = |kind| Kinds::NONE.with(kind);
    for (kinds, survivors) in [
        (Kinds::ALL, [false, false, false]),
        (only(Kind::Arrays), [true, true, false]),
        (only(Kind::Arrays).with(Kind::Structs), [true, false, false]),
        (Kinds::ALL.without(Kind::Structs), [true, true, false]),
        (Kinds::ALL.without(Kind::Arrays), [true, true, true]),
    ] {
        let mut context = Context::default();
        let handles = nest(&context);
        let freed = context.reclaim(kinds).constants;
        assert_eq!(
            handles.map(|it| context.try_constant(it).is_ok()),
            survivors
        );
        assert_eq!(freed + context.census().constants, 3);
    }
}

#[test]
fn a_pin_protects_a_handle_and_its_parts_until_it_is_dropped() {
    let mut context = Context::default();
    let [_, record, array] = nest(&context);
    let array_type = context.constant(array).ty;
    let pins = [context.pin(record), context.pin(array_type)];
    assert_eq!(context.reclaim(Kinds::ALL).total(), 1);
    drop(pins);
    let freed = context.reclaim(Kinds::ALL);
    assert_eq!((freed.constants, freed.types), (2, 2));
}

#[test]
fn stale_and_foreign_handles_fail_even_when_their_slot_is_in_use() {
    let mut context = Context::default();
    let [freed, record, _] = nest(&context);
    let freed_type = context.constant(record).ty;
    context.reclaim(Kinds::ALL);
    let [foreign, ..] = nest(&Context::default());
    assert_eq!(nest(&context)[0].index(), freed.index());

    let assert_stale = |usage: &dyn Fn()| {
        let panic = catch_unwind(AssertUnwindSafe(usage)).unwrap_err();
        assert_contains(panic.downcast_ref::<String>().unwrap(), "stale handle");
    };
    for handle in [freed, foreign] {
        assert!(context.try_constant(handle).is_err());
        assert_stale(&|| _ = context.as_int(handle));
        assert_stale(&|| _ = context.aggregate(Type::PTR, &[handle]));
        assert_stale(&|| _ = context.pin(handle));
    }
    assert_stale(&|| _ = context.type_kind(freed_type));
}

#[test]
fn a_chain_of_a_hundred_thousand_constants_needs_no_stack() {
    let (mut pipeline, module) = parse("@a = internal global i8 0\n@b = internal global i8 0");
    let context = pipeline.context_mut();
    let [a, b] = find(context, module, ["a", "b"]);
    let wrap = |inner, _| {
        context.intern_constant(Type::PTR, ConstantKind::Keyword("no_cfi".into()), &[inner])
    };
    let _chain = context.keep((0..100_000).fold(context.address_of(a), wrap));
    context
        .replace_all_uses(&[(context.address_of(a), context.address_of(b))])
        .unwrap();
    assert_eq!(pipeline.collect().constants, 100_001);
    assert_eq!(pipeline.context().module(module).globals(), [b]);
}

#[test]
fn a_replacement_must_keep_the_type() {
    let mut context = Context::default();
    let pair = (context.int(Type::I8, 1), context.int(Type::I64, 1));
    let error = context.replace_all_uses(&[pair]).unwrap_err();
    assert_contains(
        &error.to_string(),
        "`i8` cannot be replaced by one of type `i64`",
    );
}

#[test]
fn one_host_object_has_one_global_and_outlives_the_sweep() {
    let (mut pipeline, module) = parse("@a = internal global i8 0\n@b = global i8 0");
    let context = pipeline.context_mut();
    let [a, b] = find(context, module, ["a", "b"]);
    let object = Arc::new("a value");
    assert_eq!(context.attach_host_object(a, object.clone()), Ok(()));
    assert_eq!(context.attach_host_object(a, object.clone()), Ok(()));
    assert_eq!(
        context.attach_host_object(b, object.clone()),
        Err(HostObjectError::Owned(a))
    );
    assert_eq!(
        context.attach_host_object(a, Arc::new(1)),
        Err(HostObjectError::Occupied)
    );

    let removed = context.remove_unreachable(module, |_, global| global == b);
    context.reclaim(Kinds::ALL);
    assert_eq!(
        (context.owner_of(&object), Arc::strong_count(&object)),
        (None, 2)
    );
    drop(removed);
    assert_eq!(Arc::strong_count(&object), 1);
}

const CALLER: &str = r#"
$f = comdat any
@data = internal global i8 0
@other = global i8 0
declare i32 @personality(...)
define internal void @f() comdat gc "statepoint-example" personality ptr @personality {
  store i8 1, ptr @data
  ret void
}
define ptr addrspace(1) @caller(ptr addrspace(1) %object) gc "statepoint-example" {
  call void @f()
  ret ptr addrspace(1) %object
}"#;

#[test]
fn nothing_undoes_what_a_discarded_body_keeps_alive() {
    let (mut pipeline, module) = parse(CALLER);
    let context = pipeline.context_mut();
    let [f, data, other, caller] = find(context, module, ["f", "data", "other", "caller"]);
    assert!(context.discard_body(f) && !context.discard_body(f));
    context
        .replace_all_uses(&[(context.address_of(data), context.address_of(other))])
        .unwrap();
    context.global_mut(f).as_function_mut().unwrap().definition = Definition::Absent;
    pipeline.run_pass(module, &GlobalDce).unwrap();
    assert_eq!(pipeline.collect().globals, 0);
    assert!(pipeline.context().is_discarded(f) && pipeline.context().try_global(data).is_ok());

    let context = pipeline.context_mut();
    context
        .global_mut(caller)
        .as_function_mut()
        .unwrap()
        .definition = Definition::Absent;
    pipeline.collect();
    assert_eq!(pipeline.context().module(module).globals(), [other]);
}

#[test]
fn a_discarded_function_is_printed_as_a_declaration_and_may_collect() {
    let (mut pipeline, module) = parse(CALLER);
    let [f] = find(pipeline.context(), module, ["f"]);
    pipeline.context_mut().discard_body(f);
    for pass in tenure::passes::builtin_passes() {
        pipeline.run_pass(module, &*pass).unwrap();
    }
    pipeline.lower(module).unwrap();
    let text = printed(&mut pipeline, module);
    assert_contains(&text, "declare void @f() gc \"statepoint-example\"\n");
    assert_contains(&text, "gc.relocate");
}

#[test]
fn an_alias_of_a_discarded_function_cannot_be_printed() {
    let (mut pipeline, module) = parse(&format!("{CALLER}\n@name = alias void (), ptr @f"));
    let [f] = find(pipeline.context(), module, ["f"]);
    pipeline.context_mut().discard_body(f);
    let error = pipeline.print(module, Vec::new()).unwrap_err();
    assert_contains(&error.to_string(), "discarded");
}

#[test]
fn personality_users_merge_when_one_personality_replaces_another() {
    let (mut pipeline, module) = parse(
        "declare i32 @p(...)\ndeclare i32 @q(...)
         define void @f() personality ptr @p { ret void }
         define void @g() prefix ptr @p personality ptr @q { ret void }
         define void @h() personality ptr addrspace(1) addrspacecast (ptr @p to ptr addrspace(1)) { ret void }",
    );
    let context = pipeline.context_mut();
    let [p, q, g] = find(context, module, ["p", "q", "g"]);
    let users = |context: &Context| [p, q].map(|it| context.personality_users(it).count());
    assert_eq!(users(context), [2, 1]);
    context
        .replace_all_uses(&[(context.address_of(p), context.address_of(q))])
        .unwrap();
    assert_eq!(users(context), [0, 3]);
    assert_eq!(
        context.function_data(g, FunctionData::Prefix),
        Some(context.address_of(q))
    );
    context.set_function_data(g, FunctionData::Personality, None);
    assert_eq!(users(context), [0, 2]);
}

#[test]
fn a_library_supplies_only_what_is_missing_and_named() {
    let (mut pipeline, module) = parse("declare void @declared()\ndefine void @own() { ret void }");
    let library = "@state = global i8 0
        define hidden void @hook() { store i8 1, ptr @state  call void @own()  ret void }
        define void @declared() { ret void }
        define void @own() { unreachable }
        define void @unneeded() { ret void }";
    let library = pipeline.parse("hooks.ll", library).unwrap();
    let (mut linker, mut report) = (Linker::new(module), Report::default());
    assert!(linker.add_library(
        pipeline.context_mut(),
        library,
        "hooks.ll",
        &["hook"],
        &mut report
    ));
    linker.finish(pipeline.context_mut(), &mut report);
    let text = printed(&mut pipeline, module);
    for part in [
        "@state = weak_odr global",
        "internal void @hook()",
        "internal void @declared()",
    ] {
        assert_contains(&text, part);
    }
    assert!(
        !text.contains("unneeded") && !text.contains("unreachable"),
        "{text}"
    );
}

#[test]
fn a_full_collection_in_the_middle_of_a_link_loses_nothing() {
    let (mut pipeline, program) = parse("");
    let (mut linker, mut report) = (Linker::new(program), Report::default());
    for number in 0..3 {
        let part = format!(
            "@list = appending global [1 x ptr] [ptr @v]\n@v = internal global i32 {number}
             !llvm.module.flags = !{{!0}}\n!0 = !{{i32 5, !\"all\", !{{i32 {number}}}}}"
        );
        let part = pipeline.parse("part.ll", part).unwrap();
        assert!(linker.add(pipeline.context_mut(), part, "part.ll", &mut report));
        assert_eq!(pipeline.collect().globals, 0);
    }
    linker.finish(pipeline.context_mut(), &mut report);
    let text = printed(&mut pipeline, program);
    assert_contains(&text, "[ptr @v, ptr @v.1, ptr @v.2]");
    assert_contains(&text, "!{i32 0, i32 1, i32 2}");
}

fn policy(keys: &str) -> CollectionPolicy {
    let text = format!("[collection]\n{keys}");
    Config::parse(text, "tenure.toml", Registry::default())
        .unwrap()
        .collection
}

/// The numbers of live constants at which collections run, while a hundred are added.
fn collection_points(keys: &str) -> Vec<i64> {
    let (mut context, mut collector) = (Context::default(), Collector::new(policy(keys)));
    let mut pins = Vec::new();
    let collects = |&number: &i64| {
        pins.push(context.pin(context.int(Type::I64, number)));
        collector.collect_if_due(&mut context).is_some()
    };
    (1..=100).filter(collects).collect()
}

#[test]
fn growth_triggers_collections_as_the_table_says() {
    let empty = Context::default().census().total() as i64;
    let sizes = |keys| Vec::from_iter(collection_points(keys).iter().map(|at| at + empty));
    assert_eq!(sizes("min-growth = 25"), [25, 50, 100]);
    assert_eq!(
        sizes("min-growth = 25\ngrowth-percent = 0"),
        [25, 50, 75, 100]
    );
    assert_eq!(sizes("min-growth = 25\nenabled = false"), [0; 0]);
}

#[test]
fn the_table_says_what_a_collection_frees() {
    let freed = |keys| {
        let (mut pipeline, _) = parse("@dead = internal global [1 x i8] [i8 1]");
        let context = pipeline.context_mut();
        let outcome = Collector::new(policy(keys)).collect(context);
        (outcome.globals, outcome.constants)
    };
    assert_eq!(freed(""), (1, 3));
    assert_eq!(freed("release = [\"arrays\"]"), (1, 1));
    assert_eq!(freed("globals = false"), (0, 0));
}

#[test]
fn linking_frees_the_addresses_of_repeated_declarations_at_once() {
    let scratch = Scratch::new();
    let file = scratch.write("a.ll", "declare void @f()\n@v = weak global ptr @f");
    let sizes = [2, 20].map(|copies| {
        let mut pipeline = Pipeline::new().unwrap();
        let program = pipeline.link(vec![&file; copies]).unwrap();
        assert_contains(&printed(&mut pipeline, program), "weak global ptr @f");
        pipeline.context_mut().reclaim(Kinds::ALL).constants
    });
    assert_eq!(sizes, [0, 0]);
}

#[test]
fn link_shows_its_collections_and_they_do_not_change_the_output() {
    let scratch = Scratch::new();
    scratch.write("a.ll", "@v = weak global i32 1");
    scratch.write("b.ll", "@v = weak global i32 2");
    let plain = scratch.tenure(&["link", "a.ll", "b.ll"]).success();
    scratch.write(
        "tenure.toml",
        "[collection]\nmin-growth = 1\ngrowth-percent = 0",
    );
    let outcome = scratch
        .tenure(&["link", "a.ll", "b.ll", "--stats"])
        .with_status(0);
    assert_eq!(outcome.stdout, plain);
    assert_contains(&outcome.stderr, "collections: 2");
    assert_contains(
        &outcome.stderr,
        "constants freed: min 0, median 0.5, mean 0.5, max 1, sum 1",
    );
    let outcome = scratch.tenure(&["link", "a.ll", "b.ll", "--stats", "--format=json"]);
    assert_contains(&outcome.stderr, r#""runs":2"#);
}

#[test]
fn a_session_stops_growing_under_every_strategy() {
    let function = |number: usize, strategy: &str| {
        format!(
            r#"%T.{number} = type {{ [{number} x i8] }}
            @v = internal global %T.{number} zeroinitializer
            declare void @collects(ptr)
            define internal void @f(ptr addrspace(1) %object) gc "{strategy}" {{
              call void @collects(ptr @v) "note"="{number}", !note !{{i64 {number}}}
              store ptr addrspace(1) %object, ptr addrspace(1) %object
              ret void
            }}"#
        )
    };
    let scratch = Scratch::new();
    let every_kind = Vec::<Kind>::from(Kinds::ALL);
    let config = format!("collection.release = {}", serde_json::json!(every_kind));
    let config = scratch.write("tenure.toml", config);
    for strategy in Registry::linked().unwrap().names() {
        let mut pipeline = Pipeline::with_config(&config).unwrap();
        let session = pipeline.context_mut().add_module();
        let sizes = [100, 200, 300].map(|round| {
            for number in round..round + 5 {
                let module = pipeline.parse("f", function(number, strategy)).unwrap();
                pipeline.lower(module).unwrap();
                let [f] = find(pipeline.context(), module, ["f"]);
                pipeline.context_mut().discard_body(f);
                let _pin = pipeline.context().pin(f);
                pipeline.link_into(session, module).unwrap();
            }
            pipeline.collect();
            let module = pipeline.context().module(session);
            let lists = (module.assembly.len(), module.types.len());
            (lists, pipeline.context().census())
        });
        assert_eq!(sizes, [sizes[0]; 3], "{strategy}");
    }
}

//! The library in the hands of a hurried caller.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, Builder, Call, Global, GlobalId, ModuleId, Type};
use tenure::passes::{Pass, Report};
use tenure::strategy::{
    GcStrategy, InteriorPointers, NoOptions, Plugin, Registry, StrategyError, StrategySpec,
};
use tenure::{Context, Error, Pipeline};

const GOOD: &str = r#"declare void @collect()

define ptr addrspace(1) @keep(ptr addrspace(1) %object) gc "statepoint-example" {
  call void @collect()
  ret ptr addrspace(1) %object
}
"#;

const DUBIOUS: &str = r#"define ptr addrspace(1) @field(ptr addrspace(1) %object) gc "lax" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  ret ptr addrspace(1) %field
}
"#;

struct Named(&'static str, fn(&mut Context, ModuleId, &mut Report));

impl Pass for Named {
    fn name(&self) -> &'static str {
        self.0
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        self.1(context, module, report)
    }
}

const IDLE: Named = Named("idle", |_, _, _| {});

struct Panicking(StrategySpec);

impl Plugin for Panicking {
    const NAME: &str = "panicking";
    const SUMMARY: &str = "Panics when it is asked about a call";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

impl GcStrategy for Panicking {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn may_collect(&self, _: &Call) -> bool {
        panic!("a bug in the plugin")
    }
}

tenure::register_plugin!(Panicking);

fn pipeline() -> Pipeline {
    let mut lax = StrategySpec::default();
    lax.address_spaces = vec![1];
    lax.interior_pointers = InteriorPointers::Warn;
    let mut registry = Registry::linked().unwrap();
    registry.add_spec("lax", lax).unwrap();
    Pipeline::with_registry(registry)
}

fn parsed(text: &str) -> (Pipeline, ModuleId) {
    let mut pipeline = pipeline();
    let module = pipeline.parse("input.ll", text).unwrap();
    (pipeline, module)
}

/// Checks that every step refuses the module for this reason, and that others are none the worse.
fn assert_refused(pipeline: &mut Pipeline, module: ModuleId, reason: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out");
    let other = pipeline.parse("other.ll", GOOD).unwrap();
    for outcome in [
        pipeline.verify_structure(module),
        pipeline.verify(module),
        pipeline.lower(module),
        pipeline.explain(module).map(drop),
        pipeline.check_lowered(module),
        pipeline.run_pass(module, &IDLE),
        pipeline.print(module, io::sink()),
        pipeline.write(module, &file),
        pipeline.write_bitcode(module, &file),
        pipeline.link_into(module, other),
        pipeline.link_into(other, module),
    ] {
        let error = outcome.unwrap_err();
        assert!(matches!(error, Error::Spoiled(_) | Error::Stale(_)));
        assert!(error.to_string().contains(reason), "{error}");
    }
    assert!(!file.exists());
    pipeline.collect();
    pipeline.lower(other).unwrap();
    pipeline.print(other, io::sink()).unwrap();
    pipeline.context_mut().remove_module(module);
}

#[test]
fn a_failed_lowering_spoils_the_module() {
    let (mut pipeline, module) = parsed(DUBIOUS);
    pipeline.deny("warnings").unwrap();
    assert!(matches!(pipeline.lower(module), Err(Error::Invalid(_))));
    assert_refused(&mut pipeline, module, "`lower` failed");
}

#[test]
fn a_failed_verification_does_not() {
    let (mut pipeline, module) = parsed(DUBIOUS);
    pipeline.deny("warnings").unwrap();
    assert!(matches!(pipeline.verify(module), Err(Error::Invalid(_))));
    pipeline.allow("warnings").unwrap();
    pipeline.lower(module).unwrap();
}

#[test]
fn a_plugins_panic_spoils_the_module() {
    let (mut pipeline, module) = parsed(&GOOD.replace("statepoint-example", "panicking"));
    assert!(catch_unwind(AssertUnwindSafe(|| pipeline.lower(module))).is_err());
    assert_refused(&mut pipeline, module, "`lower` panicked");
}

#[test]
fn a_panic_while_the_bodies_are_lent_spoils_the_module() {
    let (mut pipeline, module) = parsed(GOOD);
    let pass = Named("hasty", |context, module, _| {
        let functions = context.module(module).globals().to_vec();
        context.update_bodies(&functions, |_, _, _| panic!("a bug in the pass"));
    });
    assert!(catch_unwind(AssertUnwindSafe(|| pipeline.run_pass(module, &pass))).is_err());
    assert_refused(&mut pipeline, module, "`hasty` panicked");
}

#[test]
fn a_failed_pass_spoils_the_module() {
    let (mut pipeline, module) = parsed(GOOD);
    let pass = Named("picky", |_, _, report| {
        report.diagnostics.push(Diagnostic::error("picky/no", "no"));
    });
    assert!(pipeline.run_pass(module, &pass).is_err());
    assert_refused(&mut pipeline, module, "`picky` failed");
}

#[test]
fn a_pass_that_breaks_the_ir_is_named() {
    let (mut pipeline, module) = parsed(GOOD);
    let pass = Named("careless", |context, module, _| {
        let functions = context.module(module).globals().to_vec();
        context.update_bodies(&functions, |_, _, body| {
            body.remove(body.last(body.entry().unwrap()).unwrap());
        });
    });
    let error = pipeline.run_pass(module, &pass).unwrap_err().to_string();
    let expected = "input.ll:4:3: error[invalid-block]: the pass `careless` broke the IR: ";
    assert!(error.starts_with(expected), "{error}");
    assert_refused(&mut pipeline, module, "`careless` failed");
}

#[test]
fn a_pass_is_not_blamed_for_its_input() {
    let (mut pipeline, module) = parsed("define i32 @f() {\n  ret void\n}");
    let error = pipeline.run_pass(module, &IDLE).unwrap_err().to_string();
    assert!(error.starts_with("input.ll:2") && !error.contains("idle"));
}

#[test]
fn a_removed_module_and_another_pipelines_are_errors() {
    let (mut pipeline, module) = parsed(GOOD);
    assert_refused(&mut parsed(GOOD).0, module, "another context");
    pipeline.context_mut().remove_module(module);
    assert_refused(&mut pipeline, module, "was freed");
}

#[test]
fn a_refused_link_leaves_both_modules_usable() {
    let (mut pipeline, module) = parsed(GOOD);
    let twin = pipeline.parse("twin.ll", GOOD).unwrap();
    let (itself, clash) = (
        pipeline.link_into(module, module),
        pipeline.link_into(module, twin),
    );
    assert!(matches!(itself, Err(Error::Usage(_))));
    assert!(matches!(clash, Err(Error::Invalid(_))));
    pipeline.lower(module).unwrap();
    pipeline.lower(twin).unwrap();
}

#[test]
fn each_warning_is_given_once_for_each_module() {
    let mut pipeline = pipeline();
    for _ in 0..2 {
        let module = pipeline.parse("input.ll", DUBIOUS).unwrap();
        pipeline.verify(module).unwrap();
        pipeline.lower(module).unwrap();
        assert_eq!(pipeline.take_warnings().len(), 1);
    }
}

#[test]
fn a_warning_that_was_given_can_still_be_denied() {
    let (mut pipeline, module) = parsed(DUBIOUS);
    pipeline.verify(module).unwrap();
    pipeline.deny("warnings").unwrap();
    assert!(pipeline.lower(module).is_err());
}

/// Adds `void @built()`, with whatever `fill` puts before its `ret`.
fn build(context: &mut Context, module: ModuleId, fill: impl FnOnce(&mut Builder)) -> GlobalId {
    let function = Global::function("built", context.function_type(Type::VOID, &[]));
    let function = context.add_global(module, function).unwrap();
    let mut body = Body::new(&[]);
    let mut builder = Builder::new(context, &mut body);
    let entry = builder.block("entry");
    fill(builder.at_end(entry));
    builder.ret(None);
    context.define_function(function, body, None);
    function
}

#[test]
fn another_contexts_type_is_an_error() {
    // The two contexts give their types the same indices.
    let (mut other, _) = parsed(GOOD);
    let foreign = other.context_mut().int_type(7);
    let uses: [fn(&mut Builder, Type); 2] = [
        |builder, ty| _ = builder.alloca(ty),
        |builder, ty| {
            let address = builder.zero(Type::PTR);
            builder.load(ty, address);
        },
    ];
    for make_use in uses {
        let (mut pipeline, module) = parsed(GOOD);
        assert_eq!(pipeline.context().int_type(9).index(), foreign.index());
        build(pipeline.context_mut(), module, |it| make_use(it, foreign));
        for outcome in [pipeline.print(module, io::sink()), pipeline.lower(module)] {
            let error = outcome.unwrap_err().to_string();
            assert!(
                error.starts_with("`@built` holds a stale handle"),
                "{error}"
            );
        }
    }
}

#[test]
fn another_contexts_strategy_name_is_an_error() {
    let (mut pipeline, module) = parsed(GOOD);
    let foreign = Context::default().gc_name("shadow-stack");
    let context = pipeline.context_mut();
    assert_eq!(
        context.strategy(foreign).err(),
        Some(&StrategyError::ForeignName)
    );
    let function = context.find_global(module, "keep").unwrap();
    context.global_mut(function).as_function_mut().unwrap().gc = Some(foreign);
    assert!(matches!(
        pipeline.lower(module),
        Err(Error::StaleContents(_))
    ));
}

#[test]
fn a_call_of_another_modules_function_is_an_error() {
    let (mut pipeline, module) = parsed("");
    let other = pipeline.parse("other.ll", GOOD).unwrap();
    let context = pipeline.context_mut();
    let callee = context.find_global(other, "collect").unwrap();
    build(context, module, |builder| _ = builder.call(callee, &[]));
    let error = pipeline.verify(module).unwrap_err().to_string();
    assert!(error.contains("`@collect` is in another module"), "{error}");

    pipeline.context_mut().remove_module(other);
    assert!(matches!(
        pipeline.verify(module),
        Err(Error::StaleContents(_))
    ));
}

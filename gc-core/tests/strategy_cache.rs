//! Registration, and each context's own instances.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;
use std::{ptr, thread};

use tenure_core::ir::{Global, Type};
use tenure_core::strategy::{GcStrategy, NoOptions, Plugin, Registry, StrategyError, StrategySpec};
use tenure_core::{Context, register_plugin};

static MADE: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];
thread_local!(static DROPPED: Cell<usize> = const { Cell::new(0) });

/// Counts its instances. Each test has a counter of its own, since tests run at once.
struct Counted<const COUNTER: usize>(StrategySpec);

impl<const COUNTER: usize> GcStrategy for Counted<COUNTER> {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }
}

impl<const COUNTER: usize> Drop for Counted<COUNTER> {
    fn drop(&mut self) {
        DROPPED.set(DROPPED.get() + 1);
    }
}

impl<const COUNTER: usize> Plugin for Counted<COUNTER> {
    const NAME: &str = "counted";
    const SUMMARY: &str = "Counts its instances";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        Ok(in_space(1))
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        MADE[COUNTER].fetch_add(1, SeqCst);
        // Slow, so that racing threads arrive while it is being made.
        thread::sleep(Duration::from_millis(5));
        Self(spec)
    }
}

register_plugin!(Counted<3>);

fn in_space(space: u32) -> StrategySpec {
    let mut spec = StrategySpec::default();
    spec.address_spaces = vec![space];
    spec
}

fn registry<const COUNTER: usize>() -> Registry {
    let mut registry = Registry::default();
    registry.add_plugin::<Counted<COUNTER>>().unwrap();
    registry
}

fn instance_address(context: &Context) -> usize {
    let strategy = context.strategy(context.gc_name("counted")).unwrap();
    ptr::from_ref(strategy).addr()
}

#[test]
fn racing_threads_share_one_instance() {
    const THREADS: usize = 8;
    for round in 1..=10 {
        let (context, start) = (Context::new(registry::<0>()), Barrier::new(THREADS));
        let look_up = || {
            start.wait();
            instance_address(&context)
        };
        let addresses = thread::scope(|scope| {
            [(); THREADS]
                .map(|()| scope.spawn(look_up))
                .map(|racer| racer.join().unwrap())
        });
        assert_eq!(addresses, [addresses[0]; THREADS]);
        assert_eq!(MADE[0].load(SeqCst), round);
    }
}

#[test]
fn each_context_makes_its_own_instance_on_first_use() {
    let registry = Arc::new(registry::<1>());
    let (first, second) = (Context::new(registry.clone()), Context::new(registry));
    assert_eq!(MADE[1].load(SeqCst), 0);
    assert_ne!(instance_address(&first), instance_address(&second));
    assert_eq!(MADE[1].load(SeqCst), 2);
}

#[test]
fn an_instance_is_dropped_with_its_context() {
    let registry = Arc::new(registry::<2>());
    let context = Context::new(registry.clone());
    instance_address(&context);
    let before = DROPPED.get();
    drop(context);
    assert_eq!(DROPPED.get(), before + 1);
}

#[test]
fn one_line_registers_a_plugin_and_a_name_is_taken_once() {
    let mut registry = Registry::linked().unwrap();
    registry.add_spec("another", in_space(2)).unwrap();
    assert_eq!(Vec::from_iter(registry.names()), ["another", "counted"]);

    let duplicate = Err(StrategyError::Duplicate("counted".to_owned()));
    assert_eq!(registry.add_plugin::<Counted<3>>(), duplicate);
    assert_eq!(registry.add_spec("counted", in_space(2)), duplicate);
}

#[test]
fn functions_find_their_strategy_by_name() {
    let mut registry = Registry::default();
    registry.add_spec("one", in_space(1)).unwrap();
    registry.add_spec("two", in_space(2)).unwrap();
    let mut context = Context::new(registry);
    let module = context.add_module();
    let ty = context.function_type(Type::VOID, &[]);
    let spaces = [Some("two"), None, Some("one"), Some("two")].map(|name| {
        let mut function = Global::function("", ty);
        function.as_function_mut().unwrap().gc = name.map(|name| context.gc_name(name));
        let function = context.add_global(module, function).unwrap();
        let strategy = context.strategy_of(function).unwrap();
        strategy.map(|strategy| strategy.spec().address_spaces[0])
    });
    assert_eq!(spaces, [Some(2), None, Some(1), Some(2)]);
    assert_eq!(
        context.strategies_used(module),
        ["two", "one"].map(|name| context.gc_name(name))
    );
}

#[test]
fn an_unknown_name_gets_near_matches_and_the_linker_hint() {
    let context = Context::new(Registry::linked().unwrap());
    let found = |name: &[u8]| {
        context
            .strategy(context.gc_name(name))
            .err()
            .unwrap()
            .to_diagnostic()
    };
    assert_eq!(
        found(b"Cuonted").message,
        "unknown strategy `Cuonted`; did you mean `counted`?"
    );
    assert_eq!(
        found(b"\xFFother").message,
        "unknown strategy `\u{FFFD}other`"
    );
    assert!(found(b"other").help.unwrap().contains("use plugin as _;"));
}

#[test]
fn a_contradictory_strategy_is_never_handed_out() {
    let mut registry = Registry::default();
    registry
        .add_spec("spaceless", StrategySpec::default())
        .unwrap();
    let context = Context::new(registry);
    let error = context
        .strategy(context.gc_name("spaceless"))
        .err()
        .unwrap();
    assert!(error.to_string().contains("address-spaces"), "{error}");
}

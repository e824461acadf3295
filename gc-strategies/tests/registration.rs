//! Naming a crate is enough to register its plugins. The test script runs this in debug, release
//! and LTO builds.

use tenure_core::Context;
use tenure_core::strategy::Registry;
use tenure_strategies as _;

#[test]
fn every_plugin_of_a_crate_that_is_only_named_is_found() {
    let context = Context::new(Registry::linked().unwrap());
    let names = Vec::from_iter(context.registry().names());
    let expected = "card-marking conservative coreclr erlang load-barrier ocaml satb shadow-stack \
                    statepoint-example";
    assert_eq!(names.join(" "), expected);
    for name in names {
        assert!(context.strategy(context.gc_name(name)).is_ok(), "{name}");
    }
}

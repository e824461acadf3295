//! Naming a crate is enough to register its plugins. The test script runs this in debug, release
//! and LTO builds.

use tenure_core::Context;
use tenure_core::strategy::Registry;
use tenure_strategies as _;

#[test]
fn every_plugin_of_a_crate_that_is_only_named_is_found() {
    let context = Context::new(Registry::linked().unwrap());
    let names = Vec::from_iter(context.registry().names());
    let expected = "boehm card-marking conservative coreclr erlang load-barrier mmtk \
                    mmtk-generational ocaml satb shadow-stack statepoint-example stress";
    assert_eq!(names.join(" "), expected);
    for name in names {
        assert!(context.strategy(context.gc_name(name)).is_ok(), "{name}");
    }
}

//! The reason for the hint in the unknown-strategy error. This program depends on
//! `tenure-strategies`, but never names it.

#[test]
fn the_plugins_of_a_crate_that_no_source_names_are_lost() {
    let registry = tenure_core::strategy::Registry::linked().unwrap();
    assert_eq!(registry.names().count(), 0);
}

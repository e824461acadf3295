//! The flags that a builder gives to accesses.

use tenure_core::Context;
use tenure_core::ir::{Body, Builder, Type, Value};

#[test]
fn an_access_is_atomic_and_volatile_once_in_any_order() {
    for steps in [
        &["atomic", "volatile"][..],
        &["volatile", "atomic"],
        &["volatile", "atomic", "volatile"],
    ] {
        let (context, mut body) = (Context::default(), Body::new(&[Type::PTR]));
        let mut builder = Builder::new(&context, &mut body);
        let load = builder.load(Type::I64, Value::param(0));
        for &step in steps {
            match step {
                "atomic" => builder.make_atomic(load, "monotonic", 8),
                _ => builder.make_volatile(load),
            }
        }
        let details = context.details(body.details(load.as_inst().unwrap()));
        assert_eq!(details.flags, "atomic volatile", "{steps:?}");
    }
}

//! What global DCE keeps for a strategy that the context lacks.

use tenure_core::Context;
use tenure_core::ir::{Body, Linkage, Type};
use tenure_core::pass::{Pass, Report};
use tenure_link::GlobalDce;

#[test]
fn every_function_with_the_type_of_a_hook_is_kept() {
    let mut context = Context::default();
    let (module, object) = (context.add_module(), context.pointer_type(1));
    let functions: [(&str, Type, &[Type]); 7] = [
        ("poll", Type::VOID, &[Type::I64]),
        (
            "copy_from",
            Type::VOID,
            &[object, object, object, object, Type::I64],
        ),
        ("add_roots", Type::VOID, &[Type::PTR, Type::I64, Type::I64]),
        ("unpin", Type::VOID, &[Type::PTR]),
        ("size", Type::I64, &[Type::I32]),
        ("allocate", object, &[Type::I32]),
        ("no_hook", Type::I32, &[]),
    ];
    for (name, result, params) in functions {
        let id = context.declare_function(module, name, context.function_type(result, params));
        context.define_function(id, Body::new(params), None).linkage = Linkage::Internal;
    }
    let user = context.declare_function(module, "user", context.function_type(Type::VOID, &[]));
    context.define_function(user, Body::new(&[]), Some("unheard-of"));

    GlobalDce.run(&mut context, module, &mut Report::default());
    for (name, ..) in functions {
        let is_kept = context.find_global(module, name).is_some();
        assert_eq!(is_kept, name != "no_hook", "{name}");
    }
}

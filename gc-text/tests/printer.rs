//! Printing IR that the reader would never make.

mod support;

use std::io;

use support::{print, read, reprint};
use tenure_core::Context;
use tenure_core::ir::{Body, Global, Inst, LocalName, ModuleId, Type, TypeKind};

/// Reads `text`, and changes its function `@f`, given that function's instructions.
fn edited(text: &str, edit: impl FnOnce(&mut Body, &[Inst])) -> (Context, ModuleId) {
    let (mut context, module) = read(text).unwrap();
    let function = context.find_global(module, "f").unwrap();
    let body = context.global_mut(function).body_mut().unwrap();
    let insts: Vec<_> = body.all_insts().collect();
    edit(body, &insts);
    (context, module)
}

#[test]
fn hints_avoid_exact_names_and_each_other() {
    let text = "define void @f(i8 %x.1, i8 %\"a b.3\") {
        freeze i8 0 freeze i8 1 freeze i8 2 %x.4 = freeze i8 3 freeze i8 4 ret void }";
    let (context, module) = edited(text, |body, insts| {
        for (&inst, hint) in insts.iter().zip(["x", "a b", "x"]) {
            body.set_name(inst, LocalName::Hint(hint.as_bytes()));
        }
    });
    let expected = "\
define void @f(i8 %x.1, i8 %\"a b.3\") {
  %x.2 = freeze i8 0
  %\"a b.5\" = freeze i8 1
  %x.6 = freeze i8 2
  %x.4 = freeze i8 3
  %1 = freeze i8 4
  ret void
}
";
    assert_eq!(print(&context, module), expected);
}

#[test]
fn debug_info_forgets_a_removed_value() {
    let text = "define void @f(i8 %a) { %x = freeze i8 %a
        #dbg_value(i8 %x) #dbg_value(!DIArgList(i8 %a, i8 %x)) ret void }";
    let (context, module) = edited(text, |body, insts| body.remove(insts[0]));
    let printed = print(&context, module);
    assert!(printed.contains("#dbg_value(i8 poison)"), "{printed}");
    assert!(printed.contains("(i8 %a, i8 poison)"), "{printed}");
}

#[test]
fn any_other_use_of_a_removed_value_is_an_error() {
    let text = "define i8 @f() { %x = freeze i8 0 ret i8 %x }";
    let (context, module) = edited(text, |body, insts| body.remove(insts[0]));
    let error = tenure_text::print(&context, module, &mut io::sink()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot print `@f`: `%x` is used, but was removed"
    );
}

#[test]
fn the_address_of_a_block_follows_the_block() {
    let text = "@g = global [2 x ptr] [ptr blockaddress(@f, %2), ptr blockaddress(@f, %3)]
        define void @f() { %1 = freeze i8 0 ret void 2: ret void 3: ret void }";
    let (context, module) = edited(text, |body, insts| {
        body.remove(insts[0]);
        body.remove_block(body.block_of(insts[2]).unwrap());
    });
    let printed = print(&context, module);
    let addresses = "[ptr inttoptr (i32 1 to ptr), ptr blockaddress(@f, %1)]";
    assert!(printed.contains(addresses), "{printed}");
}

#[test]
fn structs_are_found_and_get_distinct_names() {
    let (mut context, module) = read("%T = type { i8 }\n%T.0 = type {}\n%7 = type {}").unwrap();
    for (name, numbered) in [("T", false), ("7", true)] {
        let ty = context.intern_type(&TypeKind::Named {
            name: name.as_bytes().into(),
            numbered,
            body: Some(context.struct_type(&[Type::I64])),
        });
        context
            .add_global(module, Global::variable("", ty, None))
            .unwrap();
    }
    let expected = "\
%T = type { i8 }
%T.0 = type {}
%0 = type {}
%T.1 = type { i64 }
%1 = type { i64 }

@0 = external global %T.1
@1 = external global %1
";
    assert_eq!(print(&context, module), expected);
    assert_eq!(reprint(expected).unwrap(), expected);
}

#[test]
fn keywords_are_put_in_the_order_that_llvm_needs() {
    let (mut context, module) = read("declare hidden void @f()").unwrap();
    let global = context.global_mut(context.module(module).globals()[0]);
    global.qualifiers = ["unnamed_addr".into(), "dso_local".into()].into();
    global.properties = ["align 4".into(), "section \"s\"".into()].into();
    let expected = "declare dso_local hidden void @f() unnamed_addr section \"s\" align 4\n";
    assert_eq!(print(&context, module), expected);
}

#[test]
fn a_failing_writer_ends_the_printing() {
    let text: String = (0..9000)
        .map(|n| format!("@g{n} = global i8 0\n"))
        .collect();
    let (context, module) = read(text).unwrap();
    let error = tenure_text::print(&context, module, &mut &mut [0; 100][..]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

fn assert_printed_in_pieces(text: &str) {
    struct Pieces(Vec<Vec<u8>>);
    impl io::Write for Pieces {
        fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
            self.0.push(piece.to_vec());
            Ok(piece.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let (context, module) = read(text).unwrap();

    let mut pieces = Pieces(Vec::new());
    tenure_text::print(&context, module, &mut pieces).unwrap();
    assert!(pieces.0.iter().all(|piece| piece.len() < text.len() / 4));
    assert!(pieces.0.concat() == text.as_bytes());

    let error = tenure_text::print(&context, module, &mut &mut [0; 100][..]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn a_long_function_reaches_the_writer_in_pieces() {
    let lines: String = (1..50_000)
        .map(|n| format!("  %{n} = freeze i8 0\n"))
        .collect();
    assert_printed_in_pieces(&format!("define void @f() {{\n{lines}  ret void\n}}\n"));
}

#[test]
fn a_long_initializer_among_other_variables_reaches_the_writer_in_pieces() {
    let others = |stem| String::from_iter((0..2000).map(|n| format!("@{stem}{n} = global i8 0\n")));
    let members = ["ptr @before0"; 100_000].join(", ");
    let table = format!("@table = global [100000 x ptr] [{members}]\n");
    assert_printed_in_pieces(&[others("before"), table, others("after")].concat());
}

#[test]
fn names_and_types_of_any_length_come_back_as_they_were() {
    for len in 1..300 {
        let (name, ty) = ("n".repeat(len), "T".repeat(len));
        let text = format!(
            "%{ty} = type {{ i8 }}\n\ndefine %{ty} @f(%{ty} %{name}) {{\n{name}b:\n  \
             %{name}.1 = freeze %{ty} %{name}\n  ret %{ty} %{name}.1\n}}\n"
        );
        assert_eq!(reprint(&text).unwrap(), text);
        let quoted = text.replacen(&format!("%{name})"), &format!("%\"{name}\")"), 1);
        assert_eq!(reprint(quoted).unwrap(), text);
    }
}

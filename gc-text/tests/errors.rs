//! Bad input, with a `‸` at the place to blame.

mod support;

use support::{assert_refused, read, reprint};

#[track_caller]
fn assert_all_refused(code: &str, top_level: &[(&str, &str)], in_body: &[(&str, &str)]) {
    for (text, words) in top_level {
        assert_refused(text, code, words);
    }
    for (body, words) in in_body {
        let text = format!("define void @f(i8 %a, ptr %p) {{\n{body}\nret void\n}}");
        assert_refused(&text, code, words);
    }
}

#[test]
fn syntax() {
    let top_level = [
        ("‸hello", "a definition or a declaration"),
        ("declare void @f()\n‸defien void @g() {}", "`defien`"),
        ("@g = global ‸int 0", "a type"),
        ("@g = global i8‸\n\n", "the end of the file"),
        ("@g = global i8\n‸@h = global i8 0", "a value"),
        ("@g = global i8 0, align ‸3", "power of two"),
        ("@g = global [1 x i8] c‸\"a", "never closed"),
        ("@‸\"a\\00\" = global i8 0", "NUL"),
        ("@g = global i8 0 ‸/* open", "`/`"),
        ("declare void @f(ptr ‸byval)", "needs a type"),
        ("declare void @f() future({i8}, \"}\" ‸{)", "no partner"),
        ("@g = global i8 ‸add (i8 1)", "number of operands"),
        ("target ‸cpu = \"x\"", "`triple`"),
        ("!0 = !DIFile(name: ‸)", "value of a field"),
        ("define void @f() {\n‸}", "ends the block"),
        ("define void @f() {\nret void\n‸define void @g() {", "`}`"),
        (
            "define void @f() ‸{\ncall void @g()\nret void\ndeclare void @g()",
            "never closed",
        ),
    ];
    let in_body = [
        ("%x = ‸frobnicate i8 %a", "not an instruction"),
        ("call void %p()\n‸frobnicate", "not an instruction"),
        ("%x = add i8 %a, 1\n‸next:", "ends the block"),
        ("%x = add i8 %a ‸1", "`,`"),
        ("%x = load ‸int, ptr %p", "a type"),
        ("%x = icmp ‸i8 %a, 0", "predicate"),
        ("%x = load atomic i8, ptr %p‸, align 1", "ordering"),
        ("%x = add i8 ‸“a”, 1", "`“a”`"),
    ];
    assert_all_refused("syntax", &top_level, &in_body);
}

#[test]
fn undefined_names() {
    let top_level = [
        ("@g = global ptr ‸@\"no such\"", "`@\"no such\"`"),
        ("%T = type { ‸%U }\n@g = external global %T", "`%U`"),
        ("!0 = !{‸!1}", "`!1`"),
        ("@g = global i8 0, comdat(‸$c)", "`$c`"),
        ("@g = global ptr ‸@llvm.trap", "`@llvm.trap`"),
    ];
    let in_body = [
        ("%x = add i8 ‸%b, %c", "`%b`"),
        ("br label ‸%away", "`%away`"),
        ("store ptr blockaddress(@f, ‸%away), ptr %p", "`%away`"),
        ("store ptr blockaddress(@f, ‸%9), ptr %p", "`%9`"),
    ];
    assert_all_refused("undefined-name", &top_level, &in_body);
}

#[test]
fn redefinitions() {
    let top_level = [
        ("@f = global i8 0\ndeclare void ‸@f()", "`@f`"),
        ("%T = type {}\n‸%T = type {}", "`%T`"),
        ("!0 = !{}\n‸!0 = !{}", "`!0`"),
        ("$c = comdat any\n‸$c = comdat any", "`$c`"),
        ("define void @f(i8 %a, i8 ‸%a) { ret void }", "`%a`"),
    ];
    let in_body = [
        ("‸%a = add i8 1, 1", "`%a`"),
        ("b: br label %b\n‸b:", "`b`"),
        ("%5 = add i8 1, 1\n‸%5 = add i8 1, 1", "6 or more"),
    ];
    assert_all_refused("redefinition", &top_level, &in_body);
}

#[test]
fn type_mismatches() {
    let top_level = [
        ("@g = global ptr ‸0", "`ptr`"),
        ("@g = global i8 ‸null", "`i8`"),
        ("@g = global double ‸1", "`double`"),
        ("@g = global [2 x i8] ‸c\"a\"", "has 2"),
        ("@g = global [1 x i8] ‸[i8 1, i8 2]", "has 1"),
        ("@g = global { i8 } { ‸i16 1 }", "`i16`"),
        ("@g = global ptr addrspace(1) ‸@g", "`@g` has type `ptr`"),
        ("%T = type { %U }\n%U = type { [1 x ‸%T] }", "itself"),
        ("@g = external global [1 x ‸void]", "memory"),
    ];
    let in_body = [
        ("%x = add i16 ‸%a, 1", "`%a` has type `i8`"),
        ("%x = add i16 ‸%y, 1\n%y = add i8 1, 1", "used as `i16`"),
        ("br label ‸%x\n%x = add i8 1, 1", "used as `label`"),
        ("%x = add i8 ‸%b, 1\nbr label %c\nb:", "has type `label`"),
        ("‸%x = store i8 1, ptr %p", "no result"),
        ("call void (i8) %p(‸i16 1)", "`i16`"),
        ("call void (i8) %p‸()", "0 arguments"),
        ("%x = extractvalue ‸{ i8 } undef, 1", "no member"),
        ("b: callbr ‸void %p(label %b) to label %b []", "label"),
        ("landingpad i8 filter ‸ptr null", "an array"),
    ];
    assert_all_refused("type-mismatch", &top_level, &in_body);
}

#[test]
fn numbers_past_their_limits() {
    let top_level = [
        ("@g = external global ‸i8388609", "8388608"),
        ("@g = external global <‸4294967296 x i8>", "4294967295"),
        ("@g = external global [‸18446744073709551616 x i8]", "most"),
        ("@g = external addrspace(‸16777216) global i8", "16777215"),
        ("@g = external global i8, align ‸8589934592", "4294967296"),
        ("!‸4294967296 = !{}", "4294967295"),
    ];
    let attachments = format!("‸fence seq_cst{}", ", !a !{}".repeat(65_536));
    let in_body = [
        ("%4294967295 = add i8 1, 1\n‸add i8 1, 1", "4294967295"),
        ("‸%\"\\FF\\FF1\" = add i8 1, 1", "cannot begin"),
        (&attachments, "65535"),
    ];
    assert_all_refused("limit-exceeded", &top_level, &in_body);
}

#[test]
fn large_numbers_cost_no_memory() {
    let text = "@g = global <4000000000 x i8> splat (i8 1), !a !4000000000\n!4000000000 = !{}\n\
                define void @f() {\n%4000000000 = alloca [9000000000000 x ptr]\nret void\n}";
    assert!(reprint(text).unwrap().contains("%1 = alloca"));
}

/// Each way to nest, at some depth.
fn nested(depth: usize) -> [String; 6] {
    let wrap = |start: &str, open: &str, core: &str, close: &str| {
        [start, &open.repeat(depth), core, &close.repeat(depth)].concat()
    };
    let link = |n| format!("%s{n} = type {{ %s{} }}\n", n + 1);
    let chain: String = (0..depth / 2).map(link).collect();
    [
        wrap("@g = external global ", "[1 x ", "i8", "]"),
        wrap("@g = external global ", "void (", "i8", ")*"),
        wrap("@g = global ptr ", "getelementptr (i8, ptr ", "@g", ")"),
        wrap("!n = !{!0}\n!0 = !{", "!{", "", "}") + "}",
        wrap("!n = !{!0}\n!0 = !A(", "a: {!A(", "", ")}") + ")",
        format!("{chain}%s{} = type opaque", depth / 2),
    ]
}

#[test]
fn nesting_up_to_the_limit_fits_a_small_stack() {
    // Half of what a thread gets by default.
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    let job = thread.spawn(|| nested(256).map(|text| reprint(reprint(text).unwrap()).unwrap()));
    job.unwrap().join().unwrap();
}

#[test]
fn deeper_nesting_is_refused() {
    for text in [nested(258), nested(50_000)].concat() {
        let error = reprint(text).unwrap_err();
        assert_eq!(error.code, "limit-exceeded", "{error}");
        assert!(error.location.is_some());
    }
}

#[test]
fn a_chain_of_metadata_has_no_limit() {
    let chain: String = (0..50_000)
        .map(|n| format!("!{n} = !{{!{}}}\n", n + 1))
        .collect();
    let text = format!("!n = !{{!0}}\n\n{chain}!50000 = !{{}}\n");
    assert!(reprint(&text).unwrap() == text);
}

#[test]
fn short_text_cannot_stand_for_vast_text() {
    let double = |n| format!("%a{} = type [1 x {{ %a{n}, %a{n} }}]\n", n + 1);
    let aliases: String = (0..60).map(double).collect();
    let error = reprint(format!("%a0 = type i8\n{aliases}")).unwrap_err();
    assert_eq!(error.code, "limit-exceeded");

    let group = format!("attributes #0 = {{ \"{}\" }}", "k".repeat(20_000));
    read(format!("declare void @f() #0\n{group}")).unwrap();
    let merged = format!("declare void @f() ‸cold #0\n{group}");
    assert_refused(&merged, "limit-exceeded", "16384");
}

#[test]
fn a_long_token_is_cut_short() {
    let text = format!("@g = global ptr ‸@{}", "x".repeat(1 << 20));
    assert_refused(&text, "undefined-name", "...");
}

#[test]
fn the_first_error_wins_whatever_kind_of_entity_has_it() {
    let text = "define void @f() { ‸oops }\n%T = type 1\ndeclare 2";
    assert_refused(text, "syntax", "`oops`");
}

#[test]
fn the_uses_of_a_broken_definition_are_not_blamed() {
    let text = "@p = global ptr @g\n@q = external global %T\n@g = global ‸1\n%T = type 2";
    assert_refused(text, "syntax", "a type");
}

#[test]
fn what_only_looks_like_llvm() {
    let misspelt = [("call void ‸@llvm.lifetima.start.p0(ptr %p)", "not defined")];
    assert_all_refused("undefined-name", &[], &misspelt);
    assert_all_refused(
        "type-mismatch",
        &[("declare ‸void* @f()", "pointed to")],
        &[],
    );
}

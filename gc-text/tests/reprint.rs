//! Text in, text out. `UPDATE_EXPECTED=1 cargo test -p tenure-text` rewrites the `.out` files.

mod support;

use std::{env, fs};

use support::{assert_refused, files, read, reprint};

#[test]
fn each_form_is_printed_as_it_was_written() {
    for (path, text) in files("forms") {
        assert_eq!(reprint(&text).unwrap(), text, "{}", path.display());
    }
}

#[test]
fn other_spellings_become_the_usual_one() {
    for (path, text) in files("rewritten") {
        let (printed, expected) = (reprint(text).unwrap(), path.with_extension("out"));
        if env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(&expected, &printed).unwrap();
        }
        assert_eq!(printed, fs::read_to_string(expected).unwrap());
        assert_eq!(reprint(&printed).unwrap(), printed, "{}", path.display());
    }
}

#[test]
fn unknown_keywords_pass_through() {
    let text = "\
%T = type { i8 }

@g = internal frozen(2) global i8 0, bank \"b\", tinted

define tidy novelcc shiny ptr @f(ptr sealed(1, deep: yes) shaped(%T) %p) #0 {
  %a = add careful i8 1, 2
  %b = icmp loosely near i8 %a, 0
  %c = atomicrmw blend ptr %p, i8 1 monotonic
  %d = call gentle novelcc shiny ptr @f(ptr sealed(2) %p) #0
    #dbg_novel(ptr %d, !0)
  ret ptr getelementptr snug (i8, ptr @g, i64 1), !novel !0
}

attributes #0 = { brisk pace(3) }

!0 = !DINovelty(colour: DW_COLOUR_red | 4, next: !0)
";
    assert_eq!(reprint(text).unwrap(), text);
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    for (_, text) in [files("forms"), files("rewritten")].concat() {
        let clean = reprint(&text).unwrap();
        let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        for saved in [&windows, &text.replace('\n', "\r"), text.trim_end()] {
            assert_eq!(reprint(saved).unwrap(), clean);
        }
    }
}

#[test]
fn strings_and_comments_hold_any_bytes() {
    let text = b"; caf\xE9 \"\n@\"\xE9\" = global [2 x i8] c\"\xFF\0\", section \"\xE9\" ; \xFF";
    let escaped = "@\"\\E9\" = global [2 x i8] c\"\\FF\\00\", section \"\\E9\"\n";
    assert_eq!(reprint(text).unwrap(), escaped);
}

#[test]
fn other_encodings_are_named() {
    let text = "declare void @f()";
    let marked = format!("\u{FEFF}{text}");
    for units in [text, &marked].map(str::encode_utf16) {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = units.clone().flat_map(order).collect();
            assert!(reprint(bytes).unwrap_err().message.contains("UTF-16"));
        }
    }
    let bitcode = reprint(b"BC\xC0\xDE\x35\x14").unwrap_err();
    assert!(bitcode.message.contains("bitcode"));
}

#[test]
fn an_empty_file_is_an_empty_module() {
    for text in ["", "\u{FEFF}", " \n; nothing"] {
        assert_eq!(reprint(text).unwrap(), "");
    }
}

#[test]
fn globals_and_instructions_know_where_they_are() {
    let text = "\u{FEFF}@g = global i8 0\ndefine i8 @f() {\n  %x = load i8, ptr @g\n  ret i8 %x\n}";
    let (context, module) = read(text).unwrap();
    let (_, body) = context.bodies(module).next().unwrap();
    let globals = context.module(module).globals().iter();
    let places = globals
        .map(|&id| context.global(id).location)
        .chain(body.all_insts().map(|inst| body.location(inst)));
    let offsets: Vec<_> = places.map(|at| at.map(|at| at.offset as usize)).collect();
    assert_eq!(offsets, ["@g", "define", "%x", "ret"].map(|t| text.find(t)));
}

/// Long enough to be read and printed in many pieces.
fn large_module(callee: impl Fn(usize) -> &'static str) -> String {
    let function = |n| {
        let (callee, bits) = (callee(n), 1 + n % 7);
        format!(
            "define void @f{n}() \"n\"=\"{bits}\" {{ ; {:200}\n  call i{bits} @llvm.abs(i{bits} 0, i1 true)\n  \
             call void {callee}(), !note !{n}\n  ret void\n}}\n!{n} = !{{i32 {n}}}\n",
            ""
        )
    };
    (0..8000).map(function).collect()
}

fn on_threads<T: Send>(count: usize, job: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
    pool.unwrap().install(job)
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let text = large_module(|_| "@f7");
    let alone = on_threads(1, || reprint(&text).unwrap());
    for count in [2, 7] {
        assert!(on_threads(count, || reprint(&text).unwrap()) == alone);
    }
    assert!(reprint(&alone).unwrap() == alone);
}

#[test]
fn any_number_of_threads_gives_the_first_error() {
    let text = large_module(|n| match n {
        ..2500 => "@f7",
        2500 => "‸@first",
        _ => "@later",
    });
    for count in [1, 7] {
        on_threads(count, || assert_refused(&text, "undefined-name", "@first"));
    }
}

#[test]
fn a_damaged_file_is_refused_or_reprints_stably() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for (_, text) in [files("forms"), files("rewritten")].concat() {
        for _ in 0..400 {
            let mut damaged = text.clone().into_bytes();
            let [at, from] = [(); 2].map(|()| random.usize(..text.len() - 12));
            let [cut, copied] = [(); 2].map(|()| random.usize(..12));
            damaged.splice(at..at + cut, text.bytes().skip(from).take(copied));
            if random.u8(..8) == 0 {
                damaged.truncate(at);
            }
            match reprint(&damaged) {
                Ok(printed) => {
                    assert_eq!(reprint(&printed).as_ref(), Ok(&printed), "{printed}");
                    accepted += 1;
                }
                Err(error) => assert!(error.location.unwrap().offset as usize <= damaged.len()),
            }
        }
    }
    assert!(accepted > 100);
}

//! The functions of `tenure.h`, called as C calls them.

#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each pointer comes from the line before"
)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::{ptr, slice, thread};

use tenure::Context;
use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, GlobalId};
use tenure::strategy::{GcStrategy, NoOptions, Plugin, StrategySpec};
use tenure_capi::*;

const LIST: &str = include_str!("../../examples/list.ll");

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local!(static HELD: Cell<isize> = const { Cell::new(0) });

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size().cast_signed());
        unsafe { System.dealloc(block, layout) }
    }
}

struct Faulty(StrategySpec);

impl Plugin for Faulty {
    const NAME: &str = "faulty";
    const SUMMARY: &str = "Panics on each function";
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

impl GcStrategy for Faulty {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn check(&self, _: &Context, _: GlobalId, _: &Body) -> Vec<Diagnostic> {
        panic!("on purpose")
    }
}

tenure::register_plugin!(Faulty);

/// The status, the text, and `LINE CODE MESSAGE` for each finding.
type Answer = (u8, String, Vec<String>);

fn take(result: *mut TenureResult) -> Answer {
    let text = |start: *const c_char| unsafe { CStr::from_ptr(start) }.to_str().unwrap();
    let read = unsafe { result.read() };
    let findings = unsafe { slice::from_raw_parts(read.findings, read.finding_count) };
    let show = |it: &TenureFinding| format!("{} {} {}", it.line, text(it.code), text(it.message));
    assert_eq!(text(read.text).len(), read.text_size);
    let answer = (
        read.status as u8,
        text(read.text).to_owned(),
        findings.iter().map(show).collect(),
    );
    unsafe { tenure_result_free(result) };
    answer
}

fn session() -> Box<TenureSession> {
    unsafe { tenure_session_new(None, ptr::null_mut()) }.unwrap()
}

fn lower(session: &TenureSession, text: &str) -> Answer {
    take(unsafe {
        tenure_session_lower(Some(session), ptr::null(), text.as_ptr().cast(), text.len())
    })
}

/// More than is lowered on the calling thread alone.
fn large(gc: &str) -> String {
    let (head, rest) = LIST.split_once("define").unwrap();
    let function = rest
        .split_once("define")
        .unwrap()
        .0
        .replace("statepoint-example", gc);
    let copies =
        (0..300).map(|it| format!("define{}", function.replace("@cons", &format!("@cons{it}"))));
    head.to_owned() + &String::from_iter(copies)
}

#[test]
fn a_session_gives_what_a_new_pipeline_does() {
    let session = session();
    for text in [LIST, &large("coreclr"), "", LIST] {
        let (mut pipeline, mut expected) = (tenure::Pipeline::new().unwrap(), Vec::new());
        let module = pipeline.parse("<input>", text).unwrap();
        pipeline.lower(module).unwrap();
        pipeline.print(module, &mut expected).unwrap();
        assert_eq!(
            lower(&session, text),
            (0, String::from_utf8(expected).unwrap(), vec![])
        );
    }
}

#[test]
fn a_panic_is_a_result_and_the_session_goes_on() {
    let session = session();
    for text in [
        LIST.replace("statepoint-example", "faulty"),
        large("faulty"),
    ] {
        let (status, _, findings) = lower(&session, &text);
        assert_eq!(
            (status, &*findings[0]),
            (3, "0 panic tenure or a plugin panicked: on purpose")
        );
        assert_eq!(lower(&session, LIST).0, 0);
    }
}

#[test]
fn threads_share_a_session() {
    let session = session();
    let text = |number: usize| match number % 3 {
        0 => format!("{}mistake", "\n".repeat(number)),
        _ => LIST.replace("i64 8", &format!("i64 {}", 8 * number)),
    };
    let expected = Vec::from_iter((0..60).map(|it| lower(&session, &text(it))));
    assert!(expected[3].2[0].starts_with("4 "), "{:?}", expected[3]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..60).for_each(|it| assert_eq!(lower(&session, &text(it)), expected[it]))
            });
        }
    });
}

#[test]
fn memory_stays_level_whatever_the_modules_leave_behind() {
    let session = session();
    let peak = |numbers: std::ops::Range<usize>| {
        let held = numbers.map(|number| {
            let own = format!("%t{number} = type [{number} x i8]\n@g = external global %t{number}, !k{number} !{{}}");
            let gc = if number % 5 == 0 { format!("gc{number}") } else { "coreclr".into() };
            let answer = lower(&session, &format!("{own}\n{}", LIST.replace("statepoint-example", &gc)));
            assert_eq!(answer.0, u8::from(number % 5 == 0), "{answer:?}");
            HELD.get()
        });
        held.max().unwrap()
    };
    let (early, late) = (peak(1000..1400), peak(1400..3000));
    assert!(late < early + early / 8, "{early} bytes, then {late}");
}

#[test]
fn the_deepest_input_needs_a_stack_of_one_mebibyte() {
    let nested = |open: &str, close: &str, inner: &str, depth| {
        open.repeat(depth) + inner + &close.repeat(depth)
    };
    let modules = move |depth| {
        [
            format!(
                "@g = global {} zeroinitializer",
                nested("{", "}", "ptr", depth)
            ),
            format!(
                "@g = global i64 {}",
                nested("add (i64 1, i64 ", ")", "ptrtoint (ptr @g to i64)", depth)
            ),
            format!(
                "declare void @g()\ndefine void @f(ptr %p) gc \"coreclr\" {{\n%v = load {ty}, ptr %p\ncall void @g()\nstore {ty} %v, ptr %p\nret void\n}}",
                ty = nested("{", "}", "ptr addrspace(1)", depth)
            ),
            format!("!0 = {}", nested("!{", "}", "", depth)),
        ]
    };
    let work = move || {
        let session = session();
        assert_eq!(modules(250).map(|it| lower(&session, &it).0), [0; 4]);
        assert_eq!(modules(2000).map(|it| lower(&session, &it).0), [1; 4]);
    };
    let stack = thread::Builder::new().stack_size(1 << 20);
    stack.spawn(work).unwrap().join().unwrap();
}

#[test]
fn misuse_is_a_result() {
    let (session, null) = (session(), ptr::null());
    let (session, list, size) = (Some(&*session), LIST.as_ptr().cast(), LIST.len());
    let results = unsafe {
        [
            (
                tenure_session_verify(None, null, list, size),
                "the session is NULL",
            ),
            (
                tenure_session_verify(session, null, ptr::null(), 3),
                "cannot have 3 bytes",
            ),
            (
                tenure_session_lower_for_jit(session, null, list, size, null),
                "cannot be called ``",
            ),
            (
                tenure_session_lower_for_jit(session, null, list, size, c"cons".as_ptr()),
                "cannot be called `cons`",
            ),
            (
                tenure_session_explain(session, null, list, size, null, c"xml".as_ptr()),
                "the format is",
            ),
            (
                tenure_session_explain(session, null, list, size, c"\xff".as_ptr(), null),
                "`function` is not UTF-8",
            ),
        ]
    };
    for (result, message) in results {
        let (status, text, findings) = take(result);
        assert!(
            status == 2 && text.is_empty() && findings[0].contains(message),
            "{findings:?}"
        );
    }
}

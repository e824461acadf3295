//! tenure must lay types out as `llc` does, whatever layout the module asks for.

use tenure::Context;
use tenure::analysis::DataLayout;
use tenure_core::ir::{FloatKind, Module, Type, TypeKind};

use crate::support::Scratch;
use crate::support::judge::check_all;

const TRIPLES: &str =
    "x86_64-linux-gnu x86_64-pc-linux-gnux32 x86_64-apple-macos x86_64-windows-msvc
    i686-linux-gnu i686-apple-macos i686-pc-windows-msvc i686-w64-windows-gnu i686-pc-elfiamcu
    i686-unknown-uefi aarch64-linux-gnu aarch64-none-linux-gnu_ilp32 arm64-apple-macos
    arm64_32-apple-watchos armv7-linux-gnueabihf armv7-unknown-netbsd armv7-apple-ios
    armv7k-apple-watchos thumbv7m-apple-macho thumbv7em-none-eabihf wasm32 wasm64
    wasm32-unknown-emscripten riscv32 riscv64 loongarch32 loongarch64 mips-linux mips64-linux
    mips64-mti-linux-gnuabin32 powerpc-linux powerpc64le-linux powerpc-ibm-aix powerpc64-ibm-aix
    s390x-linux s390x-ibm-zos sparc sparcv9 bpfel hexagon lanai xtensa m68k xcore msp430 avr ve
    x86_64-linux-gnux32 i686-w64-mingw32 i686-pc-cygwin i686-pc-win32 thumbv7m-apple-darwin
    nvptx nvptx64 amdgcn";

fn types(context: &Context) -> Vec<Type> {
    use FloatKind::{Double, Float, Fp128, Half};
    let integers = [1, 16, 24, 32, 64, 128, 256].map(TypeKind::Int);
    let floats = [Half, Float, Double, Fp128].map(TypeKind::Float);
    let pointers = [0, 1, 2, 3, 5, 6, 7, 10, 270, 271, 272].map(TypeKind::Pointer);
    let vectors = [1, 2, 3, 4, 8, 16].map(|len| TypeKind::Vector {
        len,
        scalable: false,
        element: Type::I32,
    });
    let kinds = [&integers[..], &floats, &pointers, &vectors].concat();
    kinds.iter().map(|it| context.intern_type(it)).collect()
}

#[test]
#[ignore = "needs LLVM"]
fn types_are_laid_out_as_by_llc() {
    // Older releases align `i128` less, and lack some of the targets.
    if crate::llc_version() < 22 {
        return;
    }
    let context = Context::new(tenure::strategy::Registry::default());
    check_all(&Vec::from_iter(TRIPLES.split_whitespace()), |triple| {
        let scratch = Scratch::new();
        scratch.write("empty.ll", format!("target triple = \"{triple}\""));
        let printed = scratch.llvm("llc", &["-stop-after=verify", "empty.ll", "-o", "-"]);
        let printed = printed.success();
        let (_, rest) = printed.split_once("datalayout = \"").unwrap();
        let layout = |triple: &str, text: &str| {
            let mut module = Module::default();
            module.triple = Some(triple.as_bytes().into());
            module.data_layout = Some(text.as_bytes().into());
            DataLayout::of(&module)
        };
        // On a target that `llc` lacks, the text counts. It may leave out LLVM's own defaults.
        let text = format!("p:64:64-i64:32-{}", rest.split_once('"').unwrap().0);
        let (theirs, ours) = (layout("other", &text), layout(triple, "p1:16:16-i64:8"));
        let x87 = context.intern_type(&TypeKind::Float(FloatKind::X86Fp80));
        let x87 = text.contains("f80").then_some(x87);
        for ty in types(&context).into_iter().chain(x87) {
            let measure = |it: &DataLayout| (it.size_of(&context, ty), it.align_of(&context, ty));
            let name = context.describe_type(ty);
            assert_eq!(measure(&ours), measure(&theirs), "{name} on {triple}");
        }
    });
}

"""JITs that do things right and wrong. The collector starts once, so each has a process: `hosts.py NAME ARGUMENT...`"""

import ctypes
import sys
from pathlib import Path

import llvmlite.binding as llvm
import pytest

import tenure
import tenure.runtime
import tenure.stress

ROOT = Path(__file__).parents[2]
# Where a linker does not merge it with the collector's, this chain is a private one.
LIST = "@llvm_gc_root_chain = linkonce global ptr null\n" + (ROOT / "examples/list.ll").read_text()
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
llvm.initialize_native_asmparser()


def lower(text, gc, jit):
    session = tenure.Session(config_path=ROOT / "tests/judge/tenure.toml", gc=gc, check=True)
    return session.lower(text, jit=jit)


def start():
    for name, address in tenure.stress.start().items():
        llvm.add_symbol(name, address)
        llvm.add_symbol(name.replace("tenure_", "rt_"), address)


def load(text):
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    module = llvm.parse_assembly(text)
    module.data_layout = str(machine.target_data)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine


def call(engine, name="main"):
    return ctypes.CFUNCTYPE(ctypes.c_int)(engine.get_function_address(name))()


def register(engine):
    return tenure.stress.Code(engine.get_global_value_address("tables"), engine)


def program(path, gc):
    start()
    text = Path(path).read_text()
    if gc == "space10":
        text = text.replace("addrspace(1)", "addrspace(10)").replace(".p1", ".p10")
    engine = load(lower(text, gc, "tables"))
    with register(engine):
        call(engine)


def lowered_for_a_linker(gc):
    start()
    call(load(lower(LIST, gc, None)))


def never_registered(gc):
    start()
    call(load(lower(LIST, gc, "tables")))


def closed(gc):
    start()
    engine = load(lower(LIST, gc, "tables"))
    with register(engine):
        call(engine)
    call(engine)


def below_registered_code(gc):
    start()
    inner = load(lower(LIST, gc, "tables"))
    llvm.add_symbol("inner", inner.get_function_address("main"))
    outer = 'declare void @inner()\ndefine i32 @outer() gc "any" {\n  call void @inner()\n  ret i32 0\n}'
    with register(inner):
        call(load(lower(outer, gc, "tables")), "outer")


def variable_goes_first(linkage):
    start()
    owner = load(lower(f"@kept = {linkage} global ptr addrspace(1) null", "slots", "tables"))
    llvm.add_symbol("kept", owner.get_global_value_address("kept"))
    text = """
        @kept = external global ptr addrspace(1)
        declare ptr addrspace(1) @tenure_alloc(i64, i64)
        declare void @tenure_collect()
        declare i64 @tenure_live_objects()
        declare void @tenure_print(i64)
        define i32 @main() gc "any" {
          %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
          store ptr addrspace(1) %box, ptr @kept
          ret i32 0
        }
        define i32 @count() gc "any" {
          call void @tenure_collect()
          %n = call i64 @tenure_live_objects()
          call void @tenure_print(i64 %n)
          ret i32 0
        }"""
    writer = load(lower(text, "slots", "tables"))
    with register(writer):
        with register(owner):
            call(writer)
            call(writer, "count")
        call(writer, "count")


def misuse():
    engine = load(lower('define void @main() gc "any" { ret void }', "slots", "tables"))
    with pytest.raises(RuntimeError, match="start first"):
        register(engine)
    start()
    with pytest.raises(RuntimeError, match="already"):
        start()
    for wrong in (0, engine.get_function_address("main")):
        with pytest.raises(ValueError, match="not what `tenure lower --jit` exports"):
            tenure.stress.Code(wrong, engine)
    with register(engine), pytest.raises(ValueError, match="remove code before you free it"):
        register(engine)
    register(engine).close()


def own_collector(how):
    """Counts the managed frames under a function without statepoints, through `tenure_runtime.h`."""
    runtime, pointer = ctypes.CDLL(tenure.runtime.LIBRARY), ctypes.c_void_p
    runtime.tenure_roots_new.restype = pointer
    roots = pointer(runtime.tenure_roots_new())
    visitor = ctypes.CFUNCTYPE(None, pointer, pointer, pointer)(lambda *_: None)

    @ctypes.CFUNCTYPE(None, pointer, pointer)
    def visit(thread, _):
        print(runtime.tenure_roots_visit(roots, pointer(thread), visitor, None))

    collect = ctypes.CFUNCTYPE(None)(lambda: runtime.tenure_capture(None, visit, None))
    llvm.add_symbol("collect", ctypes.cast(collect, pointer).value)
    text = """
        declare void @collect()
        define void @managed() gc "any" {
          call void @collect()
          ret void
        }
        define i32 @main() uwtable {
          call void @managed()
          ret i32 0
        }"""
    if how == "unmanaged":
        engine = load(text.replace('gc "any"', "uwtable"))
        first = pointer(engine.get_function_address("managed"))
        assert runtime.tenure_roots_add_unmanaged_code(roots, first, ctypes.c_size_t(256))
    else:
        engine = load(lower(text, "slots", "tables"))
        tables = engine.get_global_value_address("tables")
        if how == "tables":
            assert runtime.tenure_roots_add_code(roots, pointer(tables))
        else:
            # A header, the entries of two functions, and a record of each.
            stack_map, size = pointer.from_address(tables + 16), 16 + 2 * 24 + 64 + 24
            assert runtime.tenure_roots_register(roots, stack_map, ctypes.c_size_t(size))
    call(engine)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

"""A JIT on llvmlite: it compiles, runs and drops functions under the stress collector, and its memory stays level.

python jit.py [FUNCTIONS]
"""

import ctypes
import resource
import sys
from collections import deque

import llvmlite.binding as llvm
from llvmlite import ir

import tenure
import tenure.stress

CONFIG = """
[strategy.shadow]
address-spaces = [1]
roots = "shadow-stack"
moving = true
"""
IN_USE = 16
MOST_GROWTH_KIB = 4096

I64 = ir.IntType(64)
REFERENCE = ir.PointerType(addrspace=1)


def generate(number: int) -> ir.Module:
    """`run(x)` boxes `x` and `number`, keeps the first box in a global, and returns their sum. `recall()` reads it."""
    module = ir.Module()
    module.triple = llvm.get_process_triple()
    alloc = ir.Function(module, ir.FunctionType(REFERENCE, [I64, I64]), "tenure_alloc")
    kept = ir.GlobalVariable(module, REFERENCE, "kept")
    kept.linkage, kept.initializer = "internal", REFERENCE(None)

    run = ir.Function(module, ir.FunctionType(I64, [I64]), "run")
    code = ir.IRBuilder(run.append_basic_block())
    boxes = []
    for value in (run.args[0], I64(number)):
        boxes.append(code.call(alloc, [I64(0), I64(8)]))  # Moves every earlier box.
        code.store(value, boxes[-1])
    code.store(boxes[0], kept)
    code.ret(code.add(*(code.load(box, typ=I64) for box in boxes)))

    recall = ir.Function(module, ir.FunctionType(I64, []), "recall")
    code = ir.IRBuilder(recall.append_basic_block())
    code.ret(code.load(code.load(kept, typ=REFERENCE), typ=I64))
    return module


class Compiled:
    """A module in an engine of its own. Dropping it frees the code, once the collector has forgotten it."""

    def __init__(self, session: tenure.Session, module: ir.Module) -> None:
        lowered = session.lower(module, jit="tables")
        # A context keeps every constant that it has seen.
        context = llvm.create_context()
        machine = llvm.Target.from_triple(module.triple).create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(lowered, context), machine)
        engine.finalize_object()
        self._code = tenure.stress.Code(engine.get_global_value_address("tables"), owner=engine)
        self._run = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(engine.get_function_address("run"))
        self._recall = ctypes.CFUNCTYPE(ctypes.c_int64)(engine.get_function_address("recall"))

    # Unlike the bare pointers, a method keeps the code alive while it runs.
    def run(self, x: int) -> int:
        return int(self._run(x))

    def recall(self) -> int:
        return int(self._recall())


def peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(functions: int) -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for name, address in tenure.stress.start().items():
        llvm.add_symbol(name, address)
    # llvmlite cannot write a `gc` clause, so the session gives one to every function.
    sessions = [tenure.Session(CONFIG, gc=name, adopt=True) for name in ("statepoint-example", "shadow")]

    in_use: deque[Compiled] = deque()
    early = 0
    for number in range(functions):
        in_use.append(Compiled(sessions[number % 2], generate(number)))
        assert in_use[-1].run(2 * number) == 3 * number
        if len(in_use) > IN_USE:
            assert in_use.popleft().recall() == 2 * (number - IN_USE)
        if number == functions // 5:
            early = peak_kib()
    print(f"peak memory: {early} KiB after {functions // 5} functions, {peak_kib()} KiB after {functions}")
    assert peak_kib() - early < MOST_GROWTH_KIB


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)

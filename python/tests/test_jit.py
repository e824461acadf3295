"""Code from llvmlite under the collector of the wheel."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PROGRAMS = [
    "aggregate_large_return",
    "binary_trees",
    "closures",
    "derived_loop",
    "dynamic_frames",
    "empty_function",
    "global_roots",
    "stack_array_dynamic",
    "tail_call_grows_frame",
    "varargs_result",
]


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=False, capture_output=True, text=True)


def host(*arguments):
    return python(HERE / "hosts.py", *arguments)


# llvmlite's LLVM has assertions, which refuse more than Debian's does.
@pytest.mark.parametrize("gc", ["statepoint-example", "shadow", "space10"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_run(name, gc):
    program = ROOT / f"tests/programs/{name}.ll"
    done = host("program", program, gc)
    assert (done.returncode, done.stdout) == (0, program.with_suffix(".out").read_text()), done.stderr


@pytest.mark.parametrize("gc", ["statepoint-example", "shadow"])
@pytest.mark.parametrize("mistake", ["lowered_for_a_linker", "never_registered", "closed", "below_registered_code"])
def test_a_frame_without_tables_stops_the_walk(mistake, gc):
    done = host(mistake, gc)
    assert (done.returncode, done.stdout) == (70, "55\n" if mistake == "closed" else ""), done.stderr
    assert "nobody registered the tables" in done.stderr


@pytest.mark.parametrize(("linkage", "kept"), [("", 0), ("weak", 1)])
def test_a_variable_that_another_module_writes_goes_with_its_own_unless_it_is_weak(linkage, kept):
    done = host("variable_goes_first", linkage)
    assert (done.returncode, done.stdout) == (0, f"1\n{kept}\n"), done.stderr


def test_misuse_is_an_exception():
    done = host("misuse")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("how", "frames"), [("tables", 1), ("stack map", 1), ("unmanaged", 0)])
def test_the_runtime_serves_another_collector(how, frames):
    done = host("own_collector", how)
    assert (done.returncode, done.stdout) == (0, f"{frames}\n"), done.stderr


def test_the_example_compiles_runs_and_drops_ten_thousand_functions():
    done = python(ROOT / "examples/llvmlite/jit.py")
    assert done.returncode == 0, done.stderr
    assert "KiB after 10000\n" in done.stdout
    assert "20000 collections" in done.stderr


def test_the_manual_s_program_runs(monkeypatch):
    _, block = (ROOT / "docs/embedding.md").read_text().split("```python title=run.py\n")
    monkeypatch.chdir(ROOT / "examples")
    done = python("-c", block.split("```")[0])
    assert (done.returncode, done.stdout) == (0, "55\n"), done.stderr

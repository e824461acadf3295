"""The installed package, as a front end uses it."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import llvmlite.binding as llvm
import pytest

import tenure

ROOT = Path(__file__).parents[2]
LIST_FILE = ROOT / "examples/list.ll"
LIST = LIST_FILE.read_text()
HIDDEN = """@saved = global i64 0
define void @save(ptr addrspace(1) %object) gc "statepoint-example" {
  %bits = ptrtoint ptr addrspace(1) %object to i64
  store i64 %bits, ptr @saved
  ret void
}"""
INTERIOR = """define ptr addrspace(1) @field(ptr addrspace(1) %object) gc "lenient" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  ret ptr addrspace(1) %field
}"""
LENIENT = 'strategy.lenient = { extends = "statepoint-example", interior-pointers = "warn" }\n'


def command(*arguments, cwd):
    program = Path(sys.executable).with_name("tenure")
    return subprocess.run([program, *arguments], cwd=cwd, check=False, capture_output=True, text=True)


def test_lower_gives_what_the_command_does(tmp_path):
    expected = command("lower", LIST_FILE, cwd=tmp_path).stdout
    assert "gc.relocate" in expected
    assert tenure.lower(LIST) == tenure.lower(LIST.encode()) == tenure.lower(LIST.replace("\n", "\r\n")) == expected


def test_the_command_runs_a_program_beside_a_folder_with_its_name(tmp_path):
    (tmp_path / "tenure").mkdir()
    (tmp_path / "tenure/__init__.py").write_text("raise SystemExit(9)")
    done = command("run", LIST_FILE, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "55\n")
    assert command("verify", "missing.ll", cwd=tmp_path).returncode == 2
    assert command("--version", cwd=tmp_path).stdout == f"tenure {tenure.__version__}\n"


def test_completions_are_for_the_command_and_not_for_python(tmp_path):
    script = command("completions", "bash", cwd=tmp_path).stdout
    assert "complete -F _tenure " in script


def test_modules_of_llvmlite_go_in_and_come_back():
    module = llvm.parse_assembly(LIST)
    for given in (module, module.as_bitcode()):
        lowered = llvm.parse_assembly(tenure.lower(given))
        lowered.verify()
        assert tenure.verify(lowered) == []


def test_an_error_is_an_exception_with_findings():
    with pytest.raises(tenure.InvalidIRError) as raised:
        tenure.verify(HIDDEN, name="save.ll")
    [finding] = pickle.loads(pickle.dumps(raised.value)).findings
    assert (finding.severity, finding.code, finding.symbol) == ("error", "hidden-reference", "save")
    assert finding.position == tenure.Position("save.ll", 4, 3)
    assert [label.position.line for label in finding.labels] == [3]
    assert str(finding).startswith("save.ll:4:3: error[hidden-reference]")
    assert "store i64 %bits" in str(raised.value)


def test_warnings_come_each_time_and_can_be_denied():
    session = tenure.Session(LENIENT)
    [finding] = session.verify(INTERIOR)
    assert finding.severity == "warning"
    with pytest.warns(tenure.FindingWarning) as given:
        session.lower(INTERIOR)
    assert [(it.message.finding, it.filename) for it in given] == [(finding, __file__)]
    with pytest.raises(tenure.InvalidIRError):
        tenure.lower(INTERIOR, LENIENT + 'diagnostics.deny = ["warnings"]')


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"config": "[strategy.s]\nroot = 1"}, "<config>:2:1"),
        ({"config_path": "missing.toml"}, "cannot read missing.toml"),
        ({"gc": "statepoint-exmaple"}, "statepoint-example"),
        ({"adopt": True}, "`adopt` needs `gc`"),
        ({"optimize": 4}, "no optimisation level 4"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(tenure.ConfigError, match=message):
        tenure.Session(**settings)


def test_a_hook_library_lies_beside_its_configuration():
    session = tenure.Session(config_path=ROOT / "tests/judge/tenure.toml", gc="barriers", optimize=2, check=True)
    for _ in range(2):
        assert "@rt_post_write" in session.lower(LIST)


def test_explain_has_each_format():
    assert "live: %rest" in tenure.explain(LIST)
    assert json.loads(tenure.explain(LIST, function="cons", format="json"))["name"] == "cons"
    with pytest.raises(tenure.ConfigError, match="no function `nothing`"):
        tenure.explain(LIST, function="nothing")


def test_threads_share_a_session():
    texts = [LIST.replace("i64 8", f"i64 {8 * number}") for number in range(40)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(tenure.Session().lower, texts)) == list(map(tenure.lower, texts))

"""Text in, text and findings out."""

import os
import warnings
from collections.abc import Callable
from typing import Literal, ParamSpec, TypeVar

from tenure import _findings, _native
from tenure._findings import Finding, FindingWarning

Format = Literal["human", "short", "json", "html"]

_P = ParamSpec("_P")
_R = TypeVar("_R")
_UNNAMED = "<input>"


class Session:
    """A configuration that serves any number of modules, in flat memory. Threads may share it.

    `config` is the text of a tenure.toml. `config_path` is the file to read, or with `config` the name of that text;
    hook libraries are relative to it. The others are the options of the command with those names.

    A module is assembly or bitcode as `bytes`, or anything whose `str` is assembly, such as a module of llvmlite.
    Findings call it `name`.
    """

    def __init__(
        self,
        config: str | None = None,
        *,
        config_path: str | os.PathLike[str] | None = None,
        gc: str | None = None,
        adopt: bool = False,
        optimize: int = 0,
        check: bool = False,
    ) -> None:
        self._native = _call(_native.Session, config, config_path, gc, adopt, optimize, check)

    def lower(self, module: object, *, name: str = _UNNAMED, jit: str | None = None) -> str:
        """Verifies a module, and returns its assembly with polls, barriers and roots.

        For a JIT, `jit` is the symbol under which the module exports its tables.
        """
        return _text(_call(self._native.lower, name, _encode(module), jit))

    def verify(self, module: object, *, name: str = _UNNAMED) -> list[Finding]:
        """Checks a module, lowered or not, and returns the warnings."""
        return _findings.decode(_call(self._native.verify, name, _encode(module))[1])

    def explain(
        self, module: object, *, name: str = _UNNAMED, function: str | None = None, format: Format = "human"
    ) -> str:
        """Says what is live at each safepoint, why each call may collect, and why each barrier stays or goes."""
        return _text(_call(self._native.explain, name, _encode(module), function, format))


def lower(module: object, config: str | None = None, *, name: str = _UNNAMED, jit: str | None = None) -> str:
    """`Session.lower`, for one module."""
    return _text(_call(Session(config)._native.lower, name, _encode(module), jit))


def verify(module: object, config: str | None = None, *, name: str = _UNNAMED) -> list[Finding]:
    """`Session.verify`, for one module."""
    return Session(config).verify(module, name=name)


def explain(
    module: object,
    config: str | None = None,
    *,
    name: str = _UNNAMED,
    function: str | None = None,
    format: Format = "human",
) -> str:
    """`Session.explain`, for one module."""
    return _text(_call(Session(config)._native.explain, name, _encode(module), function, format))


def _encode(module: object) -> bytes:
    return bytes(module) if isinstance(module, bytes | bytearray | memoryview) else str(module).encode()


def _call(function: Callable[_P, _R], *arguments: _P.args, **keywords: _P.kwargs) -> _R:
    try:
        return function(*arguments, **keywords)
    except _native.Failure as failure:
        raise _findings.error(*failure.args) from None


def _text(answer: tuple[str, list[tuple[str, str, str]]]) -> str:
    """Gives the warnings in the name of its caller's caller."""
    text, findings = answer
    for finding in _findings.decode(findings):
        warnings.warn(FindingWarning(finding), stacklevel=3)
    return text

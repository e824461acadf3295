"""Findings as objects, and the exceptions that carry them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Position:
    """A place in a file. Lines and columns count from 1, and are 0 if unknown."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Label:
    """A place that helps to explain a finding."""

    message: str
    position: Position


@dataclass(frozen=True)
class Finding:
    """An error or a warning. `str` gives it on one line."""

    severity: Literal["error", "warning"]
    code: str
    """The stable name of the rule."""
    message: str
    position: Position | None
    symbol: str | None
    """The function or variable that it is about."""
    labels: tuple[Label, ...]
    help: str | None
    origin: Position | None
    """The place in the front end's own source, if the instruction has `!dbg`."""
    rendered: str = field(repr=False)
    """All of it for a person, with the lines quoted."""
    _line: str = field(repr=False)

    def __str__(self) -> str:
        return self._line


class Error(Exception):
    """A call failed. `findings` has the errors, and the warnings up to then."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n" + "\n\n".join(finding.rendered for finding in self.findings)


class InvalidIRError(Error):
    """The IR has errors."""


class ConfigError(Error):
    """The call, the configuration, a file or a tool is at fault."""


class PanicError(Error):
    """tenure has a bug. The session can still be used."""


class FindingWarning(UserWarning):
    """A warning of `lower` or `explain`."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding
        super().__init__(finding)


def decode(findings: list[tuple[str, str, str]]) -> list[Finding]:
    return [_finding(json.loads(data), line, rendered) for data, line, rendered in findings]


def error(status: str, findings: list[tuple[str, str, str]]) -> Error:
    kinds = {"InvalidIr": InvalidIRError, "CannotWork": ConfigError, "Panicked": PanicError}
    return kinds[status](decode(findings))


def _finding(data: dict[str, Any], line: str, rendered: str) -> Finding:
    return Finding(
        severity=data["severity"],
        code=data["code"],
        message=data["message"],
        position=data["position"] and Position(**data["position"]),
        symbol=data["global"],
        labels=tuple(Label(label["message"], Position(**label["position"])) for label in data["labels"]),
        help=data["help"],
        origin=data["origin"] and Position(**data["origin"]),
        rendered=rendered,
        _line=line,
    )

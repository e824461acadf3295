"""Garbage-collector strategies for LLVM IR: verify a module, and add polls, barriers and roots."""

from tenure._findings import ConfigError, Error, Finding, FindingWarning, InvalidIRError, Label, PanicError, Position
from tenure._native import VERSION
from tenure._session import Session, explain, lower, verify

__version__ = VERSION

__all__ = [
    "ConfigError",
    "Error",
    "Finding",
    "FindingWarning",
    "InvalidIRError",
    "Label",
    "PanicError",
    "Position",
    "Session",
    "explain",
    "lower",
    "verify",
]

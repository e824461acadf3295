"""The stress collector, for code that a JIT loads into this process. It needs x86-64 or AArch64 Linux.

It moves every object at every allocation and poll. The first use of a lost reference ends the process with status 70.
"""

import weakref
from typing import Self

from tenure import _native

__all__ = ["Code", "start"]


def start(every: int = 1) -> dict[str, int]:
    """Starts the collector on this thread, once, and returns the address of each function that lowered code may call.

    It collects at every `every`th allocation or poll, and takes over SIGSEGV and SIGBUS.
    """
    return _native.start(every)


class Code:
    """Makes a loaded module known to the collector, until it is closed or dropped.

    `tables` is the address of the symbol that `lower(..., jit=NAME)` exports. `owner` is the object whose end frees the
    module, such as llvmlite's engine: it lives at least until the collector has forgotten the module.
    """

    def __init__(self, tables: int, owner: object) -> None:
        _native.add_code(tables)
        self._forget = weakref.finalize(self, _forget, tables, owner)

    def close(self) -> None:
        """Forgets the module, none of whose functions may be running, and lets go of its owner."""
        self._forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _forget(tables: int, _owner: object) -> None:
    _native.remove_code(tables)

from os import PathLike
from typing import TypeAlias, final

__all__ = ["VERSION", "Failure", "Session", "add_code", "main", "remove_code", "start"]

_Answer: TypeAlias = tuple[str, list[tuple[str, str, str]]]

VERSION: str

class Failure(Exception): ...

@final
class Session:
    def __new__(
        cls,
        config: str | None,
        config_path: str | PathLike[str] | None,
        gc: str | None,
        adopt: bool,
        optimize: int,
        check: bool,
    ) -> Session: ...
    def lower(self, name: str, input: bytes, jit: str | None) -> _Answer: ...
    def verify(self, name: str, input: bytes) -> _Answer: ...
    def explain(self, name: str, input: bytes, function: str | None, format: str | None) -> _Answer: ...

def main(launcher: list[str], arguments: list[str]) -> int: ...
def start(every: int) -> dict[str, int]: ...
def add_code(tables: int) -> None: ...
def remove_code(tables: int) -> bool: ...

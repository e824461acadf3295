"""The root finder, for a collector of your own. It needs x86-64 or AArch64 Linux."""

from tenure import _native

__all__ = ["LIBRARY"]

LIBRARY: str = _native.__file__
"""A shared library with the functions of `tenure_runtime.h`, for `ctypes.CDLL` or `load_library_permanently`."""

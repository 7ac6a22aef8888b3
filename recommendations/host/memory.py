"""Arrow and glibc both keep the memory that is freed, which the next phase or the host could use."""

import ctypes
import sys

import pyarrow as pa

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _malloc_trim:
        _malloc_trim(0)

"""Keep glibc's allocator from holding on to memory that a 512 MB Pi needs."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """glibc gives threads heaps of their own, and each would keep room for a few full-size frames."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        if t := int(os.environ.get("XT", 0)):
            _GLIBC.mallopt(_M_MMAP_THRESHOLD, t)
            _GLIBC.mallopt(_M_TRIM_THRESHOLD, int(os.environ["XR"]))


def release_free_memory() -> None:
    """Unpacking bundles leaves holes between the models, which glibc would keep."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

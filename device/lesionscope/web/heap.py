"""Keep glibc's allocator from holding on to memory that a 512 MB Pi needs."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_PICTURE_BYTES = 1_000_000  # a preview is smaller, and a frame or a photo larger
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_heap_small() -> None:
    """By default each thread has a heap of its own, and each heap keeps room for the largest photo so far."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _PICTURE_BYTES)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2 * _PICTURE_BYTES)


def release_free_memory() -> None:
    """Loading a model or screening a photo leaves holes in the heap, which glibc would keep."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

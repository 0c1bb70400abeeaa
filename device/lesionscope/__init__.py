"""Screen photos of skin lesions and tongues: refer, no warning signs, or retake."""

from importlib import import_module
from typing import TYPE_CHECKING

from lesionscope.errors import LesionscopeError

__all__ = ["History", "LesionscopeError", "Result", "Screener"]

if TYPE_CHECKING:
    from lesionscope.screening.result import Result
    from lesionscope.screening.screener import Screener
    from lesionscope.screening.triage import History
else:
    _MODULES = {"History": "triage", "Result": "result", "Screener": "screener"}

    def __getattr__(name: str) -> type:
        """On first use, so that a command that screens nothing does not wait for NumPy and OpenCV."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.screening.{_MODULES[name]}"), name)

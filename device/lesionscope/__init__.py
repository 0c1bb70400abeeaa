"""Screen photos of skin lesions and tongues: refer, no warning signs, or retake."""

from lesionscope.errors import LesionscopeError
from lesionscope.screening.result import Result
from lesionscope.screening.screener import Screener
from lesionscope.screening.triage import History

__all__ = ["History", "LesionscopeError", "Result", "Screener"]

"""Errors that a user can put right. Each message is one line."""


class LesionscopeError(Exception):
    """Bad input, as opposed to a fault in the program."""


class PhotoError(LesionscopeError):
    """A file or array that cannot be read as a photo."""


class BundleError(LesionscopeError):
    """A model bundle that is missing, damaged or meant for something else."""


class AnswerError(LesionscopeError):
    """An answer whose name or value is not understood."""

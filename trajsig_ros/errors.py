"""The error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class TrajsigError(ValueError):
    """Bad input or settings. The message is one line: the file, the cause and the way out."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put `subject`, usually a file, in front of errors from code that does not know it."""
    try:
        yield
    except TrajsigError as error:
        if str(error).startswith(str(subject)):
            raise
        raise TrajsigError(f"{subject}: {error}") from error

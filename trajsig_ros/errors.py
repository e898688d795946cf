"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class TrajsigError(ValueError):
    """Bad input or settings. The message is one line: the file, the cause and the way out."""


class TopicChoiceError(TrajsigError):
    """A recording has several topics that could be meant."""


class WriteError(TrajsigError):
    """A file could not be written."""


@contextmanager
def error_context(subject: object) -> Iterator[None]:
    """Put `subject`, usually a file, in front of errors from code that does not know it."""
    try:
        yield
    except TrajsigError as error:
        raise type(error)(f"{subject}: {str(error).removeprefix(f'{subject}: ')}") from error

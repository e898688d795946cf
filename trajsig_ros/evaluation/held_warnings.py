"""Warnings as data, so that they can travel from a worker and be kept with cached results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


class _Holder(logging.Handler):
    """Stands between the package's loggers and the root, where it passes on what is not held."""

    def emit(self, record: logging.LogRecord) -> None:
        if (messages := _held.get()) is not None and record.levelno >= logging.WARNING:
            messages.append(record.getMessage())
        else:
            logging.root.handle(record)


_HOLDER = _Holder()


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings from the package, instead of printing them."""
    package = logging.getLogger("trajsig_ros")
    package.addHandler(_HOLDER)
    package.propagate = False
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)

"""Warnings as data, so that they can travel from a worker and be kept with cached results."""

import logging
import threading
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
_lock = threading.Lock()
_holding: set[int] = set()


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings from the package, instead of printing them."""
    package, messages = logging.getLogger("trajsig_ros"), list[str]()
    token = _held.set(messages)
    with _lock:
        _holding.add(id(messages))
        package.addHandler(_HOLDER)
        package.propagate = False
    try:
        yield messages
    finally:
        _held.reset(token)
        with _lock:
            _holding.remove(id(messages))
            if not _holding:
                package.removeHandler(_HOLDER)
                package.propagate = True

"""What every stage of the pipeline looks like, and how to run one over a recording."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

Input = TypeVar("Input", contravariant=True)
Result = TypeVar("Result")


class Stage(Protocol[Input, Result]):
    """Driven by stamps alone, so that a node and a replay give the same results."""

    def step(self, item: Input, /) -> list[Result]:
        """Take the next input."""

    def advance(self, now: float, /) -> list[Result]:
        """Note that the stream's time has reached `now` with no new input."""

    def finish(self) -> list[Result]:
        """Note that the input has ended, and be ready for another."""


def run_stage(stage: Stage[Input, Result], items: Iterable[Input]) -> Iterator[Result]:
    for item in items:
        yield from stage.step(item)
    yield from stage.finish()

"""The one interface between descriptors and classification methods."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from trajsig_ros.arrays import Floats, Ints

SomeMethod = TypeVar("SomeMethod", bound="Method")


class Method(Protocol):
    """A trained classifier of descriptions, each a finite (frames, features) array.

    Implementations are frozen dataclasses, which is how they get into the model file.
    """

    @classmethod
    def fit(
        cls: type[SomeMethod], descriptions: Sequence[Floats], classes: Ints, blocks: Sequence[int]
    ) -> SomeMethod:
        """Learn from one or more examples of each of the classes 0, 1, ...

        `blocks` are the widths of groups of adjacent features that may be modelled apart.
        """

    def scores(self, description: Floats) -> Floats:
        """How well it fits each class. Higher is better, and low for all if it is like none."""

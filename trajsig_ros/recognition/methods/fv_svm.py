"""Fisher vectors and a linear SVM (Shao et al. 2018, section III-A)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.linear import Linear, fit_hinge, fit_least_squares
from trajsig_ros.recognition.methods.method import Descriptions, Method

COMPONENTS = 16
PYRAMID = (1, 3)


@dataclass(frozen=True, eq=False)
class FisherSvm(Method):
    encoder: FisherEncoder
    linear: Linear

    JUNK_QUANTILE = 0.5
    UNIT_SCORES = True

    def __post_init__(self) -> None:
        check_shape("weights", self.linear.weights, None, self.encoder.size)

    @classmethod
    def fit(
        cls,
        descriptions: Sequence[Floats],
        classes: Ints,
        blocks: Sequence[int],
        components: int = COMPONENTS,
        pyramid: Sequence[int] = PYRAMID,
        plain: bool = False,
    ) -> "FisherSvm":
        """The paper has `components=64, pyramid=(1, 2, 4, 8), plain=True`: plain Fisher
        vectors and the hinge loss. Otherwise it is a least-squares SVM, which is ridge regression.
        """
        encoder = FisherEncoder.fit(descriptions, blocks, components, pyramid, plain)
        vectors = _encode_each(encoder, descriptions)
        if plain:
            return cls(encoder, fit_hinge(vectors, classes))
        return cls(encoder, fit_least_squares(vectors, classes, np.arange(len(classes)))[0])

    @classmethod
    def fit_held_out(cls, data: Descriptions) -> tuple["FisherSvm", Ints, Floats]:
        """One fit gives every example's scores in closed form. Background teaches scores of 0."""
        gestures = list(compress(data.values, data.classes >= 0))
        encoder = FisherEncoder.fit(gestures, data.blocks, COMPONENTS, PYRAMID)
        vectors = _encode_each(encoder, data.values)
        linear, held_out = fit_least_squares(vectors, data.classes, data.groups)
        return cls(encoder, linear), np.arange(data.count), held_out[: data.count]

    def scores(self, description: Floats) -> Floats:
        return self.linear(self.encoder.encode(description[None]))[0]


def _encode_each(encoder: FisherEncoder, descriptions: Sequence[Floats]) -> Floats:
    vectors = np.empty((len(descriptions), encoder.size), np.float32)
    for row, description in enumerate(descriptions):
        vectors[row] = encoder.encode(description[None])[0]
    return vectors

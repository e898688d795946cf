"""What a teacher should know about the examples."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from trajsig_ros.recognition.spotting.chains import PhaseChain
from trajsig_ros.recognition.spotting.phases import PhaseSpotter
from trajsig_ros.recognition.training.classifiers import HeldOut
from trajsig_ros.recognition.training.training_set import MIRRORED, TrainingSet

MAX_OF_A_KIND = 5
# Shares of what is usual for the class, below which an example is odd.
SHORT = 0.3
STILL = 0.2
# A hand at rest trembles and drifts by about this much (m).
TREMOR = 0.015
CONFUSED_SHARE = 0.2
# Gestures are alike within this share of the distance that is expected between two attempts.
ALIKE, MAX_COMPARED = 0.7, 30


def training_warnings(
    training_set: TrainingSet, held_out: HeldOut | None, spotter: PhaseSpotter | None
) -> list[str]:
    warnings = []
    kinds: list[Iterable[str]] = [training_set.left_out]
    if held_out:
        kinds += [
            _odd(training_set),
            *(f(training_set, held_out) for f in (_mislabelled, _confused)),
        ]
    if spotter:
        kinds += [_alike(spotter), _everyday(spotter)]
    for found in kinds:
        lines = [line for line in found if not line.startswith(MIRRORED)]
        warnings += lines[:MAX_OF_A_KIND]
        if len(lines) > MAX_OF_A_KIND:
            warnings[-1] += f" (and {len(lines) - MAX_OF_A_KIND} more like it)"
    return warnings


def _odd(training_set: TrainingSet) -> Iterator[str]:
    measures = np.column_stack([training_set.durations, training_set.reaches])
    for index, label in enumerate(training_set.labels):
        rows = np.flatnonzero(training_set.classes == index)
        usual_duration, usual_reach = np.median(measures[rows], axis=0)
        for row in rows:
            name, (duration, size) = training_set.examples[row].name, measures[row]
            if duration < SHORT * usual_duration:
                usual = f"{label!r} usually takes {usual_duration:.2f} s"
                yield f"{name} looks too short: {duration:.2f} s, and {usual}"
            elif size < max(STILL * usual_reach, TREMOR):
                yield f"{name} barely moves: {100 * size:.1f} cm"


def _mislabelled(training_set: TrainingSet, held_out: HeldOut) -> Iterator[str]:
    """Examples that fit another class about as well as that class's own examples do."""
    truth, best = training_set.classes[held_out.rows], held_out.scores.argmax(axis=1)
    own, top = held_out.scores[np.arange(len(truth)), truth], held_out.scores.max(axis=1)
    typical = np.median(top)
    lead = (top - own) / max(typical - held_out.junk_score, 1e-9)
    suspects = {held_out.rows[i]: best[i] for i in np.argsort(-lead) if lead[i] > 0.5}
    for row, index in suspects.items():
        example = training_set.examples[row]
        yield (
            f"{example.name} may be mislabelled: it looks like {training_set.labels[index]!r}, "
            f"not {example.segments[0].label!r}"
        )


def _confused(training_set: TrainingSet, held_out: HeldOut) -> Iterator[str]:
    truth, best = (
        training_set.classes[held_out.rows].tolist(),
        held_out.scores.argmax(axis=1).tolist(),
    )
    tried, labels = Counter(truth), training_set.labels
    mistakes = Counter(
        (min(pair), max(pair)) for pair in zip(truth, best, strict=True) if pair[0] != pair[1]
    )
    for (first, second), count in mistakes.most_common():
        total = tried[first] + tried[second]
        if count >= max(2, CONFUSED_SHARE * total):
            yield (
                f"{labels[first]!r} and {labels[second]!r} are confused in "
                f"{count} of {total} examples; make them differ more, or add examples"
            )


def _alike(spotter: PhaseSpotter) -> Iterator[str]:
    """With few examples, leaving one out shows too little; distances still do."""
    chains = {chain.label: chain for chain in spotter.chains[::-1]}

    def is_near(one: PhaseChain, other: PhaseChain) -> bool:
        return one.nearest(other.wanted[0], spotter.features)[0] < ALIKE * one.spread

    for first, second in combinations(sorted(chains)[:MAX_COMPARED], 2):
        if is_near(chains[first], chains[second]) and is_near(chains[second], chains[first]):
            yield f"{first!r} and {second!r} are too like each other; make them differ more"


def _everyday(spotter: PhaseSpotter) -> Iterator[str]:
    """Gestures that a motion taught as none is as near to as their examples are to each other."""
    chains = {chain.label: chain for chain in spotter.chains[::-1]}
    for label, chain in sorted(chains.items()):
        unwanted = chain.examples[len(chain.wanted) :]
        if any(chain.nearest(one, spotter.features)[0] < chain.spread for one in unwanted):
            yield f"{label!r} is like motion that was taught as none, and may be missed; change it"

"""What a teacher should know about the examples."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from trajsig_ros.recognition.classifier_training import Trial
from trajsig_ros.recognition.material import Material

MAX_OF_A_KIND = 5
# Shares of what is usual for the class, below which an example is odd.
SHORT = 0.3
STILL = 0.2
# A hand at rest trembles and drifts by about this much (m).
TREMOR = 0.015
CONFUSED_SHARE = 0.2


def training_warnings(material: Material, trial: Trial) -> list[str]:
    warnings = []
    for found in (
        material.left_out,
        _odd(material),
        _mislabelled(material, trial),
        _confused(material, trial),
    ):
        lines = list(found)
        warnings += lines[:MAX_OF_A_KIND]
        if len(lines) > MAX_OF_A_KIND:
            warnings[-1] += f" (and {len(lines) - MAX_OF_A_KIND} more like it)"
    return warnings


def _odd(material: Material) -> Iterator[str]:
    measures = np.column_stack([material.durations, material.reaches])
    for index, label in enumerate(material.labels):
        rows = np.flatnonzero(material.classes == index)
        usual_duration, usual_reach = np.median(measures[rows], axis=0)
        for row in rows:
            name, (duration, size) = material.examples[row].name, measures[row]
            if duration < SHORT * usual_duration:
                usual = f"{label!r} usually takes {usual_duration:.2f} s"
                yield f"{name} looks too short: {duration:.2f} s, and {usual}"
            elif size < max(STILL * usual_reach, TREMOR):
                yield f"{name} barely moves: {100 * size:.1f} cm"


def _mislabelled(material: Material, trial: Trial) -> Iterator[str]:
    """Examples that fit another class about as well as that class's own examples do."""
    truth, best = material.classes[trial.rows], trial.scores.argmax(axis=1)
    own, top = trial.scores[np.arange(len(truth)), truth], trial.scores.max(axis=1)
    typical = np.median(top)
    lead = (top - own) / max(typical - trial.junk_score, 1e-9)
    suspects = {trial.rows[i]: best[i] for i in np.argsort(-lead) if lead[i] > 0.5}
    for row, index in suspects.items():
        example = material.examples[row]
        yield (
            f"{example.name} may be mislabelled: it looks like {material.labels[index]!r}, "
            f"not {example.segments[0].label!r}"
        )


def _confused(material: Material, trial: Trial) -> Iterator[str]:
    truth, best = material.classes[trial.rows].tolist(), trial.scores.argmax(axis=1).tolist()
    tried = Counter(truth)
    mistakes = Counter(
        (min(pair), max(pair)) for pair in zip(truth, best, strict=True) if pair[0] != pair[1]
    )
    for (first, second), count in mistakes.most_common():
        total = tried[first] + tried[second]
        if count >= max(2, CONFUSED_SHARE * total):
            yield (
                f"{material.labels[first]!r} and {material.labels[second]!r} are confused in "
                f"{count} of {total} examples; make them differ more, or add examples"
            )

"""Windows of a labelled stream, and what the spotter should make of each."""

from collections.abc import Sequence

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.trajectory.recording import Recording

# The shares of whole gestures, begun ones and neither.
SHARES = (0.15, 0.1, 0.75)
# When a gesture is due (s), around its action time or after its end.
ACTION_SPAN = (-0.15, 0.4)
AFTER_END = 0.3
UNSURE = -1


def choose_windows(
    stream: Recording,
    count: int,
    labels: Sequence[str],
    lengths: Floats,
    random: np.random.Generator,
) -> tuple[Floats, Ints]:
    """About `count` windows in random order, and the output that each should give."""
    times = stream.trajectory.times
    ends = times[random.integers(len(times), size=15 * count)]
    starts = ends - lengths[0] * (lengths[-1] / lengths[0]) ** random.random(len(ends))
    outputs = _wanted_outputs(stream, starts, ends, labels)
    kinds = outputs // len(labels)
    rows = np.concatenate(
        [np.flatnonzero(kinds == kind)[: int(share * count)] for kind, share in enumerate(SHARES)]
    )
    random.shuffle(rows)
    return np.column_stack([starts[rows], ends[rows]]), outputs[rows]


def _wanted_outputs(stream: Recording, starts: Floats, ends: Floats, labels: Sequence[str]) -> Ints:
    """Windows that nearly fit a gesture are UNSURE: it does no harm whether they fire or not."""
    neither = 2 * len(labels)
    outputs = np.full(len(starts), neither)
    begins, dues = np.array([(segment.start, segment.due) for segment in stream.segments]).T
    timed = np.array([segment.action is not None for segment in stream.segments])
    classes = np.array([labels.index(segment.label) for segment in stream.segments])
    latest = np.searchsorted(begins, ends) - 1
    for row in (np.maximum(latest, 0), np.maximum(latest - 1, 0)):
        span = np.maximum(dues - begins, 0.05)[row]
        # Where a gesture with an action time begins is vague, so its windows may fit less tightly.
        lead = (begins[row] - starts) / span / np.where(timed[row], 2.5, 1.0)
        lag = ends - dues[row]
        first = np.where(timed[row], ACTION_SPAN[0], -0.03 * span)
        last = np.where(timed[row], ACTION_SPAN[1], AFTER_END)
        almost = first - np.where(timed[row], 0.3, 0.12 * span)
        aligned, near = (lead > -0.08) & (lead < 0.25), (lead > -0.2) & (lead < 0.6)
        outputs[(outputs == neither) & near & (lag > almost) & (lag < last + 0.25)] = UNSURE
        begun = aligned & (lag > -0.7 * span) & (lag <= almost)
        outputs[begun] = len(labels) + classes[row][begun]
        whole = aligned & (lag > first) & (lag < last)
        outputs[whole] = classes[row][whole]
    return outputs

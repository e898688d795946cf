"""Does the score rank correct repetitions of an exercise above incorrect ones? (UI-PRMD)

The AUC is taken for each person and movement, and then averaged.
"""

import logging

import numpy as np
from timing import data_folder

from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.io.archive import read_archive
from trajsig_ros.models.dtw import warp
from trajsig_ros.trajectory.preprocessing import Preprocessing

HANDS = Preprocessing(points=("left_hand", "right_hand"), origin="hip_center", up="+y")


def ours(demonstrations, trials):
    reference = build_reference(demonstrations, preprocessing=HANDS)
    return [compare(reference, trial).score for trial in trials]


def nearest_dtw(demonstrations, trials):
    known, paths = (
        [HANDS.apply(each).positions.reshape(-1, 6) for each in group]
        for group in (demonstrations, trials)
    )
    return [-min(warp(path, other).distance for other in known) for path in paths]


def aucs(recordings, scorer, own):
    """{(person, movement): AUC}"""
    found = {}
    for person, movement in sorted({(r.subject, r.segments[0].label) for r in recordings}):
        same = [r for r in recordings if r.segments[0].label == movement]
        good = [r for r in same if r.correct and (r.subject == person) == own]
        good = good[:5] if own else good[::3]
        trials = [r for r in same if r.subject == person and r.name not in {g.name for g in good}]
        scores = np.array(scorer([r.trajectory for r in good], [r.trajectory for r in trials]))
        correct = np.array([r.correct for r in trials])
        found[person, movement] = (np.sign(scores[correct, None] - scores[~correct]).mean() + 1) / 2
    return found


def main():
    logging.disable(logging.WARNING)
    recordings = read_archive(data_folder() / "motion/uiprmd.npz")
    print("| Reference | Method | Odd people (tuning) | Even people | All |\n|---|---|---|---|---|")
    for title, own in ("own first five", True), ("every third of the others", False):
        for name, scorer in ("trajsig", ours), ("nearest DTW", nearest_dtw):
            found = aucs(recordings, scorer, own)
            odd, even = ([v for (p, _), v in found.items() if int(p[1:]) % 2 == k] for k in (1, 0))
            means = " | ".join(f"{np.mean(part):.3f}" for part in (odd, even, odd + even))
            print(f"| {title} | {name} | {means} |")


if __name__ == "__main__":
    main()

"""Real exercises (UI-PRMD): who gets advice, how the score ranks, and counting repetitions.

python benchmarks/feedback_score.py [odd|even]

The AUC of correct against incorrect is taken for each person and movement, and then averaged.
"""

import logging
import sys
from dataclasses import replace

import numpy as np
from feedback_advice import HALVES
from timing import data_folder

from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.quality import Quality
from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.io.archive import read_archive
from trajsig_ros.models.dtw import warp
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory

HANDS = Preprocessing(points=("left_hand", "right_hand"), origin="hip_center", up="+y")


def cases(recordings, own, half):
    """For each person and movement: demonstrations, and the correct and the incorrect trials."""
    for person, movement in sorted({(r.subject, r.segments[0].label) for r in recordings}):
        if int(person[1:]) % 2 in HALVES[half]:
            same = [r for r in recordings if r.segments[0].label == movement]
            good = [r for r in same if r.correct and (r.subject == person) == own]
            good = good[:5] if own else good[::3]
            trials = [r for r in same if r.subject == person and all(r is not g for g in good)]
            parts = good, *([r for r in trials if r.correct == c] for c in (True, False))
            yield tuple([r.trajectory for r in part] for part in parts)


def nearest_dtw(demonstrations, trials):
    known, paths = (
        [HANDS.apply(each).positions.reshape(-1, 6) for each in group]
        for group in (demonstrations, trials)
    )
    return [-min(warp(path, other).distance for other in known) for path in paths]


def auc(good, bad):
    return (np.sign(np.subtract.outer(good, bad)).mean() + 1) / 2


def count(reference, repetitions):
    """How many trials the live stage finds when these follow each other without a rest."""
    joined = Trajectory.concatenate(repetitions)
    joined = replace(joined, times=np.arange(len(joined)) * np.median(np.diff(joined.times)))
    return sum(isinstance(r, Comparison) for r in run_stage(Quality(reference), joined.samples()))


def main(half="all"):
    recordings = read_archive(data_folder() / "motion/uiprmd.npz")
    print(
        "| Reference | Advised: correct, incorrect | AUC, nearest DTW's | Counted right: likewise |"
    )
    print("|---|---|---|---|")
    for title, own in ("Own first five", True), ("Every third of the others", False):
        advised, aucs, counted = ([], []), [], []
        for demonstrations, *trials in cases(recordings, own, half):
            reference = build_reference(demonstrations, preprocessing=HANDS)
            results = [[compare(reference, each) for each in part] for part in trials]
            for found, part in zip(advised, results, strict=True):
                found += [bool(each.advice) for each in part]
            peer = auc(*(nearest_dtw(demonstrations, part) for part in trials))
            aucs.append((auc(*([each.score for each in part] for part in results)), peer))
            counted.append([count(reference, part[:5]) == 5 for part in trials])
        figures = *map(np.mean, advised), *np.mean(aucs, axis=0), *np.mean(counted, axis=0)
        print("| {} | {:.1%}, {:.1%} | {:.3f}, {:.3f} | {:.0%}, {:.0%} |".format(title, *figures))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(*sys.argv[1:])

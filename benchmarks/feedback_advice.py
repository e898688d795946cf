"""Is the first advice right about a known fault, and are good trials left alone?

python benchmarks/feedback_advice.py [ARCHIVE_NAME [IGNORE]]
"""

import logging
import re
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
from faults import FORMS, with_fault
from timing import data_folder

from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.io.archive import read_archive

NOISE = 0.001
PER_PERSON = 6


def judged(reference, recording, number, noise):
    """For the untouched recording and one fault of each kind: whether the advice is right."""
    random = np.random.default_rng(number)
    cases = [("untouched", "", recording, None)]
    for kind, forms in FORMS.items():
        form = forms[random.integers(len(forms))]
        cases.append((kind, form, *with_fault(recording, kind, form, random)))
    for kind, form, trial, span in cases:
        jitter = random.normal(0, noise * (form != "frozen"), trial.positions.shape)
        first = compare(reference, replace(trial, positions=trial.positions + jitter)).advice[:1]
        hits = [a.kind == kind and a.start <= span[1] and span[0] <= a.end for a in first]
        yield kind, any(hits) if span else not first


def main(name="rail", ignore="position"):
    logging.disable(logging.WARNING)
    settings, groups = ReferenceSettings(ignore=ignore), defaultdict(list)
    for recording in read_archive(data_folder() / f"motion/{name}.npz"):
        groups[recording.subject, recording.segments[0].label].append(recording.trajectory)
    right, by_task, number = defaultdict(list), defaultdict(list), 0
    for (person, task), group in groups.items():
        half = "odd" if int(re.sub(r"\D", "", person)) % 2 else "even"
        group = group[:PER_PERSON]
        for index, recording in enumerate(group):
            number += 1
            others = group[:index] + group[index + 1 :]
            for against, known, noise in ("original", [recording], NOISE), ("others", others, 0):
                for kind, hit in judged(build_reference(known, settings), recording, number, noise):
                    right[kind, against, half].append(hit)
                    right["all faults", against, half] += [hit] * (kind != "untouched")
                    by_task[task] += [hit] * (kind != "untouched" and against == "others")
    columns = [(against, half) for against in ("original", "others") for half in ("odd", "even")]
    print(f"{name}, {number} recordings, ignoring {ignore}; % right")
    print("| Fault |", " | ".join(f"{against}, {half}" for against, half in columns), "|")
    for kind in (*FORMS, "all faults", "untouched"):
        shares = (100 * np.mean(right[(kind, *column)]) for column in columns)
        print(f"| {kind} |", " | ".join(f"{share:.1f}" for share in shares), "|")
    print("Against others:", ", ".join(f"{k} {100 * np.mean(v):.0f}" for k, v in by_task.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Is the first advice right about a simulated fault, and are good trials left alone?

python benchmarks/feedback_advice.py [PROTOCOL [odd|even]]

Each real recording is judged against the others of its group, untouched and with each fault.
The protocols are robots, rail, rail_without_goal, new_goal, letters and few.
"""

import logging
import re
import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from faults import FORMS, ROBOT_FORMS, with_fault, with_gripper, with_robot_fault
from timing import data_folder

from trajsig_ros.evaluation.curating import read_episodes
from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.io.archive import read_archive
from trajsig_ros.trajectory.preprocessing import Preprocessing

WORKCELL = Preprocessing(origin="frame")
HALVES = {"odd": (1,), "even": (0,), "all": (0, 1)}


class Tally(defaultdict):
    """For each row of a table, what was said first: None where that was right."""

    def __init__(self):
        super().__init__(list)

    def add(self, row, reference, trial, kind="", span=(-np.inf, np.inf)):
        first = compare(reference, trial).advice[:1]
        hit = any(a.kind == kind and a.start <= span[1] and span[0] <= a.end for a in first)
        right = hit if kind else not first
        self[row].append(None if right else first[0].kind if first else "nothing")

    def show(self, title):
        print(f"\n| {title} | Trials | % right | Said otherwise |\n|---|---|---|---|")
        for row, said in self.items():
            wrong = Counter(filter(None, said)).most_common(5)
            share, words = 100 * said.count(None) / len(said), (f"{k} {n}" for k, n in wrong)
            print(f"| {row} | {len(said)} | {share:.1f} | {', '.join(words)} |")


def groups(name, half="all", most=None):
    """{(person, task): recordings}. Where no people are named, the halves are of the tasks."""
    found = defaultdict(list)
    for recording in read_archive(data_folder() / f"{name}.npz"):
        found[recording.subject, recording.segments[0].label].append(recording.trajectory)
    return {
        key: group[:most]
        for place, (key, group) in enumerate(found.items(), 1)
        if int(re.sub(r"\D", "", key[0]) or place) % 2 in HALVES[half]
    }


def left_out(group):
    return ((each, group[:row] + group[row + 1 :]) for row, each in enumerate(group))


def robots(half):
    tally, tasks = Tally(), groups("robots/robotasks")
    for (_, task), group in groups("robots/robotasks", half).items():
        random = np.random.default_rng(list(task.encode()))
        rest = [each for key, each in tasks.items() if key[1] != task]
        for number, (trial, others) in enumerate(left_out(group)):
            reference = build_reference(others, preprocessing=WORKCELL)
            gripping = [with_gripper(each, random) for each in others]
            gripping = build_reference(gripping, preprocessing=WORKCELL)
            tally.add("RoboTasks, untouched", reference, trial)
            tally.add("The same with a gripper", gripping, with_gripper(trial, random))
            for kind, forms in ROBOT_FORMS.items():
                for form in forms:
                    faulty = with_robot_fault(trial, kind, form, random)
                    known = gripping if kind == "channel" else reference
                    tally.add(f"`{kind}` {form}", known, faulty, kind)
            for other in rest:
                tally.add("`different_task`", reference, other[number], "different_task")
    for group in groups("robots/franka").values():
        for trial, others in left_out(group):
            for row, chosen in (
                ("Franka, untouched", lambda each: each),
                ("Its pose alone", lambda each: replace(each, channels=None, channel_names=())),
                ("Its joints alone", lambda each: each.select([])),
            ):
                reference = build_reference(list(map(chosen, others)), preprocessing=WORKCELL)
                tally.add(row, reference, chosen(trial))
    tally.show("Robots")
    pushes = read_archive(data_folder() / "robots/ur5e_labelled.npz")
    good, failed = ([r.trajectory for r in pushes if r.correct == c] for c in (True, False))
    for title, known in ("both successes", good), ("the first", good[:1]), ("the second", good[1:]):
        reference = build_reference(known, preprocessing=WORKCELL)
        scores = (f"{compare(reference, each).score:.2f}" for each in good + failed)
        print(f"UR5e against {title}: successes", "{}, {}; failures {}, {}".format(*scores))


def with_faults(tally, reference, trial, random):
    tally.add("Untouched", reference, trial)
    for kind, forms in FORMS.items():
        faulty, span = with_fault(trial, kind, forms[random.integers(len(forms))], random)
        tally.add(f"`{kind}`", reference, faulty, kind, span)
        tally["All faults"].append(tally[f"`{kind}`"][-1])


def rail(half):
    """With each recording's object as its goal."""
    tally = Tally()
    for (person, task), group in groups("robots/rail_pose", half).items():
        random = np.random.default_rng(list((person + task).encode()))
        for trial, others in left_out(group):
            reference = build_reference(others, ReferenceSettings(goal="object"), WORKCELL)
            with_faults(tally, reference, trial, random)
    tally.show("RAIL, --goal object")


def rail_without_goal(half):
    """With the default settings."""
    tally = Tally()
    for (person, task), group in groups("motion/rail", half).items():
        random = np.random.default_rng(list((person + task).encode()))
        for trial, others in left_out(group):
            with_faults(tally, build_reference(others), trial, random)
    tally.show("RAIL, no goal")


def new_goal(half):
    """The demonstrations whose object lay elsewhere are the reference."""
    tally = Tally()
    for group in groups("robots/rail_pose", half).values():
        for trial in group:
            place = trial.positions[0, 1]
            others = [each for each in group if np.linalg.norm(each.positions[0, 1] - place) > 0.05]
            for goal in ("object", "end") if others else ():
                points = replace(WORKCELL, points=("tool",))
                reference = build_reference(others, ReferenceSettings(goal=goal), points)
                tally.add(f"Untouched, --goal {goal}", reference, trial)
    tally.show("RAIL, to a new goal")


def letters(half):
    tally = Tally()
    for (person, task), group in groups("motion/air_letters", half, 6).items():
        random = np.random.default_rng(list((person + task).encode()))
        for trial, others in list(left_out(group))[:2]:
            with_faults(tally, build_reference(others), trial, random)
    tally.show("Letters in the air")


def few(half):
    """Good trials against more and more demonstrations, drawn at random."""
    tally, random, folder = Tally(), np.random.default_rng(1), data_folder() / "robots"
    sets = {"Letters": groups("motion/air_letters", half), "RoboTasks": groups("robots/robotasks")}
    sets = {name: list(found.values()) for name, found in sets.items()}
    for name, file in ("Piper", "lerobot_v3"), ("G1", "lerobot_v21"):
        sets[name] = [[each.trajectory for each in read_episodes(folder / file)]]
    for name, found in sets.items():
        chosen = WORKCELL if name == "RoboTasks" else Preprocessing()
        for count in (each for each in (1, 2, 3, 5, 10, 25) if each < len(found[0])):
            for draw in range(max(len(found), 40)):
                group = found[draw % len(found)]
                drawn = [group[row] for row in random.permutation(len(group))]
                reference = build_reference(drawn[:count], preprocessing=chosen)
                for trial in drawn[count : count + 4]:
                    tally.add(f"{name}, {count}", reference, trial)
    tally.show("Untouched, by demonstrations")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for protocol in robots, rail, rail_without_goal, new_goal, letters, few:
        if sys.argv[1:2] in ([], [protocol.__name__]):
            protocol(sys.argv[2] if sys.argv[2:] else "all")

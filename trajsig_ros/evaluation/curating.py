"""Ranking a data set's episodes, task by task."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.workers import Workers
from trajsig_ros.feedback.curation import LEAST_EPISODES, Ranked, judge_demonstrations
from trajsig_ros.feedback.model.motion import MAX_POSITIONS
from trajsig_ros.feedback.reference import END, Reference, ReferenceSettings
from trajsig_ros.io.datasets import Entry, find_entries, is_archive
from trajsig_ros.io.lerobot import LeRobotDataset, is_lerobot
from trajsig_ros.pipeline import Config, open_archive, open_trajectory, refuse_reading_options
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

# A task's episodes are dealt into batches of at most so many, which keeps the work linear.
BATCH = 128


@dataclass(frozen=True)
class Episode:
    """`key` is LeRobot's episode_index, or else a name. `problem` says why it is unreadable."""

    key: int | str
    task: str
    trajectory: Trajectory | None
    problem: str = ""

    @property
    def title(self) -> str:
        return self.key if isinstance(self.key, str) else f"episode {self.key}"


@dataclass(frozen=True)
class Curated:
    episode: Episode
    ranked: Ranked
    rank: int

    def record(self) -> dict[str, Any]:
        found = asdict(self.ranked)
        del found["name"]
        return {"episode": self.episode.key, "task": self.episode.task, "rank": self.rank, **found}


def read_episodes(
    path: str | Path,
    topics: Sequence[str] = (),
    config: Config | None = None,
    feature: str = "",
    workers: Workers = Workers(),
) -> list[Episode]:
    """Of a LeRobot data set, an archive, or recordings in a subfolder for each task."""
    if is_lerobot(path):
        refuse_reading_options(config, "a LeRobot data set")
        return [Episode(e.index, e.task, e.trajectory) for e in LeRobotDataset(path, feature)]
    if feature:
        raise TrajsigError(f"{path}: is no LeRobot data set, so it has no feature to choose")
    if is_archive(path):
        return [
            Episode(each.name, each.segments[0].label if each.segments else "", each.trajectory)
            for each in open_archive(path, "all", config)
        ]
    return list(workers.map(partial(_read, topics, config), find_entries(path), "recordings"))


def curate(
    episodes: Sequence[Episode],
    settings: ReferenceSettings = ReferenceSettings(),
    preprocessing: Preprocessing = Preprocessing(),
    workers: Workers = Workers(),
) -> list[Curated]:
    """Task by task, and within each the best first. Unless told otherwise, places matter."""
    if settings.ignore == "auto":
        settings = replace(settings, ignore="nothing")
    tasks: dict[str, list[Episode]] = defaultdict(list)
    for episode in episodes:
        tasks[episode.task].append(episode)
    if few := sum(len(each) for each in tasks.values() if len(each) < LEAST_EPISODES):
        logger.warning(
            "%d episode(s) are of tasks with fewer than %d, so only their data is judged",
            *(few, LEAST_EPISODES),
        )
    batches = [batch for each in tasks.values() for batch in _batches(each)]
    results = workers.map(partial(_judge, settings, preprocessing), batches, "batches")
    judged: dict[str, list[tuple[Episode, Ranked]]] = defaultdict(list)
    for batch, ranked in zip(batches, results, strict=True):
        judged[batch[0].task] += zip(batch, ranked, strict=True)
    return [
        Curated(episode, ranked, rank)
        for pairs in judged.values()
        for rank, (episode, ranked) in enumerate(sorted(pairs, key=lambda p: -p[1].score), 1)
    ]


def by_task(results: Sequence[Curated]) -> dict[str, list[Curated]]:
    return {task: list(own) for task, own in groupby(results, lambda each: each.episode.task)}


def _read(topics: Sequence[str], config: Config | None, entry: Entry) -> Episode:
    task = entry.folders[0] if entry.folders else ""
    try:
        return Episode(entry.name, task, open_trajectory(entry.path, topics, config))
    except (TrajsigError, OSError) as error:
        return Episode(entry.name, task, None, str(error))


def _batches(episodes: list[Episode]) -> Iterator[list[Episode]]:
    """Dealt like cards, so that each batch has some of every day's and operator's work."""
    sizes = [each.trajectory.positions.size // 3 for each in episodes if each.trajectory]
    count = max(-(-len(episodes) // BATCH), 2 * sum(sizes) // MAX_POSITIONS + 1)
    return (episodes[first::count] for first in range(min(count, len(episodes))))


def _judge(
    settings: ReferenceSettings, preprocessing: Preprocessing, batch: list[Episode]
) -> list[Ranked]:
    read = [Recording(str(each.key), each.trajectory) for each in batch if each.trajectory]
    judged: Iterator[Ranked] = iter(())
    if read:
        # The first episode may be the odd one, so the most usual one says what there is.
        forms = [(r.trajectory.names, r.trajectory.channel_names, r.trajectory.frame) for r in read]
        usual = read[forms.index(Counter(forms).most_common(1)[0][0])].trajectory
        chosen = preprocessing.for_learning(usual)
        moving = tuple(each for each in chosen.points if each != settings.goal or each == END)
        chosen = replace(chosen, points=moving)
        judged = iter(
            judge_demonstrations(Reference(settings, chosen, usual.frame, (), tuple(read)))
        )
    return [
        next(judged) if e.trajectory else Ranked.unusable(str(e.key), e.problem or "it is empty")
        for e in batch
    ]

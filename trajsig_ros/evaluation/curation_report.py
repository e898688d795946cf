"""What `trajsig curate` writes: a page, a table, and the lists to keep and to drop."""

import json
from collections.abc import Sequence
from pathlib import Path

from trajsig_ros.evaluation.curating import Curated, by_task
from trajsig_ros.evaluation.pages import write_page
from trajsig_ros.feedback.oddities import ASPECTS
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.tables import write_rows
from trajsig_ros.plots.curation import plot_episode

FILES = ("report.html", "episodes.csv", "keep.json", "drop.json")
WORST_DRAWN, OTHERS_DRAWN = 8, 25


def write_curation(folder: Path, results: Sequence[Curated], title: str) -> None:
    tasks, drawn = by_task(results), []
    worst = sorted(results, key=lambda each: each.ranked.score)
    worst = [each for each in worst if each.episode.trajectory][:WORST_DRAWN]
    for each in [each for each in worst if each.ranked.outlier] or worst[:3]:
        kept = [e.episode.trajectory for e in tasks[each.episode.task] if not e.ranked.outlier]
        others = [t for t in kept if t and t is not each.episode.trajectory]
        others = others[:: len(others) // OTHERS_DRAWN + 1]
        assert each.episode.trajectory
        drawn.append((each, plot_episode(each.episode.trajectory, others, each.ranked.reasons)))
    values = {"title": f"Curation of {title}", "tasks": tasks, "drawn": drawn, "aspects": ASPECTS}
    write_page(folder / FILES[0], "curation_report.html", values)
    rows = (
        (
            *(each.episode.key, each.episode.task, each.rank, each.ranked.score),
            *(each.ranked.outlier, each.ranked.variant, *each.ranked.scores.values()),
            "; ".join(each.ranked.reasons),
        )
        for each in results
    )
    titles = ["episode", "task", "rank", "score", "outlier", "variant", *ASPECTS, "reasons"]
    write_rows(folder / FILES[1], titles, rows)
    for name, outlier in zip(FILES[2:], (False, True), strict=True):
        keys = [each.episode.key for each in results if each.ranked.outlier == outlier]
        with atomic_write(folder / name) as file:
            # Without spaces, 20,000 indices still fit into one argument of a command.
            file.write(json.dumps(sorted(keys), separators=(",", ":")).encode() + b"\n")

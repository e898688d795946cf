"""One HTML file that needs nothing else, and the same results as JSON and CSV."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from trajsig_ros.evaluation.metrics import fits
from trajsig_ros.evaluation.pages import write_page
from trajsig_ros.evaluation.results import ModelResults
from trajsig_ros.evaluation.summary import details, summarize
from trajsig_ros.evaluation.wording import FIGURES
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.tables import write_rows
from trajsig_ros.plots.colours import COLOURS
from trajsig_ros.plots.evaluation import plot_mistake, plot_sensitivity

MISTAKES_DRAWN = 9
TRIALS_DRAWN = 3


@dataclass(frozen=True)
class Section:
    """A further part of the report."""

    title: str
    text: str = ""
    figures: Sequence[Figure] = ()


def write_report(
    path: str | Path,
    models: Sequence[ModelResults],
    title: str = "Evaluation",
    sections: Sequence[Section] = (),
) -> None:
    """Several `models` stand side by side, and are compared with the first."""
    parts = [
        {
            "results": results,
            "summary": summarize(results, models[0] if index else None),
            "details": details(results),
            "colour": COLOURS[index % len(COLOURS)],
            "mistakes": list(islice(_worst_mistakes(results), MISTAKES_DRAWN)),
            "worst_trials": list(_worst_trials(results)),
        }
        for index, results in enumerate(models)
    ]
    curves = [details(results)["sensitivity_curve"] for results in models]
    curve = plot_sensitivity(curves) if any(curves) else None
    values = {"title": title, "parts": parts, "sections": sections, "titles": FIGURES}
    write_page(path, "report.html", values | {"curve": curve})


def write_data(folder: Path, models: Sequence[ModelResults]) -> None:
    """results.json, and a CSV each for the events, the cut gestures and the trials."""
    content = [
        {
            "summary": summarize(results, models[0] if index else None),
            **details(results),
            "failures": results.failures,
            "warnings": results.warnings,
            "settings": results.settings,
        }
        for index, results in enumerate(models)
    ]
    with atomic_write(folder / "results.json") as file:
        file.write(json.dumps(content, indent=1, allow_nan=False).encode())
    tables = {
        "events": ("outcome label start end stamp confidence delay", _event_rows),
        "gestures": ("person label predicted confidence accepted", _cut_rows),
        "trials": ("person label correct score distance advice", _trial_rows),
    }
    for name, (titles, rows_of) in tables.items():
        rows = [(results.name, *row) for results in models for row in rows_of(results)]
        # Also when it is empty, if that replaces the table of an earlier run.
        if rows or (folder / f"{name}.csv").exists():
            write_rows(folder / f"{name}.csv", ["model", "file", *titles.split()], rows)


def _event_rows(results: ModelResults) -> Iterator[tuple[Any, ...]]:
    for stream in results.streams:
        matching = stream.matching
        rows: list[tuple[Any, ...]] = [
            ("miss", s.label, s.start, s.end, None, None, None) for s in matching.misses
        ]
        for segment, e in [*matching.hits, *((None, event) for event in matching.false_alarms)]:
            outcome, delay = ("hit", e.stamp - segment.due) if segment else ("false alarm", None)
            rows.append((outcome, e.label, e.start, e.end, e.stamp, e.confidence, delay))
        yield from ((stream.name, *row) for row in sorted(rows, key=lambda row: row[2]))


def _cut_rows(results: ModelResults) -> Iterator[tuple[Any, ...]]:
    for cut in results.cuts:
        yield cut.name, cut.subject, cut.label, cut.predicted, cut.confidence, cut.accepted


def _trial_rows(results: ModelResults) -> Iterator[tuple[Any, ...]]:
    for trial in results.trials:
        found = trial.comparison
        advice = " ".join(item.text for item in found.advice)
        yield (
            trial.name,
            trial.subject,
            trial.label,
            trial.correct,
            found.score,
            found.distance,
            advice,
        )


def _worst_mistakes(results: ModelResults) -> Iterator[dict[str, Any]]:
    """In turn, the surest false alarm, the surest wrong class, and a miss."""
    surest = sorted(results.cuts, key=lambda cut: -cut.confidence)
    alarms, misses = [], []
    for stream in results.streams:
        matching = stream.matching
        gestures = [*matching.misses, *(hit[0] for hit in matching.hits), *stream.background]
        for event in matching.false_alarms:
            during = [s.label for s in gestures if s.start <= event.end and event.start <= s.end]
            text = f"False alarm: {event.label} ({event.confidence:.2f})"
            if during:
                text += (
                    ", mistimed or repeated" if event.label in during else f" during {during[0]}"
                )
            place = f"{stream.name} at {event.start - stream.start:.1f} s"
            path = stream.sketches.get((event.start, event.end))
            alarms.append((event.confidence, (text, place, path, event.label)))
        for segment in matching.misses:
            taken = [event.label for event in matching.false_alarms if fits(segment, event)]
            text = f"Missed: {segment.label}" + (f", taken for {taken[0]}" if taken else "")
            place = f"{stream.name} at {segment.start - stream.start:.1f} s"
            path = stream.sketches.get((segment.start, segment.end))
            misses.append((text, place, path, segment.label))
    wrong = [
        (f"{c.label} classed as {c.predicted} ({c.confidence:.2f})", c.name, c.sketch, c.label)
        for c in surest
        if c.known and not c.right and c.predicted
    ]
    worst_alarms = [alarm for _, alarm in sorted(alarms, key=lambda alarm: -alarm[0])]
    # One miss of each label before a second of any.
    misses = list({miss[3]: miss for miss in misses}.values())
    for text, place, path, label in filter(None, chain(*zip_longest(worst_alarms, wrong, misses))):
        if path is not None:
            examples = (c.sketch for c in surest if c.right and c.label == label)
            example = next((sketch for sketch in examples if sketch is not path), None)
            yield {
                "text": text,
                "place": place,
                "figure": plot_mistake(path, example),
                "example": "" if example is None else label,
            }


def _worst_trials(results: ModelResults) -> Iterator[tuple[str, Figure]]:
    if results.reference:
        from trajsig_ros.plots.feedback import plot_comparison

        for trial in sorted(results.trials, key=lambda t: t.comparison.score)[:TRIALS_DRAWN]:
            yield trial.name, plot_comparison(results.reference, trial.comparison)

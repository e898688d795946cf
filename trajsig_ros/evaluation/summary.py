"""A model's results as figures, with 95% confidence intervals."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.evaluation.metrics import share, stream_metrics
from trajsig_ros.evaluation.results import CutResult, ModelResults, StreamResult, TrialResult

RESAMPLES = 2000
# With fewer people than this, recordings are resampled; with fewer recordings, pieces of them.
MIN_GROUPS = 5
PIECE_SECONDS = 10.0
Z = 1.959964

# For each group of results, how many count for a figure and how many against it.
Counts = dict[Any, Floats]


def summarize(results: ModelResults, baseline: ModelResults | None = None) -> dict[str, Any]:
    """The figures for JSON. NAME_interval bounds a figure; NAME_change is against `baseline`."""
    summary: dict[str, Any] = {"model": results.name, "failed": len(results.failures)}
    if results.streams:
        summary["recordings"] = len(results.streams)
        summary |= stream_metrics([stream.matching for stream in results.streams])
    if results.cuts:
        summary |= cut_metrics(results.cuts)
    if results.held_out:
        summary["cross_validated_accuracy"] = cut_metrics(results.held_out).get("accuracy")
    if results.trials:
        summary |= trial_metrics(results.trials)
    before = _tallies(baseline) if baseline else {}
    for name, tally in _tallies(results).items():
        summary[f"{name}_interval"] = _interval(name, tally)
        if name in before:
            summary[f"{name}_change"], summary[f"{name}_change_interval"] = _change(
                tally, before[name]
            )
    return summary


def details(results: ModelResults) -> dict[str, Any]:
    """The figures by label, by person and by sensitivity."""
    matchings = [stream.matching for stream in results.streams]
    labels = {hit[0].label for matching in matchings for hit in matching.hits}
    labels |= {item.label for matching in matchings for item in matching.mistakes}
    known = [cut for cut in results.cuts if cut.known]
    return {
        "streams_by_label": {
            label: stream_metrics([matching.of_label(label) for matching in matchings])
            for label in sorted(labels)
        },
        "sensitivity_curve": [
            {"sensitivity": level, **stream_metrics([s.curve[level] for s in results.streams])}
            for level in (sorted(results.streams[0].curve) if results.streams else ())
        ],
        "cuts_by_label": _by(known, "label", cut_metrics),
        "cuts_by_person": _by(known, "subject", cut_metrics),
        "held_out_by_person": _by(results.held_out, "subject", cut_metrics),
        "confusion": _by(known, "label", lambda cuts: dict(Counter(c.predicted for c in cuts))),
        "trials_by_label": _by(results.trials, "label", trial_metrics),
    }


def cut_metrics(cuts: Sequence[CutResult]) -> dict[str, Any]:
    """Accuracy is that of the best class, accepted or not. Unknown gestures should be rejected."""
    known = [cut for cut in cuts if cut.known]
    figures: dict[str, Any] = {"gestures": len(known)}
    if known:
        figures["accuracy"] = _mean(cut.right for cut in known)
        by_label = _by(known, "label", lambda group: _mean(cut.right for cut in group))
        figures["mean_class_accuracy"] = _mean(by_label.values())
        figures["accepted"] = _mean(cut.accepted for cut in known)
    if unknown := [cut for cut in cuts if not cut.known]:
        figures["unknown_gestures"] = len(unknown)
        figures["unknown_rejected"] = _mean(not cut.accepted for cut in unknown)
    return figures


def trial_metrics(trials: Sequence[TrialResult]) -> dict[str, Any]:
    """`auc` is the chance that a correct trial scores above an incorrect one."""
    scores = [trial.comparison.score for trial in trials]
    figures = {"trials": len(trials), "score": _mean(scores), "lowest_score": min(scores)}
    good, bad = (
        np.array([trial.comparison.score for trial in trials if trial.correct is verdict])
        for verdict in (True, False)
    )
    if len(good) and len(bad):
        figures["auc"] = _mean(np.sign(score - bad).mean() for score in good) / 2 + 0.5
    return figures


def _mean(values: Iterable[float]) -> float:
    return float(np.mean(list(values)))


def _by(items: Iterable[Any], key: str, figures: Callable[[Any], Any]) -> dict[str, Any]:
    groups = defaultdict(list)
    for item in items:
        groups[getattr(item, key)].append(item)
    return {name: figures(groups[name]) for name in sorted(groups) if name}


def _tallies(results: ModelResults) -> dict[str, Counts]:
    tallies: dict[str, Counts] = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for group, (hits, misses, false_alarms) in _outcomes(results.streams):
        tallies["precision"][group] += hits, false_alarms
        tallies["recall"][group] += hits, misses
        tallies["f1"][group] += hits, (misses + false_alarms) / 2
    for name, cuts in ("accuracy", results.cuts), ("cross_validated_accuracy", results.held_out):
        key = _grouping(cuts)
        for cut in cuts:
            if cut.known:
                tallies[name][getattr(cut, key)] += cut.right, not cut.right
    key = _grouping(results.trials)
    for trial in results.trials:
        tallies["score"][getattr(trial, key)] += trial.comparison.score, 1 - trial.comparison.score
    return tallies


def _grouping(items: Sequence[Any]) -> str:
    """One person's results are alike, so people are what is resampled, if there are enough."""
    return "subject" if len({item.subject for item in items} - {""}) >= MIN_GROUPS else "name"


def _outcomes(streams: Sequence[StreamResult]) -> Iterable[tuple[Any, tuple[int, int, int]]]:
    key = _grouping(streams)
    seconds = PIECE_SECONDS if len(streams) < MIN_GROUPS else math.inf
    for stream in streams:
        matching = stream.matching
        ends = [(segment.end, (1, 0, 0)) for segment, _ in matching.hits]
        ends += [(segment.end, (0, 1, 0)) for segment in matching.misses]
        ends += [(event.end, (0, 0, 1)) for event in matching.false_alarms]
        for end, outcome in ends:
            yield (getattr(stream, key), int((end - stream.start) / seconds)), outcome


def _resampled(counts: Floats) -> Floats:
    """The figure of each resample of (groups, ..., 2) counts. The seed makes runs repeat."""
    rng = np.random.default_rng(0)
    chance = np.full(len(counts), 1 / len(counts))
    sums = np.array(
        [np.tensordot(rng.multinomial(len(counts), chance), counts, 1) for _ in range(RESAMPLES)]
    )
    return np.asarray(sums[..., 0] / np.maximum(sums.sum(axis=-1), 1e-12))


def _interval(name: str, tally: Counts) -> list[float]:
    """The bootstrap's, widened to Wilson's, since few results that all agree prove little."""
    counts = np.array(list(tally.values()))
    low, high = np.percentile(_resampled(counts), [2.5, 97.5]).tolist()
    if name == "score":
        return [low, high]
    good, bad = counts.sum(axis=0).tolist()
    if name == "f1":
        # F1 is a rising function of the share of hits among hits, misses and false alarms.
        least, most = (2 * bound / (1 + bound) for bound in wilson(good, good + 2 * bad))
    else:
        least, most = wilson(good, good + bad)
    return [min(low, least), max(high, most)]


def wilson(count: float, total: float) -> tuple[float, float]:
    middle = (count + Z**2 / 2) / (total + Z**2)
    half = Z * math.sqrt(share(count * (total - count), total) + Z**2 / 4) / (total + Z**2)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def _change(tally: Counts, before: Counts) -> tuple[float, list[float]]:
    """Both models get the same resamples, which cancels what is hard for both."""
    groups = sorted(tally.keys() | before.keys())
    counts = np.array([[tally[group], before[group]] for group in groups])
    now, then = (share(good, good + bad) for good, bad in counts.sum(axis=0).tolist())
    figures = _resampled(counts)
    return now - then, np.percentile(figures[:, 0] - figures[:, 1], [2.5, 97.5]).tolist()

"""How the figures of an evaluation are named and printed."""

from collections.abc import Mapping
from typing import Any

# Each figure's title and format, in the order in which they are shown.
FIGURES = {
    "f1": ("F1", "{:.3f}"),
    "precision": ("Precision", "{:.3f}"),
    "recall": ("Recall", "{:.3f}"),
    "false_alarms_per_minute": ("False alarms a minute", "{:.2f}"),
    "delay": ("Median delay", "{:.2f} s"),
    "delay_p95": ("95th percentile of delay", "{:.2f} s"),
    "hits": ("Hits", "{:,}"),
    "misses": ("Misses", "{:,}"),
    "false_alarms": ("False alarms", "{:,}"),
    "recordings": ("Recordings", "{:,}"),
    "minutes": ("Minutes", "{:.1f}"),
    "accuracy": ("Accuracy", "{:.3f}"),
    "mean_class_accuracy": ("Mean class accuracy", "{:.3f}"),
    "cross_validated_accuracy": ("Accuracy on people held out", "{:.3f}"),
    "accepted": ("Share accepted", "{:.3f}"),
    "gestures": ("Cut gestures", "{:,}"),
    "unknown_rejected": ("Share of unknown gestures rejected", "{:.3f}"),
    "unknown_gestures": ("Unknown gestures", "{:,}"),
    "score": ("Mean score", "{:.3f}"),
    "lowest_score": ("Lowest score", "{:.3f}"),
    "auc": ("Correct above incorrect (AUC)", "{:.3f}"),
    "trials": ("Trials", "{:,}"),
    "failed": ("Recordings that failed", "{:,}"),
}


def figure_text(figures: Mapping[str, Any], key: str) -> str:
    """A figure with its interval and its change, if it has them."""
    if figures.get(key) is None:
        return "-"
    text = FIGURES[key][1].format(figures[key])
    if interval := figures.get(f"{key}_interval"):
        text += " ({:.3f} to {:.3f})".format(*interval)
    if interval := figures.get(f"{key}_change_interval"):
        verdict = "better" if interval[0] > 0 else "worse" if interval[1] < 0 else "no clear change"
        change = figures[f"{key}_change"]
        text += ", {}: {:+.3f} ({:+.3f} to {:+.3f})".format(verdict, change, *interval)
    return text

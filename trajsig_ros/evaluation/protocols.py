"""Evaluating models and references on a data set, one task a recording."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

from trajsig_ros.commanding.wake import WakeSettings
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.evaluation.cache import cached_samples
from trajsig_ros.evaluation.held_warnings import held_warnings
from trajsig_ros.evaluation.results import ModelResults, TrialResult
from trajsig_ros.evaluation.scoring import score_cut, score_labelled_part, score_stream
from trajsig_ros.evaluation.workers import Workers
from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.io.config import Config
from trajsig_ros.io.datasets import Entry, find_entries, is_archive
from trajsig_ros.io.inputs import collect, opened_once
from trajsig_ros.io.labels import Labels, LabelSource, find_labels
from trajsig_ros.io.stored import stored_kind
from trajsig_ros.pipeline import TABLES, VIDEOS, open_archive
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import RecognizerSettings
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Recording, cut_gestures, with_labels
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

CURVE = (0.1, 0.3, 0.5, 0.7, 0.9)
_VERDICTS = {"correct": True, "incorrect": False}

# A recording: still in its file, or from an archive.
Item = Entry | Recording


@dataclass(frozen=True)
class Protocol:
    """How to evaluate. `topics`, `points` and `origin` replace the choices a model remembers.

    `person` is a pattern that finds the person in a recording's name. `curve` lists further
    sensitivities to try, and `folds` is the most folds of cross-validation by person.
    """

    split: str = "test"
    recognizer: RecognizerSettings = field(default_factory=RecognizerSettings)
    config: Config = field(default_factory=dict)
    labels: LabelSource = field(default_factory=LabelSource)
    topics: tuple[str, ...] = ()
    points: tuple[str, ...] = ()
    origin: str | None = None
    person: str = ""
    curve: tuple[float, ...] = ()
    folds: int = 0
    cache: Path | None = None
    wake: WakeSettings = field(default_factory=WakeSettings)


def evaluate(
    models: Sequence[str | Path],
    data: str | Path,
    protocol: Protocol | None = None,
    workers: Workers | None = None,
) -> list[ModelResults]:
    """Each model or reference file on `data`. A recording that fails one is left out for all."""
    protocol, workers = protocol or Protocol(), workers or Workers()
    paths = [Path(path).absolute() for path in models]
    everything = [
        _empty_results(str(name), _load(Path(name), protocol), data, protocol) for name in models
    ]
    items = _items(Path(data).absolute(), protocol)
    for parts in workers.map(partial(_score_all, paths, protocol), items, "recordings"):
        for results, part in zip(everything, parts, strict=True):
            results.extend(part)
        for warning in parts[0].warnings:
            logger.warning("%s", warning)
    failures = everything[0].failures
    if len(failures) == len(items):
        prefix = f"{data}: none of its {len(items)} recordings can be used; " * (len(items) > 1)
        raise TrajsigError(prefix + next(iter(failures.values())))
    for cause in failures.values():
        logger.warning("left out %s", cause)
    for results in everything:
        _warn_of_unknown_labels(results)
    if protocol.folds:
        usable = [item for item in items if item.name not in failures]
        for path, results in zip(paths, everything, strict=True):
            with error_context(data):
                _cross_validate(path, usable, protocol, workers, results)
    return everything


def _warn_of_unknown_labels(results: ModelResults) -> None:
    """They may be meant as background, or be misspelt."""
    labels = {segment.label for stream in results.streams for segment in stream.background}
    labels |= {cut.label for cut in results.cuts if not cut.known}
    if unknown := ", ".join(sorted(labels - {BACKGROUND_LABEL})):
        results.warnings.append(f"{results.name}: does not know {unknown}; taken as background")
        logger.warning("%s", results.warnings[-1])


def _items(data: Path, protocol: Protocol) -> Sequence[Item]:
    split, config = protocol.split, protocol.config
    items = open_archive(data, split, config) if is_archive(data) else find_entries(data, split)
    if not items:
        raise TrajsigError(f"{data}: has no recordings in the split {split}; try --split all")
    return items


def _load(path: Path, protocol: Protocol) -> GestureModel | Reference:
    if not path.is_file():
        raise TrajsigError(f"{path}: no such model or reference file")
    state = path.stat()
    choices = protocol.topics, protocol.points, protocol.origin
    return _loaded(path.absolute(), (state.st_ino, state.st_mtime_ns), *choices)


@lru_cache(maxsize=16)
def _loaded(
    path: Path, _state: object, topics: tuple[str, ...], points: tuple[str, ...], origin: str | None
) -> GestureModel | Reference:
    """Each worker loads a file once, and again when it has changed."""
    if stored_kind(path) != "reference":
        model = GestureModel.load(path)
        with error_context(path):
            return model.reading(topics, points, origin)
    if points or origin is not None:
        raise TrajsigError(f"{path}: a reference keeps the --points and --origin it was built with")
    reference = Reference.load(path)
    return replace(reference, topics=topics or reference.topics)


def _empty_results(
    name: str, model: GestureModel | Reference, data: str | Path, protocol: Protocol
) -> ModelResults:
    settings: dict[str, Any] = {"data": str(data), "split": protocol.split}
    if isinstance(model, GestureModel):
        if problem := protocol.wake.problem(model.labels):
            raise TrajsigError(f"{name}: {problem}")
        settings |= {"model": model.summary(), "recognizer": asdict(protocol.recognizer)}
    else:
        settings["reference"] = model.summary()
    # YAML also has dates and infinities, which JSON lacks.
    nodes = json.loads(json.dumps(protocol.config, default=str), parse_constant=str)
    settings |= {"labels": asdict(protocol.labels), **{f"node {n}": v for n, v in nodes.items()}}
    return ModelResults(name, settings, reference=model if isinstance(model, Reference) else None)


def _score_all(paths: list[Path], protocol: Protocol, item: Item) -> list[ModelResults]:
    subject = item.path if isinstance(item, Entry) else item.name
    try:
        with error_context(subject), held_warnings() as warnings, ExitStack() as stack:
            if isinstance(item, Entry):
                stack.enter_context(opened_once(item.path))
            parts = [_score(_load(path, protocol), item, protocol) for path in paths]
    except Exception as error:
        # Whatever one recording does, the others still count.
        cause = str(error) if isinstance(error, TrajsigError) else f"{subject}: {error!r}"
        return [ModelResults(item.name, failures={item.name: cause}) for _ in paths]
    return [replace(part, warnings=list(dict.fromkeys(warnings))) for part in parts]


def _score(model: GestureModel | Reference, item: Item, protocol: Protocol) -> ModelResults:
    protocol = _as_remembered(protocol, model)
    if isinstance(model, Reference):
        return _score_trials(model, _read(item, model.topics, protocol))
    labels = _labels(item, protocol)
    if labels is None:
        gesture = _read(item, model.topics, protocol)
        if not gesture.segments[0].label:
            raise TrajsigError("it has no label file or label topic")
        cut = score_cut(model, gesture, protocol.recognizer.sensitivity)
        return ModelResults(item.name, cuts=[cut])
    samples = _samples(item, model.topics, protocol)
    person = _person(item, protocol, cut=False)
    return score_stream(
        model,
        protocol.recognizer,
        item.name,
        person,
        samples,
        labels,
        protocol.curve,
        protocol.wake,
    )


def _as_remembered(protocol: Protocol, model: GestureModel | Reference) -> Protocol:
    """Reads videos and tables as the model was made from them, unless it says otherwise."""
    made = model.preprocessing
    config = {VIDEOS: {"landmarks": made.landmarks}} if made.landmarks else {}
    config |= protocol.config
    tables = {"channels": list(made.channels), "points": list(made.points)}
    return replace(protocol, config=config | {TABLES: tables | config.get(TABLES, {})})


def _score_trials(reference: Reference, recording: Recording) -> ModelResults:
    trials = []
    for trial in cut_gestures([recording]):
        label = trial.segments[0].label
        verdict = _VERDICTS.get(label.lower(), trial.correct)
        comparison = compare(reference, trial.trajectory)
        trials.append(TrialResult(trial.name, trial.subject, label, verdict, comparison))
    return ModelResults(recording.name, trials=trials)


def _labels(item: Item, protocol: Protocol) -> Labels | None:
    """None for a cut gesture."""
    if isinstance(item, Entry):
        return find_labels(item.path, item.label_file, protocol.labels)
    times = item.trajectory.times
    covered = [s for s in item.segments if s.start <= times[0] and s.end >= times[-1]]
    return None if covered and len(item.segments) == 1 else Labels(item.segments)


def _person(item: Item, protocol: Protocol, cut: bool) -> str:
    if protocol.person:
        match = re.search(protocol.person, item.name)
        return match[match.lastindex or 0] if match else ""
    return item.subject(cut) if isinstance(item, Entry) else item.subject


def _samples(item: Item, topics: Sequence[str], protocol: Protocol) -> Iterator[Sample]:
    if isinstance(item, Entry):
        return cached_samples(item.path, topics, protocol.config, protocol.cache)
    return item.trajectory.samples()


def _read(item: Item, topics: Sequence[str], protocol: Protocol) -> Recording:
    """The whole recording in memory."""
    if isinstance(item, Entry):
        labels = _labels(item, protocol)
        recording = item.recording(collect(_samples(item, topics, protocol)), labels)
        return replace(recording, subject=_person(item, protocol, cut=labels is None))
    return replace(item, subject=_person(item, protocol, cut=False))


def _cross_validate(
    path: Path, items: Sequence[Item], protocol: Protocol, workers: Workers, results: ModelResults
) -> None:
    model = _load(path, protocol)
    if isinstance(model, Reference):
        raise TrajsigError("cross-validation is for gesture models, not references")
    protocol = _as_remembered(protocol, model)
    with held_warnings():
        recordings = [_read(item, model.topics, protocol) for item in items]
    people = sorted({recording.subject for recording in recordings})
    if len(people) < 2 or "" in people:
        raise TrajsigError(
            "cross-validation needs each recording's person, and two people or more: use "
            "folders LABEL/PERSON/ for cut gestures or PERSON/ for streams, or give --person"
        )
    folds = [people[start :: protocol.folds] for start in range(min(protocol.folds, len(people)))]
    for part in workers.map(partial(_score_fold, path, protocol, recordings), folds, "folds"):
        results.extend(part)


def _score_fold(
    path: Path, protocol: Protocol, recordings: list[Recording], people: list[str]
) -> ModelResults:
    from trajsig_ros.recognition.training import train

    model = cast(GestureModel, _load(path, protocol))
    with error_context(f"training without {', '.join(people)}"), held_warnings():
        others = [recording for recording in recordings if recording.subject not in people]
        shown = {s.label for recording in others for s in recording.segments} & set(model.labels)
        trained = train(with_labels(others, shown), model.settings, model.preprocessing)
        cuts = [
            # A class that only these people show is a class that the fold gets wrong.
            replace(score_labelled_part(trained, cut, protocol.recognizer.sensitivity), known=True)
            for cut in cut_gestures(r for r in recordings if r.subject in people)
            if cut.segments[0].label in model.labels
        ]
    return ModelResults(", ".join(people), held_out=cuts)

"""Samples tracked from images, kept on disk so that each is tracked once for each setting."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros import pipeline
from trajsig_ros.errors import WriteError
from trajsig_ros.evaluation.held_warnings import held_warnings
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.paths import storage_files
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)


def cached_samples(
    path: Path, topics: Sequence[str], config: pipeline.Config | None, cache: Path | None
) -> Iterator[Sample]:
    """What `pipeline.open_samples` gives, digit for digit."""
    if cache is None or not pipeline.needs_tracking(path, topics, config):
        return pipeline.open_samples(path, topics, config)
    entry = cache / f"{_key(path, topics, config)}.jsonl"
    if not _is_whole(entry):
        try:
            _store(entry, pipeline.open_samples(path, topics, config))
        except WriteError as error:
            logger.warning("%s; going on without the cache", error)
            return pipeline.open_samples(path, topics, config)
    return _load(entry)


def _key(path: Path, topics: Sequence[str], config: pipeline.Config | None) -> str:
    """Changes with the recording, the settings, the files they name, and the tracking code."""
    parameters = pipeline.tracker_parameters(config)
    parameters[pipeline.VIDEOS] = dict((config or {}).get(pipeline.VIDEOS, {}))
    values = [value for tracker in parameters.values() for value in tracker.values()]
    words = [word for v in values for word in (v if isinstance(v, list | tuple) else [v])]
    files = sorted(storage_files(path)) if path.is_dir() else [path]
    # A file may start with ~, come after NAME=, or be one of several in a text.
    texts = [word for word in words if isinstance(word, str)]
    texts += [part for text in texts for part in text.split()]
    texts += [text.partition("=")[2] for text in texts]
    named = [os.path.expanduser(text) for text in texts]  # noqa: PTH111
    files += [Path(name) for name in named if os.path.isfile(name)]  # noqa: PTH113
    states = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    facts = [states, list(topics), parameters, version("rosbags")]
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode())
    code = Path(pipeline.__file__)
    folders = [code.with_name(name) for name in ("io", "tracking", "trajectory")]
    for source in code, *sorted(file for folder in folders for file in folder.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:32]


def _store(entry: Path, samples: Iterator[Sample]) -> None:
    """A sample a line, then the warnings that tracking gave, then a checksum."""
    digest = hashlib.sha256()
    with atomic_write(entry) as file, held_warnings() as warnings:

        def write(content: Any) -> None:
            line = f"{json.dumps(content, default=np.ndarray.tolist)}\n".encode()
            digest.update(line)
            file.write(line)

        for sample in samples:
            write([getattr(sample, spec.name) for spec in fields(sample)])
        for warning in warnings:
            write(warning)
        file.write(digest.hexdigest().encode())


def _is_whole(entry: Path) -> bool:
    digest = hashlib.sha256()
    with suppress(OSError), entry.open("rb") as file:
        for line in file:
            if line == digest.hexdigest().encode():
                return True
            digest.update(line)
    return False


def _load(entry: Path) -> Iterator[Sample]:
    with entry.open("rb") as file:
        for line in file:
            if line.startswith(b'"'):
                logger.warning("%s", json.loads(line))
            elif line.startswith(b"["):
                values = zip(fields(Sample), json.loads(line), strict=True)
                yield Sample(*(_restored(spec.name, value) for spec, value in values))


def _restored(name: str, value: Any) -> Any:
    if name.endswith("names"):
        return tuple(value)
    return np.array(value) if isinstance(value, list) else value

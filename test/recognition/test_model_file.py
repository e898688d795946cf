import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.simulation.person import Person

FIXTURE = Path(__file__).parents[1] / "fixtures" / "version1/fv-svm.model"
STREAM = Person(30).perform("28")


def edited(change):
    """The fixture with its header and arrays passed through `change`."""
    with np.load(FIXTURE) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return file.getvalue()


def use(path):
    model = GestureModel.load(path)
    model.summary()
    return [event.label for event in replay(Recognizer(model), STREAM.trajectory.samples())]


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "any name")
    loaded, drawing = GestureModel.load(tmp_path / "any name"), Person(30).draw("4")
    assert loaded.classify(drawing) == model.classify(drawing)
    assert loaded.summary() == model.summary()


def test_a_full_disk_leaves_the_old_file_whole(model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, os.strerror(28))

    path = tmp_path / "model"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TrajsigError, match="No space left"):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_foreign_damaged_and_newer_files_say_what_they_are(tmp_path):
    foreign = io.BytesIO()
    np.savez(foreign, a=np.array([{"pickled": 1}]))
    for content, cause in [
        (b"", "damaged, or not a trajsig model"),
        (FIXTURE.read_bytes()[:-500], "damaged, or not a trajsig model"),
        (foreign.getvalue(), "trajsig did not write"),
        (FIXTURE.with_name("arch.reference").read_bytes(), "it is a reference file"),
        (edited(lambda header, _: header.update(version=3)), "version 3 is newer.*upgrade"),
    ]:
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(TrajsigError, match=f"model: .*{cause}"):
            GestureModel.load(tmp_path / "model")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("trajsig_ros.io.stored.MAX_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "model", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(2 << 20))
    with pytest.raises(TrajsigError, match="over the limit of 1 MiB"):
        GestureModel.load(tmp_path / "model")


def places(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def test_negative_variances_are_refused_by_name(tmp_path, recwarn):
    def negate(_, arrays):
        arrays.update({k: -v for k, v in arrays.items() if "spotter" in k and "variances" in k})

    (tmp_path / "model").write_bytes(edited(negate))
    with pytest.raises(TrajsigError, match="spreads and weights must be positive"):
        GestureModel.load(tmp_path / "model")
    assert not recwarn.list


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_a_tampered_file_works_or_gives_a_clear_error(tmp_path_factory, seed):
    random = np.random.default_rng(seed)

    def tamper(header, arrays):
        if random.random() < 0.5:
            tree, key = (found := list(places(header)))[random.integers(len(found))]
            tree[key] = [None, -1, 0, 1e300, 10**30, "x", [], {}][random.integers(8)]
        else:
            array = arrays[name := random.choice(list(arrays))]
            options = [array[1:], array[..., :0], array.T, array[None], -array, array * np.nan]
            arrays[name] = options[random.integers(len(options))]

    path = tmp_path_factory.getbasetemp() / "tampered.model"
    path.write_bytes(edited(tamper))
    try:
        assert set(use(path)) <= {"2", "8", "x"}
    except TrajsigError as error:
        assert "\n" not in str(error)

"""The cache of compiled code, where it cannot be written as usual."""

import os
import sys
import tempfile
from types import ModuleType

import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives a compiled function anew, as a process that has just started would have it."""
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    source = tmp_path / "loops.py"

    def load(result=None):
        if result:
            source.write_text(
                f"from trajsig_ros.compiled import compiled\n@compiled\ndef f(): return {result}"
            )
        module = ModuleType("loops")
        monkeypatch.setitem(sys.modules, "loops", module)
        exec(compile(source.read_text(), source, "exec"), vars(module))
        return module.f

    return load


@pytest.fixture
def fallback(tmp_path, monkeypatch):
    """Files stand where the usual cache folders would be made, which stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return tmp_path / f"trajsig-numba-{os.getuid()}"


def test_a_user_without_a_home_compiles_once(start, fallback):
    assert start(1)() == 1
    again = start()
    assert again() == 1
    assert again.stats.cache_hits and not again.stats.cache_misses
    assert list(fallback.rglob("*.nbc"))
    assert not config.CACHE_DIR


def test_a_folder_that_others_can_write_is_not_used(start, fallback):
    fallback.mkdir()
    fallback.chmod(0o777)
    assert start(1)() == 1
    assert not list(fallback.iterdir())


def test_a_full_disk_neither_stops_the_work_nor_revives_old_code(start, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    assert start(1)() == 1
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full)
    assert start(22)() == 22
    assert start()() == 22

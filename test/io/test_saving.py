"""Every kind of save, cut short by the kernel: the write fails, or the process is killed."""

import os
import resource
import signal
from pathlib import Path

import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.report import write_report
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.io.bags.writer import BagWriter
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.simulation.person import Person
from trajsig_ros.tracking.detectors.colour.target import parse_targets

FIXTURES = Path(__file__).parents[1] / "fixtures"
MOTION = Person().rest(10)
SAVES = {
    "model": lambda path: GestureModel.load(FIXTURES / "version1/fv-svm.model").save(path),
    "reference": lambda path: Reference.load(FIXTURES / "version1/arch.reference").save(path),
    "table": lambda path: write_csv(path, MOTION),
    "report": lambda path: write_report(path, [], "Nothing"),
    "target": lambda path: parse_targets(["red"])[0].save(path),
}
REFUSED = 3

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
both_ways = pytest.mark.parametrize("killed", [False, True], ids=["full disk", "killed"])


def cut_short(save, path, size, killed):
    """Save in a child process whose files cannot grow past `size` bytes."""
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            save(path)
        except (TrajsigError, OSError):
            os._exit(REFUSED)
        finally:
            os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == (-signal.SIGXFSZ if killed else REFUSED)


@both_ways
@pytest.mark.parametrize("kind", SAVES)
def test_the_old_file_stays_whole(kind, killed, tmp_path):
    path = tmp_path / kind
    SAVES[kind](path)
    size = path.stat().st_size
    path.write_bytes(b"old")
    for limit in 0, size // 2, size - 1:
        cut_short(SAVES[kind], path, limit, killed)
        assert path.read_bytes() == b"old"
    assert list(tmp_path.glob("[!.]*" if killed else "*")) == [path]


@both_ways
def test_a_bag_appears_whole_or_not_at_all(killed, tmp_path):
    def save(path):
        with BagWriter(path) as bag:
            for sample in MOTION.samples():
                bag.write_sample("/points", sample)

    save(tmp_path / "old")
    size = (tmp_path / "old/old.mcap").stat().st_size
    for limit in 0, size // 2, size - 1:
        cut_short(save, tmp_path / "new", limit, killed)
    assert list(tmp_path.glob("[!.]*" if killed else "*")) == [tmp_path / "old"]


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(TrajsigError, match="not a regular file"):
        write_csv(tmp_path / "pipe", MOTION)
    assert (tmp_path / "pipe").is_fifo()

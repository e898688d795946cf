"""The manual's code runs, its commands exist, and its links and generated pages are current.

Each page runs in a folder of its own that holds the demo's output. A Python block runs unless the
line before it is `<!-- not run -->`; a shell block runs if that line is `<!-- run -->` or, where
the nodes are built, `<!-- run with ROS -->`.
"""

import re
import runpy
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from trajsig_ros.cli.main import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([\w ]+) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELLS = ("sh", "bash")
HAS_ROS = bool(find_spec("rclpy") and find_spec("trajsig_ros.msg"))
MARKS = ("run", "run with ROS") if HAS_ROS else ("run",)


def title(page):
    return str(page.relative_to(ROOT))


each_page = pytest.mark.parametrize("page", PAGES, ids=title)


def runnable(page):
    return [
        (language, code)
        for mark, language, code in BLOCK.findall(page.read_text())
        if (language == "python" and mark != "not run") or (language in SHELLS and mark in MARKS)
    ]


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=title)
def test_the_code_runs(page, demo, tmp_path, monkeypatch):
    if HAS_ROS:
        from trajsig_ros.nodes.sandbox import isolate

        isolate()
    shutil.copytree(demo[0], tmp_path / "trajsig-demo")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in runnable(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True, timeout=600)


@each_page
def test_the_commands_take_the_options_shown(page):
    for _, language, code in BLOCK.findall(page.read_text()):
        for line in code.replace("\\\n", " ").splitlines() if language in SHELLS else ():
            if line.startswith("trajsig "):
                words = shlex.split(re.split(r" [|>&] | && ", line)[0], comments=True)[1:]
                if "--help" not in words:
                    assert build_parser(words[0]).parse_args(words).run, line


@each_page
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_pages_match_the_code():
    pytest.importorskip("trajsig_ros.msg", reason="the messages are not built")
    for path, text in runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]().items():
        assert path.read_text() == text, f"{path.name} is out of date: run `make docs`"

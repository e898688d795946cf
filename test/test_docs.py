"""The manual's code runs, its commands exist, and its links and generated pages are current.

Each page runs in a folder of its own that holds the demo's output. A Python block runs unless the
line before it is `<!-- not run -->`; a shell block runs if that line is `<!-- run -->`.
"""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from trajsig_ros.cli.main import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([\w ]+) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELLS = ("sh", "bash")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def runnable(page):
    return [
        (language, code)
        for mark, language, code in BLOCK.findall(page.read_text())
        if (language == "python" and mark != "not run") or (language in SHELLS and mark == "run")
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.exists() and runnable(page)], ids=lambda page: page.name
)
def test_the_code_runs(page, demo, tmp_path, monkeypatch):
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

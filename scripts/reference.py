"""Write docs/nodes.md and docs/commands.md from the code. `make docs` runs this."""

import argparse
import inspect
import json
from dataclasses import fields
from pathlib import Path

from trajsig_ros.cli.main import COMMANDS, build_parser
from trajsig_ros.io.config import NODES

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- Written by `make docs` from the code. -->"

NODES_INTRODUCTION = """\
Start a node with `ros2 run trajsig_ros NODE`, and those of a configuration with a launch file (one
process each) or `trajsig run CONFIG` (all in one). [Running nodes](running.md) has what they share:
configuration, QoS, time and diagnostics. A parameter marked *live* can be set while the node runs.
"""
COMMANDS_INTRODUCTION = """\
Only `run`, `teach` and `demo --live` need ROS. With `--json`, every command prints one JSON object
a line on standard output and nothing else there. A known error is one line on standard error, with
exit status 1, or 2 for wrong usage.
"""


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def parameter_row(spec, live):
    low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
    allowed = ", ".join(choices) if low is None else f"{low:.10g} to {high:.10g}"
    name = f"`{spec.name}`{' *live*' * (spec.name in live)}"
    return name, f"`{json.dumps(spec.default)}`", allowed, spec.metadata["description"]


def nodes_page():
    from trajsig_ros.nodes.lateness import LatenessSettings
    from trajsig_ros.nodes.runner import node_class

    parts = ["# Nodes", NOTICE, NODES_INTRODUCTION]
    for kind in NODES:
        node = node_class(kind)
        classes = (*node.SETTINGS, LatenessSettings)
        specs = {spec.name: spec for settings in classes for spec in fields(settings)}
        rows = [parameter_row(spec, node.LIVE) for spec in specs.values()]
        parts += [f"## {kind}", inspect.cleandoc(node.__doc__)]
        parts.append(table(("Parameter", "Default", "Allowed", "Meaning"), rows))
    parts.append("## Interfaces")
    for path in (p for kind in ("msg", "srv", "action") for p in sorted(ROOT.glob(f"{kind}/*"))):
        parts += [f"### {path.parent.name}/{path.stem}", f"```text\n{path.read_text()}```"]
    return parts


def option_row(action):
    value = "|".join(map(str, action.choices or ())) or action.metavar or action.dest.upper()
    value = " ".join(value) if isinstance(value, tuple) else value
    value = {0: "", "+": f"{value}...", "*": f"[{value}...]", argparse.REMAINDER: "..."}.get(
        action.nargs, value
    )
    name = f"{', '.join(action.option_strings)} {value}".strip()
    return f"`{name}`", (action.help or "") % vars(action)


def commands_page():
    parts = ["# Commands", NOTICE, COMMANDS_INTRODUCTION]
    for name, summary in COMMANDS.items():
        command = build_parser(name)._actions[-1].choices[name]
        actions = [action for action in command._actions if action.dest not in ("help", "json")]
        parts += [f"## trajsig {name}", f"{summary[0].upper()}{summary[1:]}."]
        parts.append(table(("Argument", "Meaning"), map(option_row, actions)))
    return parts


def pages():
    """Each page's path and text."""
    made = {"nodes": nodes_page(), "commands": commands_page()}
    return {
        ROOT / f"docs/{name}.md": "\n\n".join(part.strip() for part in parts) + "\n"
        for name, parts in made.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)

"""A distribution's `ros2 launch` runs under the system Python, which has PyYAML and no venv."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
# Stand-ins for launch itself, which the wheels lack. nodes/test_launching.py has the real one.
LAUNCH = """
import runpy, sys
from unittest.mock import MagicMock

file, *sys.path[:0] = sys.argv[1:]
upstream = MagicMock()
for name in "", ".actions", ".conditions", ".substitutions", ".parameter_descriptions":
    sys.modules[f"launch{name}"] = sys.modules[f"launch_ros{name}"] = upstream
runpy.run_path(file)["generate_launch_description"]()
context = MagicMock(launch_configurations={
    call.args[0]: call.kwargs.get("default_value") or "given"
    for call in upstream.DeclareLaunchArgument.call_args_list
})
nodes = [call.kwargs["function"](context) for call in upstream.OpaqueFunction.call_args_list]
assert nodes and all(nodes)
"""


@pytest.mark.parametrize("file", sorted(ROOT.glob("launch/*.launch.py")), ids=lambda f: f.name)
def test_with_every_argument_given_a_launch_file_needs_only_pyyaml(file, tmp_path):
    (tmp_path / "yaml").symlink_to(Path(yaml.__file__).parent)
    subprocess.run([sys.executable, "-I", "-S", "-c", LAUNCH, file, ROOT, tmp_path], check=True)

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.config import node_kind, node_section, nodes_to_start, read_config

TEXT = """
/**:
  ros__parameters: {use_sim_time: true, sensitivity: 0.1}
/**/recognizer:
  ros__parameters: {sensitivity: 7e-1, qos_overrides: {/points: {subscription: {depth: 5}}}}
robot:
  left_recognizer:
    ros__parameters: {disabled: ["0"]}
/descriptor:
  ros__parameters:
"""


def read(tmp_path, text, namespace=""):
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return read_config(tmp_path / "a.yaml", namespace)


def test_wildcards_namespaces_and_nesting_are_read_as_ros_reads_them(tmp_path):
    config = read(tmp_path, TEXT)
    shared = {"use_sim_time": True, "sensitivity": 0.1}
    assert nodes_to_start(config) == {
        "recognizer": shared | {"sensitivity": 0.7, "qos_overrides./points.subscription.depth": 5},
        "robot/left_recognizer": shared | {"disabled": ["0"]},
        "descriptor": {"use_sim_time": True},
    }
    assert node_section(config, "recognizer")["sensitivity"] == 0.7


def test_a_file_with_only_a_wildcard_applies_to_whichever_node_is_meant(tmp_path):
    config = read(tmp_path, "/**: {ros__parameters: {sensitivity: 0.9, fixed_frame: odom}}")
    assert node_section(config, "recognizer") == {"sensitivity": 0.9}
    assert node_section(config, "pose_tracker") == {"fixed_frame": "odom"}
    started = nodes_to_start(config, {"recognizer": {"sensitivity": 0.5}, "pose_tracker": {}})
    assert started == {"recognizer": {"sensitivity": 0.9}, "pose_tracker": {"fixed_frame": "odom"}}
    with pytest.raises(TrajsigError, match="names no node"):
        nodes_to_start(config)
    with pytest.raises(TrajsigError, match="in recognizer: no such parameter: fixed_frame"):
        nodes_to_start(config, {"recognizer": {}})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a ROS parameters file"),
        ("recognizer: {model: x}", "recognizer.model is not under"),
        ("recognizer: {ros_parameters: {model: x}}", "ros__parameters"),
        ("a: [", "not valid YAML"),
        ("a: &a {b: *a}", "not valid YAML"),
        ("{a: " * 30 + "}" * 30, "nested too deeply"),
        ("recognizer: {ros__parameters: {sensitivty: 1}}", "did you mean sensitivity"),
        ("recognizer: {ros__parameters: {colors: [red]}}", "no such parameter: colors"),
        ("/**: {ros__parameters: {use_simtime: true}}", "did you mean use_sim_time"),
        ("recognizer: {ros__parameters: {qos_overrides./p.subscriber.depth: 1}}", "write qos_"),
        ("recogniser: {ros__parameters: {sensitivity: 1}}", "must end in one of"),
        ("/arm/**: {ros__parameters: {sensitivity: 1}}", "matches none"),
        ("a: !!python/name:os.getcwd", "not valid YAML"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(TrajsigError, match=f"a.yaml: .*{cause}"):
        read_config(tmp_path / "a.yaml")


@given(st.integers(0, len(TEXT)), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, at, length, patch):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_bytes(TEXT.encode()[:at] + patch + TEXT.encode()[at + length :])
    with suppress(TrajsigError):
        assert all(isinstance(section, dict) for section in read_config(path).values())


def test_the_shipped_configurations_name_only_known_nodes():
    configs = [read_config(path) for path in Path(__file__).parents[2].glob("config/*.yaml")]
    assert configs
    assert all(node_kind(name) for config in configs for name in nodes_to_start(config))

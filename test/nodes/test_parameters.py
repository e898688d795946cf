"""What is read without ROS, against what rclpy and the nodes do."""

from dataclasses import fields
from itertools import product
from typing import get_origin

import pytest
import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from trajsig_ros.io.config import NODES, read_config
from trajsig_ros.io.node_parameters import parameter_types
from trajsig_ros.nodes.lateness import LatenessSettings
from trajsig_ros.nodes.runner import main, node_class
from trajsig_ros.nodes.sandbox import isolate


@pytest.mark.parametrize("kind", NODES)
def test_the_parameters_read_from_a_nodes_source_are_those_that_it_declares(kind):
    specs = [spec for cls in (*node_class(kind).SETTINGS, LatenessSettings) for spec in fields(cls)]
    lists = {name: text.startswith("tuple") for name, text in parameter_types(kind).items()}
    assert lists == {spec.name: get_origin(spec.type) is tuple for spec in specs}


def test_sections_override_each_other_in_rclpys_order(tmp_path):
    isolate()
    context, file = Context(), tmp_path / "a.yaml"
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    keys = ["/**", "/*", "/arm/*", "/**/recognizer", "/*/recognizer", "/arm/recognizer"]
    for first, second in product(keys, repeat=2):
        # The second may repeat a key, and the last always does.
        order = [first, second, "/arm/recognizer", first]
        values = [
            "{model: a, examples: a}",
            "{model: b}",
            "{origin: c}",
            "{examples: d, origin: d}",
        ]
        lines = (f"{k}: {{ros__parameters: {v}}}" for k, v in zip(order, values, strict=True))
        file.write_text("\n".join(lines))
        node = Node(
            "recognizer",
            namespace="/arm",
            context=context,
            cli_args=["--ros-args", "--params-file", str(file)],
            enable_rosout=False,
            start_parameter_services=False,
            automatically_declare_parameters_from_overrides=True,
        )
        names = filter(node.has_parameter, ("model", "examples", "origin"))
        expected = {name: node.get_parameter(name).value for name in names}
        node.destroy_node()
        assert read_config(file)["arm/recognizer"] == expected, order
    context.shutdown()


@pytest.mark.parametrize(
    ("section", "setting", "cause"),
    [
        (None, "topcs:=[a]", "no such parameter: topcs; did you mean topics?"),
        (None, "sensitivity:=0.5", "no such parameter: sensitivity"),
        ("/**", "topcs: [a]", "no such parameter: topcs"),
        ("pose_tracker", "sensitivity: 0.5", "no such parameter: sensitivity"),
        ("/**", "sensitivity: 0.5, tf_timeout: -1", "tf_timeout must be between"),
    ],
)
def test_a_node_refuses_what_cannot_take_effect(tmp_path, capfd, section, setting, cause):
    isolate()
    (tmp_path / "a.yaml").write_text(f"{section}: {{ros__parameters: {{{setting}}}}}")
    words = ["--params-file", str(tmp_path / "a.yaml")] if section else ["-p", setting]
    assert main("pose_tracker", ["--ros-args", *words]) == 1
    assert cause in capfd.readouterr().err

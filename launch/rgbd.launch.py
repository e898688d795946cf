"""ros2 launch trajsig_ros rgbd.launch.py [config:=PRESET] [landmarks:=hands] [model:=FILE]"""

from trajsig_ros.nodes.launching import launch_config


def generate_launch_description():
    return launch_config(
        "rgbd.yaml",
        rgbd_tracker__landmarks="Track hands or a body, and not markers.",
        rgbd_tracker__colors="The markers, with spaces between them.",
        recognizer__model="The model file.",
    )

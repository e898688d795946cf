"""ros2 launch trajsig_ros stereo.launch.py [config:=PRESET] [landmarks:=hands] [model:=FILE]"""

from trajsig_ros.nodes.launching import launch_config


def generate_launch_description():
    return launch_config(
        "stereo.yaml",
        stereo_tracker__landmarks="Track hands or a body, and not markers.",
        stereo_tracker__colors="The markers, with spaces between them.",
        recognizer__model="The model file.",
    )

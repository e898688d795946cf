"""ros2 launch trajsig_ros skeleton.launch.py [config:=PRESET_OR_FILE] [model:=FILE]"""

from trajsig_ros.nodes.launching import launch_config


def generate_launch_description():
    return launch_config("skeleton.yaml", recognizer__model="The model file.")

"""ros2 launch trajsig_ros recognizer.launch.py [config:=FILE] [model:=FILE] [namespace:=NS]"""

from trajsig_ros.nodes.launching import launch_config


def generate_launch_description():
    return launch_config("recognizer.yaml", recognizer__model="The model file.")

"""ros2 launch trajsig_ros mono.launch.py [image_topic:=TOPIC] [landmarks:=body] [model:=FILE]"""

from trajsig_ros.nodes.launching import launch_config


def generate_launch_description():
    return launch_config(
        "usb_cam.yaml",
        mono_tracker__image_topic="The camera's images.",
        mono_tracker__landmarks="What to track: hands or body.",
        recognizer__model="The model file.",
    )

# Any calibrated stereo pair. If its driver has no CameraInfo, give both nodes
# `calibration: [left.yaml, right.yaml]`.
#   ros2 launch trajsig_ros stereo.launch.py landmarks:=hands
/**/stereo_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    left_topic: left/image_raw
    right_topic: right/image_raw

/**/triangulator:
  ros__parameters:
    left_topic: left/image_raw
    right_topic: right/image_raw
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

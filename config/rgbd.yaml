# Any colour camera with registered depth.
#   ros2 launch trajsig_ros rgbd.launch.py landmarks:=hands
/**/rgbd_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    color_topic: color/image_raw
    depth_topic: depth/image_raw
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

# Kinect v2 through kinect2_bridge.
#   ros2 launch trajsig_ros rgbd.launch.py config:=kinect2 landmarks:=hands
/**/rgbd_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    color_topic: /kinect2/qhd/image_color_rect
    depth_topic: /kinect2/qhd/image_depth_rect
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

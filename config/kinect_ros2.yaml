# Kinect v1 through kinect_ros2. Its depth/image_raw is not registered to colour, so a node such as
# depth_image_proc's register must supply depth_topic. Its colour stamps are zero, so frames are
# paired by arrival.
#   ros2 launch trajsig_ros rgbd.launch.py config:=kinect_ros2
/**/rgbd_tracker:
  ros__parameters:
    colors: [red]
    color_topic: image_raw
    depth_topic: depth_registered/image_rect
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

# Azure Kinect. Start it with fps:=30, for its default of 5 is too slow for gestures.
#   ros2 launch trajsig_ros rgbd.launch.py config:=azure_kinect
/**/rgbd_tracker:
  ros__parameters:
    colors: [red]
    color_topic: rgb/image_raw
    depth_topic: depth_to_rgb/image_raw
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

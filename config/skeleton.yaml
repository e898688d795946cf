# Azure Kinect body tracking. Start it with
# body_tracking_enabled:=true fps:=30 depth_mode:=NFOV_UNBINNED.
#   ros2 launch trajsig_ros skeleton.launch.py
/**/skeleton_tracker:
  ros__parameters:
    skeleton_topic: body_tracking_data
    joints: [left_hand, right_hand, hip_center]
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.
    origin: hip_center

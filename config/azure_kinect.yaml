# Azure Kinect. Start it with fps:=30 depth_mode:=NFOV_UNBINNED color_resolution:=720P: its default
# of 5 Hz is too slow, its default depth mode stops at 15 Hz, and larger images overflow DDS.
#   ros2 launch trajsig_ros rgbd.launch.py config:=azure_kinect landmarks:=hands
/**/rgbd_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    color_topic: rgb/image_raw
    depth_topic: depth_to_rgb/image_raw
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

# Orbbec Femto, Gemini or Astra through OrbbecSDK_ROS2. Start it with depth_registration:=true.
#   ros2 launch trajsig_ros rgbd.launch.py config:=orbbec landmarks:=hands
/**/rgbd_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    color_topic: /camera/color/image_raw
    depth_topic: /camera/depth/image_raw
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

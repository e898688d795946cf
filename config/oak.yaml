# Luxonis OAK-D through depthai_ros_driver's camera.launch.py, which aligns depth to colour.
#   ros2 launch trajsig_ros rgbd.launch.py config:=oak landmarks:=hands
/**/rgbd_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    color_topic: /oak/rgb/image_raw
    depth_topic: /oak/stereo/image_raw
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

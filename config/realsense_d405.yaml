# RealSense D405, if its driver has color/image_rect_raw; if it has color/image_raw, use realsense.
# Start it with align_depth.enable:=true.
#   ros2 launch trajsig_ros rgbd.launch.py config:=realsense_d405 landmarks:=hands
/**/rgbd_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    color_topic: /camera/camera/color/image_rect_raw
    depth_topic: /camera/camera/aligned_depth_to_color/image_raw
    images: raw  # Despite the topic's name, its CameraInfo has distortion.
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

# Bare hands before a webcam, as after `ros2 run usb_cam usb_cam_node_exe`. It needs no calibration.
#   ros2 launch trajsig_ros mono.launch.py
/**/mono_tracker:
  ros__parameters:
    landmarks: hands  # Or body.
    image_topic: image_raw  # usb_cam's own launch file moves it to camera1/image_raw.
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

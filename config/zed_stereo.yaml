# ZED, wrapper 5.1 or later, as a stereo pair. Start it with video.publish_left_right: true.
#   ros2 launch trajsig_ros stereo.launch.py config:=zed_stereo landmarks:=hands
/**/stereo_tracker:
  ros__parameters:
    landmarks: ""  # hands or body; empty for the markers of `colors`.
    colors: [red]
    left_topic: /zed/zed_node/left/color/rect/image
    right_topic: /zed/zed_node/right/color/rect/image

/**/triangulator:
  ros__parameters:
    left_topic: /zed/zed_node/left/color/rect/image
    right_topic: /zed/zed_node/right/color/rect/image
    fixed_frame: ""  # Such as odom, if the camera moves.

/**/recognizer:
  ros__parameters:
    model: ""
    up: "-y"  # In a camera's optical frame, y points down.

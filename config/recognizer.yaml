# Gestures from one point topic. With no model yet, teach some: trajsig teach wave
#   trajsig run config/recognizer.yaml
#   ros2 launch trajsig_ros recognizer.launch.py
/**/pose_tracker:
  ros__parameters:
    topics: [hand]  # PointStamped, PoseStamped or Odometry

/**/descriptor:
  ros__parameters:
    use_sim_time: false

/**/recognizer:
  ros__parameters:
    model: ""
    sensitivity: 0.5

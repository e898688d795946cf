# Demonstration feedback on one point topic.
#   trajsig run quality
#   ros2 launch trajsig_ros quality.launch.py reference:=task.reference rviz:=true
/**/pose_tracker:
  ros__parameters:
    topics: [hand]  # PointStamped, PoseStamped or Odometry

/**/quality:
  ros__parameters:
    reference: ~/.ros/trajsig/motion.reference  # The first demonstration creates it.
    ignore: auto  # nothing, position, pose or size

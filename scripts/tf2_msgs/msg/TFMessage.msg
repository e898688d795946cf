# Links of the TF tree, laid out as every ROS 2 system sends them on /tf and /tf_static.
geometry_msgs/TransformStamped[] transforms

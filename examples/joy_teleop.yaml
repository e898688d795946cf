# For ROS's joy_teleop, beside a recognizer with the `buttons` of config/drive.yaml:
#   ros2 run joy_teleop joy_teleop --ros-args --params-file examples/joy_teleop.yaml
# For TwistStamped, change each interface_type, and write twist-linear-x and twist-angular-z.
/**/joy_teleop:
  ros__parameters:
    # axis_mappings is sent for as long as the button is down, and message_value once.
    stop:
      type: topic
      interface_type: geometry_msgs/msg/Twist
      topic_name: cmd_vel
      deadman_buttons: [0]
      axis_mappings:
        linear-x: {value: 0.0}
    forward:
      type: topic
      interface_type: geometry_msgs/msg/Twist
      topic_name: cmd_vel
      deadman_buttons: [1]
      axis_mappings:
        linear-x: {value: 0.2}
    back:
      type: topic
      interface_type: geometry_msgs/msg/Twist
      topic_name: cmd_vel
      deadman_buttons: [2]
      axis_mappings:
        linear-x: {value: -0.1}
    left:
      type: topic
      interface_type: geometry_msgs/msg/Twist
      topic_name: cmd_vel
      deadman_buttons: [3]
      axis_mappings:
        angular-z: {value: 0.5}
    right:
      type: topic
      interface_type: geometry_msgs/msg/Twist
      topic_name: cmd_vel
      deadman_buttons: [4]
      axis_mappings:
        angular-z: {value: -0.5}

    # joy_teleop sends nothing when a button comes up. Axis 0 is 1 while none is down.
    released:
      type: topic
      interface_type: geometry_msgs/msg/Twist
      topic_name: cmd_vel
      deadman_axes: [0]
      message_value:
        linear-x: {value: 0.0}

    # With two more labels in `buttons`: record a demonstration, and take it back.
    record:
      type: action
      interface_type: trajsig_ros/action/Trial
      action_name: quality/trial
      action_goal: {demonstration: true}
      buttons: [5]
    discard:
      type: service
      interface_type: std_srvs/srv/Trigger
      service_name: quality/forget_last
      buttons: [6]

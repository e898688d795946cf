# What the motion under way looks most like so far. For display: act on Gesture, not on this.

std_msgs/Header header  # The input's time and frame.
string label            # Empty once there is no guess any more.
float64 confidence      # From 0 to 1.

# One recognised gesture. Each is published once.

std_msgs/Header header         # The input's time when it was decided, and the input's frame.
string label
float64 confidence             # From 0 to 1.
builtin_interfaces/Time start  # When the gesture began and ended, in the input's time.
builtin_interfaces/Time end

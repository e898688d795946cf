# How like each gesture the stream is now. For display: act on Gesture, not on this.

std_msgs/Header header  # The input's time and frame.
string[] labels
float64[] scores        # From 0 to 1, one for each label.
float64 threshold       # The score that an event needs.
string[] lost           # Points that are not tracked, and are taken to be at rest.

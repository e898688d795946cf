# How well the two cameras agree on each triangulated point.

std_msgs/Header header  # As the sample's.
string[] names          # One for each point.
float64[] errors        # RMS distance in pixels between the point's projections and what was seen.

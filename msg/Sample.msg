# Named points at one moment. A tracker publishes one for every frame, also when its target is lost.

std_msgs/Header header                   # When the points were seen, and the frame they are in.
string[] names                           # One for each point, such as "left_hand".
geometry_msgs/Point[] positions          # Metres, one for each name. NaN for a missing point.
geometry_msgs/Quaternion[] orientations  # Empty, or one for each name. NaN where not known.

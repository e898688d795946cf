# Named points and channels at one moment. A tracker publishes one for every frame, also when its
# target is lost. Fields are only ever added at the end, so that older recordings can be read.

std_msgs/Header header                   # When the points were seen, and the frame they are in.
string[] names                           # One for each point, such as "left_hand".
geometry_msgs/Point[] positions          # Metres, one for each name. NaN for a missing point.
geometry_msgs/Quaternion[] orientations  # Empty, or one for each name. NaN where not known.
float64[] confidences                    # Empty, or one for each name, from 0 to 1.
string[] channel_names                   # Scalars, such as "gripper" or a joint's angle.
float64[] channels                       # One for each channel name. NaN for a missing value.

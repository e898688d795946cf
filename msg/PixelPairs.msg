# Where each target is in the two images of a stereo pair. There is one message for every pair.

std_msgs/Header header               # The left image's.
builtin_interfaces/Time right_stamp  # Differs from the left stamp if the cameras are not synchronised.
bool rectified                       # The pixels are from rectified images, not raw ones.
string[] names                       # One for each target.
float64[] pixels                     # For each target: left u, left v, right u, right v. NaN if lost.
float64[] confidences                # For each target, from 0 (lost) to 1.

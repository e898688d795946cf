# How each point's local reference frame moves at one sample (Shao et al. 2018). Each array has one
# value for each name, NaN for a lost point.

std_msgs/Header header                # The stamp and frame of the sample that is described.
string[] names
geometry_msgs/Quaternion[] rotations  # From the local frame of the sample before, with w >= 0.
geometry_msgs/Vector3[] velocities    # Velocity over the root of its size, in sqrt(m/s).

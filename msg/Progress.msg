# Where a trial stands, at each of its samples.
std_msgs/Header header
float64 progress   # The share of the reference's time that lies behind, from 0 to 1.
float64 deviation  # Of the part furthest out; 1 is the edge of the band. NaN while it is lost.
string[] names
geometry_msgs/Vector3[] corrections  # From each point back to the mean path (m).
float64 lead       # Seconds ahead of the reference; behind is negative.
geometry_msgs/Vector3[] turns  # From each point's orientation to the mean's, as a rotation vector; NaN if not judged.
string[] channel_names
float64[] channel_corrections  # From each channel's value to the mean's.
float64 speed            # Along the path (m/s).
float64 reference_speed  # The reference's at the same place.

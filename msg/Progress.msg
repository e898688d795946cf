# Where a trial stands, at each of its samples.
std_msgs/Header header
float64 progress   # The share of the reference that lies behind, from 0 to 1.
float64 deviation  # Of the point furthest out; 1 is the edge of the band. NaN while it is lost.
string[] names
geometry_msgs/Vector3[] corrections  # From each point back to the mean path (m).
float64 lead       # Seconds ahead of the reference; behind is negative.

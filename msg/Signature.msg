# The shape of each point's path at one sample (Wu and Li 2009). Each array has one value for each
# name: zero where the path is straight or the point at rest, and NaN for a lost point.

std_msgs/Header header  # The stamp and frame of the sample that is described.
string[] names
float64[] kappa         # Curvature (1/m).
float64[] kappa_s       # Its change along the path (1/m^2).
float64[] tau           # Torsion (1/m); positive on a right-handed helix.
float64[] tau_s         # Its change along the path (1/m^2).
float64[] speed         # m/s.

# A whole trial against the reference. The header's stamp is the end of its motion.
std_msgs/Header header
builtin_interfaces/Time start
float64 score     # From 0 to 1; a typical good trial gets 0.9.
float64 distance  # The DTW distance: RMS metres between the paired places.
Advice[] advice   # Worst first.
# One entry for each frame; frames are evenly spaced along the trial's path.
float64[] times      # Seconds from the start.
float64[] progress   # The share of the reference's time that lies behind.
float64[] deviation  # 1 is the edge of the band; NaN where tracking was lost.
# The warping path: pairs of a frame of the trial and a station of the reference.
uint32[] warping_frames
uint32[] warping_stations
uint32 variant  # Which of the reference's ways of doing the motion it matched, from 0.
# More entries for each frame. A deviation is empty if the reference has no such part.
float64[] orientation_deviation
float64[] channel_deviation
float64[] speed            # Along the path (m/s).
float64[] reference_speed  # The reference's at the same place.

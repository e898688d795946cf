# One thing to change in a trial.
# Kinds: off_path, shape, too_fast, too_slow, too_large, too_small, pause, skipped, extra,
# tracking_lost, orientation, channel, goal_missed, jerky, backwards, different_task.
string kind
builtin_interfaces/Time start
builtin_interfaces/Time end
float64 amount
string unit       # Of the amount: m, s, rad, ratio or stops; empty for a channel's own.
string text
float64 severity  # About 1 where a fault is just worth a remark.
string point      # The channel at fault, or the point if there are several.

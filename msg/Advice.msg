# One thing to change in a trial.
string kind  # off_path, shape, too_fast, too_slow, too_large, too_small, pause, skipped, extra, tracking_lost
builtin_interfaces/Time start
builtin_interfaces/Time end
float64 amount
string unit       # Of the amount: m, s or ratio.
string text
float64 severity  # About 1 where a fault is just worth a remark.
string point      # The point at fault, if there are several and it is one of them.

# A candidate for a gesture that was turned down.

std_msgs/Header header         # The input's time when it was decided, and the input's frame.
string label
float64 score                  # From 0 to 1.
float64 threshold              # The score that it needed.
string reason                  # weak, far, unlike, none, slow, joined, unfinished, late, disabled, unarmed.
string text                    # All of that, for a person.
builtin_interfaces/Time start  # When the motion began and ended, in the input's time.
builtin_interfaces/Time end

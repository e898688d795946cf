"""Following and judging trials in a stream."""

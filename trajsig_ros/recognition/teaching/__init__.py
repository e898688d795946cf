"""Learning gestures from a running stream."""

"""Finding where gestures are in a stream."""

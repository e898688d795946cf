"""Training, classifying and spotting gestures."""

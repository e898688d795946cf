"""What stands between the recognizer's events and a robot: the wake gesture, and buttons."""

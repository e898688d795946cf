"""A simulated person and camera rig."""

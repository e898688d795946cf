"""Samples and trajectories, and what is done to them before they are described."""

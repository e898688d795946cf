"""Calibrated cameras, and from pixels to points in space."""

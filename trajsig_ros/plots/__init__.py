"""Matplotlib figures of descriptors, models and results."""

"""Bare hands and bodies, by MediaPipe's models."""

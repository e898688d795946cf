"""Finding named points in images."""

"""The detector of coloured markers."""

"""Per-frame descriptions of a motion: signature, LRFb and motion features."""

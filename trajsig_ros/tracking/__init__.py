"""From camera images and skeletons to named 3D points."""

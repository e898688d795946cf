"""Time warping, Gaussian mixtures and Fisher vectors, on plain arrays."""

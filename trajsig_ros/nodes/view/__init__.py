"""The live page's feed and engines for running nodes."""

"""Numerant beside its peers, measured in one run. docs/benchmarks.md has the method and the figures."""

"""Fitting networks and exporting them. This is the only folder that imports JAX."""

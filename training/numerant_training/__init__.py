"""Fit regularised networks from recipes, and publish them as versions."""

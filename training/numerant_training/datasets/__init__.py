"""Data sets: the published ones, synthesised ones and those that users bring."""

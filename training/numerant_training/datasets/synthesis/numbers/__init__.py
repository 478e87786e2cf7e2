"""Scenes of whole numbers: what is written, in which hand, among what clutter."""

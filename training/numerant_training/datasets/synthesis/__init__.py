"""Synthetic scenes: real and drawn glyphs, as pens, paper and cameras would show them."""

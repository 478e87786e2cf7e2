"""Ruled tables, found and read with no set-up."""

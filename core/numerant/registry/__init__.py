"""Versions: their cards, their storage, which is live, and running one."""

"""Stacks of pages: what is stored of them, the process that reads them, and people's corrections."""

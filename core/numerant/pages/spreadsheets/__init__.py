"""Readings as rows, and rows as XLSX, CSV or JSON."""

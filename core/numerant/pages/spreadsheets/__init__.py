"""Rows as XLSX, CSV or JSON."""

"""Connections and request bodies, within their limits."""

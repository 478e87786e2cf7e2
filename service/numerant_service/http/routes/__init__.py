"""Routes translate HTTP and delegate. Their docstrings are what users read at /docs."""

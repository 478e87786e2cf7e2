"""The data plane: choose a version, schedule the work, run it and count it."""

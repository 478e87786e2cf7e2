"""Files and arrays to pictures."""

"""Running a model that somebody else made, and that nobody has vouched for."""

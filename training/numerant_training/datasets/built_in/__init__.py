"""The data sets that a recipe can name with no upload."""

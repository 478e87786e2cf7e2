"""Forms: defining one, finding it on a page, and reading its fields."""

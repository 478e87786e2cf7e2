"""A stack teaches a model its writers' hands, with or without labels. docs/learning.md has the method."""

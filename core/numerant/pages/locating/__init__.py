"""A page to its `Layout`: by a form's reference, or by finding its tables."""
